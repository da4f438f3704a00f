"""The learners, which choose arcs by description length."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, permutations
from math import comb, log2, prod

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.network.probability_tables import TARGET, tally
from apportion.drivers.settings import Learner
from apportion.errors import InputError

Arc = tuple[int, int]
Parents = dict[int, frozenset[int]]

MOST_CELLS = 1_000_000  # 8 MB for one variable's table.


class StructureSearch:
    """Learns the parents of each variable. Of equally good arcs, the earlier variables' wins."""

    def __init__(
        self,
        codes: Sequence[Ints],
        sizes: Sequence[int],
        *,
        structural_coefficient: float,
        required: Collection[Arc] = (),
        forbidden: Collection[Arc] = (),
    ) -> None:
        self.codes, self.sizes = codes, sizes
        self.alpha, self.required, self.forbidden = structural_coefficient, required, forbidden
        self.bits = cache(self._bits)

    def learn(self, learner: Learner) -> Parents:
        """The parents of every variable that the learner keeps."""
        parents = self._from_target(self._required(self.required), range(1, len(self.sizes)))
        if learner == "naive":
            return parents
        if learner == "tree_augmented":
            return self._with_tree(parents)
        if learner != "augmented_naive":
            parents = self._blanket(self._climb(parents, fixed=set(self.required)))
        if learner == "markov_blanket":
            return parents
        to_target = {arc for v in parents for arc in ((TARGET, v), (v, TARGET))}
        return self._climb(parents, fixed=to_target | set(self.required))

    def given(self, unsaid: Collection[int]) -> Parents:
        """The required arcs, and one from the target to each variable that they cannot name."""
        return self._from_target(self._required(self.required), unsaid)

    def around_target(self, after: Collection[int], *, learns: bool) -> Parents:
        """The parents of all but the target, whose children are the variables `after` it.

        Those before it may each learn one parent. A forest stays quick to reason with, however
        many the drivers.
        """
        parents = self._required([arc for arc in self.required if arc[1] != TARGET])
        if learns:
            parents = self._from_target(parents, after)
            before, none = [v for v in parents if v and v not in after], frozenset[int]()
            saved = {
                (a, b): round(self.bits(b, none) - self.bits(b, frozenset([a])), 6)
                for a, b in combinations(before, 2)
            }
            parents = self._with_forest(parents, before, {k: s for k, s in saved.items() if s > 0})
        del parents[TARGET]
        return parents

    def _bits(self, child: int, parents: frozenset[int]) -> float:
        """One variable's part of the description length."""
        combinations_of_parents = prod(self.sizes[parent] for parent in parents)
        if combinations_of_parents * self.sizes[child] > MOST_CELLS:
            return np.inf
        nodes, rows = len(self.sizes), len(self.codes[child])
        graph = log2(nodes) + log2(comb(nodes - 1, len(parents)))
        parameters = combinations_of_parents * (self.sizes[child] - 1)
        model = self.alpha * (graph + parameters * log2(rows) / 2)
        return model + self._surprise(child, parents)

    def _surprise(self, child: int, parents: Collection[int]) -> float:
        """Minus the log₂ likelihood of a variable given its parents."""
        counts = tally(self.codes, self.sizes, (*sorted(parents), child))
        return _n_log_n(counts.sum(axis=-1, keepdims=True)) - _n_log_n(counts)

    def _required(self, arcs: Collection[Arc]) -> Parents:
        parents: Parents = dict.fromkeys(range(len(self.sizes)), frozenset())
        for arc in arcs:
            if not self._may_add(parents, arc):
                raise InputError("The required arcs form a loop, or one is also forbidden.")
            parents[arc[1]] |= {arc[0]}
            if np.isinf(self.bits(arc[1], parents[arc[1]])):
                raise InputError("Too many arcs are required into one variable. Remove some.")
        return parents

    def _from_target(self, parents: Parents, children: Collection[int]) -> Parents:
        for child in children:
            if self._may_add(parents, (TARGET, child)):
                parents[child] |= {TARGET}
        return parents

    def _may_add(self, parents: Parents, arc: Arc) -> bool:
        if arc in self.forbidden:
            return False
        ancestors, reached = {arc[0]}, [arc[0]]
        while reached:
            found = parents[reached.pop()] - ancestors
            ancestors |= found
            reached += found
        return arc[1] not in ancestors

    def _with_tree(self, parents: Parents) -> Parents:
        """Chow and Liu's tree, given the target."""
        others = list(parents)[1:]
        alone = {child: self._surprise(child, [TARGET]) for child in others}
        shared: dict[Arc, float] = {}
        for a, b in combinations(others, 2):
            shared[a, b] = round(alone[b] - self._surprise(b, [TARGET, a]), 6)
        return self._with_forest(parents, others, shared)

    def _with_forest(
        self, parents: Parents, others: Sequence[int], worth: Mapping[Arc, float]
    ) -> Parents:
        """The best of these links, grown by Prim's method so that the user's arcs are respected."""
        shared = {**worth, **{(b, a): bits for (a, b), bits in worth.items()}}
        ranked = sorted(shared, key=lambda arc: (arc not in self.required, -shared[arc], arc))
        joined: set[int] = set()
        while len(joined) < len(others):
            free = [v for v in others if v not in joined and parents[v] - {TARGET} <= joined]
            arcs = (
                (a, b)
                for a, b in ranked
                if a in joined
                and b in free
                and (a in parents[b] or parents[b] <= {TARGET})
                and self._may_add(parents, (a, b))
            )
            parent, child = next(arcs, (None, free[0]))
            if parent is not None:
                parents[child] |= {parent}
            joined.add(child)
        return parents

    def _climb(self, parents: Parents, *, fixed: set[Arc]) -> Parents:
        """Add, remove or turn the arc that saves the most bits, until none saves any."""
        while True:
            gains = [
                (round(gain, 6), move, added)
                for move, added in self._moves(parents, fixed)
                if (gain := sum(self.bits(v, parents[v]) - self.bits(v, move[v]) for v in move))
                > 1e-6
            ]
            for _, move, added in sorted(gains, key=lambda option: -option[0]):
                if added is None or self._may_add(parents | move, added):
                    parents = parents | move
                    break
            else:
                return parents

    def _moves(self, parents: Parents, fixed: set[Arc]) -> Iterator[tuple[Parents, Arc | None]]:
        """Each change of one arc: the new parents, and the arc that it adds."""
        for a, b in permutations(parents, 2):
            if (a, b) in fixed:
                continue
            if a in parents[b]:
                yield {b: parents[b] - {a}}, None
                yield {b: parents[b] - {a}, a: parents[a] | {b}}, (b, a)
            elif b not in parents[a]:
                yield {b: parents[b] | {a}}, (a, b)

    def _blanket(self, parents: Parents) -> Parents:
        """The target, its parents, its children and their parents, with any required arcs."""
        arcs = {
            (parent, child)
            for child in parents
            if child == TARGET or TARGET in parents[child]
            for parent in parents[child]
        } | set(self.required)
        kept = sorted({TARGET}.union(*arcs))
        return {v: frozenset(parent for parent, child in arcs if child == v) for v in kept}


def _n_log_n(counts: Floats) -> float:
    seen = counts[counts > 0]
    return float(seen @ np.log2(seen))
