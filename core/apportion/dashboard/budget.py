"""What the money pages share: their choices, the returns, and the editor of costs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from apportion.analyses.budget import ANALYSIS
from apportion.analyses.drivers import ANALYSIS as DRIVERS
from apportion.dashboard import drivers, show, workspace
from apportion.dashboard.forms import Form
from apportion.drivers import DriverResult
from apportion.drivers.budget import BudgetResult, ReturnsResult, ReturnsSettings, analyse_returns
from apportion.drivers.budget.channels import OBSERVED_RANGE
from apportion.drivers.budget.money import default_cost, set_aside_spend
from apportion.errors import InputError
from apportion.results import Result, Row
from apportion.wording import interval, number

COSTS_PAGE = "pages/returns.py"
_MONEY = re.compile(r"spen[dt]|cost|budget|invest|[$€£]", re.IGNORECASE)
_ITSELF, _PRICE, _FREE, _COLUMN = "Its own values", "A price per unit", "Free", "Column: "


def fitted() -> DriverResult:
    """The driver analysis. Choices about columns that are no longer its drivers are dropped."""
    found, choices = drivers.result(), workspace.choices(ANALYSIS.key)
    workspace.uses_data_of(ANALYSIS)
    choices["costs"] = {
        name: cost
        for name, cost in choices.get("costs", {}).items()
        if name in found.asked.drivers and (not isinstance(cost, str) or cost in found.source)
    }
    keep_limits_of([*found.settings.drivers, *set_aside_spend(found)])
    return found


def keep_limits_of(names: Iterable[str]) -> None:
    choices, kept = workspace.choices(ANALYSIS.key), set(names)
    choices["bounds"] = {n: ends for n, ends in choices.get("bounds", {}).items() if n in kept}
    choices["locked"] = [name for name in choices.get("locked", ()) if name in kept]


def maybe_money() -> list[str]:
    """Drivers whose values would be added up as spend, though nobody has said that they are."""
    project = workspace.project()
    if project.datasets[DRIVERS.key].sample:
        return []
    said = {*workspace.choices(ANALYSIS.key).get("costs", ()), *workspace.choices("money")}
    with suppress(InputError):  # With no model there is no spend to add up.
        found = project.result(DRIVERS)
        spends = [name for name in found.settings.drivers if default_cost(found, name) == name]
        spends += set_aside_spend(found)
        return [name for name in spends if name not in said and not _MONEY.search(name)]
    return []


def require_money() -> None:
    """Stop the page until the user has said which drivers are money."""
    if not (asked := maybe_money()):
        return
    with st.container(border=True):
        st.markdown(
            ":orange-badge[:material/help: Question] **Which of these drivers are amounts of "
            "money?** Returns and plans add them up as spend."
        )
        money = st.multiselect(
            "Amounts of money", asked, asked, key="money:asked", filter_mode="contains"
        )
        st.caption(
            "Take out impressions, prices, counts and the like. They then cost nothing, until "
            "you give them a price or a column of costs on the Returns page."
        )
        if st.button("Confirm the spend", type="primary"):
            workspace.choices("money").update(dict.fromkeys(money, True))
            free = dict.fromkeys((name for name in asked if name not in money), 0.0)
            workspace.choices(ANALYSIS.key)["costs"] |= free
            st.rerun()
    st.stop()


def returns_of(found: DriverResult) -> ReturnsResult:
    """Only costs matter here, so a plan that cannot be met never stands in the way."""
    choices = workspace.choices(ANALYSIS.key)
    settings = ReturnsSettings.parse(
        {name: choices[name] for name in ReturnsSettings.model_fields if name in choices}
    )
    kept: list[tuple[ReturnsSettings, ReturnsResult]] = st.session_state.get("budget:returns", [])
    for used, returns in kept:
        if returns.drivers is found and used == settings:
            return returns
    returns = analyse_returns(found, settings)
    st.session_state["budget:returns"] = [*kept[-1:], (settings, returns)]
    return returns


def required_returns() -> ReturnsResult:
    """The returns. Where there can be none, the page points to the costs and stops."""
    found = fitted()
    require_money()
    try:
        return returns_of(found)
    except InputError as error:
        show.refusal(error, COSTS_PAGE)


def plan() -> BudgetResult:
    with st.spinner("Searching for the best plan"):
        return workspace.project().result(ANALYSIS)


def headline(returns: ReturnsResult, spend: float, gain: Row, kind: str) -> None:
    """Spend, outcome and gain at a glance."""
    target, each = show.literal(returns.drivers.settings.target), show.literal(returns.each)
    extra = spend - returns.spend if abs(spend - returns.spend) > 1e-6 * returns.spend else 0.0
    expected = returns.drivers.contributions.factual + gain.estimate
    figures = [
        (f"{kind} spend {each}", number(spend), extra),
        (f"Expected {target}", number(expected), gain.estimate),
    ]
    for column, (label, value, change) in zip(columns := st.columns(3), figures, strict=False):
        delta = number(change, signed=True).replace("−", "-") if change else None
        colour: Any = "off" if column is columns[0] else "normal"
        column.metric(label, value, delta, delta_color=colour, border=True, height="stretch")
    label = f"{returns.level:.0%} interval of the change"
    bounds = interval(gain.lower, gain.upper, partial(number, signed=True)) if gain.estimate else ""
    columns[2].metric(label, bounds or "–", border=True, height="stretch")


def warn_outside_range(found: Result) -> None:
    for check in found.checks:
        if check.name == OBSERVED_RANGE and check.verdict != "pass":
            st.warning(show.literal(f"{check.seen} {check.next_step}"), icon=":material/warning:")


def kept_as(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keywords for a widget that shows `value`, where what is stored has another form."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: save(st.session_state[key])}


def value_input(found: DriverResult) -> None:
    Form(ANALYSIS.key).number(
        "value",
        f"Value of one unit of {show.literal(found.settings.target)}",
        None,
        min_value=0.0,
        format="%g",
        placeholder="Not given",
        width=420,
        help="In the currency of the costs: an order's margin, say, or 1 if the target is money. "
        "With it, returns are in money, and 1 is break-even.",
    )


def grid(names: Sequence[str]) -> Iterator[tuple[str, DeltaGenerator]]:
    """Each name with its cell, three to a row."""
    for start in range(0, len(names), 3):
        yield from zip(names[start : start + 3], st.columns(3), strict=False)


def costs_editor(found: DriverResult) -> None:
    costs = workspace.choices(ANALYSIS.key)["costs"]
    spare = found.source.drop(columns=found.settings.target).select_dtypes("number").columns
    for name, cell in grid(found.settings.drivers):
        default = default_cost(found, name)
        cost = costs.get(name, default)
        ways = [_ITSELF, _PRICE] * (found.records.kinds[name] != "category") + [_FREE]
        ways += [_COLUMN + column for column in spare if column not in found.settings.drivers]
        way = _FREE if not cost else _ITSELF if cost == name else _PRICE
        way = _COLUMN + cost if isinstance(cost, str) and cost != name else way
        save = partial(_save_cost, costs, name, default)
        cell.selectbox(
            f"Cost of {show.literal(name)}",
            list(dict.fromkeys([*ways, way])),
            **kept_as(f"cost:{name}", way, partial(_save_way, save, name)),
        )
        if way == _PRICE:
            label = f"Price of one unit of {show.literal(name)}"
            bound = kept_as(f"price:{name}", float(cost), save)
            cell.number_input(label, min_value=0.0, format="%g", **bound)


def truth(returns: ReturnsResult) -> None:
    """A sample's true returns hold only for its own costs."""
    choices = workspace.choices(ANALYSIS.key)
    measures = {"type1_data": "Type 1"}
    measures |= {} if choices["costs"] or returns.value else {"roi": "Return"}
    show.blocks(*drivers.beside_truth(replace(returns.drivers, table=returns.table), measures))


def _save_way(save: Callable[[float | str], None], name: str, way: str) -> None:
    plain: dict[str, float | str] = {_ITSELF: name, _PRICE: 1.0, _FREE: 0.0}
    save(plain.get(way, way.removeprefix(_COLUMN)))


def _save_cost(costs: dict[str, Any], name: str, default: float | str, cost: float | str) -> None:
    workspace.choices("money")[name] = cost == name
    costs.pop(name, None)
    if cost != default:
        costs[name] = cost
