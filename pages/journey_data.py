import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard.data import uploads
from apportion.dashboard.journeys import controls as journeys
from apportion.dashboard.journeys.channels import edit_channels
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import guesses, show
from apportion.errors import InputError
from apportion.wording import count, number

WANTED = (
    "A log with a row for each touch (user, time, channel, converted), or a table of paths such as "
    "“Search > Email” with their conversions. Google Analytics exports work as they are. Include "
    "those who did not convert, if you can: they show what channels add."
)

show.heading("Journey data", "Who met which channel, and who converted?")
data = uploads.dataset(ANALYSIS, wanted=WANTED)
answer = st.container()
st.subheader("Columns", anchor=False)
journeys.choose_columns(data)
with answer:
    try:
        prepared = journeys.preview(data)
    except InputError as error:
        show.refusal(workspace.for_a_page(error))
    paths, chosen = prepared.paths, workspace.choices(ANALYSIS.key)
    guesses.draw(prepared.guesses)
    show.sentence(
        f"{number(paths.weights.sum())} journeys through {count(len(paths.channels), 'channel')}, "
        f"with {number(prepared.conversions)} conversions in "
        f"“{chosen.get('converted') or chosen.get('conversions')}”."
    )
    show.checks(prepared.checks)
    show.onward("pages/journey_credit.py", "Next: Credit")
st.subheader("Channels", anchor=False)
st.caption("Optional. Give channels one name to merge them, and costs to see their returns.")
edit_channels(paths)
