"""The network's whole report beside pyAgrum's queries, and optimal states beside a sort.

python -m venv .peers/agrum && .peers/agrum/bin/pip install pyagrum
python benchmarks/network.py --peer-python .peers/agrum/bin/python
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RECORDS, DRIVERS, SAMPLED_QUERIES = 100_000, 20, 3000


def report(folder):
    """Fit, checks, every measure, all pairs, the curves and the per-record table."""
    import pandas as pd

    from apportion.drivers import DriverSettings, analyse_drivers
    from apportion.drivers.network.export import identifiers, xmlbif

    rng = np.random.default_rng(0)
    spend = rng.gamma(2, 1, (RECORDS, DRIVERS)) * (rng.random((RECORDS, DRIVERS)) < 0.8)
    spend[:, 1::4] += 0.5 * spend[:, ::4]
    table = pd.DataFrame(spend).add_prefix("x")
    lift = np.sqrt(spend) @ rng.uniform(0.5, 2, DRIVERS) + 0.3 * spend[:, 0] * spend[:, 2]
    settings = DriverSettings(target="y", drivers=tuple(table.columns), model="network")
    table["y"] = 20 + lift + rng.normal(size=RECORDS)

    start = time.perf_counter()
    result = analyse_drivers(table, settings)
    curves = [result.curve(name) for name in settings.drivers]
    per_record = result.per_record()
    seconds = time.perf_counter() - start
    assert (len(curves), len(per_record)) == (DRIVERS, RECORDS)

    network, sample = result.network, result.records.table.iloc[:: RECORDS // SAMPLED_QUERIES]
    (folder / "network.bifxml").write_bytes(xmlbif(network))
    assert identifiers(network.names) == network.names
    queries = {
        "evidence": {x: network.states[x].codes(sample[x]).tolist() for x in settings.drivers},
        "values": network.states["y"].levels,
        "answers": network.forecast(sample).value.tolist(),
    }
    (folder / "queries.json").write_text(json.dumps(queries))
    print(seconds)


def peer(folder):
    """Seconds a query, having checked that pyAgrum gives the same answers."""
    import pyagrum

    queries = json.loads((folder / "queries.json").read_text())
    engine = pyagrum.LazyPropagation(pyagrum.loadBN(str(folder / "network.bifxml")))
    engine.addTarget("y")
    engine.setEvidence(dict.fromkeys(queries["evidence"], 0))
    answers, start = [], time.perf_counter()
    for states in zip(*queries["evidence"].values(), strict=True):
        engine.updateEvidence(dict(zip(queries["evidence"], states, strict=True)))
        answers.append(engine.posterior("y").toarray() @ queries["values"])
    print((time.perf_counter() - start) / len(answers))
    assert np.allclose(answers, queries["answers"], rtol=1e-4)


def main(peer_python):
    from measure import best_seconds, compare, run_process

    with tempfile.TemporaryDirectory() as folder:
        ours = run_process(sys.executable, __file__, "--part", "report", folder)
        a_query = float(run_process(peer_python, __file__, "--part", "peer", folder).output)
    # The peer is charged for Type 1, Type 2 and the pairs alone; our time has Shapley's too.
    scenarios = 2 + 2 * DRIVERS + DRIVERS * (DRIVERS - 1) // 2
    compare("Whole report", float(ours.output), "pyAgrum", a_query * scenarios * RECORDS)
    print(f"pyAgrum takes {a_query * 1e6:.0f} µs a query. Our peak memory: {ours.peak_gb:.2f} GB")

    from apportion.drivers.network.states import StateOptions, discretize

    values = np.random.default_rng(0).lognormal(size=1_000_000)
    states = best_seconds(lambda: discretize(values, StateOptions()), 5)
    sort = best_seconds(lambda: np.sort(values), 5)
    print(
        f"Optimal states of a million values: {states * 1e3:.0f} ms, or {states / sort:.1f} sorts"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python")
    parser.add_argument("--part", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.part:
        {"report": report, "peer": peer}[args.part[0]](Path(args.part[1]))
    else:
        main(args.peer_python)
