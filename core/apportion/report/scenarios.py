"""Scenarios side by side, and a kept plan against what happened."""

from collections.abc import Mapping

import pandas as pd

from apportion.charts import budget as budget_charts
from apportion.charts import plan as charts
from apportion.drivers.budget import ActualsResult, BudgetResult, WhatIfResult, measures
from apportion.drivers.budget.measures import GAIN, TARGET, measured
from apportion.drivers.budget.what_if import present_amounts
from apportion.report.blocks import Chart, Format, Table
from apportion.report.columns import without_blanks, written_intervals
from apportion.wording import money, outcome

THE_PLAN = "(the plan)"


def comparison(
    plan: BudgetResult, scenarios: Mapping[str, WhatIfResult]
) -> tuple[Table, Table, Chart]:
    reference, level = plan.reference, plan.returns.level
    compared = {name: each.spending for name, each in scenarios.items()} | {THE_PLAN: plan.spending}
    gains = pd.DataFrame([measured(TARGET, GAIN, each.gain, level) for each in compared.values()])
    notes = [
        [check.name for check in each.checks[:-1] if check.verdict != "pass"]
        for each in scenarios.values()
    ]
    frame = pd.DataFrame(
        {
            "Scenario": list(compared),
            "Total spend": [each.total for each in compared.values()],
            "Expected": [each.expected[0] for each in compared.values()],
            GAIN.title: gains["estimate"],
            "Interval": written_intervals(gains),
            "To review": [*map(", ".join, notes), ""],
        }
    )
    formats: dict[str, Format] = dict.fromkeys(("Expected", GAIN.title, "Interval"), "outcome")
    formats["Total spend"] = "money"
    now = present_amounts(reference)
    shown = [
        n
        for n in now
        if n in reference.names or any(n in each.amounts for each in scenarios.values())
    ]
    amounts = pd.DataFrame({"Driver": shown, reference.label: [now[name] for name in shown]})
    for title, each in scenarios.items():
        amounts[f"“{title}”"] = [each.amounts.get(name, now[name]) for name in shown]
    amounts[measures.SPEND_PLANNED.title] = [plan.planned.get(name, now[name]) for name in shown]
    are_money = set(shown) <= set(reference.names)
    kinds: dict[str, Format] = dict.fromkeys(amounts.columns[1:], "money") if are_money else {}
    best = max(scenarios, key=lambda name: compared[name].gain[0])
    finding = (
        f"Of the scenarios, “{best}” gains most: {outcome(compared[best].gain[0], signed=True)}"
    )
    axis = f"Change in {reference.records.settings.target} {reference.each}"
    figure = budget_charts.dots(list(compared), {GAIN.title: gains}, axis)
    against = f"Amounts {reference.each}. Gains are against {reference.title}."
    return (
        Table("Each scenario", without_blanks(frame), against, formats, finding=finding),
        Table(
            "What each scenario spends",
            amounts,
            "For a free driver, its mean.",
            kinds,
            finding="The scenarios, channel by channel",
        ),
        Chart("Scenarios compared", figure, finding=finding),
    )


def other_periods(kept: pd.DataFrame) -> Table:
    """`kept` has a row a scenario: its name, its first and last date, and its sums."""
    formats: dict[str, Format] = dict.fromkeys(kept.columns[3:], "money")
    formats["Expected then"] = "outcome"
    caption = "As they were kept. Choose a scenario's period to compare it with the plan."
    finding = "Scenarios that were kept for other periods"
    return Table("Kept for other periods", kept, caption, formats, finding=finding)


def actuals(name: str, found: ActualsResult) -> tuple[Chart | Table, ...]:
    planned, spent = measures.SPEND_SCHEDULED, measures.SPEND_ACTUAL
    frame = pd.DataFrame(
        {each.title: found.measure(each.key)["estimate"] for each in (planned, spent)}
    )
    frame = frame.rename_axis("Driver").reset_index()
    sums = frame[[planned.title, spent.title]].sum()
    frame.loc[len(frame)] = ["All drivers", *sums]
    frame["Difference"] = (
        frame[spent.title] / frame[planned.title].where(frame[planned.title] > 0) - 1
    )
    formats: dict[str, Format] = {
        planned.title: "money",
        spent.title: "money",
        "Difference": "percent",
    }
    finding = (
        f"{money(sums[spent.title])} was spent, against {money(sums[planned.title])} in “{name}”"
    )
    table = Table(
        f"“{name}”: planned and actual spend", frame, found.summary, formats, finding=finding
    )
    if found.by_date["expected"].isna().all():
        return (table,)
    observed, expected = found.by_date[["observed", "expected"]].sum()
    target = found.returns.drivers.settings.target
    finding = (
        f"{target} came to {outcome(observed)}, against {outcome(expected)} expected of “{name}”"
    )
    return table, Chart(
        f"“{name}”: expected and actual", charts.actuals(found), finding=finding, leads=True
    )
