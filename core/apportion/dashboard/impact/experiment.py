"""The experiment page's settings, and its way to the driver model."""

import numpy as np
import pandas as pd
import streamlit as st

from apportion import wording
from apportion.analyses.experiment import ANALYSIS
from apportion.dashboard.impact import choosing, mix_model
from apportion.dashboard.impact.choosing import ColumnForm
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.impact import ExperimentResult, columns
from apportion.impact.columns import BLANK
from apportion.impact.experiment.analysis import cost_of
from apportion.impact.experiment.arms import possible_controls
from apportion.impact.experiment.comparisons import TEST_NAMES
from apportion.impact.experiment.running_totals import RUNNING_TOTALS
from apportion.impact.experiment.settings import MOST_ARMS
from apportion.tables.kinds import impact_roles
from apportion.tables.kinds.identifiers import looks_like_users
from apportion.tables.kinds.sample_sizes import sample_size_among
from apportion.tables.kinds.treatments import control_among
from apportion.tables.screening import REPEATS, ROBOTS

_CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "fdr_bh": "False discovery rate",
    "none": "None",
}
_PER = {"row": "Row", "unit_mean": "Unit, by its mean", "unit_total": "Unit, by its total"}


def settings() -> None:
    wanted = "The arm and one or more metrics: a row for each user, or totals such as a day's."
    with choosing.panel(ANALYSIS, wanted=wanted) as form:
        first, second, third = st.columns([1, 1, 2])
        with first:
            arm = form.column("arm", "Arm", impact_roles.arms(form))
        found = columns.labels(form.table, arm) if arm else None
        arms = found.names if found else []
        with second:
            offered = possible_controls(found) if found else []
            control = form.select("control", "Control", offered, placeholder="From its name")
        with third:
            guesses = [name for name in form.measures() if not looks_like_users(name)]
            size = sample_size_among([form.table[name] for name in guesses])
            guesses.sort(key=lambda name: name != size)
            metrics = form.columns(
                "metrics", "Metrics", guesses[-1:], "The first gives the headline."
            )
        names = ["Users and time", "Totals, ratios and blanks", "Tests", "Split and cost"]
        rows, ratios, tests, plan = st.tabs(names)
        with rows:
            _users_and_time(form)
        with ratios:
            _totals_ratios_and_blanks(form, metrics)
        with tests:
            _tests(form)
        with plan:
            form.worth()
            _split(form, offered if control == BLANK else arms)
            _costs(form, [name for name in arms if name != (control or control_among(arms))])
    choosing.need(arm=arm, metrics=metrics)


def _users_and_time(form: ColumnForm) -> None:
    first, second, third, fourth = st.columns(4)
    with first:
        about = (
            "Who was randomised. One unit's rows are not independent; across arms they are pairs."
        )
        form.column("unit", "Unit", help=about)
    with second:
        form.pick("per", "Lift for each", _PER)
    with third:
        period = form.column("period", "Period", help="For the area between the arms' curves.")
    with fourth:
        about = "Earlier periods take noise out of the metrics."
        form.select("start", "First treated period", form.periods(period), help=about)
    first, second = st.columns(2)
    with first:
        about = "Such as last month's spend. They narrow the interval without biasing the lift."
        form.columns("before", "Measured before the test", help=about)
    with second:
        form.columns("confounders", "Should be balanced", help="Such as age or region.")
    first, second, third = st.columns([1, 1, 2], vertical_alignment="bottom")
    with first:
        form.pick("repeats", "Rows that were saved twice", REPEATS)
    with second:
        form.pick("robots", "Users with far too many rows", ROBOTS)
    with third:
        form.toggle("independent_rows", "Rows are independent, even if a user repeats")


def _tests(form: ColumnForm) -> None:
    first, second, third = st.columns(3)
    with first:
        form.pick(
            "test", "Test", TEST_NAMES, help="Welch's for numbers, proportions for yes or no."
        )
    with second:
        form.pick("correction", "Correction", _CORRECTIONS, help="For making several comparisons.")
    with third:
        form.level()
    form.toggle("lower_is_better", "Lower is better")


def _totals_ratios_and_blanks(form: ColumnForm, metrics: list[str]) -> None:
    numbers = [name for name in form.names if form.table[name].dtype.kind in "iuf"]
    size = form.select(
        "size",
        "Units in a row",
        ["", *numbers],
        format_func=lambda name: name or "One",
        placeholder="Guessed",
        help="Where the rows are totals, the column that counts their units, such as visitors.",
    )
    form.select(
        "running_totals",
        "The totals of a date are",
        list(RUNNING_TOTALS),
        format_func=RUNNING_TOTALS.__getitem__,
        placeholder="Guessed",
        help="A running total includes those of all earlier dates.",
    )
    with_blanks = [name for name in metrics if np.isnan(columns.numbers(form.table, name)).any()]
    form.entries_for("denominators", metrics)
    form.entries_for("blanks", with_blanks)
    for metric in metrics:
        first, second = st.columns(2)
        with first:
            per = form.select(
                ("denominators", metric),
                f"Divide {show.literal(metric)} by",
                [name for name in numbers if name != metric],
                placeholder="The units",
                help="For a ratio of two sums, such as revenue per order.",
            )
            form.taken += filter(None, (size, per))
        with second:
            if metric in with_blanks:
                label, shown = f"A blank {show.literal(metric)}", columns.BLANK_MEANINGS.__getitem__
                place = ("blanks", metric)
                form.select(
                    place,
                    label,
                    list(columns.BLANK_MEANINGS),
                    format_func=shown,
                    placeholder="Guessed",
                )


def _split(form: ColumnForm, arms: list[str]) -> None:
    arms = _asked_by_arm(form, "split", "The split was meant to be unequal", arms)
    with st.container(horizontal=True):
        for arm in arms:
            form.number(("split", arm), f"Planned share: {show.literal(arm)}", 1.0)


def _costs(form: ColumnForm, arms: list[str]) -> None:
    arms = _asked_by_arm(form, "costs", "The arms cost different amounts", arms)
    usual = form.values.get("cost")
    unsaid = "Not given" if usual is None else wording.in_full(usual)
    with st.container(horizontal=True):
        for arm in arms:
            form.number(("costs", arm), f"Cost: {show.literal(arm)}", None, placeholder=unsaid)


def _asked_by_arm(form: ColumnForm, field: str, question: str, arms: list[str]) -> list[str]:
    """The arms that get a field of their own. What was typed for any other waits for its return."""
    wanted = Form("experiment_page").toggle(field, question, bool(form.values.get(field)))
    arms = arms if wanted and len(arms) <= MOST_ARMS else []
    form.entries_for(field, arms)
    return arms


def lift_test(result: ExperimentResult) -> None:
    """Offer to send an arm's incremental total to the driver model."""
    drivers = workspace.choices("drivers").get("drivers") or []
    totals = result.measure("incremental")
    st.caption("The driver model takes an experiment as evidence of what one driver really does.")
    if not drivers or totals.empty:
        st.info("This needs a lift, and a driver model whose target is this metric.")
        st.page_link("pages/data.py", label="Set up the driver model")
        return
    form, first, second, third = Form("experiment_lift_test"), *st.columns(3)
    with first:
        item = form.pick("item", "Result", {item: item for item in totals.index})
    with second:
        driver = form.pick("driver", "Driver that was changed", {name: name for name in drivers})
    with third:
        about = "In the driver's unit, over the whole test. Negative where it was cut."
        arm = next(arm for (arm, _), each in result.items.items() if each == item)
        cost = cost_of(arm, result.settings)
        change = form.number("change", "Change in the driver", cost or None, help=about)
    start = end = None
    if result.curves and isinstance(result.start, pd.Timestamp):
        start, end = result.start.date(), next(iter(result.curves.values())).index[-1].date()
    dates = {
        "start": first.date_input("First day", start, min_value="1990-01-01"),
        "end": second.date_input("Last day", end, min_value="1990-01-01"),
    }
    lift, lower, upper = totals.loc[item]
    target = workspace.choices("drivers").get("target")
    st.caption(
        show.literal(f"It will say that this changed {target} by {wording.number(lift)} in all.")
    )
    if st.button("Send to the driver model", icon=":material/send:"):
        found = {"lift": lift, "lower": lower, "upper": upper, "level": result.settings.level}
        mix_model.send({"driver": driver, "spend_change": change, **dates, **found})
