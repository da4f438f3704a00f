"""A network whose every table is counted from the records, as the published learners make it."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.model import Basis, Change, Estimates, Scenario
from apportion.drivers.network.model import BayesianNetwork
from apportion.drivers.network.posterior import Posterior
from apportion.drivers.network.probability_tables import TARGET, ProbabilityTable
from apportion.drivers.network.target_table import ESTIMATE
from apportion.drivers.network.timeline import Uncut
from apportion.drivers.settings import Level

if TYPE_CHECKING:
    from apportion.drivers.network.likelihood_matching import JunctionTree


@dataclass(frozen=True, eq=False, repr=False)
class CountedNetwork(BayesianNetwork):
    """Its estimates come from its own tables, and its draws from the structured `table`.

    Its error lies mostly in its arcs, which no redrawing of its tables would show. So half of the
    draws lie around its own estimate, and half around the structured one.
    """

    @cached_property
    def kept(self) -> dict[str, int]:
        return {self.names[f.variables[-1]]: f.variables[-1] for f in self.families}

    @property
    def parameters(self) -> float:
        return sum(f.chances.size - f.chances[..., 0].size for f in self.families)

    @property
    def _arcs_to_target(self) -> list[tuple[int, int]]:
        return []

    @cached_property
    def _linked(self) -> Collection[int]:
        linked = {TARGET}
        for _ in self.families:
            linked.update(*(f.variables for f in self.families if linked.intersection(f.variables)))
        return linked

    def expect(
        self, scenarios: Sequence[Scenario], *, basis: Basis = "data", draws: bool = True
    ) -> Estimates:
        if basis == "model" and basis in self.bases:
            own = self._matched_means(scenarios, self.held)
        else:
            own = np.zeros(len(scenarios))
            for block, rows, means in self._means(scenarios):
                own[block] += means @ self.coded.uncut.sizes[rows] / len(self.records)
        return Estimates(self._blended(own, super().expect(scenarios).rows) if draws else own[None])

    def predict(self, scenarios: Sequence[Scenario]) -> Floats:
        predictions = np.empty((len(scenarios), len(self.records)))
        for block, rows, means in self._means(scenarios):
            predictions[block, rows] = means * self.coded.uncut.sizes[rows]
        return predictions

    def observe(self, name: str, levels: Sequence[Level]) -> Floats | None:
        """The expected target on seeing each level of one variable, with nothing held."""
        if "model" not in self.bases:
            return None
        held = {name: self.kept[name]} if name in self.kept else {}
        return self._matched_means([{name: level} for level in levels], held)

    def all_families(self) -> tuple[dict[str, Sequence[str]], list[ProbabilityTable]]:
        return {name: states.labels for name, states in self.states.items()}, [*self.families]

    def _blended(self, own: Floats, structured: Floats, rows: slice = slice(None)) -> Floats:
        is_own = np.random.default_rng(0).permutation(len(self.table.coefficients) - 1) % 2
        blended: Floats = structured + np.multiply.outer(
            np.r_[1, is_own][rows], own - structured[0]
        )
        blended[0] = own
        return blended

    def _answerer(self, uncut: Uncut, rows: slice) -> Callable[[Mapping[int, Ints]], Floats]:
        structured = super()._answerer(uncut, rows)
        coded = replace(self.coded, uncut=uncut)
        every = {v: coded.codes(self.names[v])[None] for v in self.table.parents}

        def answer(codes: Mapping[int, Ints]) -> Floats:
            shape = np.broadcast_shapes(*(c.shape for c in (*every.values(), *codes.values())))
            flat: dict[tuple[int, Hashable], Ints] = {
                (v, None): np.broadcast_to(each, shape).ravel() for v, each in codes.items()
            }
            own = np.empty(shape)
            for _, some, means in self._posterior.means(self._target_values, flat, [{}], own.size):
                own.reshape(-1)[some] = means[0]
            if rows == ESTIMATE:
                return own[None]
            return self._blended(own, structured({**every, **codes}), rows)

        return answer

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior(self.families, self.held.values())

    @cached_property
    def _tree(self) -> "JunctionTree":
        from apportion.drivers.network.likelihood_matching import JunctionTree

        return JunctionTree(self.families)

    def _matched(self, wanted: Mapping[int, Floats]) -> tuple[dict[int, Floats], bool]:
        marginals, converged = self._tree.match({v: each[None] for v, each in wanted.items()})
        return {v: each[0] for v, each in marginals.items()}, bool(converged[0])

    def _matched_means(self, scenarios: Sequence[Scenario], held: Mapping[str, int]) -> Floats:
        wanted = self._marginals(scenarios, held)
        for name, v in held.items():
            wanted[v][[name not in scenario for scenario in scenarios]] = self._tree.marginals[v]
        matched = self._tree.match(wanted, len(scenarios))
        self._note(scenarios, matched.converged.tolist())
        size = self.coded.uncut.sizes.mean()
        means: Floats = size * matched.marginals[TARGET] @ self._target_values
        return means

    def _means(self, scenarios: Sequence[Scenario]) -> Iterator[tuple[slice, slice, Floats]]:
        numbered, count = self._numbered(scenarios), len(self.records)
        changes = {(v, None) for v in self.held.values()}.union(*(s.items() for s in numbered))
        # An optimiser asks for thousands of changes at once, so their codes are kept small.
        codes: dict[tuple[int, Hashable], Ints] = {
            (v, change): np.broadcast_to(
                self.coded.codes(self.names[v], cast(Change, change)).astype(np.int16), count
            )
            for v, change in changes
        }
        return self._posterior.means(self._target_values, codes, numbered, count)
