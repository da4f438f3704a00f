"""A real dashboard server, and a visitor who drives it in Chromium."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pandas as pd
from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS / 2)
_WATCHING = Path(__file__).with_name("watching.js")
# A page is gone before optimised code could repay its compiling.
_FLAGS = ["--js-flags=--max-optimized-bytecode-size=0 --no-maglev"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(home, port=None, command=(sys.executable, "-m", "apportion")):
    """Yields the address of a dashboard that keeps its projects in `home`."""
    port = port or free_port()
    options = ["--server.port", str(port), "--server.headless", "true"]
    environment = os.environ | {"APPORTION_HOME": str(home), "XDG_CONFIG_HOME": f"{home}-config"}
    server = subprocess.Popen([*command, "dashboard", *options], env=environment)
    address = f"http://127.0.0.1:{port}"
    try:
        for _ in range(2400):
            assert server.poll() is None, "the dashboard stopped as it started"
            try:
                urlopen(f"{address}/_stcore/health").close()
                break
            except (URLError, ConnectionError):
                time.sleep(0.05)
        else:
            raise TimeoutError("the dashboard did not start")
        yield address
    finally:
        server.kill()
        server.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        yield browser
        browser.close()


class Visitor:
    """One person, in a browser context of their own. Every action waits for the page to finish."""

    def __init__(self, browser, address, **context):
        self.address = address
        context = {"viewport": {"width": 1440, "height": 1000}} | context
        self.page = browser.new_context(**context).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.add_init_script(path=_WATCHING)
        self.main = self.page.get_by_test_id("stMain")
        self._viewport = context["viewport"]

    def make_way(self):
        """Leave the tab as a stranger would find it, but for the code that it has compiled."""
        self.page.goto("about:blank")
        session = self.page.context.new_cdp_session(self.page)
        session.send("Storage.clearDataForOrigin", {"origin": self.address, "storageTypes": "all"})
        session.detach()
        self.page.context.clear_cookies()
        self.page.context.clear_permissions()
        self.page.set_viewport_size(self._viewport)

    def settle(self):
        now = self.page.evaluate("performance.now()")
        self.page.wait_for_function("since => window.settled(since)", arg=now, polling=20)
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1000)

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.main.get_by_role("heading").first.wait_for()
        self.settle()

    def set_off(self, title):
        """Follow a link in the navigation, without waiting for the page."""
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()

    def go(self, title):
        self.set_off(title)
        self.settle()

    def click(self, name):
        self.main.get_by_role("button", name=name).first.click()
        self.settle()

    def follow(self, name):
        """Follow a link on the page."""
        self.main.get_by_role("link", name=name).click()
        self.settle()

    def tab(self, name):
        self.main.get_by_role("tab", name=name).click()
        self.settle()

    def unfold(self, name):
        """Open or shut a panel."""
        self.main.locator("summary", has_text=name).first.click()
        self.settle()

    def choose(self, label, *options):
        """Pick options in the list or the multiple choice with this label, or this locator."""
        box = self._box(label) if isinstance(label, str) else label
        for option in options:
            self._pick(box, option, self.page.get_by_role("option", name=option, exact=True))
            # Escape closes a multiple choice, but it would clear a single one.
            if box.locator('xpath=ancestor::*[@data-testid="stMultiSelect"]').count():
                self.page.keyboard.press("Escape")
            self.settle()

    def choose_all(self, label, typed):
        """Pick every option of a multiple choice that matches what is typed."""
        self._pick(self._box(label), typed, self.page.get_by_role("option", name="Select"))
        self.page.keyboard.press("Escape")
        self.settle()

    def _pick(self, box, typed, option):
        # A list closes when the page scrolls or moves under it, as when a chart arrives late.
        for tries_left in reversed(range(10)):
            box.evaluate("box => box.scrollIntoView({block: 'center', behavior: 'instant'})")
            box.click()
            box.fill(typed)
            try:
                option.first.click(timeout=4000)
            except BrowserTimeoutError:
                if not tries_left:
                    raise
                box.blur()
                self.settle()
            else:
                return

    def _box(self, label):
        widgets = self.main.locator('[data-testid="stSelectbox"], [data-testid="stMultiSelect"]')
        named = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        return widgets.filter(has=named).first.locator("input")

    def field(self, label):
        return self.main.get_by_label(label, exact=True).and_(self.page.locator("input")).first

    def fill(self, label, value):
        box = self.field(label)
        box.fill(str(value))
        box.press("Enter")
        self.settle()

    def upload(self, *files):
        # A shut panel is filled in last, so the first uploader to appear may be the one that joins.
        uploader = self.main.get_by_test_id("stFileUploader").filter(has_not_text="to join")
        field = uploader.locator("input[type=file]").first.element_handle()
        field.set_input_files(list(files))
        # Once the server has taken or refused the files, an empty uploader replaces this one.
        self.page.wait_for_function("field => !field.isConnected", arg=field, polling=20)
        self.settle()

    def attach(self, file):
        """Give a file to an uploader that keeps it."""
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.main.locator("input[type=file]").set_input_files(file)
        self.settle()

    def download(self, button):
        """The bytes behind a download button, given by its name or as a locator."""
        if isinstance(button, str):
            button = self.main.get_by_role("button", name=button).first
        with self.page.expect_download() as download:
            button.click()
        self.settle()
        return download.value.path().read_bytes()

    def answer(self):
        return self.main.locator(".answer").first.inner_text()

    def table(self, place):
        """One of the page's tables, as downloaded."""
        button = self.main.get_by_role("button", name="Download CSV").nth(place)
        return pd.read_csv(io.BytesIO(self.download(button)), index_col=0)

    def read_report(self, folder):
        """Download the report and open it in place of the dashboard. Returns its sections."""
        self.go("Report")
        (file := folder / "report.html").write_bytes(self.download("Download the report"))
        self.page.goto(file.as_uri())
        expect(self.page.locator(".js-plotly-plot").first).to_be_visible()
        return self.page.locator("section")

    def sees(self, text):
        expect(self.main.get_by_text(text).locator("visible=true").first).to_be_visible()

    def screenshot(self, path):
        """The whole page, however long."""
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)
        size = self.page.viewport_size
        height = self.main.evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({"width": size["width"], "height": height})
        self.page.wait_for_timeout(1200)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)
