"""Asking which drivers are money, and what the others cost."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from apportion.analyses.budget import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form, kept_as, typed_number
from apportion.dashboard.widgets.markdown import field_label
from apportion.drivers import DriverResult
from apportion.drivers.budget.costs import in_records
from apportion.wording import number

PAGE = "pages/returns.py"
_ITSELF, _PRICE, _FREE, _COLUMN = "Its own values", "A price per unit", "Free", "Column: "


def stored() -> dict[str, Any]:
    costs: dict[str, Any] = workspace.choices(ANALYSIS.key).setdefault("costs", {})
    return costs


def unconfirmed(found: DriverResult) -> list[str]:
    """Drivers whose values would be added up as spend, though nobody has said that they are."""
    return [
        name for name in found.records.costs.unclear if name not in found.records.costs.presumed
    ]


def require_money(found: DriverResult) -> None:
    """Stop the page until the user has said which drivers are money."""
    if not (asked := unconfirmed(found)):
        return
    with st.form("money"):
        st.markdown(
            ":orange-badge[:material/help: Question] **Which of these drivers are amounts of "
            "money?** ROI and plans add them up as spend."
        )
        # None is ticked at first: a count taken for money makes a plausible and wrong plan.
        ticked = [
            name
            for name, cell in grid(asked)
            if cell.checkbox(_with_mean(found, name), key=f"money:{name}", wrap=True)
        ]
        st.caption(
            f"Beside each is its mean {show.literal(found.records.each)}. Leave out impressions, "
            "rates, counts and the like. They then cost nothing, until you give them a price or "
            "a column of costs on the ROI page."
        )
        with st.container(horizontal=True):
            some = st.form_submit_button("Confirm the spend", type="primary")
            counts = any(found.records.costs.guessed[name].ground == "unpriced" for name in asked)
            every = not counts and st.form_submit_button("All are money")
    if some or every:
        stored().update({name: name if every or name in ticked else 0.0 for name in asked})
        st.rerun()
    st.stop()


def value_input(found: DriverResult) -> None:
    form, target = Form(ANALYSIS.key), found.settings.target
    spare = found.source.drop(columns=target).select_dtypes("number").columns
    offered = [name for name in spare if name not in found.settings.drivers]
    with st.container(horizontal=True):
        typed = st.container(width=420)
        column = None
        if offered:
            column = form.select(
                "value_column",
                "Or each record's value from",
                offered,
                placeholder="No column",
                width=320,
                help="Such as revenue per conversion, where it differs by date or group.",
            )
        else:
            form.set_aside("value_column")
    if column:
        form.set_aside("value")
        typed.caption(show.literal(f"One unit of {target} is worth that record's {column}."))
        return
    with typed:
        _typed_value(form, target)


def _typed_value(form: Form, target: str) -> None:
    form.number(
        "value",
        f"Value of one unit of {show.literal(target)}",
        None,
        min_value=0.0,
        placeholder="Not given",
        width=420,
        help="In the currency of the costs: an order's margin, say, or 1 if the target is money. "
        "With it, returns are in money, and 1 is break-even.",
    )


def grid(names: Sequence[str]) -> Iterator[tuple[str, DeltaGenerator]]:
    """Each name with its cell, three to a row."""
    for start in range(0, len(names), 3):
        yield from zip(names[start : start + 3], st.columns(3), strict=False)


def editor(found: DriverResult) -> None:
    costs, drivers = stored(), found.settings.drivers
    # The last price of each driver, which outlasts a switch to another way and back.
    prices = workspace.choices("budget:prices")
    spare = found.source.drop(columns=found.settings.target).select_dtypes("number").columns
    for name, cell in grid(drivers):
        cost = found.records.costs[name]
        way = _way(name, cost)
        if way == _PRICE:
            prices[name] = cost
        ways: dict[str, float | str] = {_ITSELF: name, _PRICE: prices.get(name, 1.0)}
        ways = {} if found.records.kinds[name] == "category" else ways
        ways |= {_FREE: 0.0} | {
            _COLUMN + column: column for column in spare if column not in drivers
        }
        ways[way] = cost
        bound = kept_as(f"cost:{name}", way, partial(_choose, name, ways))
        with cell:
            st.selectbox(field_label(f"Cost of {show.literal(name)}"), list(ways), **bound)
            if way == _PRICE:
                label, save = f"Price of one unit of {show.literal(name)}", costs.__setitem__
                typed_number(label, f"price:{name}", float(cost), partial(save, name), min_value=0)


def _with_mean(found: DriverResult, name: str) -> str:
    return f"{show.literal(name)} :gray[{number(in_records(found, name).mean())}]"


def _way(name: str, cost: float | str) -> str:
    if isinstance(cost, str):
        return _ITSELF if cost == name else _COLUMN + cost
    return _PRICE if cost else _FREE


def _choose(name: str, ways: dict[str, float | str], way: str) -> None:
    stored()[name] = ways[way]
