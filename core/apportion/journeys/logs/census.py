"""One pass over a log: its channels, its totals, and the rows that cannot be used."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from apportion.errors import InputError
from apportion.journeys.logs import cells, engines
from apportion.journeys.logs.rows import UntidyLogError
from apportion.journeys.names import name_channels, plain
from apportion.journeys.settings import MOST_CHANNELS, JourneySettings
from apportion.results import Check
from apportion.wording import count, listing, number

_MOST_GROUPS = 40 * MOST_CHANNELS


@dataclass(frozen=True, eq=False)
class Census:
    channels: tuple[str, ...]
    codes: pd.DataFrame
    """The `code` and `rank` of each `label` and `converted` that make a touch."""
    rows: int
    conversions: float
    value: float | None
    start: int
    """The earliest time."""
    end: int
    is_half_dated: bool
    """Whether conversions have dates and the other rows times of day, or the other way round."""
    checks: tuple[Check, ...]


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
        raise InputError(f"“{settings.channel}” holds far more than {MOST_CHANNELS:,} channels.")
    used = found[found["has_user"] & found["has_time"]].sort_values(["label", "converted"])
    markers = _conversion_labels(used, settings)
    touches = used[~(used["converted"] & used["label"].map(plain).isin(markers))]
    naming = name_channels(touches["label"].tolist(), touches["rows"], settings)
    if not naming.channels:
        raise InputError("No row has a user, a time and a channel, so there are no journeys.")
    codes = touches[["label", "converted"]].assign(code=naming.codes)
    # Lots are drawn by a channel's rank in touches, so that a new name changes no order.
    ranks = touches["rows"].groupby(codes["code"]).sum().rank(method="first", ascending=False)
    codes["rank"] = codes["code"].map(ranks).astype("int64")
    conversions = used[used["converted"]]
    checks = [_unused_rows(found, settings)]
    if markers and settings.conversion_row == "auto":
        checks.append(own_rows_check(f"are labelled {listing(sorted(markers))}"))
    if settings.value:
        checks += _value_checks(used, settings)
    sides = used.groupby("converted").agg({"rows": "sum", "clock": "max"})
    is_dated = sides["clock"] == 0
    return Census(
        naming.channels,
        codes[codes["code"] >= 0].reset_index(drop=True),
        int(used["rows"].sum()),
        float(conversions["rows"].sum()),
        float(conversions["value"].sum()) if settings.value else None,
        int(used["start"].min()),
        int(used["end"].max()),
        bool(is_dated.any() and not is_dated.all() and sides["rows"].min() >= 20),
        tuple(checks),
    )


def own_rows_check(evidence: str) -> Check:
    return Check(
        "Conversion rows",
        "review",
        f"The conversions {evidence}, so they were read as rows of their own and not as touches.",
        "If they are touches too, say so in the settings (--conversion-row touch).",
    )


def _conversion_labels(used: pd.DataFrame, settings: JourneySettings) -> set[str]:
    """Labels such as "purchase" that only mark conversions, and would give the outcome away."""
    labels = used["label"].map(plain)
    converting = set(labels[used["converted"]]) - {""}
    if settings.conversion_row != "auto":
        return converting if settings.conversion_row == "own" else set()
    are_words = all(any(word in label for word in cells.CONVERSION_WORDS) for label in converting)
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
    seen = f"Left out {listing(parts)}." if parts else f"All {found['rows'].sum():,} rows are used."
    if blanks := int((found["rows"] - found["answered"]).sum()):
        seen += f" Read {count(blanks, 'blank')} in “{settings.converted}” as no conversion."
    advice = "Fill in the blanks to have those rows counted." if parts else ""
    return Check("Rows", "review" if parts else "pass", seen, advice)
