"""The moments at which users could have converted, each with only what came before it.

Every conversion is a moment, and the time without one is sampled. A weighted logistic regression
on them, or any classifier, then has the hazard as its odds (as in case-base sampling).
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.journeys.data.journeys import Journeys, offsets_of
from apportion.journeys.data.timelines import Timelines
from apportion.journeys.hazard.pace import fall_in_pace

SILENCE, TENURE, DATE = CLOCKS = "(since the last touch)", "(since the first touch)", "(date)"
"""Traits of a moment, in lengths of a visit. They stand when a touch is deleted: that a user was
there to be touched shows that they have not left."""
_MOST_PER_CONVERSION, _FEWEST_PER_CONVERSION = 20, 5
"""Sampled moments. Against all of them, k widen an interval by at most a factor of √(1 + 1/k)."""
_FEWEST_MOMENTS = 20_000
_AFFORDABLE_TOUCHES = 2_000_000
"""Over all sampled moments, or half as many as the log has if that is more."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Moments:
    rows: Journeys
    """A row a moment, by journey and time, with the ages that its touches had then.

    A conversion has `conversions` 1. Any other has as `nulls` the time that it stands for, in
    units that make their mean 1. So odds of converting × `nulls` is a cumulative hazard.
    """
    journey: Ints
    """For each moment, its journey among the timelines'."""
    is_censored: Flags
    """For each of the timelines' journeys, whether it reached the log's end unconverted."""
    repeat_rate: float
    """As `Timelines.repeat_rate`."""


def sample_moments(timelines: Timelines, seed: int = 0) -> Moments:
    """Where a moment falls depends on the time since the last touch, and on nothing after it."""
    timelines = timelines.spread(seed)
    journeys, converted = timelines.journeys, np.flatnonzero(timelines.journeys.conversions)
    sampled = _at_touches if timelines.converts_at_touches else _between_touches
    latest, silence, days = sampled(timelines, np.random.default_rng(seed))
    latest = np.append(latest, journeys.offsets[1:][converted] - 1)
    order = np.argsort(latest, kind="stable")
    latest, silence = latest[order], np.append(silence, timelines.waits[converted])[order]
    nulls = np.append(days / days.mean(), np.zeros(len(converted)))[order]
    of, conversions = journeys.owner[latest], (order >= len(days)).astype(float)
    rows = _with_touches_until(timelines, latest, silence)
    now = timelines.times[latest] + silence
    clocks = {SILENCE: silence, TENURE: now - timelines.times[journeys.offsets[of]], DATE: now}
    traits = pd.DataFrame(clocks) / timelines.visit
    if timelines.converts_at_touches:
        del traits[SILENCE]
    if journeys.traits is not None:
        traits = journeys.traits.iloc[of].reset_index(drop=True).join(traits)
    return Moments(
        rows=replace(
            rows,
            conversions=conversions,
            nulls=nulls,
            value=None if journeys.value is None else journeys.value[of] * conversions,
            user=None if journeys.user is None else journeys.user[of],
            traits=traits,
            fall_in_pace=None if timelines.converts_at_touches else fall_in_pace(timelines),
        ),
        journey=of,
        is_censored=journeys.conversions == 0,
        repeat_rate=timelines.repeat_rate,
    )


def _between_touches(timelines: Timelines, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """Each sampled moment's latest touch, its time since then, and the time that it stands for.

    They are evenly spread in the square root of the silence, so denser where hazards change fast.
    """
    least = timelines.visit / 10
    lengths = np.sqrt(timelines.stretches + least) - np.sqrt(least)
    bounds, count = np.append(0, np.cumsum(lengths)), _how_many(timelines.journeys, lengths)
    step = bounds[-1] / count
    places = (np.arange(count) + rng.random(count)) * step
    latest = np.minimum(np.searchsorted(bounds, places, "right"), len(lengths)) - 1
    root = places - bounds[latest] + np.sqrt(least)
    return latest, np.maximum(root**2 - least, 0), 2 * root * step


def _at_touches(timelines: Timelines, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """The same, where each touch is one chance to convert."""
    journeys = timelines.journeys
    is_missed = np.ones(len(journeys.codes))
    is_missed[journeys.offsets[1:] - 1] = journeys.nulls
    missed = np.flatnonzero(is_missed)
    count = min(_how_many(journeys, is_missed), len(missed))
    places = (np.arange(count) + rng.random(count)) * (len(missed) / count)
    return missed[places.astype(np.int64)], np.zeros(count), np.ones(count)


def _how_many(journeys: Journeys, density: Floats) -> int:
    """Moments to sample, where they follow each touch with this density."""
    conversions = journeys.conversions.sum()
    touches_each = density @ (journeys.position + 1) / density.sum()
    affordable = max(_AFFORDABLE_TOUCHES, len(journeys.codes) / 2) / touches_each
    wanted = max(_MOST_PER_CONVERSION * conversions, _FEWEST_MOMENTS)
    return int(max(min(wanted, affordable), _FEWEST_PER_CONVERSION * conversions))


def _with_touches_until(timelines: Timelines, latest: Ints, silence: Floats) -> Journeys:
    journeys = timelines.journeys
    lengths = journeys.position[latest] + 1
    offsets = offsets_of(lengths)
    touches = np.repeat(latest + 1 - offsets[1:], lengths) + np.arange(offsets[-1])
    ages = np.repeat(silence - journeys.recency[latest], lengths) + journeys.recency[touches]
    rows = Journeys(
        channels=journeys.channels,
        codes=journeys.codes[touches],
        offsets=offsets,
        conversions=np.zeros(len(latest)),
        nulls=np.ones(len(latest)),
        ages=np.maximum(ages, 0),
    )
    if timelines.merges_runs:
        ends_run = np.diff(rows.codes, append=-1) != 0
        ends_run[offsets[1:] - 1] = True
        rows = rows.keep_touches(ends_run)
    return rows if timelines.window is None else rows.keep_touches(rows.recency <= timelines.window)
