"""The Overview's panels, which share the height of the screen, and its presenting mode."""

import html
import re
from collections.abc import Callable
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from apportion.charts import style
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets import show
from apportion.errors import InputError
from apportion.report.blocks import Chart
from apportion.report.glance import Highlight
from apportion.report.worded_figures import plain_text
from apportion.results import Result, Verdict

R = TypeVar("R", bound=Result)

_PRESENTING = "presenting"
_LONGEST_LABEL = 18  # A third of a panel's width.
_LETTER_WIDTH = 5  # In pixels, for the amounts that stand to the right of the bars.
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COLOURS: dict[Verdict, str] = {"pass": "#009e73", "review": "#c77700", "fail": "#d5351f"}

# Streamlit sizes things in pixels, and knows nothing of the screen. Here the charts take whatever
# height the words leave. Plotly measures labels in an element of its own, which must scale too.
_FITTED = """<style>
.js-plotly-plot text, #js-plotly-tester text { font-size: .8rem !important; }
[data-testid="stHeader"] { background: none; }
[data-testid="stHeader"], [data-testid="stHeader"] * { pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stMainBlockContainer"] { max-width: none; padding: .6rem 3.4rem .8rem 1.4rem; }
[data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"] {
  height: calc(100vh - 1.4rem); flex: none; gap: .5rem;
}
:has(> .st-key-charts) { flex: 1 1 0; min-height: 20rem; }
.st-key-charts, .st-key-charts :has([data-testid="stPlotlyChart"]) { min-height: 0; }
.st-key-charts .stElementContainer:has([data-testid="stPlotlyChart"]) { flex: 1 1 0; }
.st-key-charts > :has(> .st-key-panel-contributions) { flex-grow: 1.2; }
.st-key-charts > :has(> .st-key-panel-returns) { flex-grow: .8; }
[class*="st-key-panel-"] { padding: .4rem .8rem .6rem; }
[class*="st-key-panel-"] button { min-height: 0; padding: 0; }
[class*="st-key-panel-"] [data-testid="stPageLink"] a { padding: 0; margin: 0; }
.st-key-top h1 { padding: 0 0 1rem; font-size: 1.7rem; }
.st-key-top .stElementContainer:has(.stMultiSelect) { max-width: 14rem; }
.st-key-guesses p {
  font-size: .85rem; overflow: hidden;
  display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2;
}
.answer { font-size: 1.05rem !important; }
.panel { display: flex; gap: .7rem; align-items: center; line-height: 1.3; font-size: .85rem; }
.panel { min-height: 2.6em; margin-top: .4rem; }
.st-key-charts .panel { min-height: 3.9em; }
.panel b { font-size: 1.9rem; font-weight: 650; white-space: nowrap; }
.st-key-cards .panel b { font-size: 1.4rem; }
@media (max-width: 1000px) {
  [data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"] { height: auto; }
  .st-key-charts, .st-key-cards { flex-direction: column; }
  :has(> .st-key-charts), :has(> [class*="st-key-panel-"]) { flex: none !important; }
  .st-key-charts > :has([data-testid="stPlotlyChart"]) { height: 28rem; }
}
</style>"""
_BARE = """<style>
html { font-size: clamp(15px, 1.05vw, 22px); }
[data-testid="stSidebar"], [data-testid="stHeader"], [data-testid="stElementToolbar"],
.st-key-way-back { display: none; }
[data-testid="stMainBlockContainer"] { padding-right: 1.4rem; }
</style>"""


def is_presenting() -> bool:
    """It is in the address, so that it outlasts a refresh and ends with the page."""
    return _PRESENTING in st.query_params


def fit_to_screen() -> None:
    st.html(_FITTED + _BARE * is_presenting())


def presenting_switch() -> None:
    if is_presenting():
        leave = st.query_params.clear
        st.button("Stop presenting", on_click=leave, type="tertiary", shortcut="Esc")
    else:
        start, mode = st.query_params.update, {_PRESENTING: "1"}
        st.button("Present", on_click=start, args=(mode,), icon=":material/present_to_all:")


class Slot:
    """A panel's place. It is laid out at once, so that nothing moves as slower answers come in."""

    def __init__(self, row: DeltaGenerator, title: str, page: str) -> None:
        frame = row.container(border=True, height="stretch", gap=None, key=f"panel-{page}")
        self.top = frame.container(
            horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
        )
        self.top.page_link(
            f"pages/{page}.py",
            label=f"**{title}**",
            icon=":material/arrow_forward:",
            icon_position="right",
        )
        self._words, self._picture = frame.empty(), frame.empty()
        self.note("Working it out…")

    def note(self, text: str) -> None:
        self._words.caption(show.literal(text))

    def show(self, highlight: Highlight, verdict: Verdict | None = None) -> None:
        headline, about = (html.escape(show.text(part)) for part in highlight[:2])
        about = _DATE.sub(r'<span style="white-space:nowrap">\g<0></span>', about)
        colour = _COLOURS[verdict] if verdict else "inherit"
        figure = f'<b style="color:{colour}">{headline}</b>' * bool(headline)
        self._words.html(f'<div class="panel">{figure}<span>{about}</span></div>')
        if highlight.chart:
            with self._picture:
                _draw(highlight.chart)

    def answer(self, compute: Callable[[], R], present: Callable[[R], Highlight]) -> R | None:
        """A refusal stays in its own panel, whose link leads to where it is mended."""
        try:
            result = compute()
        except InputError as error:
            self.note(str(workspace.for_a_page(error)))
            return None
        self.show(present(result))
        return result


def _draw(chart: Chart) -> None:
    chart = chart.in_words(visit.current().words)
    figure = chart.figure
    labels = style.short_names(map(plain_text, figure.layout.yaxis.ticktext), _LONGEST_LABEL)
    # Plotly remembers a label's width by its font, so each mode needs a size of its own.
    figure.update_yaxes(ticktext=labels, tickfont_size=17 if is_presenting() else 13)
    figure.update_xaxes(title=None, nticks=3, tickangle=0)
    room = _LETTER_WIDTH * max(len(text) for trace in figure.data for text in trace.text or [""])
    figure.update_layout(height=None, margin={"l": 0, "r": room, "t": 8, "b": 0})
    st.plotly_chart(
        figure,
        height="stretch",
        config={"displayModeBar": False},
        key=f"chart:{chart.title}",
        alt=f"{chart.title}. {chart.caption}",
    )
