"""How pages present results. Users' text stays text in all of it."""

import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn
from unicodedata import east_asian_width

import pandas as pd
import streamlit as st

from apportion import wording
from apportion.dashboard.shell import visit
from apportion.dashboard.widgets import guesses, markdown, setting_links
from apportion.dashboard.widgets.downloads import download as download
from apportion.errors import DoesNotApplyError, InputError
from apportion.report.blocks import Chart, Table
from apportion.report.spreadsheets import csv_bytes
from apportion.results import CLAIMS, Check, Result, Verdict, worst_first, worst_verdict
from apportion.wording import count

MOST_ROWS = 1000
_UNSCROLLED_ROWS = 32
_CHART_TOOLS = {
    "displaylogo": False,
    "displayModeBar": True,  # Or the camera, which saves the picture, would be a secret.
    "modeBarButtonsToRemove": ["zoom", "pan", "zoomIn", "zoomOut", "autoScale", "select", "lasso"],
}
_BADGES: dict[Verdict, str] = {
    "fail": ":red-badge[:material/cancel: Fail]",
    "review": ":orange-badge[:material/error: Review]",
    "pass": ":green-badge[:material/check_circle: Pass]",
}


def text(plain: str) -> str:
    """In the user's words: with display names, and a unit on each marked amount."""
    return visit.current().words.text(plain)


def literal(plain: object) -> str:
    """In the user's words, and safe in labels, alerts, tabs and captions."""
    return markdown.literal(text(plain if isinstance(plain, str) else str(plain)))


def heading(title: str, question: str, source: str = "") -> None:
    """`source` names the data, on a page that does not preview them."""
    named = f" &emsp; :material/table: **{markdown.literal(source[:80])}**" if source else ""
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.caption(question + named)


def sentence(answer: str) -> None:
    """The answer, before any detail."""
    style = "font-size:1.2rem;line-height:1.5;border-left:4px solid #0072b2;padding:.3rem 1rem"
    # A browser may end a line between a sign and a currency, and a loss then reads as a gain.
    unbroken = r'<span style="white-space:nowrap">\g<0></span>'
    written = re.sub(r"[+−][^\s\d]{1,4}\d", unbroken, html.escape(text(answer)))
    st.html(f'<p class="answer" style="{style};margin:0">{written}</p>')


def answer(result: Result, finding: str = "") -> None:
    """A result's guesses, its sentence or another finding, its kind of claim, and its checks."""
    guesses.draw(result.guesses)
    sentence(finding or result.summary)
    checks(result.checks, lead=f":blue-badge[{CLAIMS[result.claim]}] ")


def checks(
    found: Sequence[Check],
    *,
    lead: str = "",
    expanded: bool = False,
    made_by: Mapping[Check, str] | None = None,
) -> None:
    """`made_by` gives each check's analysis, on a page that is not about one."""
    verdict, tally = worst_verdict(found), count(len(found), "check")
    worst = sum(check.verdict == verdict for check in found)
    tally = tally if worst == len(found) else f"{worst} of {tally}"
    with st.expander(f"{lead}{_BADGES[verdict]} {tally}", expanded or verdict == "fail"):
        for check in worst_first(found):
            advice = f" *{literal(check.next_step)}*" if check.next_step else ""
            name, seen = literal(check.name), literal(check.seen)
            st.markdown(f"{_BADGES[check.verdict]} **{name}** · {seen}{advice}")
            if check.setting and check.verdict != "pass":
                setting_links.lead_to(check.setting, (made_by or {}).get(check, ""))


def chart(block: Chart) -> None:
    block = block.in_words(visit.current().words)
    _title(block)
    saving = {"filename": file_name(block.title), "scale": 2}
    config = _CHART_TOOLS | {"toImageButtonOptions": saving}
    st.plotly_chart(block.figure, config=config, key=f"chart:{block.title}", alt=block.title)


def table(block: Table) -> None:
    block = block.in_words(visit.current().words)
    _title(block)
    formats, cells = block.numeric_formats(), block.cells(MOST_ROWS)
    writers: Any = {name: partial(block.written, column=name) for name in block.frame.columns}
    styled = block.frame.head(MOST_ROWS).style.format(writers)
    columns = {
        name: st.column_config.Column(
            width=_width([str(name), *texts]),
            help=block.terms.get(name),
            alignment="right" if name in formats else None,
        )
        for name, *texts in zip(block.frame.columns, *cells, strict=True)
    }
    st.dataframe(
        styled,
        width="content",  # Stretched, a column would part its numbers from their header.
        height="content" if len(block.frame) <= _UNSCROLLED_ROWS else "auto",
        hide_index=True,
        column_config=columns,
        placeholder="–",
        alt=block.title,
    )
    if len(block.frame) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(block.frame):,} rows. The file has them all.")
    name, key = f"{file_name(block.title)}.csv", f"download:{block.title}"
    download_table("Download CSV", lambda: block.frame, name, key=key, type="tertiary")


def download_table(label: str, frame: Callable[[], pd.DataFrame], name: str, **more: Any) -> None:
    download(label, lambda: csv_bytes(frame()), name, mime="text/csv", **more)


def blocks(*shown: Chart | Table) -> None:
    for block in shown:
        chart(block) if isinstance(block, Chart) else table(block)


def tabs(groups: Mapping[str, Sequence[Chart | Table]]) -> None:
    """A tab for each group that holds something, where there are several."""
    filled = {name: shown for name, shown in groups.items() if shown}
    places = st.tabs(list(filled)) if len(filled) > 1 else [st.container()]
    for place, shown in zip(places, filled.values(), strict=False):
        with place:
            blocks(*shown)


@contextmanager
def open_tab(*names: str) -> Iterator[str]:
    """Tabs for work that is slow: inside the open one, with its name. The others are not run."""
    places = st.tabs(names, key=f"tab:{names[0]}", on_change="rerun")
    name, place = next(pair for pair in zip(names, places, strict=True) if pair[1].open)
    with place:
        yield name


def file_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")[:80] or "apportion"


def onward(page: "str | st.Page", label: str | None = None) -> None:
    """A link that is by default named like its page."""
    st.page_link(page, label=label and f"**{label}**", icon=":material/arrow_forward:")


def first_step(message: str, page: str) -> NoReturn:
    """Stop a page that was opened too early, and point to where to begin."""
    st.info(literal(message))
    _stop(page)


def refusal(error: InputError, page: str | None = None) -> NoReturn:
    """Stop the page with the cause, and lead to its setting's control or else to `page`."""
    guesses.draw()  # A changed guess may be the cause.
    alert = st.info if isinstance(error, DoesNotApplyError) else st.error
    alert(markdown.literal(wording.Sentence(str(error))))  # It names columns as the file does.
    _stop(None if setting_links.lead_to(error.setting) else page)


@contextmanager
def refusals() -> Iterator[None]:
    """Turn bad input inside the block into a message."""
    try:
        yield
    except InputError as error:
        refusal(error)


def _stop(page: str | None) -> NoReturn:
    if page and page != st.session_state.get("page"):
        onward(page)
    st.stop()


def _width(texts: Sequence[str]) -> int:
    """The grid sizes a column by a few typical cells, and would show 970,056 as 70,056."""
    longest = sum(1 + (east_asian_width(letter) == "W") for letter in max(texts, key=len))
    return min(22 + 7 * min(longest, 12) + 6 * max(longest - 12, 0), 480)


def _title(block: Chart | Table) -> None:
    with st.container(gap=None):
        st.subheader(literal(block.title), anchor=False)
        if block.caption:
            st.caption(literal(block.caption))
