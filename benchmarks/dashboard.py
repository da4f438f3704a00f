"""The dashboard in Chromium: samples, pages and controls, five visitors, a hundred uploads.

    python benchmarks/dashboard.py [samples] [pages] [visitors] [uploads]

Times run from the click until the server has finished, and until the last chart or table is drawn.
Memory is read from /proc, so that part needs Linux.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from apportion.samples.catalogue import all_samples

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.dashboard import Visitor, chromium, serve

STOPWATCH = """() => {
    const app = document.querySelector('[data-testid="stApp"]'), times = (window.times = {});
    const stamp = name => () => (times[name] = performance.now());
    for (const event of ["click", "keydown"]) addEventListener(event, stamp("start"), true);
    new MutationObserver(stamp("finished"))
        .observe(app, {attributeFilter: ["data-test-script-state"]});
    const drawn = '.js-plotly-plot, [data-testid="stDataFrame"]';
    new MutationObserver(changes => changes.some(change => change.target.closest(drawn))
        && stamp("drawn")()).observe(app, {childList: true, subtree: true});
}"""
PAGES = ("Overview", "Response curves", "Model", "States", "Data", "ROI", "Budget")


def timed(visitor, name, action, *arguments):
    action(*arguments)
    visitor.page.wait_for_timeout(500)
    visitor.settle()
    times = visitor.page.evaluate("times")
    finished, drawn = ((times.get(end, 0) - times["start"]) / 1000 for end in ("finished", "drawn"))
    assert finished > 0, f"{name} ran nothing"
    print(f"{name}: finished {finished:.2f} s, drawn {max(drawn, finished):.2f} s")


def at_home(browser, address):
    """A visitor with nothing in the browser's cache, who has read Home for three seconds."""
    visitor = Visitor(browser, address)
    visitor.open()
    visitor.page.evaluate(STOPWATCH)
    visitor.page.wait_for_timeout(3000)
    return visitor


def samples(browser, address):
    for sample in all_samples().values():
        visitor = at_home(browser, address)
        timed(visitor, sample.title, visitor.click, sample.title)
        visitor.page.context.close()


def pages(browser, address):
    visitor = at_home(browser, address)
    visitor.click("Marketing mix")
    for visit in ("first", "second"):
        for title in (*PAGES, "Report", "Contributions"):
            timed(visitor, f"{title}, {visit} visit", visitor.go, title)
    main = visitor.main
    for title, name, action, *arguments in (
        ("Contributions", "a toggle", main.get_by_text("Show the base").click),
        ("Contributions", "a slider", main.get_by_role("slider").first.press, "PageUp"),
        ("Response curves", "0 to 100", main.get_by_role("radio", name="0 to 100").click),
        ("Response curves", "Monitors", visitor.tab, "Monitors"),
        ("ROI", "Spend curves", visitor.tab, "Spend curves"),
        ("Budget", "a typical day", visitor.choose, "Plan for", "A typical day"),
        ("Budget", "a new total", visitor.fill, "Total spend per day", 6000),
        ("Budget", "Other totals", visitor.tab, "Other totals"),
        ("Budget", "Scenarios", visitor.tab, "Scenarios"),
        ("Budget", "a new spend", visitor.fill, "TV spend", 2500),
    ):
        visitor.go(title)
        timed(visitor, f"{title}, {name}", action, *arguments)
    visitor.page.context.close()


def sales_file(folder, number, share, rows):
    """A table in which the one driver brings a known share of the sales."""
    rng = np.random.default_rng(number)
    spend = rng.uniform(-0.2, 1, rows).clip(0)
    sales = 100 * (1 - share + share * spend / spend.mean()) + rng.normal(0, 0.5, rows)
    path = Path(folder, f"file{number}.csv")
    pd.DataFrame({f"spend {number}": spend, "sales": sales}).to_csv(path, index=False)
    return path


def visitors(browser, address):
    crowd = {share: Visitor(browser, address) for share in (0.1, 0.2, 0.3, 0.4, 0.5)}
    with tempfile.TemporaryDirectory() as folder:
        for number, (share, visitor) in enumerate(crowd.items()):
            visitor.open("data")
            visitor.upload(sales_file(folder, number, share, 20_000))
    start = time.perf_counter()
    for visitor in crowd.values():
        visitor.main.get_by_role("button", name="Confirm roles").click()
    for share, visitor in crowd.items():
        answer = visitor.main.locator(".answer", has_text="%").inner_text()
        assert abs(float(re.search(r"([\d.]+)%", answer)[1]) - 100 * share) < 0.3, answer
    print(f"Five visitors each got their own right answer in {time.perf_counter() - start:.1f} s")
    for visitor in crowd.values():
        visitor.page.context.close()


def uploads(browser, address):
    port = address.rpartition(":")[2].encode()
    server = next(
        process
        for process in Path("/proc").glob("[0-9]*")
        if b"--server.port\0" + port in (process / "cmdline").read_bytes()
    )
    visitor = Visitor(browser, address)
    visitor.open("data")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1, 101):
            visitor.upload(path := sales_file(folder, number, 0.3, 50_000))
            visitor.sees(f"by spend {number},")
            path.unlink()
            if number in (1, 10, 50, 100):
                resident = re.search(r"VmRSS:\s*(\d+)", (server / "status").read_text())[1]
                print(f"After {number} uploads of 50,000 rows: {int(resident) / 1e6:.2f} GB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (samples, pages, visitors, uploads)}
    with tempfile.TemporaryDirectory() as home, serve(home) as served, chromium() as started:
        for name in sys.argv[1:] or parts:
            parts[name](started, served)
