import streamlit as st

from apportion.analyses.survey import ANALYSIS
from apportion.dashboard import choosing, show, truth, workspace
from apportion.impact.columns import labels
from apportion.impact.scales import is_scale
from apportion.impact.survey_settings import MOST_SURVEY_DRIVERS
from apportion.report import survey as blocks

WANTED = "One row a respondent, with their score and each kind of engagement, as numbers or words."

show.heading("Survey", "Which kinds of engagement go with a high score?")
with choosing.panel(ANALYSIS, wanted=WANTED) as form:
    first, second = st.columns([1, 3])
    with first:
        guesses = (
            form.free("overall") or form.free("satisf|nps|csat|score|recommend") or form.measures()
        )
        outcome = form.column("outcome", "Score", guesses)
    with second:
        rated = [name for name in form.free(kinds="O") if is_scale(form.table.head(500), name)]
        scales = sorted([*form.measures(), *rated], key=form.names.index)
        drivers = form.columns("drivers", "Drivers", scales[:MOST_SURVEY_DRIVERS])
    worded = [name for name in form.taken if form.table[name].dtype.kind == "O"]
    words = sorted({word for name in worded for word in labels(form.table, name).names})
    if words:
        about = "Usual scales, such as agreement or frequency, are known without this."
        form.several("order", "Words, from lowest to highest", words, help=about)
    first, second, third = st.columns(3)
    with first:
        form.number("low_to", "Low scorers gave at most", None, placeholder="The bottom third")
    with second:
        form.number("high_from", "High scorers gave at least", None, placeholder="The top third")
    with third:
        form.level()
choosing.need(score=outcome, drivers=drivers)

result = workspace.result(ANALYSIS)
show.answer(result)
show.blocks(blocks.shares(result), blocks.scorers(result), blocks.priorities(result))
show.blocks(blocks.figures(result), *truth.beside(ANALYSIS, result, "outcome", "drivers"))
