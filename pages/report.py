from functools import partial

import streamlit as st

from apportion.dashboard import roles, show, workspace
from apportion.dashboard.forms import Form
from apportion.projects.reporting import project_report
from apportion.report.document import html_report
from apportion.report.overview import VERDICTS
from apportion.report.workbook import workbook

show.heading("Report", "Every analysis in this project, ready to send or print.")
project, form = workspace.project(), Form("report")
titles = {analysis.key: analysis.title for analysis in project.runnable()}
if "drivers" in titles and not roles.are_confirmed(project.datasets["drivers"].table):
    show.first_step("First confirm the role of each column.", "pages/data.py")
if not titles:
    show.first_step(
        "There is nothing to report yet. Upload data or open a sample.", "pages/home.py"
    )

title_column, sections_column = st.columns([2, 3])
with title_column:
    title = form.text("title", "Title", placeholder="The project's name", max_chars=200)
with sections_column:
    keys = form.several("keys", "Sections", list(titles), format_func=titles.get, placeholder="All")
with st.spinner("Gathering the results"):
    report = project_report(project, title=title, keys=keys or titles)

name = show.file_name(report.title)
download = partial(st.download_button, on_click="ignore", icon=":material/download:")
with st.container(horizontal=True):
    download("Download the report", partial(html_report, report), f"{name}.html", type="primary")
    download("Download the workbook", partial(workbook, report), f"{name}.xlsx")
st.caption("The report is one HTML file that works offline. Print it for a PDF.")

st.subheader("Findings", anchor=False)
for finding in report.findings:
    show.sentence(finding)
alert = {"pass": st.success, "review": st.warning, "fail": st.error}[report.verdict]
alert(f"**{VERDICTS[report.verdict]}.** {show.literal(report.trust)}")
if compared := report.side_by_side():
    show.table(compared)
st.subheader("About the data", anchor=False)
st.markdown("\n".join(f"- {show.literal(note)}" for note in report.notes))
