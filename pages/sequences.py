import streamlit as st

from apportion.analyses import journeys
from apportion.dashboard.journeys import sequences
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.journeys.neural.splits import require_enough, require_jax
from apportion.report import sequences as blocks

show.heading(
    "Sequence networks",
    "Does a neural network see more in the journeys than a plain model?",
    workspace.source("journeys"),
)
require_jax()
source = workspace.result(journeys.ANALYSIS)
require_enough(source.journeys)
result, form = sequences.trained_result(source), Form("sequence_views")
show.answer(result)
show.table(blocks.leaderboard(result))

if result.has_usable_credit or form.toggle("despite_noise", "Show the credit all the same"):
    st.divider()
    show.chart(blocks.credit_bars(result))
    show.table(blocks.credit_intervals(result))
    table = st.container()
    as_share = form.toggle("as_share", "Show as shares")
    with table:
        show.table(blocks.credit_table(result, as_share=as_share))
    show.download_table(
        "Download each journey's credit", result.by_journey, "credit-by-journey.csv"
    )
    sequences.truth(result)
    show.chart(blocks.removal_curves(result))
    st.divider()
    sequences.one_journey(result, form)

st.divider()
show.tabs(
    {
        "ROC": [blocks.roc_curves(result)],
        "Precision and recall": [blocks.precision_curves(result)],
        "Learning": [blocks.learning_curves(blocks.curves_of(result))],
    }
)
