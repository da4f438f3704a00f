"""The network's whole report beside pyAgrum's queries, its learners beside pgmpy's, and optimal
states beside a sort. The first two are in processor time.

python -m venv .peers/agrum && .peers/agrum/bin/pip install pyagrum
python benchmarks/network.py --peer-python .peers/agrum/bin/python
"""

import argparse
import json
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

RECORDS, DRIVERS, SAMPLED_QUERIES = 100_000, 20, 3000
LEARNERS = ("structured", "augmented_naive")
PEERS_LEARNER = "augmented_naive"  # Its small tables are far quicker for pyAgrum than hidden sums.


def world(learner):
    import pandas as pd

    from apportion.drivers import DriverSettings

    rng = np.random.default_rng(0)
    spend = rng.gamma(2, 1, (RECORDS, DRIVERS)) * (rng.random((RECORDS, DRIVERS)) < 0.8)
    spend[:, 1::4] += 0.5 * spend[:, ::4]
    table = pd.DataFrame(spend).add_prefix("x")
    lift = np.sqrt(spend) @ rng.uniform(0.5, 2, DRIVERS) + 0.3 * spend[:, 0] * spend[:, 2]
    settings = DriverSettings(
        target="y", drivers=tuple(table.columns), model="network", network={"learner": learner}
    )
    return table.assign(y=20 + lift + rng.normal(size=RECORDS)), settings


def report(folder, learner):
    """Fit, checks, every measure, all pairs, the curves and the per-record table."""
    from apportion.drivers import analyse_drivers
    from apportion.drivers.network.export import identifiers, xmlbif

    table, settings = world(learner)
    start = time.process_time()
    result = analyse_drivers(table, settings)
    curves = [result.curve(name) for name in settings.drivers]
    per_record = result.per_record()
    print(time.process_time() - start)
    assert (len(curves), len(per_record)) == (DRIVERS, RECORDS)
    if learner != PEERS_LEARNER:
        return

    network, sample = result.network, result.records.table.iloc[:: RECORDS // SAMPLED_QUERIES]
    (folder / "network.bifxml").write_bytes(xmlbif(network))
    assert identifiers(network.names) == network.names
    queries = {
        "evidence": {x: network.states[x].codes(sample[x]).tolist() for x in settings.drivers},
        "values": network.states["y"].levels,
        "answers": network.forecast(sample, draws=False).value.tolist(),
    }
    (folder / "queries.json").write_text(json.dumps(queries))


def peer(folder):
    """Seconds a query, having checked that pyAgrum gives the same answers."""
    import pyagrum

    queries = json.loads((folder / "queries.json").read_text())
    engine = pyagrum.LazyPropagation(pyagrum.loadBN(str(folder / "network.bifxml")))
    engine.addTarget("y")
    engine.setEvidence(dict.fromkeys(queries["evidence"], 0))
    answers, start = [], time.process_time()
    for states in zip(*queries["evidence"].values(), strict=True):
        engine.updateEvidence(dict(zip(queries["evidence"], states, strict=True)))
        answers.append(engine.posterior("y").toarray() @ queries["values"])
    print((time.process_time() - start) / len(answers))
    assert np.allclose(answers, queries["answers"], rtol=1e-4)


def learners_beside_pgmpy():
    """The search for arcs alone, on a tenth of the records."""
    import pandas as pd
    from measure import compare

    from apportion.drivers.network import fit_network
    from apportion.drivers.records import prepare

    def timed(work):
        start = time.process_time()
        found = work()
        return found, time.process_time() - start

    pgmpy, importing = timed(lambda: import_module("pgmpy.estimators"))
    print(f"Importing pgmpy takes {importing:.2g} s.")
    from pgmpy.causal_discovery import HillClimbSearch

    def tree(codes):
        search = pgmpy.TreeSearch(codes, root_node="x0", n_jobs=1)
        return search.estimate("tan", "y", show_progress=False)

    def climb(codes):
        return HillClimbSearch("bic-d", return_type="dag", show_progress=False).fit(codes)

    for learner, theirs in (("tree_augmented", tree), ("markov_blanket", climb)):
        table, settings = world(learner)
        network = fit_network(prepare(table[: RECORDS // 10], settings))
        codes = pd.DataFrame({name: network.coded.codes(name) for name in network.names})
        peers = timed(partial(theirs, codes.astype("category")))[1]
        compare(f"Arcs of {learner}", timed(network.learn_families)[1], "pgmpy", peers)


def main(peer_python):
    from measure import best_seconds, compare, run_process

    with tempfile.TemporaryDirectory() as folder:
        runs = {n: run_process(sys.executable, __file__, "--part", n, folder) for n in LEARNERS}
        a_query = float(run_process(peer_python, __file__, "--part", "peer", folder).output)
    # The peer is charged for Type 1, Type 2 and the pairs alone; our time has Shapley's too.
    scenarios = 2 + 2 * DRIVERS + DRIVERS * (DRIVERS - 1) // 2
    for learner, ours in runs.items():
        job = f"Whole report, {learner}, in {ours.peak_gb:.2f} GB"
        compare(job, float(ours.output), "pyAgrum", a_query * scenarios * RECORDS)
    print(f"pyAgrum takes {a_query * 1e6:.0f} µs a query.")
    learners_beside_pgmpy()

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
    if args.part and args.part[0] == "peer":
        peer(Path(args.part[1]))
    elif args.part:
        report(Path(args.part[1]), args.part[0])
    else:
        main(args.peer_python)
