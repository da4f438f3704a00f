"""The dashboard in Chromium: samples, page switches, five visitors at once, a hundred uploads.

    python benchmarks/dashboard.py [samples] [visitors] [uploads]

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

IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'
PAGES = (
    "Response curves",
    "Synergy",
    "Model",
    "States",
    "Data",
    "Returns",
    "Budget",
    "Contributions",
)


def samples(browser, address):
    visitor = Visitor(browser, address)
    for sample in sorted(all_samples().values(), key=lambda sample: sample.key == "marketing_mix"):
        visitor.open()
        start = time.perf_counter()
        visitor.main.get_by_role("button", name=sample.title).first.click()
        visitor.main.locator(".answer").first.wait_for()
        answered = time.perf_counter() - start
        visitor.main.locator(".js-plotly-plot").first.wait_for()
        print(f"{sample.title}: answer {answered:.1f} s, chart {time.perf_counter() - start:.1f} s")
        visitor.settle()
    for visit in ("first", "second"):
        for title in PAGES:
            start = time.perf_counter()
            visitor.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
            visitor.main.locator("h1", has_text=title).wait_for()
            visitor.page.locator(IDLE).wait_for()
            print(f"{title}, {visit} visit: {time.perf_counter() - start:.2f} s")
            visitor.settle()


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
    parts = {part.__name__: part for part in (samples, visitors, uploads)}
    with tempfile.TemporaryDirectory() as home, serve(home) as served, chromium() as started:
        for name in sys.argv[1:] or parts:
            parts[name](started, served)
