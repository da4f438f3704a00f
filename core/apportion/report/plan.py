"""The plan as charts and tables, for its page and its section of the report."""

from collections.abc import Iterator
from math import inf, nan

import pandas as pd

from apportion.charts import budget as budget_charts
from apportion.charts import plan as charts
from apportion.drivers.budget import BudgetResult, Projection
from apportion.drivers.budget.coming import THE_FUTURE
from apportion.drivers.budget.measures import (
    GAIN,
    MARGINAL_ROI_PLANNED,
    SPEND_PLANNED,
)
from apportion.drivers.budget.observed_range import supported_factors
from apportion.drivers.budget.roi import CURVE_SHARES
from apportion.drivers.budget.schedule import calendar_of_spending, computed_columns
from apportion.drivers.budget.spending import Spending
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.by_group import item_name
from apportion.report import next_test, slide_titles
from apportion.report.blocks import Chart, Format, Section, Table, written
from apportion.report.breakdown import MOST_DRAWN, USUAL, Breakdown, with_subtotals
from apportion.report.budget import (
    MOST_CURVES,
    TERMS,
    curves_chart,
    returns_section,
)
from apportion.report.columns import without_blanks
from apportion.wording import interval, listing, money, outcome

_BINDS = "Limit that binds"
_TERMS = TERMS | {
    _BINDS: "What stops this spend from moving further.",
}


def plan_chart(result: BudgetResult, breakdown: Breakdown = USUAL) -> Chart:
    reference = result.reference
    rows = breakdown.among(result.returns.drivers.channel_groups, result.planned)
    series = {
        label: [sum(amounts[name] for name in row.drivers) for row in rows]
        for label, amounts in (
            (reference.label, reference.amounts),
            (SPEND_PLANNED.title, result.planned),
        )
    }
    figure = budget_charts.paired_bars(
        [row.name for row in rows], series, f"Spend {reference.each}"
    )
    title = "The reference and the plan" if reference.is_coming else "Today's spend and the plan"
    return Chart(title, figure, reference.meaning, finding=slide_titles.of_plan(result), leads=True)


def plan_table(result: BudgetResult) -> Table:
    reference, limits = result.reference, [result.limits[name] for name in result.planned]
    frame = _limited(result, _largest_first(result), "Driver")
    groups, adding = result.returns.drivers.channel_groups, [reference.label, SPEND_PLANNED.title]
    frame = with_subtotals(frame, groups, adding)
    ends = sum(limit.low for limit in limits), sum(limit.high for limit in limits)
    frame.loc[len(frame)] = ["All drivers", reference.total, result.total, nan, *ends, nan, ""]
    caption = f"Spend {reference.each}."
    if fed := [name for name in reference.records.followers if name in result.planned]:
        caption += (
            f" The plan sets the spend of {listing(fed)} itself, so its marginal ROIs hold that "
            "spend. On the ROI page it follows its feeders."
        )
    return _with_change("The plan", frame, caption, slide_titles.of_moves(result))


def other_limits(result: BudgetResult) -> tuple[Table, ...]:
    """By group, and on anything else that the user has limited."""
    reference, tables = result.reference, []
    is_regional = reference.returns.drivers.asked.by_group
    parts = [
        item_name(name, group) for name in _largest_first(result) for group in reference.groups
    ]
    parts = [item for item in parts if item in result.limits and is_regional]
    if parts:
        each = reference.each if reference.is_coming else "per record of each group"
        finding = f"Money also moves between {len(reference.groups)} groups"
        frame = _limited(result, parts, f"Driver @ {reference.records.settings.group}")
        tables.append(_with_change("The plan by group", frame, f"Spend {each}.", finding))
    given = dict.fromkeys(each.name for each in result.planner.given)
    if others := [name for name in given if name not in (*result.planned, *parts)]:
        frame = _limited(result, others, "On").drop(columns=MARGINAL_ROI_PLANNED.title)
        tables.append(_with_change("Your other limits", frame, "", "The plan meets every limit"))
    return tuple(tables)


def calendar_chart(spending: Spending) -> Chart:
    reference = spending.reference
    caption = f"The bars add up to {money(spending.total)}. The line is {reference.title}."
    finding = f"The calendar spreads {money(spending.total)} {reference.each}"
    return Chart("The calendar", charts.calendar(spending), caption, finding=finding)


def calendar_table(spending: Spending) -> Table:
    frame, (total, expected) = calendar_of_spending(spending), computed_columns(spending.reference)
    formats: dict[str, Format] = dict.fromkeys((*spending.amounts, total), "money")
    formats |= {expected: "outcome", str(frame.columns[0]): "plain"}
    later = outcome(spending.gain_afterwards, signed=True)
    caption = f"What carries over past the last date changes the gain by {later}."
    if national := [name for name in spending.amounts if spending.reference.is_national(name)]:
        caption += (
            f" National spend ({listing(national)}) is shared out by size, and does not count "
            "towards a group's limit."
        )
    by_date = frame.groupby(frame.columns[0])[total].sum()
    finding = f"Spend peaks at {money(by_date.max())}"
    finding += f" ({written(by_date.idxmax(), None)})"
    return Table("Spend by date", frame, caption, formats, most_printed=53, finding=finding)


def outlook_chart(spending: Spending, label: str = "The plan") -> Chart:
    returns, found = spending.reference.returns, Projection.of(spending)
    caption = f"Shading is the {returns.level:.0%} interval of what will be observed. "
    caption += found.assumption
    target = returns.drivers.settings.target
    finding = f"{label} should bring {outcome(spending.expected[0])} in {target}"
    return Chart(
        "The coming periods", charts.outlook(spending, found, label), caption, finding=finding
    )


def spend_curves(result: BudgetResult, breakdown: Breakdown = USUAL) -> Chart:
    reference = result.reference
    planned = {
        name: amount
        for name, amount in result.planned.items()
        if name in reference.steered and (amount or reference.amounts[name])
    }
    rows = breakdown.among(result.returns.drivers.channel_groups, planned)
    curves = [_spend_curve(result, row) for row in rows[:MOST_CURVES]]
    marks = f"Rings mark {reference.title}, and diamonds the plan."
    return curves_chart(result.returns, curves, reference.each, marks, len(rows))


def _spend_curve(result: BudgetResult, row: OutlineRow) -> budget_charts.SpendCurve:
    """A channel group's spend is split as in the reference or, if that has none, as in the plan."""
    reference = result.reference
    now, planned = (
        {n: each[n] for n in row.drivers} for each in (reference.amounts, result.planned)
    )
    split = now if any(now.values()) else planned
    shares = {name: amount / sum(split.values()) for name, amount in split.items() if amount}
    marked = [sum(now.values()), sum(planned.values())]
    spends = max(2 * marked[0], marked[1]) * CURVE_SHARES
    unchanged = Spending(result.spending.outcome, reference.spend)
    (gains,) = unchanged.gains_at({name: share * spends for name, share in shares.items()})
    lows, highs = [], []
    for name, share in shares.items():
        place = reference.names.index(name)
        low, high = supported_factors(reference.pattern(place), *reference.observed[:, place])
        lows.append(low * reference.scale() / share)
        highs.append(high * reference.scale() / share)
    covered = max(lows), min(highs)
    return budget_charts.SpendCurve(row.name, spends, gains - gains[0], marked, covered)


def has_frontier(result: BudgetResult) -> bool:
    return any(result.limits[name].is_open for name in result.planned)


def frontier_chart(result: BudgetResult) -> Chart:
    caption = "The best split of each total that the bounds allow."
    caption += f" Shading is the {result.returns.level:.0%} interval of the gain."
    title, finding = "The best outcome for each total", slide_titles.of_frontier(result)
    return Chart(title, charts.frontier(result), caption, finding=finding)


def frontier_table(result: BudgetResult) -> Table:
    points = result.frontier
    outcomes = {
        "Expected": points["expected"],
        GAIN.title: points["gain"],
        "Interval": list(map(interval, points["gain_lower"], points["gain_upper"])),
    }
    spends = {f"On {name}": points[f"spend: {name}"] for name in result.planned}
    formats: dict[str, Format] = dict.fromkeys(("Total", *spends), "money")
    formats |= dict.fromkeys(outcomes, "outcome")
    frame = without_blanks(pd.DataFrame({"Total": points["total"], **outcomes, **spends}))
    return Table(
        "The best split of each total", frame, f"Amounts {result.reference.each}.", formats
    )


def section(result: BudgetResult) -> Section:
    returns, spending = result.returns, result.spending
    first = returns_section(returns, result.settings)
    # Money moves between channels, also within a group, so they are drawn while they can be read.
    moves = plan_chart(result, Breakdown(every_driver=len(result.planned) <= MOST_DRAWN))
    blocks = [*first.blocks, moves, plan_table(result), *other_limits(result)]
    if result.reference.is_coming:
        blocks += [calendar_chart(spending), calendar_table(spending), outlook_chart(spending)]
    # Each total costs a search, which takes seconds where weeks or groups move.
    is_quick = not spending.outcome.moves_weeks and not returns.drivers.asked.by_group
    blocks += [frontier_chart(result)] if has_frontier(result) and is_quick else []
    lasting = "Each driver will go on working as it did in the records."
    assumptions = (lasting, *first.assumptions, *_assumptions(result))
    tests, advice = next_test.for_a_plan(result)
    findings = (returns.summary, *advice)
    title = "Where the money should go"
    return Section(title, result, (*blocks, *tests), findings, assumptions, scope=first.scope)


def _largest_first(result: BudgetResult) -> list[str]:
    return sorted(result.planned, key=lambda name: -result.planned[name])


def _limited(result: BudgetResult, items: list[str], header: str) -> pd.DataFrame:
    reference, marginal_rois = (
        result.reference,
        result.measure(MARGINAL_ROI_PLANNED.key)["estimate"],
    )
    rows = []
    for item in items:
        limit = result.limits[item]
        now, planned = limit.amount(reference.spend), limit.amount(result.spending.spend)
        ends = limit.low, nan if limit.high == inf else limit.high
        rows.append(
            (item, now, planned, nan, *ends, marginal_rois.get(item, nan), limit.binding(planned))
        )
    amounts = [reference.label, SPEND_PLANNED.title, "Change", "Least", "Most"]
    return pd.DataFrame(rows, columns=[header, *amounts, MARGINAL_ROI_PLANNED.title, _BINDS])


def _with_change(title: str, frame: pd.DataFrame, caption: str, finding: str) -> Table:
    now, planned = frame.columns[1:3]
    frame["Change"] = frame[planned] / frame[now].where(frame[now] > 0) - 1
    formats: dict[str, Format] = dict.fromkeys((now, planned, "Least", "Most"), "money")
    formats["Change"] = "percent"
    return Table(title, frame, caption, formats, _TERMS, min(len(frame), 101), finding=finding)


def _assumptions(result: BudgetResult) -> Iterator[str]:
    reference, now = result.reference, result.spending.outcome.expected[0]
    yield f"{reference.meaning} It brings {outcome(now)} for {money(reference.total)} of spend."
    if not result.spending.outcome.moves_weeks:
        yield "The plan scales each driver's own pattern over time."
    if not reference.is_coming:
        yield "Unit costs are today's, and carry-over (adstock) is treated alike in both."
        return
    yield "Carry-over (adstock) into the period counts, and so does what the plan carries past it."
    yield from (check.seen for check in reference.checks if check.name == THE_FUTURE)
