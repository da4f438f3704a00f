"""The way from a message to the control of the setting that it names."""

import streamlit as st

from apportion import analyses
from apportion.dashboard.shell import visit

_SOUGHT = "change"
_MOST_COPIES = 6  # Of one setting's controls, such as one for each arm: two rows of three.


def lead_to(setting: str, analysis_key: str = "") -> bool:
    """Draw the setting's control here, or a link to its page. Says whether there was a way.

    By default the setting is that of one of the page's own analyses.
    """
    visiting, name = visit.current(), setting.partition(".")[0]
    analysis = analyses.load(analysis_key) if analysis_key else visiting.owner_of(name)
    while analysis and name not in analysis.settings.model_fields:
        analysis = analysis.builds_on
    if not analysis:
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
    page = analysis.page_of(name)
    if page != st.session_state.get("page"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown("Change this on", width="content")
            st.page_link(page, icon=":material/arrow_forward:", query_params={_SOUGHT: name})
    return True


def is_sought() -> bool:
    """Whether a link led here to change a setting, so that its panel should be open."""
    return _SOUGHT in st.query_params


def in_plain_view(analysis_key: str, *settings: str) -> None:
    """These controls stand beside any message about them, and need no copy or link."""
    visit.current().controls.update({(analysis_key, setting): [] for setting in settings})
