"""The dashboard's navigation."""

import streamlit as st
from starlette.middleware import Middleware

from apportion.dashboard.shell import frame, visitors, warming, workspace
from apportion.dashboard.widgets import show
from apportion.projects.library import has_just_branched

PAGES = {
    "": [
        ("home", "Home", "home"),
        ("projects", "Projects", "folder_open"),
        ("report", "Report", "description"),
    ],
    "What drove the result?": [
        ("data", "Data", "table"),
        ("contributions", "Contributions", "waterfall_chart"),
        ("curves", "Response curves", "show_chart"),
        ("synergy", "Synergy", "grid_on"),
        ("model", "Model", "hub"),
        ("states", "States", "bar_chart"),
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
# Where a page that has shown its result leads.
NEXT = {
    "contributions": "curves",
    "curves": "synergy",
    "synergy": "returns",
    "returns": "budget",
    "budget": "what_if",
    "journey_credit": "journey_paths",
    **dict.fromkeys(("model", "states"), "contributions"),
    "calibration": "budget",
    **dict.fromkeys(("what_if", "journey_paths", "sequences"), "report"),
    **dict.fromkeys(("experiment", "cohort", "programmes", "instrument", "survey"), "report"),
}


def main() -> None:
    frame.draw()
    pages = {
        name: st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:")
        for section in PAGES.values()
        for name, title, icon in section
    }
    sections = {title: [pages[name] for name, *_ in section] for title, section in PAGES.items()}
    page = st.navigation(sections, expanded=True)
    name = page.url_path or "home"
    st.session_state["page"] = f"pages/{name}.py"
    if name != "home":
        warming.wait()
    with workspace.autosave(), show.refusals():
        if has_just_branched(opened := workspace.project()):
            st.warning(
                "Another dashboard changed the same part of this project. Both versions are on "
                f"the Projects page, and this one is now called **{show.literal(opened.name)}**."
            )
        page.run()
        if name in NEXT:
            show.onward(pages[NEXT[name]], f"Next: {pages[NEXT[name]].title}")


# As a callable, the navigation also runs when the first visit after a start is a deep link.
app = st.App(main, lifespan=warming.lifespan, middleware=[Middleware(visitors.VisitorCookie)])
