"""Timing and memory for the benchmarks. Run them one at a time, on a quiet machine."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    output: str


def best_seconds(work, repeats=3):
    """The shortest wall time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(*command):
    """Wall time, peak memory and standard output of a whole process.

    On Linux the peak is never below this process's own memory, so keep large data out of it.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"failed: {command}")
        output.seek(0)
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(seconds, usage.ru_maxrss * unit / 1e9, output.read())


def compare(job, ours, peer_name, peers):
    print(f"{job}: Apportion {ours:.3g} s, {peer_name} {peers:.3g} s, {peers / ours:.3g}× as fast")
