"""What surrounds every page: the logo, and a sidebar that fits a laptop."""

import streamlit as st

_SLICES = (
    '<path d="M15 17V4a13 13 0 1 0 13 13z" fill="#2a86c7"/>'
    '<path d="M18 14V1a13 13 0 0 1 13 13z" fill="#e69f00"/>'
)
_NAME = (
    '<text x="40" y="24" font-family="Helvetica,Arial,sans-serif" font-size="22" '
    'font-weight="700" fill="#2a86c7">Apportion</text>'
)
_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="32" viewBox="0 0 {0} 32">{1}</svg>'
)
ICON, _LOGO = _SVG.format(32, _SLICES), _SVG.format(160, _SLICES + _NAME)

# The theme has no setting for the height of the navigation's rows, or for the width of a page.
# A grid's own download would write a name such as "=1+1" as a formula; the one under it does not.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 96rem; padding-inline: clamp(1rem, 3vw, 5rem); }
[data-testid="stElementToolbarButton"]:has([aria-label^="Download as CSV"]) { display: none; }
[class*="st-key-hidden-"] { display: none; }
.st-key-unseen { position: fixed; visibility: hidden; width: 20rem; }
@media (max-height: 980px) {
  [data-testid="stSidebarHeader"] { height: 3rem; margin-bottom: 0; }
  [data-testid="stSidebarNavLink"], [data-testid="stNavSectionHeader"] { margin-block: 0; }
  [data-testid="stNavSectionHeader"] { margin-top: 0.4rem; }
  [data-testid="stSidebarNav"] :is(a, header, p) { line-height: calc((100vh - 11.5rem) / 28); }
}
@media (max-height: 680px) {
  [data-testid="stSidebarNav"] :is(a, header, p) { line-height: 1.25rem; }
}
</style>"""


def draw() -> None:
    st.set_page_config("Apportion", ICON, "wide", initial_sidebar_state=272)
    st.logo(_LOGO, size="large", icon_image=ICON)
    st.html(_STYLE)
