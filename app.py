"""The dashboard's navigation."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from apportion.dashboard import show, visitors, workspace

PAGES = {
    "": [
        ("home", "Home", "home"),
        ("projects", "Projects", "folder_open"),
        ("report", "Report", "description"),
    ],
    "What drove the result?": [
        ("data", "Data", "table"),
        ("states", "States", "bar_chart"),
        ("model", "Model", "hub"),
        ("contributions", "Contributions", "waterfall_chart"),
        ("curves", "Response curves", "show_chart"),
        ("synergy", "Synergy", "grid_on"),
    ],
    "Where should the money go?": [
        ("returns", "Returns", "payments"),
        ("budget", "Budget", "savings"),
        ("what_if", "What if", "tune"),
        ("calibration", "Lift tests", "adjust"),
    ],
    "Which touch earned the sale?": [
        ("journey_data", "Journey data", "route"),
        ("journey_credit", "Credit", "pie_chart"),
        ("journey_paths", "Paths", "account_tree"),
        ("sequences", "Sequence networks", "neurology"),
    ],
    "Did it work?": [
        ("impact_guide", "Which method?", "signpost"),
        ("experiment", "Experiment", "science"),
        ("cohort", "Cohort", "timeline"),
        ("programmes", "Programmes", "join_inner"),
        ("instrument", "Instrument", "bolt"),
        ("survey", "Survey", "ballot"),
    ],
}


def main() -> None:
    st.set_page_config(page_title="Apportion", page_icon="◔", layout="wide")
    sections = {
        section: [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:")
            for name, title, icon in pages
            if (Path(__file__).parent / f"pages/{name}.py").exists()
        ]
        for section, pages in PAGES.items()
    }
    page = st.navigation(sections, expanded=True)
    st.session_state["page"] = f"pages/{page.url_path or 'home'}.py"
    with workspace.autosave(), show.refusals():
        page.run()


# As a callable, the navigation also runs when the first visit after a start is a deep link.
app = st.App(main, middleware=[Middleware(visitors.VisitorCookie)])
