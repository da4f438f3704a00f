import streamlit as st

from apportion.dashboard.shell import warming, workspace
from apportion.dashboard.widgets import show
from apportion.samples.catalogue import all_samples

PARTS = (
    (
        "What drove the result?",
        "From a table of sales and spend: each driver's contribution, its response curve, "
        "and the pairs that help each other.",
        ("contributions", "synergy", "curves"),
        ("pages/data.py", "Upload a table"),
    ),
    (
        "Where should the money go?",
        "From the same table: each driver's return, and a better split of the budget.",
        ("calibration",),
        ("pages/returns.py", "See the returns"),
    ),
    (
        "Which touch earned the sale?",
        "From customer journeys: the conversions that each channel caused, "
        "beside the credit that the usual rules give it.",
        ("journey_credit",),
        ("pages/journey_data.py", "Upload journeys"),
    ),
    (
        "Did it work?",
        "From an experiment, a rollout or a survey: the impact, its interval, "
        "and whether it is a cause or only a correlation.",
        ("experiment", "cohort", "programmes", "instrument", "survey"),
        ("pages/impact_guide.py", "Find the right method"),
    ),
)

show.heading("What caused this result?", "And how much of it? Start from your question.")
samples = all_samples().values()
for question, answer, sample_pages, (page, action) in PARTS:
    with st.container(border=True):
        about, demos = st.columns([2, 3], gap="large")
        about.subheader(question, anchor=False)
        about.write(answer)
        if about.button(action, type="primary", icon=":material/arrow_forward:"):
            st.switch_page(page)
        demos.caption("Or open a sample, whose true answer is known")
        for sample in (s for name in sample_pages for s in samples if s.page == f"pages/{name}.py"):
            button, story = demos.columns([2, 3], vertical_alignment="center")
            story.caption(show.literal(sample.story))
            if button.button(sample.title, key=f"sample:{sample.key}", width="stretch", wrap=True):
                workspace.open_sample(sample)
warming.prime_browser()
