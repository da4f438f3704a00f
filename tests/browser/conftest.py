import os
import shutil

import pytest

from support.dashboard import Visitor, chromium, serve


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def address(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("home")) as served:
        yield served


@pytest.fixture(scope="session")
def tab(browser, address):
    """One for all tests, as a new one takes seconds to fetch and compile Streamlit and Plotly."""
    return Visitor(browser, address)


@pytest.fixture
def visitor(tab):
    yield tab
    tab.make_way()
