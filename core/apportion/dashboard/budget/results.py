"""What the money pages share: the returns, the plan, and their headline and truth."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import streamlit as st

from apportion.analyses.budget import ANALYSIS, returns_settings
from apportion.dashboard.budget import costs
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.drivers import DriverResult
from apportion.drivers.budget import BudgetResult, ReturnsResult, analyse_returns
from apportion.drivers.budget.channels import OBSERVED_RANGE
from apportion.drivers.budget.measures import CONTRIBUTION, ROI
from apportion.errors import InputError
from apportion.projects.aside import Aside
from apportion.report.budget import steerable
from apportion.results import Result, Row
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
        movable = steerable(returns_of(found))
        locked = aside.keep_only(("locked",), movable, [])
        aside.keep_only(("bounds",), set(movable) - set(locked), {})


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


def headline(returns: ReturnsResult, spend: float, gain: Row, kind: str) -> None:
    """Spend, outcome and gain at a glance."""
    extra = spend - returns.spend if abs(spend - returns.spend) > 1e-6 * returns.spend else 0.0
    bounds = (
        interval(gain.lower, gain.upper, partial(outcome, signed=True)) if gain.estimate else ""
    )
    left, right = st.columns([2, 3], border=True)
    label = f"{kind} spend {show.literal(returns.each)}"
    left.metric(label, show.literal(money(spend)), _delta(extra, money), delta_color="off")
    right.metric(
        show.literal(f"Expected {returns.drivers.settings.target} {returns.each}"),
        show.literal(outcome(returns.drivers.contributions.factual + gain.estimate)),
        _delta(gain.estimate, outcome),
        delta_description=show.literal(f"{returns.level:.0%} interval {bounds}")
        if bounds
        else None,
    )


def warn_outside_range(found: Result) -> None:
    for check in found.checks:
        if check.name == OBSERVED_RANGE and check.verdict != "pass":
            st.warning(show.literal(f"{check.seen} {check.next_step}"), icon=":material/warning:")


def true_returns(returns: ReturnsResult) -> None:
    """A sample's true returns hold only for its own costs."""
    found = returns.drivers
    repriced = any(found.records.costs[name] != name for name in returns.paid)
    measures = [CONTRIBUTION] if repriced or returns.value else [CONTRIBUTION, ROI]
    show.blocks(*drivers.beside_truth(found, measures, estimates=returns))


def true_gain(returns: ReturnsResult, amounts: Mapping[str, float]) -> None:
    """On a sample, what these new amounts would really bring."""
    sample, settings = workspace.project().datasets["drivers"].sample, returns.drivers.settings
    if sample is None or not amounts:
        return
    simulation = workspace.simulation(sample)
    table, expected, simulated = simulation.table, simulation.expected, simulation.choices
    if (
        expected
        and settings.target == simulated["target"]
        and {*amounts} <= {*simulated["drivers"]}
    ):
        changed = {
            n: table[n] * amount / returns.channels[n].amount for n, amount in amounts.items()
        }
        rows = returns.drivers.records.table.index
        gain = float((expected(table.assign(**changed)) - expected(table))[rows].mean())
        st.caption(
            "This sample was made by a known rule, by which the true change is "
            f"**{number(gain, signed=True)}** {returns.each}."
        )


def _delta(change: float, write: Callable[..., str]) -> str | None:
    """Streamlit knows a fall only by a hyphen."""
    return (
        show.literal(write(change, signed=True)).removeprefix("\\").replace("−", "-")
        if change
        else None
    )
