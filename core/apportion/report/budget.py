"""Returns as charts and tables, for their page and their section of the report."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from apportion.charts import budget as charts
from apportion.drivers.budget import BudgetResult, ReturnsResult, ReturnsSettings
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    COST_PER_OUTCOME,
    EFFECT_SHARE,
    MARGINAL_ROI,
    ROI,
    SPEND_NOW,
    SPEND_SHARE,
)
from apportion.drivers.budget.value import usual_value
from apportion.drivers.change.by_period import PeriodsResult, by_period, grains_of
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.subtotals import ALL_PAID
from apportion.report import groups, roi_evidence, slide_titles
from apportion.report.blocks import Chart, Format, Section, Table, titled
from apportion.report.breakdown import ABOUT_OVERLAP, USUAL, Breakdown, indented, label_of
from apportion.report.columns import without_blanks, written_intervals
from apportion.report.funnel import path_blocks
from apportion.report.paid_rows import (
    about_carried_in,
    comparable,
    costs_per_outcome,
    figures_of,
    paid_rows,
)
from apportion.report.periods import roi_blocks
from apportion.samples.true_curves import TrueCurves
from apportion.wording import MONEY_MARK, in_full, interval, listing, money, outcome

TERMS = {measure.title: measure.meaning for measure in BudgetResult.MEASURES if measure.meaning}
MOST_CURVES = 12  # As many lines as can be told apart.


def by_roi(returns: ReturnsResult) -> list[str]:
    """The drivers that cost something, the best ROI first."""
    ranked = returns.measure(ROI.key).loc[returns.paid]
    return list(ranked.sort_values("estimate", ascending=False, kind="stable").index)


def steerable(returns: ReturnsResult) -> list[str]:
    """The drivers whose spend a plan can move."""
    return [name for name in returns.paid if not returns.channels[name].stuck]


def unit_of_roi(target: str, value: float | None) -> str:
    return f"{f'Value of {target}' if value else target} for each 1 spent"


def roi_unit(returns: ReturnsResult) -> str:
    return unit_of_roi(returns.drivers.settings.target, returns.value)


def prior_and_posterior(
    returns: ReturnsResult, breakdown: Breakdown = USUAL
) -> tuple[Chart | Table, ...]:
    return roi_evidence.prior_blocks(returns, by_roi(returns), roi_unit(returns), breakdown)


def roi_by_period(
    returns: ReturnsResult, totals: PeriodsResult, breakdown: Breakdown = USUAL
) -> tuple[Chart | Table, ...]:
    return roi_blocks(totals, returns.valuation, returns.level, roi_unit(returns), breakdown)


def by_group(returns: ReturnsResult, breakdown: Breakdown = USUAL) -> tuple[Chart | Table, ...]:
    return groups.roi_blocks(returns, by_roi(returns), roi_unit(returns), breakdown)


def _in_money(*columns: str) -> dict[str, Format]:
    return dict.fromkeys(columns, "money")


def returns_chart(returns: ReturnsResult, breakdown: Breakdown = USUAL) -> Chart:
    rows, undrawn = comparable(returns, paid_rows(returns, breakdown))
    names = list(map(label_of, rows))
    series = {each.title: figures_of(returns, each, rows) for each in (ROI, MARGINAL_ROI)}
    caption = (
        "ROI, the return on investment, is what the spend so far brought. Marginal ROI is what "
        "the next 1 would bring, so it shows where money should go."
    )
    caption += f" Lines are {returns.level:.0%} intervals.{undrawn}"
    figure = charts.dots(
        names, series, f"ROI: {roi_unit(returns)}", mark=1 if returns.value else None
    )
    return Chart("ROI and marginal ROI", figure, caption)


def returns_table(returns: ReturnsResult, breakdown: Breakdown = USUAL) -> Table:
    rows, drivers = paid_rows(returns), returns.drivers
    columns: dict[str, object] = {"Driver": list(map(indented, rows))}
    for measure, bounds in (
        (SPEND_NOW, None),
        (CONTRIBUTION, None),
        (ROI, "ROI interval"),
        (MARGINAL_ROI, "Marginal interval"),
        (COST_PER_OUTCOME, "Cost interval"),
    ):
        is_cost = measure is COST_PER_OUTCOME
        found = costs_per_outcome(returns, rows) if is_cost else figures_of(returns, measure, rows)
        factor = breakdown.factor(drivers) if measure in (SPEND_NOW, CONTRIBUTION) else 1
        columns[measure.title] = factor * found["estimate"].to_numpy()
        columns |= {bounds: written_intervals(found)} if bounds else {}
    caption = (
        f"Spend and contribution are {breakdown.scope(drivers)}. The contribution is what would be "
        f"lost without the driver, and ROI is {'its value' if returns.value else 'that'} for each "
        "1 spent." + "".join(_reconciled(returns, rows, breakdown.factor(drivers)))
    )
    caption += about_carried_in(drivers)
    if free := [name for name in returns.channels if name not in returns.paid]:
        caption += f" Without a cost: {listing(free, most=10)}."
    if any(row.is_group for row in rows) and set(returns.paid) - set(drivers.settings.drivers):
        caption += " Spend that the model leaves out is in no subtotal."
    frame = without_blanks(pd.DataFrame(columns))
    formats = _in_money(SPEND_NOW.title, COST_PER_OUTCOME.title, "Cost interval")
    formats[CONTRIBUTION.title] = "outcome"
    return Table("Each driver's ROI", frame, caption, formats, TERMS, len(frame))


def _reconciled(returns: ReturnsResult, rows: Sequence[OutlineRow], factor: int) -> Iterator[str]:
    """Why a row is not the sum of those above it, or its ROI not its contribution ÷ its spend."""
    drivers, channels = returns.drivers, returns.channels
    if returns.value:
        varies = " on average" * isinstance(returns.valuation.values, np.ndarray)
        yield f" One unit of {drivers.settings.target} is worth {money(returns.value)}{varies}."
    if partly := [
        f"{money(factor * channels[name].above_neutral)} of {name}"
        for name in returns.paid
        if channels[name].above_neutral < 0.995 * channels[name].spend
    ]:
        yield f" Only spend above the neutral level counts in ROI: {listing(partly, most=10)}."
    paid = [name for name in returns.paid if name in drivers.settings.drivers]
    if overlap := drivers.increments.overlap_within(paid)[0]:
        amount = outcome(factor * overlap, signed=True)
        yield f" The row for all paid drivers holds an overlap of {amount}. {ABOUT_OVERLAP}"
    if mixed := [row.name for row in rows if row.is_group and not {*row.drivers} <= {*paid}]:
        yield f" Here only the paid drivers of {listing(mixed)} count."


def shares_chart(returns: ReturnsResult, breakdown: Breakdown = USUAL) -> Chart:
    rows = [row for row in paid_rows(returns, breakdown) if row.name != ALL_PAID]
    names, series = [row.name for row in rows], {}
    for measure in (SPEND_SHARE, EFFECT_SHARE):
        shares = returns.measure(measure.key)["estimate"]
        series[measure.title] = [shares[list(row.drivers)].sum(min_count=1) for row in rows]
    caption = (
        "A driver whose share of the effect beats its share of spend does better than the average."
        " These are shares of what the paid drivers bring, where Contributions has shares of the"
        " whole target."
    )
    figure = charts.paired_bars(names, series, "", shares=True)
    finding = slide_titles.of_shares(*(pd.Series(each, names, float) for each in series.values()))
    return Chart("Share of spend against share of effect", figure, caption, finding)


def spend_curves(
    returns: ReturnsResult, truth: TrueCurves | None = None, breakdown: Breakdown = USUAL
) -> Chart:
    spends = {name: returns.channels[name].spend for name in steerable(returns)}
    rows, curves = breakdown.among(returns.drivers.channel_groups, spends), []
    for name, _, members in rows[:MOST_CURVES]:
        spend, line = sum(map(spends.__getitem__, members)), returns.spend_curve(members)
        floors, ceilings = zip(*(returns.channels[each].supported for each in members), strict=True)
        true = truth.of_spend(name, line[0] / spend) if truth and truth.knows(name) else None
        covered = (max(floors) * spend, min(ceilings) * spend)
        curves.append(charts.SpendCurve(name, *line, [spend], covered, true))
    marks = (
        "Spend keeps its real pattern here, where a response curve holds it level. Rings mark the "
        f"mean spend, and the contribution {returns.each}."
    )
    marks += " Dashed lines are the sample's truth." * bool(truth)
    return curves_chart(returns, curves, returns.each, marks, len(rows))


def curves_chart(
    returns: ReturnsResult, curves: list[charts.SpendCurve], each: str, marks: str, channels: int
) -> Chart:
    caption = f"{marks} One driver moves at a time. A line is dotted outside the observed range."
    caption += f" The {len(curves)} largest spends are drawn." * (channels > len(curves))
    if any(curve.name in returns.drivers.settings.channel_groups for curve in curves):
        caption += " The drivers of a channel group move together, in fixed proportions."
    highest_first = sorted(curves, key=lambda curve: -curve.gains[-1])
    figure = charts.spend_curves(returns.drivers, highest_first, each)
    return Chart("What each level of spend brings", figure, caption)


def returns_section(returns: ReturnsResult, settings: ReturnsSettings) -> Section:
    """The first part of a plan's section, or all of it where there can be no plan."""
    has_periods = bool(grains_of(returns.drivers.records))
    blocks = (
        titled(returns_table(returns), slide_titles.of_best_roi(returns)),
        titled(returns_chart(returns), slide_titles.of_roi(returns), leads=True),
        *path_blocks(returns, roi_unit(returns)),
        *by_group(returns),
        *prior_and_posterior(returns)[:1],
        *(roi_by_period(returns, by_period(returns.drivers)) if has_periods else ()),
        shares_chart(returns),
    )
    assumptions = tuple(_cost_assumptions(returns, settings))
    title, scope = "What each driver returned", returns.drivers.about_window("")
    return Section(title, returns, blocks, assumptions=assumptions, scope=scope)


def _cost_assumptions(returns: ReturnsResult, settings: ReturnsSettings) -> Iterator[str]:
    yield "The spend in the data is all that each driver cost."
    yield ROI.meaning
    said = {**settings.costs, **returns.drivers.records.costs.said}
    if spends := [name for name, cost in said.items() if cost == name]:
        yield f"Confirmed as money: {listing(spends, most=300)}."
    if costs := [
        f"{name} costs "
        + (f"“{cost}”" if isinstance(cost, str) else f"{MONEY_MARK}{in_full(cost)} a unit")
        for name, cost in said.items()
        if cost and cost != name
    ]:
        yield f"Costs: {listing(costs, most=300)}."
    if free := [name for name in returns.channels if name not in returns.paid]:
        yield f"Without a cost: {listing(free, most=300)}."
    value = usual_value(returns.drivers.source, settings) or 1
    given = returns.drivers.records.roi_ranges.items()
    if ranges := [f"{name}, {interval(value * low, value * high)}" for name, (low, high) in given]:
        yield f"Ranges for ROI, each held with a chance of 90%: {'; '.join(ranges)}."
    if settings.value:
        worth = MONEY_MARK + in_full(settings.value)
        yield f"One unit of {returns.drivers.settings.target} is worth {worth}."
    if settings.value_column and returns.value:
        yield (
            f"One unit of {returns.drivers.settings.target} is worth each record's "
            f"“{settings.value_column}”. Plans use its mean of "
            f"{money(returns.value)}."
        )
