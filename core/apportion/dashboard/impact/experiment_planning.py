"""The experiment page's tasks before a test: its size, and who goes in which arm."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from apportion import wording
from apportion.analyses.experiment import ANALYSIS
from apportion.dashboard.data import uploads
from apportion.dashboard.impact.choosing import ColumnForm
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.errors import InputError
from apportion.impact import (
    AssignmentSettings,
    SampleSizeSettings,
    assign_arms,
    columns,
    sample_size,
)
from apportion.impact.experiment.planning import with_arms
from apportion.impact.experiment.settings import MOST_ARMS
from apportion.projects.datasets import Dataset, digest_of
from apportion.report.blocks import Table
from apportion.report.spreadsheets import MOST_SHEET_ROWS, xlsx_bytes
from apportion.tables import read_table
from apportion.tables.kinds.identifiers import looks_like_users

# The users of the next test have a place of their own, so that they never displace the last one.
_USERS = replace(ANALYSIS, key="assignment", title="Random assignment")
_AS_WRITTEN = "assignment as written"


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
    _offer_the_tests_table()
    data = uploads.dataset(_USERS, wanted="One row a user, with any traits to balance.")
    table, written = data.table, _as_written(data)
    form = ColumnForm("experiment_assignment", table)
    workspace.project().about[form.name] = _USERS.key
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
    _offer_downloads(with_arms(written, arm))


def _offer_the_tests_table() -> None:
    project = workspace.project()
    tested = project.datasets.get(ANALYSIS.key)
    if tested is None or _USERS.key in project.datasets:
        return
    if st.button(f"Assign the users of {show.literal(tested.source[:80])}"):
        project.set_data(_USERS.key, tested)
        st.rerun()


def _offer_downloads(assigned: pd.DataFrame) -> None:
    with st.container(horizontal=True):
        label = "Download the assignment"
        show.download_table(label, lambda: assigned, "assignment.csv", type="primary")
        if len(assigned) <= MOST_SHEET_ROWS:
            show.download("Download as a workbook", lambda: xlsx_bytes(assigned), "assignment.xlsx")
    st.caption(
        show.literal(
            "In the CSV, text that a spreadsheet would run as a formula, such as @name, starts "
            "with an apostrophe. The workbook needs none, and keeps leading zeros in Excel."
        )
    )


def _as_written(data: Dataset) -> pd.DataFrame:
    """The uploaded values as they were. They are kept with the project, as the file is not."""
    if len(data.files) != 1:
        return data.table
    project, file = workspace.project(), data.files[0]
    origin = (digest_of(file.reading.table),)  # Tells the copy of this file from an earlier one's.
    if (content := file.content) is not None:
        options = file.options.model_copy(update={"as_written": True})

        def read() -> Dataset:
            return Dataset(read_table(content, options).table, data.source, origin)

        project.set_data(_AS_WRITTEN, workspace.remembered(_AS_WRITTEN, file, read))
    kept = project.datasets.get(_AS_WRITTEN)
    return kept.table if kept and kept.notes == origin else data.table
