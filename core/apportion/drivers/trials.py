"""Which records the trial fits see, and which they are then asked to predict."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.drivers.records import Records
from apportion.wording import count, listing

HELD_OUT_SHARE = 0.2  # The customary fifth.
MOST_TRIAL_RECORDS = 50_000  # Chosen for speed: trial fits only compare and check.
_MOST_ROLLING_RECORDS = 15_000  # Fewer, as a dated table is refitted several times.
_MOST_CHEAP_CELLS, _MOST_CHEAP_DRIVERS = 20_000, 20
"""Cells are records × variables. Past either, refits would be most of the wait."""
_FEWEST_ORIGINS, _MOST_ORIGINS = 2, 4  # Up to a year, so that every season is tried.
_LONGEST_HORIZON = 1 / 8
"""Of the periods, so that the earliest refit of a short table still has three quarters of them."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions in the records."""

    fitted: Ints
    held_out: Ints


def is_costly(records: Records) -> bool:
    drivers = len(records.settings.drivers)
    cells = len(records) * (drivers + len(records.settings.confounders))
    return cells > _MOST_CHEAP_CELLS or drivers > _MOST_CHEAP_DRIVERS


def trial_positions(records: Records, most: int = MOST_TRIAL_RECORDS) -> Ints:
    """The records that trial fits use: all of them, or an even sample of a large table."""
    everything = np.arange(len(records))
    step = -(-len(records) // most)
    if records.settings.group and records.calendar:
        groups = records.group_codes
        return everything[np.isin(groups, np.unique(groups)[::step])]
    return everything[-most:] if records.calendar else everything[::step]


def folds(records: Records) -> tuple[list[Fold], str]:
    """The last quarters, each after its own past; or every fifth record. With a description."""
    if records.periods is None or records.calendar is None:
        trial = trial_positions(records)
        unseen = np.arange(len(trial)) % round(1 / HELD_OUT_SHARE) == 2
        described = f"{count(unseen.sum(), 'record')} spread evenly"
        return [Fold(trial[~unseen], trial[unseen])], described
    trial, before = trial_positions(records, _MOST_ROLLING_RECORDS), ""
    found, periods = _rolling(records, trial), records.periods[trial]
    # Periods with a driver that is new in them would test the model on what it cannot know.
    if new := still_drivers(records.subset(found[0].fitted)):
        values = records.table[new].to_numpy()[trial]
        launch = periods[(values != values[periods.argmin()]).any(1)]
        found = _rolling(records, trial[periods < launch.min(initial=periods.max() + 1)])
        before = f" before {listing(new)} began"
    held_out = records.periods[np.concatenate([fold.held_out for fold in found])]
    return found, the_last(len(np.unique(held_out)), records.calendar.unit) + before


def shortened(records: Records) -> dict[int, Ints]:
    """The records that are left as none, and about one, two and three months are dropped."""
    assert records.periods is not None
    trial = trial_positions(records, _MOST_ROLLING_RECORDS)
    periods = records.periods[trial]
    distinct = np.unique(periods)
    longest = _horizon(records, distinct)
    # Of 13 weeks, these leave 4, 8 and 13: whole weeks, and the same shares of any other quarter.
    shares = (1,) if is_costly(records) else (4 / 13, 8 / 13, 1)
    drops = sorted({0, *(max(round(share * longest), 1) for share in shares)})
    return {drop: trial[periods <= distinct[-1 - drop]] for drop in drops}


def known_by_then(records: Records, positions: Ints) -> Records:
    """Some records, without the incomplete rows and lift tests that come after the last of them."""
    some, date = records.subset(positions), records.settings.date
    if date is None or records.calendar is None:
        return some
    (end,) = records.calendar.following(some.table[date].max(), 1)
    tests = tuple(test for test in records.settings.lift_tests if pd.Timestamp(test.end) < end)
    return replace(
        some,
        incomplete=records.incomplete[records.incomplete[date] < end],
        settings=records.settings.model_copy(update={"lift_tests": tests}),
    )


def the_last(periods: int, unit: str) -> str:
    return f"the last {unit if periods == 1 else count(periods, unit)}"


def still_drivers(records: Records) -> list[str]:
    numbers = (name for name in records.settings.drivers if records.kinds[name] != "category")
    return [name for name in numbers if np.ptp(records.table[name].to_numpy()) == 0]


def _rolling(records: Records, trial: Ints) -> list[Fold]:
    """The earliest fold comes first."""
    assert records.periods is not None
    periods, groups = records.periods[trial], records.group_codes[trial]
    distinct = np.unique(periods)
    horizon = _horizon(records, distinct)
    most = _FEWEST_ORIGINS if is_costly(records) else _MOST_ORIGINS
    origins = int(np.clip(round(HELD_OUT_SHARE * len(distinct) / horizon), _FEWEST_ORIGINS, most))
    found = []
    for back in range(origins, 0, -1):
        ahead = distinct[-back * horizon :][:horizon]
        past, unseen = periods < ahead[0], np.isin(periods, ahead)
        # A group that begins in the held-out periods has no level to forecast from.
        known = unseen & np.isin(groups, groups[past])
        found.append(Fold(trial[past], trial[known if known.any() else unseen]))
    return found


def _horizon(records: Records, distinct: Ints) -> int:
    """How many periods with a record the last quarter has, or fewer in a short table."""
    assert records.calendar
    quarter = records.calendar.periods_in("quarter")
    in_quarter = int((distinct > distinct[-1] - quarter).sum())
    return max(min(in_quarter, int(_LONGEST_HORIZON * len(distinct))), 1)
