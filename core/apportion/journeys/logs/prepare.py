"""Running the queries, and laying what comes back into flat arrays."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, offsets_of
from apportion.journeys.data.prepared import (
    ChannelEstimates,
    Credit,
    PreparedJourneys,
    in_window,
    repeats_check,
)
from apportion.journeys.data.timelines import Timelines
from apportion.journeys.hazard.choice import choose_model
from apportion.journeys.hazard.timing import with_timing
from apportion.journeys.logs import cells, engines, same_day
from apportion.journeys.logs.census import Census, own_rows_guess, take_census
from apportion.journeys.logs.leaks import (
    REPEAT,
    marks_users,
    own_row_evidence,
    visits_foretell,
    without_leaking_traits,
)
from apportion.journeys.logs.orders import merge_orders
from apportion.journeys.logs.queries import Queries
from apportion.journeys.logs.rows import LogRows, by_date, converting_once, shards
from apportion.journeys.logs.screening import screen
from apportion.journeys.logs.sort_keys import SortKeys
from apportion.journeys.settings import JourneySettings
from apportion.results import Check, Guess, Progress
from apportion.wording import percent

SHARD_ROWS = 5_000_000
"""DuckDB cannot spill the lists that it collects, so it takes users a shard at a time."""
_ORDER = ["user", "number"]
_EVENTS = Guess(
    "The rows look like the events of visits, and a visit that converts has more of them. To count "
    "each as a touch would give the outcome away, so a visit is one touch.",
    ("repeats",),
    "visits",
    {"visits": "Count a visit as one touch", "keep": "Count each row"},
)
_HALF_DATED = Check(
    "Times of day",
    "review",
    "Either the conversions or the touches have no time of day, so only dates were used.",
    "Give both their times if you can.",
)


def prepare_log(rows: LogRows, settings: JourneySettings, progress: Progress) -> PreparedJourneys:
    progress(0, "Counting touches")
    census = take_census(rows.table, settings)
    with ExitStack() as held:
        table, remarks = screen(rows.table, census, settings, held)
        if table is not rows.table:
            census = take_census(table, settings)
        return _prepared(LogRows(table, remarks.joined(rows.remarks)), census, settings, progress)


def _prepared(
    rows: LogRows, census: Census, settings: JourneySettings, progress: Progress
) -> PreparedJourneys:
    checks, guesses = [census.unused, *rows.remarks.checks], [*rows.remarks.guesses]
    if census.is_half_dated:
        rows, checks = by_date(rows), [*checks, _HALF_DATED]
        census = take_census(rows.table, settings)
    prepared = _built(rows, census, settings, None, progress)
    while other := _other_reading(prepared, rows, census, settings):
        del prepared  # A long log leaves no room for two.
        rows, settings, guess = other
        census, guesses = take_census(rows.table, settings), [*guesses, guess]
        prepared = _built(rows, census, settings, None, progress)
    if late := same_day.measure(rows.table, census, settings):
        del prepared
        prepared = _built(rows, census, settings, late, progress)
    journeys, leaks = without_leaking_traits(prepared.journeys)
    checks += [repeats_check(settings), *census.remarks.checks, *prepared.checks]
    checks += [*_ties(journeys), *([late.check] if late else []), *leaks]
    guesses += census.remarks.guesses
    prepared = replace(prepared, journeys=journeys, checks=tuple(checks), guesses=tuple(guesses))
    if not len(journeys):
        return prepared
    timelines = _timelines(prepared, settings)
    model = choose_model(timelines, settings)
    if model.kind != "hazard":
        return replace(prepared, model=model)
    if timelines.window or timelines.merges_runs:
        repeats = "keep" if timelines.merges_runs else settings.repeats
        every_touch = settings.model_copy(update={"look_back_days": None, "repeats": repeats})
        uncut = _built(rows, census, every_touch, late, progress).journeys
        timelines = replace(timelines, journeys=replace(uncut, traits=journeys.traits))
    timelines, model = with_timing(timelines, model)
    return replace(prepared, model=model, timelines=timelines)


def _timelines(prepared: PreparedJourneys, settings: JourneySettings) -> Timelines:
    details = prepared.details
    assert details is not None
    return Timelines(
        journeys=prepared.journeys,
        last_touch=details["last_touch"].to_numpy(),
        waits=details["wait"].to_numpy(),
        repeat_conversions=_repeat_conversions(prepared),
        window=settings.look_back_days,
        merges_runs=settings.repeats == "collapse",
    )


def _repeat_conversions(prepared: PreparedJourneys) -> int:
    assert prepared.details is not None
    touched = prepared.details["number"].to_numpy()[prepared.journeys.conversions > 0]
    return int((touched > 1).sum() + (prepared.untouched["journey"] > 1).sum())


def _other_reading(
    prepared: PreparedJourneys, rows: LogRows, census: Census, settings: JourneySettings
) -> tuple[LogRows, JourneySettings, Guess] | None:
    """Where the journeys show that a row is not simply a touch. Each settles an "auto"."""
    is_open = settings.conversion_row == "auto"
    if is_open and marks_users(prepared):
        guess = Guess(
            f"“{settings.converted}” is the same on all of a user's rows, so it was read as one "
            "conversion after their last touch.",
            ("conversion_row",),
            "auto",
            {"auto": "One conversion a user", "touch": "Each such row is a conversion"},
        )
        return converting_once(rows), settings.model_copy(update={"conversion_row": "touch"}), guess
    may_merge = "keep" not in (settings.order_rows, settings.identical_rows) and census.has_instants
    if may_merge and _repeat_conversions(prepared) and (orders := merge_orders(rows.table)):
        table, guess = orders
        return rows._replace(table=table), settings.model_copy(update={"order_rows": "keep"}), guess
    if settings.repeats == "auto" and visits_foretell(prepared.journeys):
        return rows, settings.model_copy(update={"repeats": "visits"}), _EVENTS
    if is_open and (evidence := own_row_evidence(prepared)):
        return rows, settings.model_copy(update={"conversion_row": "own"}), own_rows_guess(evidence)
    return None


def _built(
    rows: LogRows,
    census: Census,
    settings: JourneySettings,
    late: same_day.LateTouches | None,
    progress: Progress,
) -> PreparedJourneys:
    queries = Queries(rows.table.get_backend(), census, settings, late)
    build = _aggregated if census.rows > settings.sample_rows else _whole
    count = ceil(census.rows / SHARD_ROWS) if rows.table.get_backend().name == "duckdb" else 1
    return build(queries, shards(rows.table, count), census, settings, progress)


def _whole(
    queries: Queries,
    parts: list[Any],
    census: Census,
    settings: JourneySettings,
    progress: Progress,
) -> PreparedJourneys:
    progress(0.3, "Building journeys")
    found = [engines.fetch(queries.journeys(shard).order_by(_ORDER)) for shard in parts]
    journeys, details, untouched = _journeys(found, queries.steps, census, settings)
    converters = journeys
    if settings.look_back_days:
        converters = journeys.keep_touches(in_window(journeys, details, settings.look_back_days))
    return PreparedJourneys(
        journeys=journeys,
        paths=journeys.grouped(),
        converters=converters.converting(),
        conversions=census.conversions,
        value=census.value,
        details=details,
        untouched=untouched,
    )


def _aggregated(
    queries: Queries,
    parts: list[Any],
    census: Census,
    settings: JourneySettings,
    progress: Progress,
) -> PreparedJourneys:
    fraction = settings.sample_rows / census.rows
    samples, decay, paths, converters = [], [], [], []
    for done, shard in enumerate(parts):
        progress(0.1 + 0.9 * done / len(parts), "Building journeys")
        with engines.kept(shard.get_backend(), queries.journeys(shard)) as journeys:
            samples.append(engines.fetch(queries.sample(journeys, fraction).order_by(_ORDER)))
            decay.append(engines.fetch(queries.time_decay(journeys)))
            found = engines.fetch(queries.paths(journeys))
        # Left at two bytes a touch: long journeys are nearly all distinct, so few are merged.
        codes = pc.list_flatten(found["path"]).to_numpy()
        paths.append(part := _paths(found, found["path"], codes, census))
        if settings.look_back_days:
            part = part.keep_touches(part.position >= found["stale"].to_numpy()[part.owner])
        converters.append(part.converting())
    sample, details, untouched = _journeys(samples, queries.steps, census, settings)
    seen = (
        f"The rules, Markov and Shapley use all {census.rows:,} rows. Fitted models, overlap, "
        f"time to convert and the list of each journey's credit use a random {percent(fraction)} "
        f"of users: {len(sample):,} journeys."
    )
    return PreparedJourneys(
        journeys=sample,
        paths=_merged(paths),
        converters=_merged(converters),
        conversions=census.conversions,
        value=census.value,
        details=details,
        untouched=untouched,
        time_decay=_time_decay(pa.concat_tables(decay).to_pandas(), census),
        checks=(Check("Sample", "pass", seen),),
    )


def _merged(parts: list[Journeys]) -> Journeys:
    joined = Journeys.joined(parts)
    parts.clear()
    return joined.grouped()


def _paths(found: pa.Table, lists: pa.ChunkedArray, codes: Ints, census: Census) -> Journeys:
    conversions = _floats(found["converted"])
    people = _floats(found["journeys"]) if "journeys" in found.column_names else 1
    return Journeys(
        channels=census.channels,
        codes=codes,
        offsets=offsets_of(pc.list_value_length(lists).to_numpy()),
        conversions=conversions,
        nulls=people - conversions,
        value=None if census.value is None else _floats(found["value"]),
    )


def _journeys(
    parts: list[pa.Table], steps: SortKeys, census: Census, settings: JourneySettings
) -> tuple[Journeys, pd.DataFrame, pd.DataFrame]:
    """Those with a touch, their details, and the conversions without a touch."""
    found = pa.concat_tables(parts)
    if len(parts) > 1:
        found = found.sort_by([(name, "ascending") for name in _ORDER])
    is_touched = pc.greater(pc.list_value_length(found["steps"]).fill_null(0), 0)
    listed = found.select([*_ORDER, "converted", *["value"] * bool(settings.value)])
    untouched = listed.filter(pc.invert(is_touched)).to_pandas()
    untouched = untouched.rename(columns={"number": "journey", "converted": "conversions"})
    found = found.filter(is_touched) if len(untouched) else found
    codes, ages, last_touch, waits = _unpacked(found, steps)
    paths = _paths(found, found["steps"], codes, census)
    details = found.select(_ORDER).to_pandas()
    details["last_touch"] = last_touch
    details["wait"] = np.where(paths.conversions > 0, waits, np.nan)
    traits = {
        name: cells.read_trait(found[f"trait_{place}"].to_pandas().rename(name))
        for place, name in enumerate(sorted(settings.traits))
    }
    if (is_repeat := details["number"] > 1).any():
        traits[REPEAT] = is_repeat.astype(float)
    users = found["user"]
    is_new_user = np.append(True, pc.not_equal(users[1:], users[:-1]).to_numpy())[: len(found)]
    return (
        replace(
            paths,
            ages=ages,
            user=np.cumsum(is_new_user) - 1,
            traits=pd.DataFrame(traits) if traits else None,
        ),
        details,
        untouched,
    )


def _unpacked(found: pa.Table, steps: SortKeys) -> tuple[Ints, Floats, Floats, Floats]:
    """Each touch's code and age; each journey's last touch, and the days from it to its end."""
    batches = found.to_batches(10_000)  # Each fits the processor's cache.
    flat = [batch["steps"].flatten().to_numpy() for batch in batches]
    touches, rows = (offsets_of(np.array([*map(len, each)], np.int64)) for each in (flat, batches))
    codes, ages = np.empty(touches[-1], np.int64), np.empty(touches[-1])
    last_touch, waits = np.empty((2, rows[-1]))

    def fill(at: int) -> None:
        times, lengths = steps.time_of(flat[at]), batches[at]["steps"].value_lengths().to_numpy()
        latest, own = times[np.cumsum(lengths) - 1], slice(touches[at], touches[at + 1])
        codes[own] = steps.code_of(flat[at])
        ages[own] = (np.repeat(latest, lengths) - times) / steps.day
        last_touch[rows[at] : rows[at + 1]] = latest / steps.day
        waits[rows[at] : rows[at + 1]] = (batches[at]["end"].to_numpy() - latest) / steps.day

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        list(threads.map(fill, range(len(batches))))
    return codes, ages, last_touch, waits


def _time_decay(found: pd.DataFrame, census: Census) -> Credit:
    totals = found.groupby("code").sum().reindex(range(len(census.channels)), fill_value=0.0)
    counted, valued = (
        ChannelEstimates(
            totals[name].to_numpy(float), totals[f"{name}_variance"].to_numpy(float) ** 0.5
        )
        for name in ("conversions", "value")
    )
    return Credit(counted, None if census.value is None else valued)


def _ties(journeys: Journeys) -> list[Check]:
    ages, codes = journeys.recency, journeys.codes
    is_tied = (ages[1:] == ages[:-1]) & (codes[1:] != codes[:-1])
    is_tied[journeys.offsets[1:-1] - 1] = False
    if not is_tied.any():
        return []
    share = is_tied.sum() / len(journeys.codes)
    seen = (
        f"{percent(share)} of touches share their time with another channel's. They were put in "
        "an order that favours no channel and does not depend on the order of rows."
    )
    if share < 0.05:
        return [Check("Ties in time", "pass", seen)]
    return [Check("Ties in time", "review", seen, "Use finer times if you have them.")]


def _floats(column: pa.ChunkedArray) -> Floats:
    return np.asarray(column.to_numpy(), float)
