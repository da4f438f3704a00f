import streamlit as st

from apportion.analyses.programmes import ANALYSIS
from apportion.dashboard.impact import choosing
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.impact.programmes.settings import MOST_PROGRAMMES
from apportion.report import impact
from apportion.report import programmes as blocks
from apportion.tables.kinds import impact_roles

WANTED = (
    "One row a unit and period, with the metric and a column of start dates for each programme."
)

show.heading("Programmes", "Several programmes reach the same units. Which one earned the gain?")
with choosing.panel(ANALYSIS, wanted=WANTED) as form:
    first, second, third = st.columns(3)
    with first:
        period = form.period()
    with second:
        unit = form.column("unit", "Unit", impact_roles.units(form))
    guesses = sorted(
        impact_roles.starts(form, unit, period)[:MOST_PROGRAMMES], key=form.names.index
    )
    about = "Each holds the unit's start in that programme, and is blank where it took no part."
    programmes = form.columns("programmes", "Programmes", guesses, about)
    with third:
        metric = form.metric()
    form.forecasting()
choosing.need(period=period, unit=unit, metric=metric, programmes=programmes)

result = workspace.result(ANALYSIS)
show.answer(result)
show.blocks(blocks.parts(result), blocks.layers(result), blocks.split(result))
show.tabs(
    {
        "Overlap": [blocks.overlap(result)],
        "Combinations": [blocks.combinations(result)],
        "Units": [blocks.units(result)],
        "Forecasters": [impact.contest(result.contest)],
    }
)
show.blocks(*truth.beside(ANALYSIS, result, "metric", "programmes"))
