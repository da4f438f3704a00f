"""Start-up work, done while a visitor is still reading Home."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import pandas as pd
import streamlit as st

from apportion import analyses
from apportion.charts import style

# What a first table, chart or journey log would otherwise wait for. JAX is left until it is used.
_LIBRARIES = ("pandas.io.formats.style", "plotly.io._json", "ibis.backends.duckdb")
_cold = threading.Lock()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    _cold.acquire()
    threading.Thread(target=_warm, daemon=True).start()
    yield


def wait() -> None:
    """Two threads that import one library can each be handed half of it."""
    with _cold:
        pass


def prime_browser() -> None:
    """Draw a chart and a table out of sight, so that the browser has their code before a click."""
    wait()
    with st.container(key="unseen"):
        st.plotly_chart(style.figure({"y": [0]}, {"type": "bar", "y": [0]}))
        st.dataframe(pd.DataFrame({"": [0]}))


def _warm() -> None:
    try:
        for analysis in analyses.every():
            analysis.import_implementation()
        for library in _LIBRARIES:
            import_module(library)
        # Streamlit collects garbage after each run, and would walk all that has been imported.
        gc.freeze()
    finally:
        _cold.release()
