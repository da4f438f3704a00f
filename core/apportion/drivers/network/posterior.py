"""Exact inference on the target, for many records and scenarios at once."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.network.probability_tables import TARGET, ProbabilityTable

_CELLS_A_BLOCK = 2**20  # These three trade memory against speed, and change no answer.
_SCENARIOS_A_BLOCK = 128
_MOST_TABULATED = 10_000
_RECORD = -1


@dataclass(frozen=True, eq=False)
class _Term:
    """Families whose product, summed over their hidden variables, is a likelihood of the target."""

    families: tuple[ProbabilityTable, ...]
    observed: tuple[int, ...]

    def log_likelihood(self, codes: Mapping[int, Ints]) -> Floats:
        """Target states × records."""
        if self._table is None:
            return self._computed(codes)
        place: Ints | list[int] = [0]
        if codes:
            place = np.ravel_multi_index([codes[v] for v in self.observed], self._shape, "wrap")
        return self._table.take(place, axis=1)

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        sizes = {v: f.chances.shape[i] for f in self.families for i, v in enumerate(f.variables)}
        return tuple(sizes[v] for v in self.observed)

    @cached_property
    def _table(self) -> Floats | None:
        """The answer for every combination of observed states, where those are few."""
        if prod(self._shape) > _MOST_TABULATED:
            return None
        every = np.indices(self._shape).reshape(len(self._shape), prod(self._shape))
        return np.ascontiguousarray(self._computed(dict(zip(self.observed, every, strict=True))))

    def _computed(self, codes: Mapping[int, Ints]) -> Floats:
        axis = {_RECORD: 0, TARGET: 1}
        operands: list[object] = []
        for variables, chances in self.families:
            seen = [place for place, v in enumerate(variables) if v in codes]
            if seen:
                chances = np.moveaxis(chances, seen, range(len(seen)))
                chances = chances[tuple(codes[variables[place]] for place in seen)]
            free = [_RECORD] * bool(seen) + [v for v in variables if v not in codes]
            operands += [chances, [axis.setdefault(v, len(axis)) for v in free]]
        wanted = [1, 0] if codes else [1]
        joint = np.einsum(*operands, wanted, optimize=len(self.families) > 1)  # type: ignore[call-overload]
        logs: Floats = np.log(joint).reshape(len(joint), -1)
        return logs


class Posterior:
    """The target's distribution given all of `observed`, with every other variable summed out."""

    def __init__(self, families: Sequence[ProbabilityTable], observed: Collection[int]) -> None:
        self._states = next(f.chances.shape[-1] for f in families if f.variables[-1] == TARGET)
        known = {TARGET, *observed}
        self._terms = [
            _Term(group, tuple(sorted(scope & set(observed))))
            for group in _linked_by_hidden(_without_barren(families, known), known)
            if TARGET in (scope := {v for family in group for v in family.variables})
        ]

    def means(
        self,
        values: Floats,
        codes: Mapping[tuple[int, Hashable], Ints],
        scenarios: Sequence[Mapping[int, Hashable]],
        records: int,
    ) -> Iterator[tuple[slice, slice, Floats]]:
        """The mean of `values` over the target's states, in blocks of scenarios × records.

        A scenario names a change for some variables. `codes` holds each record's state by variable
        and change, where None is no change. Scenarios share the terms that they have in common.
        """
        for first in range(0, len(scenarios), _SCENARIOS_A_BLOCK):
            block = slice(first, first + _SCENARIOS_A_BLOCK)
            variants, uses = self._variants(scenarios[block])
            step = max(1, _CELLS_A_BLOCK // (self._states * max(uses.shape)))
            for start in range(0, records, step):
                rows = slice(start, min(start + step, records))
                logs = np.empty((len(variants), self._states, rows.stop - start))
                for log, (term, changes) in zip(logs, variants, strict=True):
                    log[:] = term.log_likelihood({key[0]: codes[key][rows] for key in changes})
                odds = (uses @ logs.reshape(len(logs), -1)).reshape(-1, *logs.shape[1:])
                odds -= odds.max(axis=1, keepdims=True)
                np.exp(odds, out=odds)
                yield block, rows, values @ odds / odds.sum(axis=1)

    def _variants(
        self, scenarios: Sequence[Mapping[int, Hashable]]
    ) -> tuple[list[tuple[_Term, tuple[tuple[int, Hashable], ...]]], sparse.csr_array]:
        """The distinct versions of the terms, and which of them each scenario adds up."""
        index: dict[tuple[_Term, tuple[tuple[int, Hashable], ...]], int] = {}
        used = [
            index.setdefault((term, tuple((v, scenario.get(v)) for v in term.observed)), len(index))
            for scenario in scenarios
            for term in self._terms
        ]
        shape = (len(scenarios), len(self._terms))
        starts = np.arange(0, prod(shape) + 1, shape[1])
        return list(index), sparse.csr_array((np.ones(len(used)), used, starts))


def _without_barren(
    families: Sequence[ProbabilityTable], known: set[int]
) -> Sequence[ProbabilityTable]:
    """A hidden variable without children sums to one, so it says nothing."""
    needed = known.union(*(family.variables[:-1] for family in families))
    kept = [family for family in families if family.variables[-1] in needed]
    return families if len(kept) == len(families) else _without_barren(kept, known)


def _linked_by_hidden(
    families: Sequence[ProbabilityTable], known: set[int]
) -> list[tuple[ProbabilityTable, ...]]:
    groups: list[tuple[set[int], tuple[ProbabilityTable, ...]]] = []
    for family in families:
        hidden = set(family.variables) - known
        linked = [group for group in groups if group[0] & hidden]
        groups = [group for group in groups if not group[0] & hidden]
        members = (*(member for _, group in linked for member in group), family)
        groups.append((hidden.union(*(shared for shared, _ in linked)), members))
    return [members for _, members in groups]
