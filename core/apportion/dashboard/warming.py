"""Start-up work, done while the first visitor's browser loads Home."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from apportion import analyses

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


def _warm() -> None:
    try:
        for key in analyses.KEYS:
            analyses.load(key)
        for library in _LIBRARIES:
            import_module(library)
        # Streamlit collects garbage after each run, and would walk all that has been imported.
        gc.freeze()
    finally:
        _cold.release()
