"""The experiment page's settings, its planning tools, and its way to the driver model."""

import pandas as pd
import streamlit as st

from apportion import wording
from apportion.analyses.experiment import ANALYSIS
from apportion.dashboard import choosing, show, uploads, workspace
from apportion.dashboard.choosing import ColumnForm
from apportion.dashboard.forms import Form
from apportion.drivers.lift_tests import LiftTest
from apportion.errors import InputError
from apportion.impact import (
    AssignmentSettings,
    ExperimentResult,
    SampleSizeSettings,
    assign_arms,
    columns,
    sample_size,
)
from apportion.impact.experiments.comparisons import TEST_NAMES
from apportion.impact.experiments.planning import with_arms
from apportion.impact.experiments.settings import MOST_ARMS
from apportion.impact.experiments.units import looks_like_users
from apportion.projects.datasets import Dataset
from apportion.report.blocks import Table
from apportion.tables import read_table

_CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "fdr_bh": "False discovery rate",
    "none": "None",
}
_PER = {"row": "Row", "unit_mean": "Unit, by its mean", "unit_total": "Unit, by its total"}
_CONTROLS = ("control", "ctrl", "baseline", "holdout", "no", "false", "0", "a")


def settings() -> None:
    wanted = "One row a user, or a user and period, with the arm and one or more metrics."
    with choosing.panel(ANALYSIS, wanted=wanted) as form:
        first, second, third = st.columns([1, 1, 2])
        with first:
            arm = form.column(
                "arm", "Arm", form.free(r"\barm|variant|group|treat|bucket|version|cell")
            )
        arms = columns.labels(form.table, arm).names if arm else []
        with second:
            usual = (n for word in _CONTROLS for n in arms if word in n.casefold().split())
            control = form.select("control", "Control", arms, next(usual, next(iter(arms), None)))
        with third:
            guesses = [name for name in form.measures() if not looks_like_users(name)]
            metrics = form.columns(
                "metrics", "Metrics", guesses[-1:], "The first gives the headline."
            )
        rows, tests, plan = st.tabs(["Users and time", "Tests", "Split and cost"])
        with rows:
            _users_and_time(form)
        with tests:
            _tests(form)
        with plan:
            form.worth()
            _by_arm(form, "split", "The split was meant to be unequal", "Planned share", arms)
            treated = [name for name in arms if name != control]
            _by_arm(form, "costs", "The arms cost different amounts", "Cost", treated)
    choosing.need(arm=arm, control=control, metrics=metrics)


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
    form.toggle("independent_rows", "Rows are independent, even if a user repeats")


def _by_arm(form: ColumnForm, field: str, question: str, label: str, arms: list[str]) -> None:
    stored = form.values.get(field, {})
    wanted = (
        Form("experiment_page").toggle(field, question, bool(stored)) and len(arms) <= MOST_ARMS
    )
    form.values[field] = {arm: stored[arm] for arm in arms if wanted and arm in stored}
    with st.container(horizontal=True):
        for arm in arms if wanted else ():
            form.number((field, arm), f"{label}: {show.literal(arm)}", 1.0, min_value=0.0)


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
        change = form.number("change", "Change in the driver", result.settings.cost, help=about)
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
        with show.refusals():
            test = LiftTest.parse({"driver": driver, "spend_change": change, **dates, **found})
        sent = workspace.choices("drivers").setdefault("lift_tests", [])
        if test.model_dump(mode="json") not in sent:
            sent.append(test.model_dump(mode="json"))
        st.success("Sent. The driver model will use it.")
        st.page_link("pages/calibration.py", label="See the lift tests")


def sample_size_calculator() -> None:
    form = Form("experiment_size")
    kinds = {"rate": "A yes or no, such as a purchase", "spread": "A number, such as spend"}
    first, second, third = st.columns(3)
    with first:
        kind = form.pick("kind", "The metric is", kinds)
        arms = form.number("arms", "Arms, with the control", 2, min_value=2, max_value=MOST_ARMS)
    if kind == "rate":
        with second:
            usual = form.number("rate", "Today's rate (%)", 5.0, min_value=0.0) / 100
        with third:
            lift = form.number("points", "Smallest lift (points)", 1.0, min_value=0.0) / 100
    else:
        with second:
            usual = form.number("spread", "Its standard deviation", 10.0, min_value=0.0)
        with third:
            lift = form.number("lift", "Smallest lift", 1.0, min_value=0.0)
    with second:
        about = "The chance of finding a lift of that size."
        power = form.number("power", "Power (%)", 80, min_value=50, max_value=99, help=about) / 100
    with third:
        about = "Of the metric with its own past, if the analysis will use that."
        correlation = form.number("correlation", "Correlation with before", 0.0, help=about)
    choices = {kind: usual, "lift": lift, "arms": arms, "power": power, "correlation": correlation}
    each = sample_size(SampleSizeSettings.parse(choices))
    show.sentence(
        f"The test needs {each:,} units in each arm, {each * arms:,} in all, at the 5% level."
    )


def assignment() -> None:
    data = uploads.dataset(ANALYSIS, wanted="One row a user, with any traits to balance.")
    table = data.table
    form = ColumnForm("experiment_assignment", table)
    first, second, third, fourth = st.columns([2, 2, 2, 1])
    with first:
        about = "Names, with a share where they are unequal: Control=80, Offer=20"
        arms = form.text("arms", "Arms", "Control, Treatment", help=about)
    with second:
        unit = form.column("unit", "Unit", list(filter(looks_like_users, form.names)))
    with third:
        balance = form.columns("balance", "Balance on")
    with fourth:
        seed = form.number(
            "seed", "Seed", 0, min_value=0, help="The same seed gives the same arms."
        )
    parts = [part.partition("=") for part in arms.split(",") if part.strip()]
    split = {name.strip(): share.strip() or 1 for name, _, share in parts}
    if len(split) < len(parts):
        raise InputError("Give each arm a name of its own.")
    choices = {"split": split, "unit": unit, "balance": balance, "seed": seed}
    assigned = assign_arms(table, AssignmentSettings.parse(choices))
    arm = assigned.iloc[:, 0]
    sizes = assigned.groupby(arm)[unit].nunique() if unit else arm.value_counts().sort_index()
    show.sentence(
        f"Assigned at random: {wording.listing(f'{n:,} to {a}' for a, n in sizes.items())}."
    )
    if balance:
        traits = pd.concat([columns.regressors(table, name) for name in balance], axis=1)
        means = traits.groupby(arm.to_numpy()).mean().T.rename(columns="Mean in {}".format)
        show.table(Table("Balance", means.reset_index(names="Trait")))
    show.download_table(
        "Download the assignment",
        lambda: with_arms(_as_written(data), arm),
        "assignment.csv",
        type="primary",
    )


def _as_written(data: Dataset) -> pd.DataFrame:
    """The uploaded values as they were, while the file is still at hand."""
    if len(data.files) != 1 or (content := data.files[0].content) is None:
        return data.table
    options = data.files[0].options.model_copy(update={"as_written": True})
    # As text, a download would guard their minus signs as it does formulas.
    signed = data.table.select_dtypes("number").loc[:, lambda numbers: numbers.min() < 0]
    return read_table(content, options).table.assign(**{str(n): signed[n] for n in signed})
