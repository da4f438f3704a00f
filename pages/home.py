import streamlit as st

from apportion.dashboard import show, workspace
from apportion.samples.catalogue import all_samples

PARTS = (
    (
        "What drove the result?",
        "From a table of sales and spend: response curves, each driver's contribution, "
        "synergies, returns and a better budget.",
        ("drivers",),
        ("pages/data.py", "Upload a table"),
    ),
    (
        "Which touch earned the sale?",
        "From customer journeys: the conversions that each channel caused, "
        "beside the credit that the usual rules give it.",
        ("journeys", "sequences"),
        ("pages/journey_data.py", "Upload journeys"),
    ),
    (
        "Did it work?",
        "From an experiment, a rollout or a survey: the impact, its interval, "
        "and whether it is a cause or only a correlation.",
        ("experiment", "cohort", "programmes", "instrument", "shocks", "survey"),
        ("pages/impact_guide.py", "Find the right method"),
    ),
)

show.heading("Apportion", "What caused this result, and how much of it?")
samples = all_samples().values()
for question, answer, analyses, (page, action) in PARTS:
    with st.container(border=True):
        about, demos = st.columns([2, 3], gap="large")
        about.subheader(question, anchor=False)
        about.write(answer)
        if about.button(action, type="primary", icon=":material/arrow_forward:"):
            st.switch_page(page)
        demos.caption("Or open a sample, whose true answer is known")
        for sample in (s for key in analyses for s in samples if s.analysis == key):
            button, story = demos.columns([2, 3], vertical_alignment="center")
            story.caption(show.literal(sample.story))
            if button.button(sample.title, key=f"sample:{sample.key}", width="stretch", wrap=True):
                workspace.open_sample(sample)
