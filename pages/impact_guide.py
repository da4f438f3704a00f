import streamlit as st

from apportion.dashboard.widgets import show
from apportion.results import CLAIMS, Claim

METHODS: list[tuple[str, str, str, Claim]] = [
    (
        "Users were split at random, or can be",
        "One row a user, with the arm and the outcome. This is the surest way to know.",
        "experiment",
        "causal",
    ),
    (
        "Advertising was changed in some regions, or can be",
        "A metric by region and period. Choose the regions beforehand, and read the lift after.",
        "geo_test",
        "assumed",
    ),
    (
        "History from before and after one treatment",
        "A metric by unit and period, with who was treated and when. One series works too.",
        "cohort",
        "assumed",
    ),
    (
        "History, and several programmes that reach the same units",
        "A metric by unit and period, with each unit's start in each programme.",
        "programmes",
        "assumed",
    ),
    (
        "Something that nudged the treatment by chance",
        "A lottery, an outage or a surge of visitors; or the daily log of a recommender.",
        "instrument",
        "assumed",
    ),
    (
        "Survey scores, and what each respondent did",
        "One row a respondent. It shows what goes with a high score, and so what to test.",
        "survey",
        "descriptive",
    ),
]

show.heading("Which method?", "What data do you have? Take the first that fits.")
for have, needs, page, claim in METHODS:
    with st.container(border=True):
        left, right = st.columns([3, 1], vertical_alignment="center")
        left.markdown(f"**{have}** :blue-badge[{CLAIMS[claim]}]  \n{needs}")
        right.page_link(
            f"pages/{page}.py",
            label=f"Open {page.replace('_', ' ').capitalize()}",
            icon=":material/arrow_forward:",
        )
st.caption(
    "None of these? Comparing those who chose a treatment with those who did not is no answer: "
    "they differed before it. Plan an experiment."
)
