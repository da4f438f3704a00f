"""Likelihood Matching under a structured table, which is too large for a junction tree.

The target's parents are matched exactly. The table is then averaged over every combination of
their states or, where those are many, over a fixed sample of them.
"""

from collections.abc import Callable, Mapping, Sequence
from graphlib import TopologicalSorter

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.network.likelihood_matching import TOLERANCE, JunctionTree
from apportion.drivers.network.probability_tables import TARGET, ProbabilityTable, drawn_states
from apportion.drivers.network.target_table import TargetTable, mean_features

_CASES_FOR_A_MEAN, _CASES_FOR_MONITORS = 2000, 20_000
"""The single tables are averaged exactly, so the sample only has to show how they combine."""
_MOST_MONITORED_CASES = 500_000
_SCENARIOS_A_BLOCK = 256
_MOST_RAKINGS = 200


def matched_means(
    table: TargetTable,
    tree: Callable[[], JunctionTree],
    wanted: Mapping[int, Floats],
    *,
    draws: bool,
) -> tuple[Floats, list[bool]]:
    """Rows of `Estimates`, and what converged. `wanted` is scenarios × states for every parent."""
    count = len(wanted[table.parents[0]])
    if table.link.kind == "sum" and all(len(term.variables) < 2 for term in table.terms):
        # Tables that only add need nothing but the marginals.
        shares = [
            wanted[t.variables[0]] if t.variables else np.ones((count, 1)) for t in table.terms
        ]
        features = np.hstack([s @ t.basis for s, t in zip(shares, table.terms, strict=True)])
        sums = table.coefficients[: None if draws else 1] @ features.T
        return table.link.mean(sums), [True] * count
    estimates, gradients, converged = np.empty(count), [], [False] * count
    for first in range(0, count, _SCENARIOS_A_BLOCK):
        block = {v: shares[first : first + _SCENARIOS_A_BLOCK] for v, shares in wanted.items()}
        found = {}
        for case, codes, weights, done in tree().matched_cases(block, _CASES_FOR_A_MEAN):
            cells = [table.cells(term, codes) for term in table.terms]
            features = np.concatenate(
                [
                    block[term.variables[0]][case] @ term.basis
                    if len(term.variables) == 1
                    else mean_features(term, own, weights)
                    for term, own in zip(table.terms, cells, strict=True)
                ]
            )
            sums = np.broadcast_to(table.summed(cells), len(weights))
            missed = table.coefficients[0] @ features - weights @ sums
            estimates[first + case] = weights @ table.link.mean(sums + missed)
            converged[first + case] = done
            if draws:
                found[case] = table.gradient(features, cells, weights)
        gradients += [found[case] for case in sorted(found)]
    return table.with_draws(estimates, gradients), converged


def matched_marginals(
    table: TargetTable,
    values: Floats,
    tree: JunctionTree,
    below: Sequence[ProbabilityTable],
    wanted: Mapping[int, Floats],
) -> tuple[dict[int, Floats], bool]:
    """Every variable's distribution, where `below` are the families outside the tree."""
    above = {v: shares[None] for v, shares in wanted.items() if v in tree.marginals}
    exact = {v: shares[0] for v, shares in tree.match(above).marginals.items()}
    _, drawn, weights, converged = next(tree.matched_cases(above, _CASES_FOR_MONITORS))
    codes = {v: np.broadcast_to(each, len(weights)) for v, each in drawn.items()}
    weights = _raked(codes, weights, exact)[0]
    families = {family.variables[-1]: family for family in below}
    order = TopologicalSorter({TARGET: (), **{v: f.variables[:-1] for v, f in families.items()}})
    for v in (v for v in order.static_order() if v not in exact):
        if v == TARGET:
            chances = table.chances(table.expected(codes)[0], values)
        else:
            chances = families[v].chances[tuple(codes[u] for u in families[v].variables[:-1])]
        codes, weights = _extended(codes, weights, v, chances)
    weights, has_held = _raked(codes, weights, wanted)
    marginals = {v: np.bincount(codes[v], weights, table.sizes[v]).astype(float) for v in codes}
    return marginals, converged and has_held


def _extended(
    codes: Mapping[int, Ints], weights: Floats, variable: int, chances: Floats
) -> tuple[dict[int, Ints], Floats]:
    """With one more variable: in each of its states while there is room, and else in one."""
    states = chances.shape[-1]
    chances = np.broadcast_to(chances, (len(weights), states))
    if chances.size > _MOST_MONITORED_CASES:
        luck = np.random.default_rng(variable).random(len(weights))
        return {**codes, variable: drawn_states(chances, np.arange(len(luck)), luck)}, weights
    repeated = {v: each.repeat(states) for v, each in codes.items()}
    own = np.tile(np.arange(states), len(weights))
    return {**repeated, variable: own}, (weights[:, None] * chances).ravel()


def _raked(
    codes: Mapping[int, Ints], weights: Floats, wanted: Mapping[int, Floats]
) -> tuple[Floats, bool]:
    """Iterative proportional fitting of the cases' weights, as far as it has states to weigh."""
    gap = 0.0
    for _ in range(_MOST_RAKINGS):
        gap, before = 0.0, weights
        for v, shares in wanted.items():
            seen = np.bincount(codes[v], weights, len(shares))
            gap = max(gap, float(np.abs(seen - shares).max()))
            weights = weights * (shares / np.where(seen > 0, seen, 1))[codes[v]]
            weights /= weights.sum() or 1
        if np.abs(weights - before).sum() < TOLERANCE:
            break
    return weights, gap < 1e-3  # A monitor shows tenths of a per cent.
