"""A driver analysis at a glance. Each figure and chart is that of its own page, cut to a panel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from apportion.charts import budget as budget_charts
from apportion.drivers import DriverResult
from apportion.drivers.budget import BudgetResult, ReturnsResult
from apportion.drivers.budget.measures import GAIN, ROI, SPEND_NOW, TARGET, measured
from apportion.drivers.budget.sentences import about_selection
from apportion.drivers.change import ChangeResult
from apportion.drivers.checks.overall import THE_MODEL
from apportion.drivers.measures.subtotals import ALL_PAID
from apportion.drivers.model import Estimates
from apportion.report.blocks import Chart
from apportion.report.breakdown import Breakdown, label_of
from apportion.report.budget import roi_unit
from apportion.report.change import change_waterfall
from apportion.report.contribution_charts import waterfall
from apportion.report.overview import VERDICTS
from apportion.report.paid_rows import comparable, figures_of, headline_drivers, paid_rows
from apportion.results import CLAIMS, Check, Claim, Result, worst_verdict
from apportion.wording import Sentence, bracketed, count, listing, money, number, outcome, percent

# With its totals, a chart then has eleven rows at most, which can be read on a screen 720 high.
_MOST_DRIVERS = 7
_MOST_CAUSES = 8


class Highlight(NamedTuple):
    headline: str
    about: str
    chart: Chart | None = None


def of_contributions(result: DriverResult, breakdown: Breakdown) -> Highlight:
    target, increments = result.settings.target, result.increments
    subject, _, together = headline_drivers(result)
    amounts = breakdown.factor(result) * together
    if result.contributions.shares_apply:
        rows, write = together / increments.factual, percent
        about = f"of {target} comes from {subject}"
        scope = f"{outcome(amounts[0])} {breakdown.scope(result)}"
    else:
        rows, write = amounts, partial(outcome, signed=True)
        about, scope = f"in {target} comes from {subject}", breakdown.scope(result)
    (lower,), (upper,) = Estimates(rows[:, None]).interval(result.settings.level)
    about += f"{bracketed(lower, upper, write)}: {scope}"
    chart = waterfall(result, replace(breakdown, most_drawn=_MOST_DRIVERS))
    return Highlight(write(rows[0]), about, chart)


def of_returns(returns: ReturnsResult, breakdown: Breakdown) -> Highlight:
    every = paid_rows(returns, breakdown)
    channels, undrawn = comparable(returns, [row for row in every if row.name != ALL_PAID])
    total = [row for row in every if row.name == ALL_PAID] or every[:1]
    spends = figures_of(returns, SPEND_NOW, channels)["estimate"]
    largest = spends.nlargest(_MOST_CAUSES).index
    rows = [row for row in channels if row.name in largest]
    rois = figures_of(returns, ROI, rows)
    figure = budget_charts.dots(
        list(map(label_of, rows)), {ROI.title: rois}, "", mark=1 if returns.value else None
    )
    values = list(map(number, rois["estimate"]))
    figure.update_traces(mode="markers+text", text=values, textposition="top right")
    figure.update_traces(cliponaxis=False)

    estimate, lower, upper = figures_of(returns, ROI, total).iloc[0]
    spend = figures_of(returns, SPEND_NOW, total)["estimate"].iloc[0]
    about = f"{roi_unit(returns)}{bracketed(lower, upper, number)}, "
    about += f"on {money(breakdown.factor(returns.drivers) * spend)} of spend"
    about += f". The {len(rows)} largest of {len(channels)} are drawn" * (rows != channels)
    about += f". {undrawn.strip(' .')}" * bool(undrawn)
    caption = f"{ROI.meaning} Lines are {returns.level:.0%} intervals."
    return Highlight(number(estimate), about, Chart("ROI by channel", figure, caption))


def of_change(result: ChangeResult, breakdown: Breakdown) -> Highlight:
    due_to, records = result.due_to, result.drivers.records
    before = due_to.versus.actual
    amount = outcome(due_to.total, signed=True)
    headline = percent(due_to.total / before, signed=True) if before > 0 else amount
    about = f"in {records.settings.target}" + f" {records.each}" * result.per_record
    about += f" ({amount})" * (before > 0)
    about += f": {due_to.period.span.label} against {due_to.versus.span.label}"
    chart = change_waterfall(result, breakdown, most_causes=_MOST_CAUSES)
    # The periods are named above, and their labels would take half of a panel's width.
    _, *causes, _ = chart.figure.layout.yaxis.ticktext
    chart.figure.update_yaxes(ticktext=["Before", *causes, "Now"])
    return Highlight(headline, about, chart)


def of_plan(result: BudgetResult) -> Highlight:
    gain = measured(TARGET, GAIN, result.spending.gain, result.returns.level)
    about = about_selection(result.reference, Sentence(result.recommendation).marked)
    about += " The data cannot tell that from no change." * (gain.lower < 0 < gain.upper)
    return Highlight(outcome(gain.estimate, signed=True) if gain.estimate else "", about)


def checks_of(results: Sequence[Result]) -> list[Check]:
    """The fit is among the results, so the check that sums up its checks would count them twice."""
    every = (check for result in results for check in result.checks)
    return list(dict.fromkeys(check for check in every if check.name != THE_MODEL))


def of_trust(checks: Sequence[Check], claim: Claim) -> Highlight:
    verdict = worst_verdict(checks)
    worst = list(dict.fromkeys(check.name for check in checks if check.verdict == verdict))
    found = {
        "pass": f"All {len(checks)} checks pass",
        "review": f"{count(len(worst), 'check')} to review: {listing(worst, most=4)}",
        "fail": f"{count(len(worst), 'check')} failed: {listing(worst, most=4)}",
    }
    return Highlight(VERDICTS[verdict], f"{CLAIMS[claim]}. {found[verdict]}.")
