"""What newer data did to each ROI."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

import numpy as np

from apportion.drivers.analysis import DriverResult
from apportion.drivers.change.measures import (
    BEYOND_INTERVAL,
    OF_A_REFRESH,
    ROI_AFTER,
    ROI_BEFORE,
    ROI_RESTATED,
)
from apportion.drivers.change.period_answers import PeriodAnswers
from apportion.drivers.measures.catalogue import ROI, SUBTOTAL_ROI
from apportion.drivers.measures.subtotals import ALL_PAID, with_all_paid
from apportion.drivers.model import Estimates
from apportion.drivers.records import Records
from apportion.drivers.settings import SELECTION, DriverSettings, Moment
from apportion.drivers.window import ends_of, window_positions
from apportion.errors import DoesNotApplyError, InputError
from apportion.results import Check, Result, Row, tidy
from apportion.settings import Options
from apportion.tables.columns import plain
from apportion.wording import count, listing, number


class EarlierRois(Options):
    """What a refresh is compared with. It is small, so that a project can keep it."""

    source: str
    target: str
    level: float
    ends: tuple[Moment, Moment] | None
    only: tuple[str, ...]
    rois: dict[str, tuple[float, float | None, float | None]]
    """Estimate and bounds, by driver or channel group."""
    drivers_in: dict[str, tuple[str, ...]]
    """The paid drivers behind each subtotal."""
    settings: dict[str, Any]
    """Those that the fit rested on."""

    @classmethod
    def of(
        cls, result: Result, whole: Records, asked: DriverSettings, source: str
    ) -> "EarlierRois":
        """From a driver analysis's table, which is all that a saved project has of its fit."""
        rows = result.table[result.table["measure"].isin([ROI.key, SUBTOTAL_ROI.key])]
        rows = rows.dropna(subset="estimate").drop(columns="measure").replace({nan: None})
        records = whole.subset(
            window_positions(whole, asked.window_from, asked.window_to, asked.only)
        )
        paid, groups = tuple(records.unit_costs), records.channel_groups
        subtotals = {row.name: row.drivers for row in groups.subtotals} | {ALL_PAID: paid}
        return cls(
            source=source,
            target=records.settings.target,
            level=asked.level,
            ends=ends_of(records) if records.calendar else None,
            only=asked.only,
            settings=_of_the_fit(asked),
            rois={row[0]: row[1:] for row in rows.itertuples(index=False, name=None)},
            drivers_in={n: tuple(d for d in held if d in paid) for n, held in subtotals.items()},
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class RefreshResult(Result):
    """Each ROI before and after newer data, in the target's unit for each 1 spent."""

    MEASURES = OF_A_REFRESH

    drivers: DriverResult
    earlier: EarlierRois

    @property
    def moved(self) -> list[str]:
        """The drivers whose ROI has left its earlier interval."""
        beyond = self.measure(BEYOND_INTERVAL.key)["estimate"]
        return [name for name in self.drivers.settings.drivers if beyond.get(name) == 1]


def compare_refresh(before: DriverResult | EarlierRois, after: DriverResult) -> RefreshResult:
    """Set each ROI of an earlier analysis beside that of a later one.

    New dates may really have another ROI, so a move is judged on the earlier dates alone.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.samples.budget import unequal_budgets
    >>> sample = unequal_budgets()
    >>> settings = DriverSettings(**sample.choices)
    >>> before, after = (analyse_drivers(sample.table[:n], settings) for n in (104, 130))
    >>> list(compare_refresh(before, after).measures)
    ['roi_before', 'roi_restated', 'roi_after', 'beyond_interval']
    """
    if isinstance(before, DriverResult):
        before = EarlierRois.of(before, before.whole.records, before.asked, "the earlier data")
    if plain(before.target) != plain(after.settings.target):
        raise DoesNotApplyError(
            f"The earlier analysis explains “{before.target}”, and this one "
            f"“{after.settings.target}”, so their ROIs cannot be compared."
        )
    restated, checks = _on_the_same_dates(before, after)
    now = _rois(PeriodAnswers(after.whole, after.model, after.records), after.settings.level)
    earlier = _comparable(before, after)
    if not (names := [name for name in now if name in earlier]):
        raise DoesNotApplyError("No driver has an ROI both before and after: give each its cost.")
    restated = {name: restated.get(name, Row(name, "", nan)) for name in names}
    moved = {
        name: float(not earlier[name].lower <= restated[name].estimate <= earlier[name].upper)
        for name in names
        if not isnan(earlier[name].lower + restated[name].estimate)
    }
    sides = ((ROI_BEFORE, earlier), (ROI_RESTATED, restated), (ROI_AFTER, now))
    rows = [measure.row(name, *side[name][2:]) for measure, side in sides for name in names]
    rows += [BEYOND_INTERVAL.row(name, moved.get(name, nan)) for name in names]
    judged = {name: moved[name] for name in after.settings.drivers if name in moved}
    summary = _summary(before, earlier, restated, judged)
    if any(judged.values()):
        advice = "Look for restated figures or a missing cause before you move money on it."
        checks.append(Check("Moved by the refresh", "review", summary, advice))
    else:
        checks.append(Check("Moved by the refresh", "pass", summary))
    return RefreshResult(
        table=tidy(rows),
        checks=(*checks, *_unmatched(before, after, now)),
        summary=summary,
        claim=after.claim,
        drivers=after,
        earlier=before,
    )


def _of_the_fit(asked: DriverSettings) -> dict[str, Any]:
    return asked.model_dump(mode="json", exclude={*SELECTION, "channel_groups", "level", "states"})


def _rois(answers: PeriodAnswers, level: float) -> dict[str, Row]:
    groups = answers.fit.channel_groups
    rows = with_all_paid(groups, groups.outline(), answers.spends)
    found = Estimates(answers.rois(rows))
    return {row.item: row for row in found.tabulate(ROI, [row.name for row in rows], level)}


def _comparable(before: EarlierRois, after: DriverResult) -> dict[str, Row]:
    """By today's names. A subtotal counts only if it still holds the same paid drivers."""
    paid = tuple(after.records.unit_costs)
    holds = {row.name: row.drivers for row in after.channel_groups.outline()} | {ALL_PAID: paid}
    named = {plain(name): name for name in holds}
    found = {}
    for old, figures in before.rois.items():
        name, held = named.get(plain(old)), before.drivers_in.get(old, (old,))
        if name and set(map(plain, held)) == {plain(d) for d in holds[name] if d in paid}:
            found[name] = ROI_BEFORE.row(name, *np.array(figures, float).tolist())
    return found


def _on_the_same_dates(
    before: EarlierRois, after: DriverResult
) -> tuple[dict[str, Row], list[Check]]:
    fit, checks = after.whole, []
    start, end = before.ends or (None, None)
    try:
        positions = window_positions(fit.records, start, end, before.only)
    except InputError:
        positions = np.arange(len(fit.records))
    if before.ends:
        has = ends_of(fit.records.subset(positions)) if fit.records.calendar else None
        if has != before.ends:
            seen = f"The new data do not cover all of the earlier dates, {start} to {end}."
            advice = "Part of a move may be a real difference between the dates."
            checks.append(Check("Same dates", "review", seen, advice))
    return _rois(PeriodAnswers.of(fit, positions), fit.settings.level), checks


def _unmatched(before: EarlierRois, after: DriverResult, now: Mapping[str, Row]) -> Iterator[Check]:
    old = {plain(name): name for name in before.rois if name not in before.drivers_in}
    new = {plain(name): name for name in now if name in after.settings.drivers}
    if lone := [name for key, name in (old | new).items() if (key in old) != (key in new)]:
        seen = f"Only one of the two analyses has an ROI for {listing(lone, most=20)}."
        yield Check("Not compared", "review", seen, "Other drivers can shift every ROI.")
    today = _of_the_fit(after.asked)
    if other := [key for key, value in before.settings.items() if today.get(key, value) != value]:
        seen = f"These settings changed too: {listing(key.replace('_', ' ') for key in other)}."
        yield Check("Same settings", "review", seen, "A move may come from them, not the data.")


def _summary(
    before: EarlierRois,
    earlier: Mapping[str, Row],
    restated: Mapping[str, Row],
    judged: Mapping[str, float],
) -> str:
    if not judged:
        return "The earlier ROIs have no intervals, so their moves cannot be judged."
    allowed = f"the {before.level:.0%} interval that {before.source} gave"
    moves = [
        f"{name} (from {number(earlier[name].estimate)} to {number(restated[name].estimate)})"
        for name, is_beyond in judged.items()
        if is_beyond
    ]
    if not moves:
        return f"Every ROI stays within {allowed} it."
    return f"{len(moves)} of {count(len(judged), 'ROI')} left {allowed}: {listing(moves)}."
