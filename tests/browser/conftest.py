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


@pytest.fixture
def visitor(browser, address):
    arrived = Visitor(browser, address)
    yield arrived
    arrived.page.context.close()
