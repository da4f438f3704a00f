"""The driver analysis, from a table to its result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.answers import answers_of, subtotals_of, summary_of
from apportion.drivers.channel_groups import ChannelGroups, Nesting
from apportion.drivers.checks.data import data_checks
from apportion.drivers.checks.fit import Evidence, evidence_check, fit_checks
from apportion.drivers.checks.held_out import held_out_check, stability_check
from apportion.drivers.checks.placebo import Placebo, fitted_placebo
from apportion.drivers.checks.returns import return_checks
from apportion.drivers.funnel.checks import bad_control_checks, funnel_checks
from apportion.drivers.measures.base_parts import BaseParts
from apportion.drivers.measures.by_group import GroupContributions
from apportion.drivers.measures.catalogue import IN_THE_TABLE, ROI, SUBTOTALS
from apportion.drivers.measures.contributions import Contributions
from apportion.drivers.measures.effects import ResponseCurve, response_curve
from apportion.drivers.measures.increments import Increments
from apportion.drivers.measures.per_record import Layers, per_record
from apportion.drivers.measures.roi_draws import (
    Update,
    updates,
)
from apportion.drivers.model import DriverModel, Estimates
from apportion.drivers.model_choice import Contest, Refits, hold_contest, network_of
from apportion.drivers.network import BayesianNetwork
from apportion.drivers.network.export import to_pgmpy
from apportion.drivers.records import Records, prepare
from apportion.drivers.settings import SELECTION, DriverSettings, Level, Moment
from apportion.drivers.stability import Stability, stability
from apportion.drivers.tested_groups import with_tests_located
from apportion.drivers.trials import is_costly
from apportion.drivers.window import selection_of, window_positions
from apportion.errors import InputError
from apportion.results import Check, Progress, Result, no_progress, tidy
from apportion.threads import meanwhile, one_thread
from apportion.wording import count, listing, number


@dataclass(frozen=True, kw_only=True, eq=False)
class DriverResult(Result):
    """Contributions and effects, with the fitted model that budgets and what-ifs go on to ask."""

    MEASURES = IN_THE_TABLE

    source: pd.DataFrame
    """The user's whole table. The records' index holds positions in it."""
    asked: DriverSettings
    """As they were given, with any driver that was then set aside."""
    records: Records
    """Those that the answers are about. `whole` has every record of the fit."""
    model: DriverModel
    contest: Contest
    stability: Stability | None
    """Where there are dates."""
    contributions: Contributions
    evidence: dict[str, Evidence]
    roi_updates: dict[str, Update]
    """Each paid driver's ROI over all the records, before and after the data."""
    _whole: "DriverResult | None" = field(default=None, repr=False)
    refits: "dict[str, DriverResult]" = field(default_factory=dict, repr=False)
    """The same analysis with other costs, as ROI has asked for. All selections share them."""
    _groups: list[GroupContributions] = field(default_factory=list, repr=False)
    _curves: dict[str, ResponseCurve] = field(default_factory=dict, repr=False)

    @property
    def settings(self) -> DriverSettings:
        return self.records.settings

    @property
    def channel_groups(self) -> ChannelGroups:
        return self.records.channel_groups

    @property
    def whole(self) -> "DriverResult":
        """The result for all the records, which is what the fit and its checks are about."""
        return self._whole or self

    @property
    def window(self) -> str:
        """Such as "in North from 2025-01-06 to 2025-06-30", or nothing if all records count."""
        return selection_of(self.records, self.whole.records)

    @property
    def in_window(self) -> str:
        """The same, to follow other words."""
        return f" {self.window}".rstrip()

    def about_window(self, sentence: str) -> str:
        return f"For the records {self.window}: {sentence}" if self.window else sentence

    def within(
        self,
        start: Moment | None = None,
        end: Moment | None = None,
        *,
        only: Sequence[str] | None = None,
        by_group: bool | None = None,
    ) -> "DriverResult":
        """The same fit, answering for the records between two dates in `only` these groups.

        `only` and `by_group` stay as they are unless they are given.
        """
        selection = {"window_from": start, "window_to": end}
        changes = {"only": only, "by_group": by_group}
        given = selection | {name: value for name, value in changes.items() if value is not None}
        asked = self.asked.parse(self.asked.model_dump(exclude_unset=True) | given)
        positions = _selected(self.whole.records, asked)
        is_whole = len(positions) == len(self.whole.records)
        part = self.whole if is_whole else self.whole._part(positions, asked)
        if any(getattr(asked, name) != getattr(part.asked, name) for name in SELECTION):
            # A window of all dates is still the period of a plan or a change.
            part = replace(part, asked=asked, _whole=self.whole)
        if not asked.by_group:
            return part
        rows = pd.concat([part.table, tidy(part.by_group.rows)], ignore_index=True)
        return replace(part, table=rows)

    def regrouped(self, channel_groups: Nesting) -> "DriverResult":
        """The same fit and selection, with the subtotals of these channel groups."""
        whole = self.whole
        given = whole.asked.model_dump(exclude_unset=True) | {"channel_groups": channel_groups}
        if (asked := whole.asked.parse(given)) == whole.asked:
            return self
        settings = whole.settings.model_copy(update={"channel_groups": asked.channel_groups})
        records = replace(whole.records, settings=settings)
        stays = ~whole.table["measure"].isin([each.key for each in (ROI, *SUBTOTALS)])
        sums = subtotals_of(Increments(whole.model, records), whole.source, whole.contributions)
        checks = (check for check in whole.checks if check.setting != "channel_groups")
        regrouped = replace(
            whole,
            table=pd.concat([whole.table[stays], sums], ignore_index=True),
            checks=(*checks, *records.channel_groups.checks()),
            asked=asked,
            records=records,
            refits={},
            _groups=[],
        )
        return selected(regrouped, self.asked)

    def _part(self, positions: Ints, asked: DriverSettings) -> "DriverResult":
        whole = self.whole
        records, model = whole.records.subset(positions), whole.model.within(positions)
        known = whole.source, whole.roi_updates, whole._in_groups(asked.only)
        rows, found, evidence = answers_of(model, records, *known)
        verdicts = evidence_check(evidence, found)
        seen = (
            f"The answers are about the {count(len(records), 'record')} "
            f"{selection_of(records, whole.records)}. "
            f"The fit and its checks use all {len(whole.records):,}."
        )
        checks = (verdicts if check.name == verdicts.name else check for check in whole.checks)
        part = replace(
            whole,
            table=rows,
            checks=(*checks, Check("Window", "pass", seen)),
            asked=asked,
            records=records,
            model=model,
            contributions=found,
            evidence=evidence,
            _whole=whole,
            _groups=[],
            _curves={},
        )
        return replace(part, summary=part.about_window(summary_of(records, found)))

    @cached_property
    def network(self) -> BayesianNetwork:
        """The network, for drawing and for the monitors, whichever model gave the numbers."""
        return self._whole.network if self._whole else network_of(self.model, self.records)

    def to_pgmpy(self) -> Any:
        """The network as pgmpy's `DiscreteBayesianNetwork`, with your names and its states'."""
        return to_pgmpy(self.network, safe_names=False)

    @property
    def by_group(self) -> GroupContributions:
        """Each group's contributions. They are in `table` too if `by_group` was asked for."""
        if not self._groups:
            shares_apply = self.contributions.shares_apply
            self._groups.append(GroupContributions.of(self.model, self.records, shares_apply))
        return self._groups[0]

    @cached_property
    def in_all_periods(self) -> tuple[DriverModel, Records]:
        """The model and the records for the chosen groups, over all dates."""
        return self._in_groups(self.asked.only)

    def _in_groups(self, only: Sequence[str]) -> tuple[DriverModel, Records]:
        whole = self.whole
        if not only:
            return whole.model, whole.records
        positions = window_positions(whole.records, None, None, only)
        return whole.model.within(positions), whole.records.subset(positions)

    @cached_property
    def increments(self) -> Increments:
        """The contributions that pages show: of any set of drivers, with the base and overlap."""
        return Increments(self.model, self.records)

    @cached_property
    def increments_by_record(self) -> Increments:
        return Increments(self.model, self.records, by_record=True)

    @cached_property
    def layers(self) -> Layers:
        return Layers.of(self.model, self.records, self.contributions)

    @cached_property
    def base_parts(self) -> Floats:
        """What trend, season, holidays and each confounder add to the base, with their draws."""
        return BaseParts(self.whole.records).means(self.model)[:, :-1]

    @cached_property
    def base_parts_by_record(self) -> Floats:
        return BaseParts(self.whole.records).by_record(self.model)[:, :-1]

    def curve(self, name: str) -> ResponseCurve:
        """The response curve of a driver or a confounder."""
        if name not in self._curves:
            self._curves[name] = response_curve(self.model, self.in_all_periods[1], name)
        return self._curves[name]

    def per_record(self) -> pd.DataFrame:
        """Each record's base and contributions. `row` counts the table's rows from 1."""
        return per_record(self.layers, self.records)


def analyse_drivers(
    table: pd.DataFrame, settings: DriverSettings, progress: Progress = no_progress
) -> DriverResult:
    """Fit a model of the target, and work out what each driver contributed.

    >>> from apportion.samples.drivers import synergy
    >>> settings = DriverSettings(target="Y", drivers=["X1", "X2", "X3"])
    >>> result = analyse_drivers(synergy(rows=2000).table, settings)
    >>> result.measure("contribution_share")["estimate"].round(2).to_dict()
    {'X1': 0.34, 'X2': 0.3, 'X3': 0.15, '(overlap)': -0.26, '(base)': 0.48}
    """
    progress(0.0, "Checking the data")
    records = with_tests_located(prepare(table, settings))
    _selected(records, settings)  # Refused before the fit.
    before_fitting = data_checks(records)
    progress(0.05, "Fitting the model")
    contest, refits = hold_contest(records, lambda done, doing: progress(0.05 + 0.65 * done, doing))
    model = refits.model
    progress(0.7, "Working out contributions")
    with one_thread():
        trials = meanwhile(lambda: _trials(refits), in_parallel=is_costly(records))
        rows, found, evidence = answers_of(model, records, table, moves := updates(model, records))
        progress(0.85, "Running the checks")
        placebo, steadiness = trials()
    checks = (
        *before_fitting,
        held_out_check(records, contest),
        *([stability_check(steadiness, records)] if steadiness else []),
        *funnel_checks(model, records, found.paths),
        *bad_control_checks(records, Estimates(found.bases["data"].type1)),
        *fit_checks(model, records, found, placebo),
        *return_checks(model, records, table, found, moves),
        evidence_check(evidence, found),
        _neutral_used(model, records),
        *records.channel_groups.checks(),
    )
    whole = DriverResult(
        table=rows,
        checks=checks,
        summary=summary_of(records, found),
        claim="assumed",
        guesses=records.guesses,
        source=table,
        asked=settings.model_copy(update=SELECTION),
        records=records,
        model=model,
        contest=contest,
        stability=steadiness,
        contributions=found,
        evidence=evidence,
        roi_updates=moves,
    )
    return selected(whole, settings)


def _trials(refits: Refits) -> tuple[Placebo, Stability | None]:
    records = refits.records
    return fitted_placebo(refits.model, records), stability(refits) if records.calendar else None


def selected(fitted: DriverResult, settings: DriverSettings) -> DriverResult:
    """The answers of a fit for the selection in these settings."""
    ends = settings.window_from, settings.window_to
    return fitted.within(*ends, only=settings.only, by_group=settings.by_group)


def _selected(records: Records, settings: DriverSettings) -> Ints:
    if settings.by_group and not settings.group:
        raise InputError("Answers by group need a group column.", setting="group")
    return window_positions(records, settings.window_from, settings.window_to, settings.only)


def level_name(level: Level) -> str:
    return level if isinstance(level, str) else number(level)


def _neutral_used(model: DriverModel, records: Records) -> Check:
    scaled = " in an average group, and in step with its size in each"
    names_at = defaultdict(list)
    for name, level in model.neutral.items():
        names_at[level_name(level) + scaled * bool(level and name in records.sized)].append(name)
    levels = (f"{listing(names, most=len(names))} at {level}" for level, names in names_at.items())
    return Check("Compared with", "pass", f"{'; '.join(levels)}.")
