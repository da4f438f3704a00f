from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import XMLBIFReader

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.network import fit_network
from apportion.drivers.network import likelihood_matching as matching
from apportion.drivers.network.export import identifiers, to_pgmpy, xmlbif
from apportion.drivers.network.probability_tables import ProbabilityTable
from apportion.drivers.records import prepare
from apportion.errors import InputError


def random_network(seed):
    """Seven variables of two to four states with random arcs; m and n are never observed."""
    rng = np.random.default_rng(seed)
    names, sizes = list("yabcdmn"), rng.integers(2, 5, 7)
    table = pd.DataFrame(
        {n: rng.integers(1, s + 1, 200) for n, s in zip(names, sizes, strict=True)}
    )
    settings = DriverSettings(
        target="y",
        drivers=("a", "b", "c"),
        confounders=("d",),
        non_confounders=("m", "n"),
        states={name: {"count": 4} for name in names},
        network={"learner": "naive"},
    )
    network, order, families = (
        fit_network(prepare(table, settings)),
        rng.permutation(7).tolist(),
        [],
    )
    sizes = np.array(network.table.sizes)
    for place, child in enumerate(order):
        variables = (*(v for v in order[:place] if rng.random() < 0.45), child)
        chances = rng.dirichlet(np.ones(sizes[child]), sizes[list(variables[:-1])])
        families.append(ProbabilityTable(variables, chances))
    return replace(network, learn_families=lambda: families)


@pytest.mark.parametrize("seed", range(8))
def test_predictions_agree_with_pgmpy(seed):
    network = random_network(seed)
    oracle, scenario = VariableElimination(to_pgmpy(network)), {"b": 1.0}
    factual, changed = network.predict([{}, scenario])
    for row in range(0, 200, 50):
        for predictions, levels in ((factual, {}), (changed, scenario)):
            record = network.records.table.iloc[row].to_dict() | levels
            evidence = {name: f"v_{record[name]:.0f}" for name in "abcd"}
            chances = oracle.query(["y"], evidence, show_progress=False).values
            assert predictions[row] == pytest.approx(chances @ network.states["y"].values)


@pytest.mark.parametrize("seed", range(8))
def test_likelihood_matching_agrees_with_fitting_pgmpys_whole_joint_table(seed):
    network = random_network(seed)
    factor = VariableElimination(to_pgmpy(network)).query(network.names, show_progress=False)
    joint = factor.values.transpose([factor.variables.index(name) for name in network.names])

    def marginal(table, axis):
        return table.sum(tuple(set(range(7)) - {axis}), keepdims=True)

    held = {axis: marginal(joint, axis) for axis in map(network.names.index, "bcd")}
    joint = joint.take([0], network.names.index("a"))
    for _ in range(400):
        for axis, wanted in held.items():
            joint = joint * wanted / marginal(joint, axis)
    found, converged = network.monitor({"a": 0}, fixed="bcd")
    assert converged
    for name in "ybmn":
        expected = marginal(joint, network.names.index(name)).ravel()
        assert found[name] == pytest.approx(expected, abs=1e-5)
    mean = marginal(joint, 0).ravel() @ network.states["y"].values
    assert network.expect([{"a": 1.0}], basis="model").value == pytest.approx([mean], abs=1e-5)


def test_a_failure_to_converge_is_reported(monkeypatch):
    monkeypatch.setattr(matching, "MOST_SWEEPS", 1)
    network = random_network(0)
    network.expect([{"a": 1.0}], basis="model")
    assert [c.verdict for c in network.checks if c.name == "Likelihood Matching"] == ["fail"]


@pytest.fixture(scope="module")
def chain():
    """y causes a and b; a causes echo; noise stands apart."""
    rng = np.random.default_rng(0)

    def flipped(values, chance):
        return values ^ (rng.random(4000) < chance)

    y = rng.random(4000) < 0.5
    a = flipped(y, 0.2)
    columns = {"a": a, "b": flipped(y, 0.3), "echo": flipped(a, 0.2), "noise": flipped(y, 0.5)}
    return pd.DataFrame({"y": y, **columns})


def settings_for(**network):
    drivers, network = ("a", "b", "echo", "noise"), {"learner": "augmented_naive", **network}
    return DriverSettings(target="y", drivers=drivers, model="network", network=network)


def arcs(table, **network):
    return set(fit_network(prepare(table, settings_for(**network))).arcs)


def links(table, **network):
    return {"-".join(sorted(arc)) for arc in arcs(table, **network)}


def test_each_learner_finds_its_structure(chain):
    naive = {"a-y", "b-y", "echo-y", "noise-y"}
    assert links(chain, learner="naive") == naive
    assert links(chain) == naive | {"a-echo"}
    tree = links(chain, learner="tree_augmented") - naive
    assert len(tree) == 3
    assert "a-echo" in tree
    assert links(chain, learner="markov_blanket") == {"a-y", "b-y"}


def test_the_augmented_blanket_may_add_arcs_but_no_variables(chain):
    assert links(chain, learner="augmented_markov_blanket") == {"a-y", "b-y"}


def test_the_structural_coefficient_prices_arcs(chain):
    counts = [len(arcs(chain, structural_coefficient=alpha)) for alpha in (0.001, 1, 100)]
    assert counts[0] > counts[1] > counts[2] == 4


@pytest.mark.parametrize(
    "learner",
    ["naive", "tree_augmented", "augmented_naive", "markov_blanket", "augmented_markov_blanket"],
)
def test_required_and_forbidden_arcs_hold(chain, learner):
    required, forbidden = {("noise", "b"), ("a", "y")}, {("a", "echo"), ("echo", "a")}
    found = arcs(chain, learner=learner, required_arcs=required, forbidden_arcs=forbidden)
    assert required <= found
    assert not forbidden & found


def test_required_arcs_in_a_loop_are_refused(chain):
    with pytest.raises(InputError, match="loop"):
        arcs(chain, required_arcs=[("a", "b"), ("b", "a")])


def test_a_driver_that_is_left_out_has_no_number(chain):
    result = analyse_drivers(chain, settings_for(learner="markov_blanket"))
    assert result.evidence["echo"] == "Left out"
    assert result.measure("type1_data")["estimate"].isna().tolist() == [False, False, True, True]


def test_xmlbif_survives_awkward_names(chain):
    names = {"a": "TV spend ($)", "b": "TV-spend", "echo": "21", "noise": "<b>é</b>"}
    settings = DriverSettings(target="y", drivers=tuple(names.values()))
    network = fit_network(prepare(chain.rename(columns=names), settings))
    read = XMLBIFReader(string=xmlbif(network).decode()).get_model()
    assert set(read.nodes) == set(identifiers(network.names))
    assert len(read.nodes) == 5
    assert all(read.get_cpds(cpd.variable) == cpd for cpd in to_pgmpy(network).get_cpds())
