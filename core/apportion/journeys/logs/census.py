"""One pass over a log: its channels, its totals, and the rows that cannot be used."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.journeys.data.names import name_channels, plain
from apportion.journeys.data.prepared import Remarks
from apportion.journeys.logs import cells, engines
from apportion.journeys.logs.rows import UntidyLogError
from apportion.journeys.settings import MOST_CHANNELS, JourneySettings
from apportion.results import Check, Guess
from apportion.tables.kinds.journey_roles import CONVERSION_WORDS
from apportion.wording import count, listing, number

_MOST_GROUPS = 40 * MOST_CHANNELS


@dataclass(frozen=True, eq=False)
class Census:
    channels: tuple[str, ...]
    codes: pd.DataFrame
    """The `code` of each `label` and `converted` that make a touch."""
    rows: int
    conversions: float
    value: float | None
    start: int
    """The earliest time."""
    end: int
    is_half_dated: bool
    """Whether conversions have dates and the other rows times of day, or the other way round."""
    has_instants: bool
    """Whether touches and conversions have times of day."""
    unused: Check
    remarks: Remarks


def take_census(rows: Any, settings: JourneySettings) -> Census:
    values = {"value": rows.value.sum(), "valued": rows.value.count()} if settings.value else {}
    query = rows.group_by(
        label=rows.label.fill_null(""),
        converted=rows.converted.fill_null(False),
        has_user=rows.user.notnull(),
        has_time=rows.time.notnull(),
    ).aggregate(
        rows=rows.count(),
        answered=rows.converted.count(),
        **values,
        start=rows.time.min(),
        end=rows.time.max(),
        clock=(rows.time % cells.DAY).abs().max(),
        misread=rows.misread.cast("int32").max(),
    )
    found = engines.fetch(query.head(_MOST_GROUPS)).to_pandas()
    if found["misread"].any():
        raise UntidyLogError("Some times or values in the log are not written like the first ones.")
    if len(found) == _MOST_GROUPS:
        raise InputError(
            f"“{settings.channel}” holds far more than {MOST_CHANNELS:,} channels.",
            setting="channel",
        )
    used = found[found["has_user"] & found["has_time"]].sort_values(["label", "converted"])
    markers = _conversion_labels(used, settings)
    touches = used[~(used["converted"] & used["label"].map(plain).isin(markers))]
    naming = name_channels(touches["label"].tolist(), touches["rows"], settings)
    if not naming.channels:
        raise InputError("No row has a user, a time and a channel, so there are no journeys.")
    codes = touches[["label", "converted"]].assign(code=naming.codes)[naming.codes >= 0]
    start = int(used["start"].min())
    order = _name_free_order(rows, codes, naming.touches, start)
    codes["code"] = np.argsort(order)[codes["code"]]
    conversions = used[used["converted"]]
    checks = _value_checks(used, settings) if settings.value else []
    is_guessed = markers and settings.conversion_row == "auto"
    guesses = [own_rows_guess(f"are labelled {listing(sorted(markers))}")] if is_guessed else []
    sides = used.groupby("converted").agg({"rows": "sum", "clock": "max"})
    is_dated = sides["clock"] == 0
    is_half_dated = bool(is_dated.any() and not is_dated.all() and sides["rows"].min() >= 20)
    return Census(
        tuple(naming.channels[code] for code in order),
        codes.reset_index(drop=True),
        int(used["rows"].sum()),
        float(conversions["rows"].sum()),
        float(conversions["value"].sum()) if settings.value else None,
        start,
        int(used["end"].max()),
        is_half_dated,
        not (is_half_dated or is_dated.all()),
        _unused_rows(found, settings),
        Remarks(tuple(checks), tuple(guesses)),
    )


def own_rows_guess(evidence: str) -> Guess:
    return Guess(
        f"The conversions {evidence}, so they were read as rows of their own and not as touches.",
        ("conversion_row",),
        "own",
        {"own": "Not touches", "touch": "Also touches"},
    )


def _name_free_order(rows: Any, codes: pd.DataFrame, touches: Floats, start: int) -> Ints:
    """Of the codes. Channels with equally many touches go by a hash of who met them, and when."""
    prints, tied = np.zeros(len(touches), np.int64), pd.Series(touches).duplicated(keep=False)
    if tied.any():
        labels = pa.Table.from_pandas(codes[tied.to_numpy()[codes["code"]]], preserve_index=False)
        met = rows.inner_join(
            engines.upload(rows.get_backend(), labels),
            ["label", (rows.converted.fill_null(False), "converted")],
        )
        moment = (met.time - start) * 2 + met.converted.fill_null(False).cast("int64")
        digest = engines.digest(met.user.cast("string") + " " + moment.cast("string"))
        found = engines.fetch(met.group_by("code").aggregate(print=digest.sum())).to_pandas()
        prints[found["code"]] = found["print"]
    return np.lexsort((prints, -touches))


def _conversion_labels(used: pd.DataFrame, settings: JourneySettings) -> set[str]:
    """Labels such as "purchase" that only mark conversions, and would give the outcome away."""
    labels = used["label"].map(plain)
    converting = set(labels[used["converted"]]) - {""}
    if settings.conversion_row != "auto":
        return converting if settings.conversion_row == "own" else set()
    are_words = all(any(word in label for word in CONVERSION_WORDS) for label in converting)
    elsewhere = set(labels[~used["converted"]])
    return converting if are_words and elsewhere and not converting & elsewhere else set()


def _value_checks(used: pd.DataFrame, settings: JourneySettings) -> list[Check]:
    conversions, checks = used[used["converted"]], []
    if blanks := int((conversions["rows"] - conversions["valued"]).sum()):
        seen = f"Value credit leaves out {count(blanks, 'conversion')} without a value."
        checks.append(Check("Values", "review", seen, f"Fill in “{settings.value}” if you can."))
    if stray := used["value"][~used["converted"]].sum():
        seen = f"Left out a value of {number(stray)} on rows without a conversion."
        checks.append(Check("Values", "review", seen))
    return checks


def _unused_rows(found: pd.DataFrame, settings: JourneySettings) -> Check:
    is_idle = (found["label"].str.strip() == "") & ~found["converted"]
    causes = {
        "no user": ~found["has_user"],
        "no time": found["has_user"] & ~found["has_time"],
        "neither a channel nor a conversion": found["has_user"] & found["has_time"] & is_idle,
    }
    parts = []
    for cause, rows in causes.items():
        total, converting = (int(found["rows"][r].sum()) for r in (rows, rows & found["converted"]))
        among = f" ({count(converting, 'conversion')})" if converting else ""
        parts += [f"{count(total, 'row')} with {cause}{among}"] if total else []
    seen = f"Left out {listing(parts)}." if parts else f"{found['rows'].sum():,} rows are used."
    if blanks := int((found["rows"] - found["answered"]).sum()):
        seen += f" Read {count(blanks, 'blank')} in “{settings.converted}” as no conversion."
    advice = "Fill in the blanks to have those rows counted." if parts else ""
    return Check("Rows", "review" if parts else "pass", seen, advice)
