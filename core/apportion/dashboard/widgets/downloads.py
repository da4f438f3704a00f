"""Downloads that hold what the page shows, even what was typed just before the click."""

import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

# The button is drawn a moment after the script runs; ten seconds is ample on a slow machine.
_CLICK = """<script>{{
  const waiting = setInterval(() => {{
    const button = document.querySelector(".st-key-{key} button");
    if (button) {{ clearInterval(waiting); button.click(); }}
  }}, 20);
  setTimeout(() => clearInterval(waiting), 10000);
}}</script>"""


def download(
    label: str, content: Callable[[], bytes | str], name: str, mime: str | None = None, **more: Any
) -> None:
    """`content` is called only on a click, and on a thread that cannot read the page's state."""
    # Streamlit's own button asks for the file at once, and gets that of the run before the entry.
    # This one runs the page first, and then has the browser click Streamlit's, which is hidden.
    with st.container(gap=None, width="content"):
        if st.button(label, icon=":material/download:", **more):
            key = f"file-{uuid.uuid4().hex}"
            with st.container(key=f"hidden-{key}"):
                st.download_button("File", content, name, mime, key, on_click="ignore")
                st.html(_CLICK.format(key=key), unsafe_allow_javascript=True)
