"""The parts of the Sequence networks page."""

import numpy as np
import streamlit as st

from apportion.analyses import sequences
from apportion.dashboard.journeys import training
from apportion.dashboard.journeys.controls import beside_truth
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.journeys import JourneyResult
from apportion.journeys.neural import NETWORKS, SequenceResult, SequenceSettings
from apportion.journeys.neural.rows import rows_of
from apportion.journeys.neural.settings import NETWORK_TITLES
from apportion.journeys.neural.trained import weight_names, why_outdated
from apportion.report import sequences as blocks
from apportion.wording import count, listing

_ABOUT = (
    "An LSTM carries a memory from touch to touch; the attention LSTM also weighs each touch; a "
    "temporal convolution looks back in widening steps; the ODE-LSTM's memory drifts through the "
    "real gaps between touches; a Transformer compares every touch with every other."
)


def settings_form(source: JourneyResult, *, locked: bool) -> SequenceSettings:
    form, default = Form(sequences.ANALYSIS.key), SequenceSettings()
    form.values["level"] = source.settings.level
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        titled = {"format_func": NETWORK_TITLES.get, "help": _ABOUT, "disabled": locked}
        form.several("networks", "Networks", NETWORKS, NETWORKS, **titled)
    with row.popover("Settings", icon=":material/tune:", disabled=locked):
        units = {"min_value": 8, "max_value": 256, "help": "A network's size: a multiple of 4."}
        form.number("hidden_units", "Hidden units", default.hidden_units, **units)
        rounds = {"min_value": 1, "max_value": 1000, "help": "Training usually stops sooner."}
        form.number("most_rounds", "Most rounds", default.most_rounds, **rounds)
        seed = {"min_value": 0, "help": "Try another to see how much the credit owes to luck."}
        form.number("seed", "Seed", default.seed, **seed)
    chosen = {k: v for k, v in form.values.items() if k not in ("trained", "outdated")}
    return SequenceSettings.parse(chosen)


def trained_result(source: JourneyResult) -> SequenceResult:
    """The contest between the networks that are trained. Until there are some, the page stops."""
    project, rows = workspace.project(), rows_of(source.prepared)
    running = training.under_way(project)
    settings = settings_form(source, locked=bool(running))
    names = weight_names(rows, settings, project.weights)
    lacking = tuple(kind for kind, name in names.items() if name not in project.weights)
    choices = workspace.choices(sequences.ANALYSIS.key)
    once = {*choices.get("trained", ()), *choices.get("outdated", ())}
    choices["trained"] = [kind for kind in names if kind not in lacking]
    choices["outdated"] = [kind for kind in lacking if kind in once]
    if running:
        if not set(running.names.values()) <= set(names.values()):
            running.stopping.set()  # The data have changed under it.
        _progress(running)
        st.stop()
    if lacking:
        is_first = len(lacking) == len(names)
        titles = listing(NETWORK_TITLES[kind] for kind in lacking)
        label = f"Train {count(len(lacking), 'network')}" if is_first else f"Train {titles}"
        if st.button(label, type="primary", icon=":material/play_arrow:"):
            wanted = settings.model_copy(update={"networks": lacking})
            training.start(project, rows, wanted, workspace.library().save)
            st.rerun()
        training.raise_failure(project)
        if is_first:
            if cause := why_outdated(source.prepared, settings, project.weights):
                st.info(cause)
            journeys = count(round(source.journeys.weights.sum()), "journey")
            st.caption(
                f"{_ABOUT} Each learns from {journeys} "
                "and is then set against the plain Incremental model on users that neither has "
                "seen. You can leave this page while they train."
            )
            st.stop()
    return workspace.result(sequences.ANALYSIS)


@st.fragment(run_every=1)
def _progress(running: training.Training) -> None:
    if running.finished.is_set():
        st.rerun()
    bar, button = st.columns([6, 1], vertical_alignment="bottom")
    stopping = running.stopping.is_set()
    fraction, doing = running.progress
    bar.progress(fraction, "Stopping" if stopping else doing)
    kept = "Networks that have finished are kept."
    button.button(
        "Stop", on_click=running.stopping.set, disabled=stopping, width="stretch", help=kept
    )
    st.caption("You can leave this page: the training goes on.")
    if curves := running.curves:
        show.chart(blocks.learning_curves(curves))


def one_journey(result: SequenceResult, form: Form) -> None:
    journeys, details = result.source.journeys, result.source.prepared.details
    picture = st.container()
    choice, search = st.columns([3, 1])
    rows = blocks.examples(result)
    if details is not None:
        with search:
            user = form.text("user", "Find a user", placeholder="Identifier").strip()
        if user:
            is_shown, needed = details["user"].astype(str).to_numpy() == user, "a touch"
            if result.is_of_hazard:
                is_shown, needed = is_shown & (journeys.conversions > 0), "a touch and a conversion"
            if not (found := np.flatnonzero(is_shown)[:200].tolist()):
                st.info(show.literal(f"No journey of user “{user}” has {needed}."))
            rows = found or rows
    paths = journeys.take(np.array(rows)).written()
    if details is None:
        who = [f"Path {place + 1}" for place in range(len(rows))]
    else:
        theirs = details[["user", "number"]].iloc[rows].to_numpy()
        who = [f"User {user}, journey {number}" for user, number in theirs]
    labels = {
        row: f"{name}: {path[:120]}{'' if journeys.conversions[row] else ' (no conversion)'}"
        for row, name, path in zip(rows, who, paths, strict=True)
    }
    with choice:
        row = form.pick("journey", "Journey", labels)
    with picture:
        show.chart(blocks.shaded_journey(result, row))
    show.download_table(
        f"Download {NETWORK_TITLES[result.best]} credit for every converter's touches",
        lambda: result.by_touch(result.best),
        "credit-by-touch.csv",
    )


def truth(result: SequenceResult) -> None:
    """On a sample as it was simulated, the right answers."""
    if known := beside_truth(result.source, "")[0]:
        show.table(blocks.beside_truth(result, known))
