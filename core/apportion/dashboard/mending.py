"""The way from a message to the control that mends it."""

import streamlit as st

from apportion.dashboard import visit

_MOST_COPIES = 6  # Of one setting's controls, such as one for each arm: two rows of three.


def lead_to(setting: str) -> bool:
    """Draw the setting's control here, or a link to its page. Says whether there was a way."""
    visiting, name = visit.current(), setting.partition(".")[0]
    if not (analysis := visiting.owner_of(name)):
        return False
    if (copies := visiting.controls.get((analysis.key, name))) is not None:
        # The control itself may be in a shut panel or another tab. One copy a page is enough.
        shown = copies[:_MOST_COPIES]
        copies.clear()
        for start in range(0, len(shown), 3):
            for column, draw in zip(st.columns(3), shown[start : start + 3], strict=False):
                with column:
                    draw()
        return True
    page = analysis.pages.get(name, analysis.start_page)
    if page != st.session_state.get("page"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown("Change this on", width="content")
            st.page_link(page, icon=":material/arrow_forward:")
    return True
