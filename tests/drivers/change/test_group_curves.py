"""Spend curves, the plan and the posterior of a channel group."""

import pytest

from apportion import analyse_budget
from apportion.report import budget, plan
from apportion.report.breakdown import Breakdown
from apportion.wording import interval


def test_a_groups_curve_plan_and_posterior_agree_with_its_subtotal(fit):
    best = analyse_budget(fit.regrouped({"Digital": ["Search", "Social"]}))
    returns, inside = best.returns, Breakdown(opened="Digital")
    (mark,) = (
        t
        for t in budget.spend_curves(returns).figure.data
        if (t.name, t.mode) == ("Digital", "markers")
    )
    assert mark.x[0] == pytest.approx(returns.row("Digital", "subtotal_spend").estimate)
    assert mark.y[0] == pytest.approx(returns.row("Digital", "subtotal_type1").estimate, rel=0.01)

    planned = best.planned["Search"] + best.planned["Social"]
    bars = plan.plan_chart(best).figure.data[1]
    assert dict(zip(bars.hovertext, bars.x, strict=True))["Digital"] == pytest.approx(planned)
    (mark,) = (
        t for t in plan.spend_curves(best).figure.data if (t.name, t.mode) == ("Digital", "markers")
    )
    assert mark.x[1] == pytest.approx(planned)
    assert mark.y[0] == pytest.approx(
        3 * best.reference.table["Search"].mean() + 1.5 * best.reference.table["Social"].mean(),
        rel=0.2,
    )
    assert {t.name for t in plan.spend_curves(best, inside).figure.data} == {
        "TV",
        "Search",
        "Social",
    }

    chart, table = budget.prior_and_posterior(returns, inside)
    assert set(chart.figure.layout.yaxis.ticktext) == {"Digital (subtotal)", "Search", "Social"}
    shown = table.frame.set_index("Driver").loc["Digital (subtotal)", "Posterior interval"]
    assert shown == interval(*returns.row("Digital", "subtotal_roi")[3:])
