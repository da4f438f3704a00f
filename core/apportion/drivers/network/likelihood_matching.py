"""Likelihood Matching: iterative proportional fitting on a junction tree, many cases at once."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import NamedTuple

import networkx as nx
import numpy as np
from networkx.algorithms.approximation import treewidth_min_fill_in

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.network.probability_tables import ProbabilityTable, drawn_states
from apportion.errors import InputError

TOLERANCE = 1e-7  # In a probability: far finer than any figure that is shown.
MOST_SWEEPS = 3000  # Chosen, so that marginals which cannot all hold end in a failed check.
MOST_CELLS = 4_000_000  # 32 MB of probabilities at once.

Clique = tuple[int, ...]


class Matched(NamedTuple):
    marginals: dict[int, Floats]
    """For every variable, cases × states."""
    converged: Flags


class JunctionTree:
    def __init__(self, families: Sequence[ProbabilityTable]) -> None:
        self._sizes = {family.variables[-1]: family.chances.shape[-1] for family in families}
        moral = nx.empty_graph(self._sizes)
        moral.add_edges_from(pair for f in families for pair in combinations(f.variables, 2))
        tree = nx.relabel_nodes(treewidth_min_fill_in(moral)[1], lambda bag: tuple(sorted(bag)))
        cliques: list[Clique] = list(tree)
        self._cells = sum(prod(self._sizes[v] for v in clique) for clique in cliques)
        if self._cells > MOST_CELLS:
            raise InputError(
                "The network has too many arcs to reason with. Raise the structural coefficient, "
                "use fewer states, or choose the tree-augmented learner."
            )
        # A walk down and back up every edge: a change anywhere reaches everywhere.
        self._walk: list[tuple[Clique, Clique]] = [
            (a, b) if direction == "forward" else (b, a)
            for a, b, direction in nx.dfs_labeled_edges(tree, cliques[0])
            if direction != "nontree"
        ][:-1]
        self._prior = {
            clique: np.ones([1, *(self._sizes[v] for v in clique)]) for clique in cliques
        }
        for variables, chances in families:
            clique = next(clique for clique in cliques if set(variables) <= set(clique))
            table = chances.transpose(np.argsort(variables))[None]
            self._prior[clique] = self._prior[clique] * self._spread(table, variables, clique)
        self._messages = {frozenset(edge): np.ones(1) for edge in self._walk}
        self._sweep(self._prior, self._messages, {})
        self.marginals = {
            v: marginal[0] for v, marginal in self._sweep(self._prior, self._messages, {}).items()
        }

    def match(self, wanted: Mapping[int, Floats], cases: int = 1) -> Matched:
        """Bend the network as little as possible until these variables have these marginals.

        Each is cases × states. Evidence is a marginal with all its weight on one state.
        """
        found = {v: np.empty((cases, size)) for v, size in self._sizes.items()}
        converged = np.zeros(cases, bool)
        for done, has_converged, _ in self._settled(wanted, found):
            converged[done] = has_converged
        return Matched(found, converged)

    def matched_cases(
        self, wanted: Mapping[int, Floats], most: int
    ) -> Iterator[tuple[int, dict[int, Ints], Floats, bool]]:
        """For each row of `wanted`: its number, states of all variables with their weights, and
        whether it converged.

        The states are every combination or else `most` draws, whose luck is the same in each row.
        """
        cases = max(map(len, wanted.values()), default=1)
        found = {v: np.empty((cases, size)) for v, size in self._sizes.items()}
        for done, converged, beliefs in self._settled(wanted, found):
            for row, case in enumerate(done.tolist()):
                own = {clique: table[min(row, len(table) - 1)] for clique, table in beliefs.items()}
                certain = {
                    v: p.argmax(keepdims=True) for v in wanted if (p := wanted[v][case]).max() == 1
                }
                yield case, *self._cases(own, certain, most), bool(converged[row])

    def _cases(
        self, beliefs: Mapping[Clique, Floats], certain: Mapping[int, Ints], most: int
    ) -> tuple[dict[int, Ints], Floats]:
        """Each variable in turn, given those before it in its clique."""
        free = [v for v in self._sizes if v not in certain]
        shape, codes = [self._sizes[v] for v in free], dict(certain)
        # The choice ignores what is certain, so that scenarios which are compared share it.
        is_every = prod(self._sizes.values()) <= most
        weights = np.ones(prod(shape)) if is_every else np.full(most, 1 / most)
        every = np.indices(shape).reshape(len(shape), len(weights)) if is_every else None
        for _, clique in self._walk:
            for v in (v for v in clique if v not in codes):
                known = [u for u in clique if u in codes]
                joint = _marginal(beliefs[clique][None], clique, (*known, v))[0]
                joint = np.moveaxis(joint, sum(u < v for u in known), -1).reshape(
                    -1, self._sizes[v]
                )
                chances, rows = _ratio(joint, joint.sum(axis=1, keepdims=True)), np.zeros(1, int)
                for u in known:
                    rows = rows * self._sizes[u] + codes[u]
                if every is None:
                    codes[v] = drawn_states(chances, rows, _luck(v, most))
                else:
                    codes[v] = every[free.index(v)]
                    weights = weights * chances[rows, codes[v]]
        return codes, weights

    def _settled(
        self, wanted: Mapping[int, Floats], found: dict[int, Floats]
    ) -> Iterator[tuple[Ints, Flags, dict[Clique, Floats]]]:
        """Cases as they finish, with whether they converged and their beliefs. Fills `found`."""
        cases = len(next(iter(found.values())))
        for block in np.array_split(np.arange(cases), -(-cases * self._cells // MOST_CELLS)):
            beliefs, messages = dict(self._prior), dict(self._messages)
            moving = block
            for v in found:
                found[v][block] = np.inf
            for left in reversed(range(MOST_SWEEPS)):
                seen = self._sweep(beliefs, messages, {v: wanted[v][moving] for v in wanted})
                gap = np.zeros(len(moving))
                for v, marginal in seen.items():
                    goal = wanted.get(v, found[v])[moving]
                    gap = np.maximum(gap, np.abs(marginal - goal).max(axis=1))
                    found[v][moving] = marginal
                done = (gap < TOLERANCE) | (not left)
                if done.any():
                    finished = {key: _rows(table, done) for key, table in beliefs.items()}
                    yield moving[done], gap[done] < TOLERANCE, finished
                if done.all():
                    break
                if done.any():
                    moving = moving[~done]
                    beliefs = {key: table[~done] for key, table in beliefs.items()}
                    messages = {key: _rows(table, ~done) for key, table in messages.items()}

    def _sweep(
        self,
        beliefs: dict[Clique, Floats],
        messages: dict[frozenset[Clique], Floats],
        wanted: Mapping[int, Floats],
    ) -> dict[int, Floats]:
        """Walk the tree once, matching each variable where it is met. Returns what was met."""
        seen: dict[int, Floats] = {}
        for source, clique in self._walk:
            if source != clique:
                shared, edge = tuple(v for v in clique if v in source), frozenset((source, clique))
                message = _marginal(beliefs[source], source, shared)
                change, messages[edge] = _ratio(message, messages[edge]), message
                beliefs[clique] = beliefs[clique] * self._spread(change, shared, clique)
            for v in clique:
                if v not in seen:
                    seen[v] = _marginal(beliefs[clique], clique, (v,))
                    if v in wanted:
                        change = _ratio(wanted[v], seen[v])
                        beliefs[clique] = beliefs[clique] * self._spread(change, (v,), clique)
        return seen

    def _spread(self, table: Floats, variables: Sequence[int], clique: Clique) -> Floats:
        return table.reshape(-1, *(self._sizes[v] if v in variables else 1 for v in clique))


@lru_cache(512)
def _luck(variable: int, cases: int) -> Floats:
    """Evenly spread between 0 and 1, in an order that is the variable's own."""
    return (np.random.default_rng(variable).permutation(cases) + 0.5) / cases


def _marginal(belief: Floats, clique: Clique, kept: Clique) -> Floats:
    summed: Floats = belief.sum(tuple(1 + i for i, v in enumerate(clique) if v not in kept))
    return summed


def _ratio(new: Floats, old: Floats) -> Floats:
    """Where the old chance is zero, so is everything that the ratio multiplies."""
    return new / np.where(old > 0, old, 1)


def _rows(table: Floats, kept: Flags) -> Floats:
    return table[kept] if len(table) == len(kept) else table
