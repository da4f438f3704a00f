"""How pages present results. Users' text stays text in all of it."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NoReturn

import streamlit as st

from apportion.errors import DoesNotApplyError, InputError
from apportion.report.blocks import Chart, Table, written
from apportion.report.spreadsheets import csv_bytes
from apportion.results import CLAIMS, Check, Result, Verdict, worst_verdict
from apportion.wording import count

MOST_ROWS = 1000
_BADGES: dict[Verdict, str] = {
    "fail": ":red-badge[:material/cancel: Fail]",
    "review": ":orange-badge[:material/error: Review]",
    "pass": ":green-badge[:material/check_circle: Pass]",
}


def literal(text: object) -> str:
    """A user's text, safe wherever Streamlit renders Markdown: labels, alerts, tabs, captions."""
    # Links, emoji and arrows are found after escapes are read, so a word joiner breaks them up.
    broken = re.sub(
        r"(?i)(:(?=[a-z/+_-])|www(?=\.)|@|[-<](?=[->])|[<>~](?==))", "\\1\u2060", str(text)
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(broken.split()))


def heading(title: str, question: str) -> None:
    st.title(title, anchor=False)
    st.caption(question)


def sentence(text: str) -> None:
    """The answer, before any detail."""
    style = "font-size:1.2rem;line-height:1.5;border-left:4px solid #0072b2;padding:.3rem 1rem"
    st.html(f'<p class="answer" style="{style};margin:0">{html.escape(text)}</p>')


def answer(result: Result) -> None:
    """A result's sentence, what kind of claim it is, and its checks."""
    sentence(result.summary)
    checks(result.checks, lead=f":blue-badge[{CLAIMS[result.claim]}] ")


def checks(found: Sequence[Check], *, lead: str = "", expanded: bool = False) -> None:
    doubts = sum(check.verdict != "pass" for check in found)
    tally = f"{doubts} of {count(len(found), 'check')} to read" if doubts else "All checks pass"
    verdict = worst_verdict(found)
    with st.expander(f"{lead}{_BADGES[verdict]} {tally}", expanded or verdict == "fail"):
        for check in sorted(found, key=lambda check: list(_BADGES).index(check.verdict)):
            advice = f" *{literal(check.next_step)}*" if check.next_step else ""
            name, seen = literal(check.name), literal(check.seen)
            st.markdown(f"{_BADGES[check.verdict]} **{name}** · {seen}{advice}")


def chart(block: Chart) -> None:
    _title(block)
    saving = {"filename": file_name(block.title), "scale": 2}
    config = {"displaylogo": False, "toImageButtonOptions": saving}
    st.plotly_chart(block.figure, config=config, key=f"chart:{block.title}", alt=block.title)


def table(block: Table) -> None:
    _title(block)
    styled, formats = block.frame.head(MOST_ROWS).style, block.numeric_formats()
    for column, form in formats.items():
        styled = styled.format(partial(written, form=form), subset=[column], na_rep="–")
    columns = {
        name: st.column_config.Column(
            help=block.terms.get(name), alignment="right" if name in formats else None
        )
        for name in block.frame.columns
    }
    st.dataframe(styled, hide_index=True, column_config=columns, placeholder="–", alt=block.title)
    if len(block.frame) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(block.frame):,} rows. The file has them all.")
    st.download_button(
        "Download CSV",
        partial(csv_bytes, block.frame),
        f"{file_name(block.title)}.csv",
        "text/csv",
        key=f"download:{block.title}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def blocks(*shown: Chart | Table) -> None:
    for block in shown:
        chart(block) if isinstance(block, Chart) else table(block)


def file_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")[:80] or "apportion"


def first_step(message: str, page: str) -> NoReturn:
    """Stop a page that was opened too early, and point to where to begin."""
    st.info(literal(message), icon=":material/arrow_forward:")
    _stop(page)


def refusal(error: InputError, page: str | None = None) -> NoReturn:
    """Stop the page with the cause, and point to the page where it can be mended."""
    alert = st.info if isinstance(error, DoesNotApplyError) else st.error
    alert(literal(error))
    _stop(page)


@contextmanager
def refusals() -> Iterator[None]:
    """Turn bad input inside the block into a message."""
    try:
        yield
    except InputError as error:
        refusal(error)


def _stop(page: str | None) -> NoReturn:
    if page and page != st.session_state.get("page"):
        st.page_link(page)
    st.stop()


def _title(block: Chart | Table) -> None:
    st.subheader(literal(block.title), anchor=False)
    if block.caption:
        st.caption(literal(block.caption))
