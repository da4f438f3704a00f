"""The controls for a plan's period, its reference, and what is known of the future."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from apportion.analyses.budget import ANALYSIS
from apportion.analyses.drivers import ANALYSIS as DRIVERS
from apportion.dashboard.budget import costs
from apportion.dashboard.data import later_rows
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.dashboard.widgets.forms import Form, kept_as, typed_number
from apportion.drivers.budget import (
    BudgetResult,
    BudgetSettings,
    ReturnsResult,
    ReturnsSettings,
    analyse_budget,
)
from apportion.drivers.budget.coming import reference_of
from apportion.drivers.budget.horizon import (
    MOST_PERIODS,
    coming_dates,
    has_a_year,
)
from apportion.drivers.budget.outcome import Outcome
from apportion.drivers.budget.reference import Reference, has_window
from apportion.drivers.budget.settings import stored_columns
from apportion.drivers.budget.spending import Spending
from apportion.drivers.records import Records
from apportion.projects.scenarios import has_scenarios
from apportion.tables.columns import matching, quoted
from apportion.tables.periods.calendar import SPAN_DAYS
from apportion.wording import count

_TYPICAL, _DATES = "typical", "dates"
_AMOUNTS = ("total", "goal", "bounds", "limits", "start", "end")
"""They mean something for one period only, so each period keeps its own."""
_OF_SOME_GROUPS = ("total", "goal", "bounds")
"""These are sums over the chosen groups too. A limit names the group that it is on."""
_OF_A_PERIOD: dict[str, Any] = {
    "reference": None,
    "future": {},
    "media_costs": {},
    "minimum_buys": {},
    "move_weeks": False,
}


def is_coming() -> bool:
    return bool(_chosen() != _TYPICAL)


def _chosen() -> Any:
    choices = workspace.choices(ANALYSIS.key)
    has_dates = (
        choices.get("start") is not None or choices.get("end") is not None or choices.get("future")
    )
    return choices.get("horizon") or (_DATES if has_dates else _TYPICAL)


def reference(returns: ReturnsResult) -> Reference:
    """It rests on no amount, so a plan that cannot be met never stands in its way."""
    settings = _without_amounts()
    key = (returns, settings.model_dump_json())
    return workspace.remembered("reference", key, lambda: reference_of(returns, settings), most=2)


def default_plan(returns: ReturnsResult) -> BudgetResult:
    """For the same period, but with the reference's total and the default bounds."""
    settings = _without_amounts()
    key = (returns, settings.model_dump_json())
    return workspace.remembered(
        "default plan", key, lambda: analyse_budget(returns.drivers, settings)
    )


def _without_amounts() -> BudgetSettings:
    choices = workspace.choices(ANALYSIS.key)
    period = ("horizon", "start", "end", "reference", "future", "media_costs")
    names = (*period, *ReturnsSettings.model_fields)
    return BudgetSettings.parse({name: choices[name] for name in names if name in choices})


def begin(returns: ReturnsResult) -> None:
    """A first plan is for the next quarter, where the records have dates."""
    records, waiting = returns.drivers.whole.records, workspace.choices("budget:periods")
    choices = workspace.choices(ANALYSIS.key)
    is_untouched = not any(map(choices.get, _AMOUNTS)) and not has_scenarios(workspace.project())
    if records.calendar is None:
        if is_coming():
            _switch(records, _TYPICAL)
    elif not waiting and not is_coming() and is_untouched:
        _switch(records, "quarter" if records.calendar.step_days < 100 else "year")


def control(returns: ReturnsResult) -> None:
    begin(returns)
    records, choices = returns.drivers.whole.records, workspace.choices(ANALYSIS.key)
    if (calendar := records.calendar) is None:
        return
    spans = (
        span for span in ("month", "quarter", "year") if SPAN_DAYS[span] > calendar.step_days - 5
    )
    offers: dict[Any, str] = {
        span: f"Next {span}"
        + f" ({count(calendar.periods_in(span), calendar.unit)})" * (span != calendar.unit)
        for span in spans
    }
    offers |= {_DATES: "Other dates", _TYPICAL: f"A typical {calendar.unit}"}
    offers.setdefault(chosen := _chosen(), f"The next {chosen} {calendar.unit}s")
    setting_links.in_plain_view(ANALYSIS.key, "horizon", "start", "end", "reference")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = kept_as(
            "budget:period",
            chosen,
            partial(_switch, records),
            {"index": list(offers).index(chosen)},
        )
        st.selectbox("Plan for", list(offers), format_func=offers.__getitem__, width=240, **bound)
        if chosen == _DATES:
            for field, label in (("start", "From"), ("end", "To")):
                moment(
                    label,
                    f"budget:{field}",
                    _coming(records),
                    choices.get(field),
                    partial(choices.__setitem__, field),
                )
        if is_coming():
            _reference_control(returns)


def moment(label: str, key: str, offered: list[Any], value: Any, save: Any) -> None:
    """One of some dates. One that the records have overtaken stays, and the plan says so."""
    offered = offered if value in offered else [value, *offered]
    bound = kept_as(key, value, save, {"index": offered.index(value)})
    st.selectbox(label, offered, width=150, **bound)


def moments(records: Records, dates: "pd.Series[pd.Timestamp]") -> list[Any]:
    """As settings store them."""
    written = records.as_written(dates)
    return list(
        dict.fromkeys(
            written.astype(int).tolist() if records.numbering else written.dt.strftime("%Y-%m-%d")
        )
    )


def _coming(records: Records) -> list[Any]:
    assert records.calendar
    return moments(
        records, coming_dates(records, min(2 * records.calendar.periods_in("year"), MOST_PERIODS))
    )


def _shelf(period: Any) -> str:
    """The name under which a period's amounts wait, for the groups that are chosen."""
    return " @ ".join([str(period), *sorted(workspace.choices(DRIVERS.key).get("only", ()))])


@contextmanager
def changing_groups() -> Iterator[None]:
    """Each choice of groups keeps its own amounts, so a country's total never goes to a region."""
    choices, waiting = workspace.choices(ANALYSIS.key), workspace.choices("budget:periods")
    if given := {name: choices.pop(name) for name in _OF_SOME_GROUPS if choices.get(name)}:
        waiting[_shelf(_chosen())] = given
    yield
    kept = waiting.pop(_shelf(_chosen()), {})
    choices |= {name: kept[name] for name in _OF_SOME_GROUPS if name in kept}


def _switch(records: Records, wanted: Any) -> None:
    form, waiting = Form(ANALYSIS.key), workspace.choices("budget:periods")
    choices, defaults = form.values, BudgetSettings().model_dump(mode="json")
    waiting[_shelf(_chosen())] = {name: choices.get(name, defaults[name]) for name in _AMOUNTS}
    choices |= {name: defaults[name] for name in _AMOUNTS} | waiting.pop(_shelf(wanted), {})
    choices["horizon"] = None if wanted in (_TYPICAL, _DATES) else wanted
    if wanted == _DATES and choices["end"] is None and records.calendar:
        offered = _coming(records)
        choices["start"], choices["end"] = (
            offered[0],
            offered[: records.calendar.periods_in("quarter")][-1],
        )
    form.set_aside(*_OF_A_PERIOD)
    for name, default in _OF_A_PERIOD.items() if wanted != _TYPICAL else ():
        form.bring_back(name, type(default)() if default is not None else None)


def _reference_control(returns: ReturnsResult) -> None:
    choices, records = workspace.choices(ANALYSIS.key), returns.drivers.whole.records
    rate = "The run rate of the window" if has_window(returns) else "The recent run rate"
    offers = {"last_year": "The same period last year"} if has_a_year(records) else {}
    offers = {"run_rate": rate} | offers if has_window(returns) else offers | {"run_rate": rate}
    paid = [(name, channel.cost) for name, channel in returns.channels.items() if channel.cost]
    columns = [column for pair in paid for column in pair if isinstance(column, str)]
    if any(matching(list(choices.get("future", ())), column) for column in columns):
        offers = {"uploaded": "Your uploaded plan"} | offers
    usual = next(iter(offers))  # As in the engine.
    choices["reference"] = choices.get("reference") if choices.get("reference") in offers else None
    chosen = choices["reference"] or usual

    def save(wanted: str) -> None:
        choices["reference"] = None if wanted == usual else wanted

    bound = kept_as("budget:reference", chosen, save, {"index": list(offers).index(chosen)})
    st.selectbox("Compared with", list(offers), format_func=offers.__getitem__, width=260, **bound)


def future_panel(returns: ReturnsResult, reference: Reference | None) -> None:
    form, choices = Form(ANALYSIS.key), workspace.choices(ANALYSIS.key)
    st.caption(
        "Upload later rows with the date and any of your table's columns, such as prices, "
        "promotions or costs. Spend in them becomes the plan to compare with."
    )
    if (given := later_rows.uploaded("plan:future", "Upload future rows")) is not None:
        choices["future"], choices["reference"] = stored_columns(given[1]), None
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        if future := choices.get("future"):
            rows = count(len(next(iter(future.values()))), "row")
            st.markdown(show.literal(f"In use: {rows} of {quoted(future, 8)}."), width="content")
            st.button("Remove these rows", on_click=choices.update, args=({"future": {}},))
        if reference:
            assumed = Spending(Outcome(reference), reference.spend)
            show.download_table(
                "Download the rows that are assumed",
                lambda: assumed.units,
                "future.csv",
                type="tertiary",
            )
    names = [name for name, channel in returns.channels.items() if channel.can_be_planned]
    dearer = form.entries_for("media_costs", names)

    def save(name: str, percent: float | None) -> None:
        choices["media_costs"].pop(name, None)
        choices["media_costs"] |= {name: 1 + percent / 100} if percent else {}

    for name, cell in costs.grid(names):
        with cell:
            typed_number(
                f"Change in the media cost of {show.literal(name)} (%)",
                f"media cost:{name}",
                round(100 * (dearer[name] - 1), 9) if name in dearer else None,
                partial(save, name),
                optional=True,
                min_value=-99,
                placeholder="0",
            )
    setting_links.in_plain_view(ANALYSIS.key, "future", "media_costs")
