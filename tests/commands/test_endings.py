"""A closed pipe, a full disk and Ctrl-C end a real process in one line or none."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
APPORTION = [sys.executable, "-m", "apportion"]


@pytest.fixture(params=["a short output, written at the end", "a long one, written on the way"])
def printing(request, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    if "short" in request.param:
        return [*APPORTION, "--help"]
    rows = (f"{year}-01-01,{year * 7.25}\n" for year in range(1700, 2200))
    (file := tmp_path / "sales.csv").write_text("day,sales\n" + "".join(rows))
    return [*APPORTION, "prepare", file]


def test_a_closed_pipe_ends_in_silence(printing):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run(printing, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (run.returncode, "pipe" in run.stderr) == (141, False), run.stderr


def test_a_full_disk_ends_in_one_line(printing):
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(printing, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, "Error" in run.stderr) == (2, False), run.stderr
    assert run.stderr.endswith("apportion: The output is not complete: No space left on device.\n")


@pytest.mark.parametrize("work", ["time.sleep(0.01)", "duckdb.execute(QUERY)"])
def test_ctrl_c_ends_in_silence(work):
    script = f"""
import signal, sys, time, duckdb
from apportion.cli import main
from apportion.commands import report
QUERY = "create or replace table t as select hash(range) h from range(3000000) order by h"
def run(args):
    while True:
        {work}
        print(flush=True)
report.run = run
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main(["report", "project"]))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.05)  # Into the next piece of work.
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=30)[1], process.returncode) == ("", 130)
        finally:
            process.kill()
