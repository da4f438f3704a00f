import streamlit as st

from apportion.analyses import pages_by_topic
from apportion.dashboard.shell import warming, workspace
from apportion.dashboard.widgets import show
from apportion.samples.catalogue import all_samples

show.heading("What caused this result?", "And how much of it? Start from your question.")
if workspace.has_overview():
    show.onward(
        "pages/overview.py", f"Back to the overview of {show.literal(workspace.source('drivers'))}"
    )
samples = all_samples().values()
for topic, pages in pages_by_topic().items():
    with st.container(border=True):
        about, demos = st.columns([2, 3], gap="large")
        about.subheader(topic.title, anchor=False)
        about.write(topic.answer)
        if about.button(topic.action, type="primary", icon=":material/arrow_forward:"):
            st.switch_page(pages[0].path)
        demos.caption("Or open a sample, whose true answer is known")
        for sample in (each for page in pages for each in samples if each.page == page.path):
            button, story = demos.columns([2, 3], vertical_alignment="center")
            story.caption(show.literal(sample.story))
            if button.button(sample.title, key=f"sample:{sample.key}", width="stretch", wrap=True):
                workspace.open_sample(sample)
warming.prime_browser()
