"""On Returns: the ROIs that other analyses give for the same channels."""

from dataclasses import replace

import streamlit as st

from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.budget import ReturnsResult
from apportion.projects.triangulation import CHOICES, other_sources, triangulation_of
from apportion.report.blocks import Table
from apportion.report.triangulation import WHY, triangulation_blocks
from apportion.triangulation import TriangulationResult
from apportion.triangulation.analysis import NO_DRIVER, advice

TAB = "Other evidence"


def tabs(returns: ReturnsResult) -> list[str]:
    return [TAB] * bool(returns.drivers.settings.lift_tests or other_sources(workspace.project()))


def warn_of_conflicts(returns: ReturnsResult) -> None:
    """Only of the analyses that have been run before."""
    project = workspace.project()
    sources = [each for each in other_sources(project) if each.key in project.records]
    if not (found := triangulation_of(project, returns, sources)):
        return
    if said := [advice(channel) for channel in found.channels if channel.conflicts]:
        see = (
            f"Plans follow the mix model. See “{TAB}” on the ROI page"
            + ", and check its guesses" * bool(found.guesses)
        )
        st.warning(show.literal(f"{' '.join(said)} {see}."), icon=":material/balance:")


def tab(returns: ReturnsResult) -> None:
    with st.spinner("Gathering the other analyses"):
        found = triangulation_of(workspace.project(), returns)
    if found is None:
        st.info("The project's journeys or tests have no result yet. Their pages say why.")
        return
    show.sentence(found.summary)
    if found.checks:
        show.checks(found.checks, expanded=not found.channels)
    for guess in found.guesses:
        st.markdown(f":orange-badge[Guess] {show.literal(guess.sentence)}")
    _matching(found)
    for block in triangulation_blocks(found):
        if isinstance(block, Table):  # A cell of the grid would cut its sentences short.
            show.table(replace(block, frame=block.frame.drop(columns=WHY), caption=""))
            for channel, source, why in block.frame[["Channel", "Source", WHY]].to_numpy():
                st.markdown(f"**{show.literal(f'{channel}: {source}')}** · {show.literal(why)}")
        else:
            show.chart(block)


def _matching(found: TriangulationResult) -> None:
    if not found.likely_drivers:
        return
    form, returns = Form(CHOICES), found.returns
    drivers = [*returns.measure("roi")["estimate"].dropna().index, ""]
    unit = "in money" if returns.value else f"in {returns.drivers.settings.target}"
    with (
        st.expander("Match channels and values", not found.channels, icon=":material/link:"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        for name, likely in found.likely_drivers.items():
            form.select(
                ("channels", name),
                show.literal(f"“{name}” is"),
                drivers,
                format_func=lambda driver: show.text(driver) if driver else NO_DRIVER,
                placeholder=f"By its name: {show.text(likely or 'none')}",
                width=240,
            )
        for name, worth in found.likely_worths.items():
            if worth.amount and not worth.is_guess:  # It is the target itself.
                continue
            label = show.literal(f"Worth of one “{name}”, {unit}")
            usual = f"{worth.amount:g}" if worth.amount else ""
            form.number(("values", name), label, None, min_value=0, placeholder=usual, width=240)
