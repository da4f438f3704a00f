"""What the money pages share: the returns, the plan, and their headline and truth."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from apportion.analyses.budget import ANALYSIS, returns_settings
from apportion.dashboard.budget import costs
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.drivers import DriverResult
from apportion.drivers.budget import BudgetResult, ReturnsResult, analyse_returns
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    GAIN,
    MARGINAL_ROI,
    ROI,
    TARGET,
    measured,
)
from apportion.drivers.budget.spending import Spending
from apportion.drivers.measures.catalogue import SUBTOTAL_ROI
from apportion.errors import InputError
from apportion.projects.aside import Aside
from apportion.report.breakdown import Breakdown
from apportion.results import Check
from apportion.wording import interval, money, number, outcome


def fitted() -> DriverResult:
    found = drivers.result()
    set_aside_former_drivers(found)
    return found


def set_aside_former_drivers(found: DriverResult) -> None:
    """Limits that do not apply for now wait until they do, as when a lock is lifted."""
    aside = Aside(workspace.project().choices, ANALYSIS.key)
    if costs.unconfirmed(found):
        return
    with suppress(InputError):  # Without returns there is no plan to limit.
        movable = [name for name, each in returns_of(found).channels.items() if each.can_be_planned]
        locked = aside.keep_only(("locked",), movable, [])
        for setting in ("bounds", "minimum_buys"):
            aside.keep_only((setting,), set(movable) - set(locked), {})


def returns_of(found: DriverResult) -> ReturnsResult:
    settings = returns_settings(workspace.choices(ANALYSIS.key))
    key = (found, settings.model_dump_json())
    return workspace.remembered("returns", key, lambda: analyse_returns(found, settings), most=2)


def required_returns() -> ReturnsResult:
    """The returns. Where there can be none, the page points to the costs and stops."""
    found = fitted()
    costs.require_money(found)
    try:
        return returns_of(found)
    except InputError as error:
        show.refusal(error, costs.PAGE)


def plan() -> BudgetResult:
    with st.spinner("Searching for the best plan"):
        return workspace.project().result(ANALYSIS)


def headline(spending: Spending) -> None:
    """Spend, outcome and gain at a glance."""
    returns, each = spending.reference.returns, spending.reference.each
    gain = measured(TARGET, GAIN, spending.gain, returns.level)
    bounds = gain.estimate and interval(gain.lower, gain.upper, partial(outcome, signed=True))
    left, right = st.columns([2, 3], border=True)
    label, total = show.literal(f"Planned spend {each}"), show.literal(money(spending.total))
    left.metric(label, total, _delta(spending.extra, money), delta_color="off")
    about = show.literal(f"{returns.level:.0%} interval {bounds}") if bounds else None
    right.metric(
        show.literal(f"Expected {returns.drivers.settings.target} {each}"),
        show.literal(outcome(spending.expected[0])),
        _delta(gain.estimate, outcome),
        delta_description=about,
    )


def warn_of(checks: Iterable[Check]) -> None:
    for check in (check for check in checks if check.verdict != "pass"):
        advice = show.literal(check.next_step)
        st.warning(f"{show.literal(check.seen)} {advice}", icon=":material/warning:")


def true_returns(returns: ReturnsResult, shown: Breakdown) -> None:
    """A sample's true returns hold only for its own costs."""
    found = returns.drivers
    repriced = any(found.records.costs[name] != name for name in returns.paid)
    rois = [ROI, MARGINAL_ROI, replace(SUBTOTAL_ROI, title=ROI.title)]
    measures = [CONTRIBUTION, *([] if repriced or returns.value else rois)]
    show.blocks(*drivers.beside_truth(found, measures, returns, shown))


def true_gain(spending: Spending) -> None:
    """On a sample, what new amounts per record would really bring. Its rule ends with its table."""
    reference, sample = spending.reference, workspace.project().datasets["drivers"].sample
    drivers, columns = reference.returns.drivers, spending.columns
    if sample is None or not columns or reference.is_coming or drivers.asked.by_group:
        return
    simulation = workspace.simulation(sample)
    table, expected, simulated = simulation.table, simulation.expected, simulation.choices
    is_alike = drivers.settings.target == simulated["target"] and not drivers.settings.feeds
    is_scaled = all(reference.table[name].any() for name in columns)
    if expected and is_alike and is_scaled and {*columns} <= {*simulated["drivers"]}:
        changed = {n: table[n] * columns[n].sum() / reference.table[n].sum() for n in columns}
        rows = reference.records.table.index[reference.recorded]
        gain = float((expected(table.assign(**changed)) - expected(table))[rows].mean())
        st.caption(
            "This sample was made by a known rule, by which the true change is "
            f"**{number(gain, signed=True)}** {reference.each}."
        )


def _delta(change: float, write: Callable[..., str]) -> str | None:
    """Streamlit knows a fall only by a hyphen."""
    return (
        show.literal(write(change, signed=True)).removeprefix("\\").replace("−", "-")
        if change
        else None
    )
