from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

import streamlit as st

from apportion.analyses import load
from apportion.analyses.drivers import ANALYSIS as DRIVERS
from apportion.dashboard.budget import costs, period
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import roles
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, words
from apportion.dashboard.widgets.forms import Form
from apportion.errors import InputError
from apportion.projects.reporting import project_report, reportable
from apportion.report.document import html_report
from apportion.report.overview import VERDICTS
from apportion.report.slides.deck import slide_deck
from apportion.report.slides.template import open_template
from apportion.report.workbook import workbook
from apportion.wording import count, listing, said_together

show.heading("Report", "Every analysis in this project, ready to send or print.")
project, form = workspace.project(), Form("report")
titles = {analysis.key: analysis.title for analysis in reportable(project)}
if not titles:
    show.first_step(
        "There is nothing to report yet. Upload data or open a sample.", "pages/home.py"
    )


def wait_for(keys: Sequence[str], task: str, page: str) -> None:
    """Leave out what would rest on a guess."""
    left_out = listing(f"“{titles.pop(key)}”" for key in keys if key in titles)
    if not titles:
        show.first_step(f"First {task}.", page)
    st.info(f"To add {left_out}, first {task}.")
    show.onward(page)


def finish(keys: Iterable[str]) -> None:
    """Wait for these analyses' fits, and leave out all that rests on one that was stopped."""
    for key in dict.fromkeys(load(key).root.key for key in keys):
        with suppress(InputError):  # The report says why there is no result.
            if not workspace.await_fit(load(key), st.empty()):
                for resting in [each for each in titles if load(each).root.key == key]:
                    del titles[resting]
    if not titles:
        st.stop()


def show_words() -> None:
    named = {key: title for key, title in titles.items() if key in project.datasets}
    places = st.tabs(list(named.values())) if len(named) > 1 else [st.container()]
    for key, place in zip(named, places, strict=False):
        with place:
            words.editor(key)


def own_template() -> tuple[str, bytes | None]:
    """Its name and content. Kept for the visit, as an uploader forgets a file with its page."""
    kept = st.session_state.setdefault("slide template", {})

    def take() -> None:
        kept.clear()
        if file := st.session_state["slide template:file"]:
            try:
                open_template(file.getvalue())
                kept.update(name=file.name, content=file.getvalue())
            except InputError as error:
                kept.update(refusal=str(error))

    label = "A PowerPoint template, or any deck in your house style"
    file = st.file_uploader(label, ["pptx", "potx"], key="slide template:file", on_change=take)
    st.caption("It is not saved with the project: after a reload, upload it again.")
    if "refusal" in kept:
        st.error(show.literal(kept["refusal"]))
    if "name" in kept and not file:
        st.button(f"Stop using {show.literal(kept['name'])}", on_click=kept.clear)
    return kept.get("name", ""), kept.get("content")


if "drivers" in titles and not roles.are_confirmed(project.datasets["drivers"].table):
    wait_for(["drivers", "budget"], "confirm the role of each column", "pages/data.py")
finish(titles.keys() & {"drivers"})
if "drivers" in titles:
    with st.spinner("Gathering the results"), suppress(InputError):  # The report says why not.
        fitted = project.result(DRIVERS)
        budget.set_aside_former_drivers(fitted)
        if costs.unconfirmed(fitted):
            wait_for(["budget"], "say which drivers are amounts of money", costs.PAGE)
        else:  # The same plan as the Overview's, whichever page was opened first.
            period.begin(budget.returns_of(fitted))

title_column, sections_column = st.columns([2, 3])
with title_column:
    title = form.text("title", "Title", placeholder="The project's name", max_chars=200)
with sections_column:
    keys = form.several("keys", "Sections", list(titles), format_func=titles.get, placeholder="All")
with st.expander("Currency, units and names", icon=":material/label:"):
    show_words()
with st.expander("Your own slide template", icon=":material/slideshow:"):
    template_name, template = own_template()
finish(keys or titles)
with st.spinner("Gathering the results"):
    report = project_report(project, title=title, keys=titles.keys() & (keys or titles))

name = show.file_name(report.title)
with st.container(horizontal=True):
    show.download(
        "Download the report", partial(html_report, report), f"{name}.html", type="primary"
    )
    show.download("Download the slides", partial(slide_deck, report, template), f"{name}.pptx")
    show.download("Download the workbook", partial(workbook, report), f"{name}.xlsx")
styled = f" They take the style of {show.literal(template_name)} until you reload."
st.caption(
    "The report is one HTML file that works offline: print it for a PDF. The slides tell the story "
    "first and keep the details for an appendix, in charts that you can edit in PowerPoint."
    + (styled if template else "")
)

st.subheader("Findings", anchor=False)
if report.guesses:
    with st.expander(f"They rest on {count(len(report.guesses), 'guess', 'guesses')}"):
        st.markdown(
            "\n".join(f"- {show.literal(guess)}" for guess in said_together(report.guesses))
        )
answers = (section.result.summary for section in report.shown)
for finding in dict.fromkeys([*answers, *report.findings]):
    show.sentence(finding)
alert = {"pass": st.success, "review": st.warning, "fail": st.error}[report.verdict]
alert(f"**{VERDICTS[report.verdict]}.** {show.literal(report.trust)}")
made_by = {check: each.analysis for each in report.shown for check in each.result.checks}
show.checks(report.checks, made_by=made_by)
if compared := report.side_by_side():
    show.table(compared)
st.subheader("About the data", anchor=False)
st.markdown("\n".join(f"- {show.literal(note)}" for note in report.notes))
