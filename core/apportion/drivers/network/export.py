"""The network in pgmpy's form, and as XMLBIF for other Bayesian network tools."""

import re
from collections.abc import Iterable
from typing import Any

from apportion.drivers.network.model import BayesianNetwork


def to_pgmpy(network: BayesianNetwork, *, safe_names: bool = True) -> Any:
    """A `DiscreteBayesianNetwork`. Only `safe_names` get through pgmpy's writers."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    nodes, families = network.all_families()
    spelled = identifiers if safe_names else list
    names, states = spelled(nodes), [spelled(labels) for labels in nodes.values()]
    model = DiscreteBayesianNetwork()
    for variables, chances in families:
        *parents, child = (names[v] for v in variables)
        model.add_node(child)
        model.add_edges_from((parent, child) for parent in parents)
        columns = chances.reshape(-1, chances.shape[-1]).T
        labels = {names[v]: states[v] for v in variables}
        model.add_cpds(
            TabularCPD(child, len(columns), columns, parents, list(chances.shape[:-1]), labels)
        )
    return model


def xmlbif(network: BayesianNetwork) -> bytes:
    from pgmpy.readwrite import XMLBIFWriter

    return str(XMLBIFWriter(to_pgmpy(network))).encode()


def identifiers(labels: Iterable[str]) -> list[str]:
    """Distinct names of ASCII letters, digits and underscores, each starting with a letter."""
    taken: list[str] = []
    for label in labels:
        name = re.sub(r"[^A-Za-z0-9]+", "_", label.replace("−", "minus ")).strip("_")
        name = name if name[:1].isalpha() else f"v_{name}"
        while name in taken:
            name += "_"
        taken.append(name)
    return taken
