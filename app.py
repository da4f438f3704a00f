"""The dashboard's navigation."""

import streamlit as st
from starlette.middleware import Middleware

from apportion.analyses import pages_by_topic
from apportion.analyses.navigation import Page
from apportion.dashboard.shell import frame, visitors, warming, workspace
from apportion.dashboard.widgets import show
from apportion.projects.library import has_just_branched

GENERAL_PAGES = [
    Page("home", "Home", "home", leads_to=None),
    Page("projects", "Projects", "folder_open", leads_to=None),
    Page("report", "Report", "description", leads_to=None),
]
SECTIONS = {"": GENERAL_PAGES} | {topic.title: pages for topic, pages in pages_by_topic().items()}
PAGES = {page.name: page for section in SECTIONS.values() for page in section}


def main() -> None:
    frame.draw()
    pages = {
        name: st.Page(page.path, title=page.title, icon=f":material/{page.icon}:")
        for name, page in PAGES.items()
    }
    sections = {
        title: [pages[page.name] for page in section] for title, section in SECTIONS.items()
    }
    page = st.navigation(sections, expanded=True)
    name = page.url_path or "home"
    st.session_state["page"] = PAGES[name].path
    if name != "home":
        warming.wait()
    with workspace.autosave(), show.refusals():
        if has_just_branched(opened := workspace.project()):
            st.warning(
                "Another dashboard changed the same part of this project. Both versions are on "
                f"the Projects page, and this one is now called **{show.literal(opened.name)}**."
            )
        page.run()
        if following := PAGES[name].leads_to:
            show.onward(pages[following], f"Next: {PAGES[following].title}")


# As a callable, the navigation also runs when the first visit after a start is a deep link.
app = st.App(main, lifespan=warming.lifespan, middleware=[Middleware(visitors.VisitorCookie)])
