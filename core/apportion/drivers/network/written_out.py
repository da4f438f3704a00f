"""The target's table as plain tables, for tools that know no other kind.

Where one table would be huge, hidden nodes add up the small tables one at a time. A total that
lies between two of a node's states is shared between them, which keeps its mean.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.network.probability_tables import TARGET, ProbabilityTable
from apportion.drivers.network.target_table import TargetTable

HIDDEN_NODE = "Hidden sum"
MOST_WRITTEN_CELLS = 200_000  # About 4 MB of XMLBIF.
_TOTAL_STATES, _PAIR_STATES = 48, 12


def written_out(
    table: TargetTable, names: Sequence[str], values: Floats
) -> tuple[dict[str, Sequence[str]], list[ProbabilityTable]]:
    """The labels of any new nodes, which are numbered after `names`, and all the new tables."""
    shape = [table.sizes[v] for v in table.parents]
    if prod(shape) * len(values) <= MOST_WRITTEN_CELLS:
        codes = dict(zip(table.parents, np.indices(shape), strict=True))
        chances = table.chances(table.expected(codes)[0], values)
        return {}, [ProbabilityTable((*table.parents, TARGET), chances)]

    labels: dict[str, Sequence[str]] = {}
    families = []

    def node(parents: tuple[int, ...], totals: Floats, states: int) -> tuple[tuple[int], Floats]:
        grid = np.linspace(totals.min(), totals.max() + 1e-9, states)
        chances = np.stack([np.interp(totals, grid, own) for own in np.eye(states)], axis=-1)
        variable = len(names) + len(labels)
        labels[f"{HIDDEN_NODE} {len(labels) + 1}"] = [f"level {k + 1}" for k in range(states)]
        families.append(ProbabilityTable((*parents, variable), chances))
        return (variable,), grid

    summed: tuple[int, ...] = ()
    totals = np.zeros(())
    for term, own in zip(table.terms, table.values, strict=True):
        variables, added = term.variables, own.reshape([table.sizes[v] for v in term.variables])
        if len(variables) > 1:
            variables, added = node(variables, added, _PAIR_STATES)
        summed, totals = (*summed, *variables), np.add.outer(totals, added)
        if len(summed) > 1:
            summed, totals = node(summed, totals, _TOTAL_STATES)
    chances = table.chances(table.link.mean(totals), values)
    return labels, [*families, ProbabilityTable((*summed, TARGET), chances)]
