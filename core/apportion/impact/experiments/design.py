"""Who was in which arm, and which rows belong together."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.settings import MOST_ARMS, ExperimentSettings
from apportion.impact.timeline import Timeline, timeline_of
from apportion.results import Check, Verdict
from apportion.tables import find_column

_USERS = re.compile(
    r"(?i)\W*((user|customer|visitor|client|member|account|subject|participant|patient|person|"
    r"player|unit|device|cookie|anonymous)[\W_]*(pseudo)?[\W_]*(id|key|no|number)?|u?u?id)\W*"
)
_ROWS_SEARCHED = 200_000


@dataclass(frozen=True, eq=False)
class Design:
    arms: list[str]
    control: int
    arm: Ints
    """Each row's arm, or -1 for a row that is left out."""
    unit: Ints | None
    """Each row's unit; None where every row is a unit of its own."""
    crossed: bool
    """Whether the same units met several arms by design."""
    timeline: Timeline | None
    period: Ints | None
    start: int
    checks: list[Check]

    @cached_property
    def members(self) -> list[Ints]:
        """For each arm, its rows."""
        return [np.flatnonzero(self.arm == arm) for arm in range(len(self.arms))]

    @cached_property
    def tested(self) -> list[Ints]:
        """For each arm, its rows from the start on."""
        period = self.period
        if period is None or not self.start:
            return self.members
        return [rows[period[rows] >= self.start] for rows in self.members]

    @cached_property
    def sizes(self) -> Ints:
        """The units in each arm."""
        unit = self.unit
        return np.array(
            [
                len(r) if unit is None else np.count_nonzero(np.bincount(unit[r]))
                for r in self.members
            ]
        )

    @property
    def holds_totals(self) -> bool:
        """Whether there is just one row for each arm and period."""
        return self.period is not None and self.unit is self.period


def looks_like_users(name: object) -> bool:
    return bool(_USERS.fullmatch(str(name)))


def design_of(table: pd.DataFrame, settings: ExperimentSettings) -> Design:
    arm, arms, control = _arms(table, settings)
    blanks = {settings.arm: arm < 0}
    timeline, period, start = None, None, 0
    if settings.period:
        timeline = timeline_of(columns.column(table, settings.period))
        place = timeline.place(columns.column(table, settings.period))
        blanks[settings.period] = np.isnan(place)
        period = np.nan_to_num(place).astype(np.int64)
        start = timeline.period_of(settings.start) if settings.start else 0

    unit, name = None, settings.unit or _repeated_users(table, settings)
    if name:
        unit = columns.identifiers(table, name)[0]
        if settings.unit:
            blanks[name] = unit < 0
        else:
            unit = np.where(unit < 0, unit.max() + np.cumsum(unit < 0), unit)
    kept, checks = columns.complete_rows(blanks)
    arm = arm if kept.all() else np.where(kept, arm, -1)

    crossed = False
    if name and unit is not None:
        unit = unit.clip(0)
        mixed, crossed = _in_several_arms(arm, unit, len(arms))
        if crossed and not settings.unit:
            seen = f"Most values of “{name}” appear in several arms; rows count as independent."
            advice = "If each one met every arm, choose it as the unit for a paired test."
            checks.append(Check("Pairs", "review", seen, advice))
            unit, crossed = None, False
        elif not crossed:
            checks += _unit_checks(name, unit[kept], int(mixed.sum()))
            arm = np.where(mixed[unit], -1, arm)
    if unit is None and period is not None:
        if np.bincount((period * len(arms) + arm)[kept]).max() == 1:
            unit, crossed = period, True
            seen = "There is one row for each arm and period, so arms are paired by period."
            advice = "That assumes the arms were alike before. If not, use the cohort analysis."
            checks.append(Check("Totals only", "review", seen, advice))
        elif settings.test == "paired":
            raise InputError("A paired test needs the unit column, which says what is paired.")
    return Design(arms, control, arm, unit, crossed, timeline, period, start, checks)


def _arms(table: pd.DataFrame, settings: ExperimentSettings) -> tuple[Ints, list[str], int]:
    found = columns.labels(table, settings.arm)
    if len(found.names) > MOST_ARMS:
        raise InputError(
            f"“{settings.arm}” holds {len(found.names)} arms; the limit is {MOST_ARMS}."
        )
    found = found._replace(
        names=[*found.names, *(n for n in settings.split if found.find(n) is None)]
    )
    listed = wording.listing(f"“{name}”" for name in found.names) or "blank"
    for name in (settings.control, *settings.costs):
        if found.find(name) is None:
            raise InputError(
                f"Too little data: no row is in an arm “{name}”. The arms are {listed}."
            )
    if len(found.names) < 2:
        raise InputError(f"Too little data: the only arm is {listed}, so the split is 100% to 0%.")
    return found.codes, found.names, found.find(settings.control) or 0


def _repeated_users(table: pd.DataFrame, settings: ExperimentSettings) -> str | None:
    """A column that is named like users and lists some of them more than once."""
    if settings.independent_rows:
        return None
    roles = (settings.arm, *settings.metrics, *settings.before, *settings.confounders)
    taken = {find_column(table, name) for name in roles}
    for name in sorted(filter(looks_like_users, set(table.columns) - taken)):
        users = table[name]
        if users.dtype.kind in "iu":
            ordered = np.sort(users.dropna().to_numpy())
            distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
            repeats = distinct < len(ordered)
        else:
            # Repeats that are common enough to matter show in a sample, as birthdays do.
            if len(users) > 2 * _ROWS_SEARCHED:
                drawn = np.random.default_rng(0).integers(len(users), size=_ROWS_SEARCHED)
                users = users.iloc[np.unique(drawn)]
            distinct = users.nunique()
            repeats = distinct < users.count()
        # Two or three values are a trait, such as "member: yes or no".
        if repeats and distinct > 3:
            return name
    return None


def _in_several_arms(arm: Ints, unit: Ints, arms: int) -> tuple[Flags, bool]:
    """For each unit whether it met several arms, and whether most did."""
    met = sum(np.bincount(unit[arm == each], minlength=unit.max() + 1) > 0 for each in range(arms))
    mixed = np.asarray(met) > 1
    return mixed, bool(mixed.sum() > np.count_nonzero(met) / 2)


def _unit_checks(name: str, unit: Ints, mixed: int) -> list[Check]:
    units, checks = np.count_nonzero(np.bincount(unit)), []
    if units < len(unit):
        seen = f"The tests allow for {len(unit):,} rows coming from {units:,} values of “{name}”."
        checks.append(Check("Repeated rows", "pass", seen))
    if mixed:
        seen = f"Left out {wording.count(mixed, 'value')} of “{name}” found in more than one arm."
        verdict: Verdict = "fail" if mixed > units / 20 else "review"
        checks.append(Check("One arm each", verdict, seen, "Check how users were assigned."))
    return checks
