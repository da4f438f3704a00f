"""ROI and marginal ROI: what each driver brought back for its cost, and what more would bring."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.caching import cached_property
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import (
    FINE_STRIDE,
    WIDE_STRIDE,
    Channels,
    channels_of,
    scenario_of,
    whose_money,
)
from apportion.drivers.budget.costs import with_costs
from apportion.drivers.budget.group_returns import group_rows
from apportion.drivers.budget.indirect import path_returns
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    COST_PER_OUTCOME,
    EFFECT_SHARE,
    MARGINAL_ROI,
    OF_RETURNS,
    ROI,
    SPEND_NOW,
    SPEND_SHARE,
    measured,
)
from apportion.drivers.budget.settings import ReturnsSettings
from apportion.drivers.budget.subtotals import subtotal_returns
from apportion.drivers.budget.value import Valuation
from apportion.drivers.carried_in import carried_in, carried_in_checks
from apportion.drivers.checks.overall import model_check
from apportion.drivers.checks.returns import ABOUT_RETURNS
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.errors import DoesNotApplyError
from apportion.results import (
    Check,
    Measure,
    Progress,
    Result,
    Row,
    no_progress,
    tidy,
)
from apportion.wording import bracketed, listing, money, outcome

CURVE_SHARES = np.linspace(0, 1, 21) ** 1.5  # Enough for a line that looks smooth.


@dataclass(frozen=True, kw_only=True, eq=False)
class ReturnsResult(Result):
    """Each driver's spend, ROI and marginal ROI."""

    MEASURES = OF_RETURNS

    drivers: DriverResult
    channels: Channels
    value: float | None
    """Of one unit of the target. From a column, the mean value of what the paid drivers brought."""
    valuation: Valuation
    level: float
    _curves: dict[tuple[str, ...], tuple[Floats, Floats]] = field(default_factory=dict, repr=False)

    @property
    def paid(self) -> list[str]:
        return [name for name, channel in self.channels.items() if channel.spend]

    @property
    def spend(self) -> float:
        return sum(channel.spend for channel in self.channels.values())

    @property
    def each(self) -> str:
        return self.drivers.records.each

    @property
    def group_values(self) -> dict[str, float]:
        """`value` in each group, or 1."""
        groups = self.drivers.records.groups.items()
        return {group: self.valuation.of_drivers(self.paid, at) for group, at in groups}

    @cached_property
    def by_group(self) -> pd.DataFrame:
        """Like `table`, for the items "X @ GROUP". They are in it if `by_group` was asked for."""
        return tidy(group_rows(self.drivers, self.channels, self.valuation, self.level))

    def spend_curve(self, names: tuple[str, ...]) -> tuple[Floats, Floats]:
        """Spends on these drivers, in today's proportions, from 0 to twice today's.

        With them comes what each spend adds, with the other drivers as today.
        """
        if names not in self._curves:
            factors, spends = 2 * CURVE_SHARES, {n: self.channels[n].spend for n in names}
            plans = ({n: factor * spend for n, spend in spends.items()} for factor in factors)
            scenarios = [scenario_of(self.channels, plan) for plan in plans]
            expected = self.drivers.model.expect(scenarios, draws=False).value
            self._curves[names] = factors * sum(spends.values()), expected - expected[0]
        return self._curves[names]


def analyse_returns(
    drivers: DriverResult,
    settings: ReturnsSettings = ReturnsSettings(),  # noqa: B008 (it is frozen)
    progress: Progress = no_progress,
) -> ReturnsResult:
    """Set each driver's contribution against its cost.

    If the fit had other costs, it is done again with these. The result's `drivers` is that fit.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> list(returns.measure("roi").index)
    ['TV', 'Search', 'Social']
    """
    progress(0.0, "Working out returns")
    drivers, costs = with_costs(drivers, settings, progress)
    channels, checks = channels_of(drivers, costs, settings)
    if not any(channel.spend for channel in channels.values()):
        raise DoesNotApplyError(
            "No driver has a cost, so there is no ROI and no budget. "
            "Give a driver a unit price, or name the column that holds its spend.",
            setting="costs",
        )
    level = settings.level if "level" in settings.model_fields_set else drivers.settings.level
    valuation = Valuation.of(drivers, settings)
    paid = [name for name, channel in channels.items() if channel.spend]
    value = valuation.of_drivers(paid) if settings.value or settings.value_column else None
    rows = list(_rows(drivers, channels, valuation, level))
    by_group = group_rows(drivers, channels, valuation, level) if drivers.asked.by_group else ()
    carried = carried_in(drivers.model, drivers.records)
    own_rows = [row for row in rows if row.item not in carried]
    # The last guess about a setting stands.
    guesses = (
        *(guess for guess in drivers.guesses if guess.setting[0] != "costs"),
        *costs.guesses(paid=True),
        *costs.guesses(paid=False),
        *drivers.records.national.guesses(settings.fixed_spend, drivers.settings),
        *whose_money(channels, drivers.settings.target),
    )
    return ReturnsResult(
        table=tidy([*rows, *by_group]),
        checks=(
            model_check(drivers.checks),
            *(c for c in drivers.checks if c.name in ABOUT_RETURNS),
            *checks,
            *valuation.checks,
            *carried_in_checks(carried),
            *_basis_checks(drivers, channels),
        ),
        summary=drivers.about_window(_summary(own_rows, drivers, value, carried)),
        claim=drivers.claim,
        guesses=tuple({guess.setting: guess for guess in guesses}.values()),
        drivers=drivers,
        channels=channels,
        value=value,
        valuation=valuation,
        level=level,
    )


def _slopes(drivers: DriverResult, channels: Channels) -> dict[str, Floats]:
    ends = {}
    for name, channel in channels.items():
        if channel.spend and not channel.stuck:
            back, on = FINE_STRIDE if drivers.model.steps(name) is None else WIDE_STRIDE
            ends[name] = (1 - back) * channel.spend, (1 + on) * channel.spend
    plans = [{name: end} for name in ends for end in ends[name]]
    scenarios = [tuple(scenario_of(channels, plan).items()) for plan in plans]
    distinct = list(dict.fromkeys(scenarios))
    answers = drivers.model.expect([dict(s) for s in distinct] or [{}]).rows
    answers = answers[:, [distinct.index(scenario) for scenario in scenarios]]
    return {
        name: (answers[:, 2 * j + 1] - answers[:, 2 * j]) / (high - low)
        for j, (name, (low, high)) in enumerate(ends.items())
    }


def marginal_effects(drivers: DriverResult, channels: Channels) -> dict[str, Floats]:
    """The change in the target for one more unit of spend on each driver that can be scaled.

    Drivers that copy each other share out what a rise of them all in proportion would earn.
    """
    found, names = _slopes(drivers, channels), drivers.settings.drivers
    if not found:
        return found
    earned = np.broadcast_arrays(*(found.get(name, 0.0) * channels[name].spend for name in names))
    shared = with_unknown_splits(np.column_stack(earned), drivers.whole.records)
    return {name: shared[:, names.index(name)] / channels[name].spend for name in found}


def _rows(
    drivers: DriverResult, channels: Channels, valuation: Valuation, level: float
) -> Iterator[Row]:
    type1 = dict(
        zip(drivers.settings.drivers, drivers.contributions.bases["data"].type1.T, strict=True)
    )
    type1 = {name: rows for name, rows in type1.items() if drivers.evidence[name] != "Left out"}
    marginal, unknown = marginal_effects(drivers, channels), np.array([nan])
    total = sum(channel.spend for channel in channels.values())
    priced = [name for name in type1 if channels[name].spend]
    # Sizes are added up, so that a harmful driver cannot push the others' shares past 100%.
    effect = sum(np.abs(type1[name]) for name in priced)
    effect = np.where(effect > 0, effect, nan)
    for name, channel in channels.items():
        contribution, value = type1.get(name, unknown), valuation.of_drivers([name])
        yield SPEND_NOW.row(name, channel.spend)
        yield measured(name, CONTRIBUTION, contribution, level)
        yield measured(name, ROI, value * contribution / channel.above_neutral, level)
        yield measured(name, MARGINAL_ROI, value * marginal.get(name, unknown), level)
        yield cost_per_outcome(
            channel.above_neutral, measured(name, CONTRIBUTION, contribution, level)
        )
        yield SPEND_SHARE.row(name, channel.spend / total)
        share = contribution / effect if name in priced else unknown
        yield measured(name, EFFECT_SHARE, share, level)
    values = np.array([valuation.of_drivers([name]) for name in drivers.settings.drivers])
    yield from path_returns(drivers, channels, values, level)
    yield from subtotal_returns(drivers, channels, marginal, values, level)


def cost_per_outcome(spend: float, contribution: Row) -> Row:
    """It has no upper bound where the contribution may be nothing."""
    outcomes = (contribution.estimate, contribution.upper, contribution.lower)
    costs = [spend / size if size > 0 else nan for size in outcomes]
    return COST_PER_OUTCOME.row(contribution.item, *(costs if outcomes[0] > 0 else [nan]))


def _basis_checks(drivers: DriverResult, channels: Channels) -> Iterator[Check]:
    yield Check("What ROI rests on", "pass", ROI.meaning)
    paid = [channel for channel in channels.values() if channel.spend]
    if partly := [c for c in paid if c.above_neutral < 0.995 * c.spend]:
        parts = (f"{c.name} ({money(c.above_neutral)} of {money(c.spend)})" for c in partly)
        seen = f"ROI covers only the spend above the neutral level for {listing(parts, most=10)}."
        advice = "For the ROI of all of it, set the neutral level to 0."
        yield Check("Neutral spend", "review", seen, advice, setting="neutral")
    if blind := [c.name for c in paid if np.isnan(c.above_neutral)]:
        seen = (
            f"There is no ROI for {listing(blind, most=10)}: the effect is unknown, or no "
            "spend lies above the neutral level. The spend still counts in the total."
        )
        yield Check("No ROI", "review", seen)


def _summary(
    rows: Sequence[Row], drivers: DriverResult, value: float | None, carried: Collection[str]
) -> str:
    def ranked(measure: Measure) -> list[Row]:
        known = (row for row in rows if row.measure == measure.key and not np.isnan(row.estimate))
        return sorted(known, key=lambda row: -row.estimate)

    average, marginal = ranked(ROI), ranked(MARGINAL_ROI)
    if carried and not any(row.item in drivers.settings.drivers for row in average):
        return f"Earlier spend bought most of the effect of {listing(carried)}, so no ROI is fair."
    if not average:
        return "No driver has both a known effect and spend above its neutral level."
    unit = f"{'' if value else f' in {drivers.settings.target}'} for each 1 spent"
    write = money if value else outcome
    unshown = {name for name, update in drivers.roi_updates.items() if update.hardly_moved}
    # An ROI that rests on the prior tops the list by chance, so it is no finding.
    shown = [row for row in average if row.item not in unshown]
    if not shown:
        low, high = write(average[-1].estimate), write(average[0].estimate)
        figures = high if low == high else f"{low} to {high}"
        return f"The data hardly show any ROI. Mostly from the prior, it is {figures}{unit}."
    best = shown[0]
    bounds = bracketed(best.lower, best.upper, write)
    lead = f"{best.item} returns{' the most:' if shown[1:] else ''} {write(best.estimate)}"
    sentence = f"{lead}{unit}{bounds}."
    if rest := [row.item for row in average if row.item in unshown]:
        sentence = f"The data hardly show the ROI of {listing(rest, most=4)}. Otherwise, {sentence}"
    marginal = [row for row in marginal if row.item not in unshown]
    if marginal[1:]:
        first, last = (f"{row.item} ({write(row.estimate)})" for row in (marginal[0], marginal[-1]))
        sentence += f" The next 1 earns most in {first} and least in {last}."
    return sentence
