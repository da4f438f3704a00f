"""The network behind the counterfactual interface."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.model import BASES, Averaging, Basis, Change, Estimates, Scaled, Scenario
from apportion.drivers.network.posterior import Posterior
from apportion.drivers.network.probability_tables import TARGET, ProbabilityTable, estimate
from apportion.drivers.network.states import Column, States, states_of
from apportion.drivers.network.structure import Arc, StructureSearch
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_STATES, Level
from apportion.results import Check
from apportion.wording import count, listing

if TYPE_CHECKING:
    from apportion.drivers.network.likelihood_matching import JunctionTree


def fit_network(records: Records) -> "BayesianNetwork":
    settings, options = records.settings, records.settings.network
    names = [settings.target, *records.ranked]
    if settings.group and len(records.table[settings.group].cat.categories) <= MOST_STATES:
        names.append(settings.group)
    states = {name: states_of(records, name) for name in names}
    codes = [states[name].codes(records.table[name]) for name in names]
    sizes = [len(states[name].labels) for name in names]

    def numbered(arcs: Collection[tuple[str, str]]) -> list[Arc]:
        return sorted((names.index(a), names.index(b)) for a, b in arcs if {a, b} <= set(names))

    parents = StructureSearch(
        codes,
        sizes,
        structural_coefficient=options.structural_coefficient,
        required=numbered(options.required_arcs),
        forbidden=numbered(options.forbidden_arcs),
    ).learn(options.learner)
    families = [estimate(codes, sizes, (*sorted(parents[v]), v)) for v in parents]
    return BayesianNetwork(records, states, families)


class BayesianNetwork:
    """Implements `DriverModel`. Variables are numbered in the order of `states`."""

    name = "network"
    has_intervals = has_adstock = takes_lift_tests = False
    fit_summary = None
    drifting = ()

    def __init__(
        self,
        records: Records,
        states: Mapping[str, States],
        families: Sequence[ProbabilityTable],
        bases: tuple[Basis, ...] = BASES,
    ) -> None:
        self.records, self.states, self.families = records, states, families
        self.bases = bases
        self.names = list(states)
        self.kept = {self.names[family.variables[-1]]: family.variables[-1] for family in families}
        settings = records.settings
        free = {settings.target, *settings.non_confounders}
        self._held = {name: v for name, v in self.kept.items() if name not in free}
        self._values = np.array(states[settings.target].levels, float)
        self._posterior = Posterior(families, self._held.values())
        self._unmatched: set[Hashable] = set()

    @cached_property
    def neutral(self) -> Mapping[str, Level]:
        """The value of the state that holds each driver's neutral level."""
        return {
            name: self.states[name].levels[self.states[name].codes([level])[0]]
            for name, level in self.records.neutral.items()
        }

    @property
    def parameters(self) -> float:
        return sum(f.chances.size - f.chances[..., 0].size for f in self.families)

    @property
    def arcs(self) -> list[tuple[str, str]]:
        names = self.names
        return [(names[v], names[f.variables[-1]]) for f in self.families for v in f.variables[:-1]]

    @cached_property
    def left_out(self) -> list[str]:
        """Drivers and confounders with no path to the target."""
        linked = {TARGET}
        for _ in self.families:
            linked.update(*(f.variables for f in self.families if linked.intersection(f.variables)))
        held = (*self.records.settings.drivers, *self.records.settings.confounders)
        return [name for name in held if self.kept.get(name) not in linked]

    @property
    def checks(self) -> tuple[Check, ...]:
        found, settings = [], self.records.settings
        if lost := [name for name in settings.drivers if name in self.left_out]:
            seen = f"The learner left out {listing(lost)}, so their effect is unknown."
            advice = "The augmented naive learner and the smooth model keep every driver."
            found.append(Check("Left out of the network", "review", seen, advice))
        if settings.group and settings.group not in self.states:
            seen = f"“{settings.group}” has over {MOST_STATES} groups, so the network ignores it."
            found.append(Check("Groups", "fail", seen, "Use the smooth model, which pools them."))
        if settings.signs or settings.lift_tests or settings.roi_priors or settings.country:
            seen = "The network takes no account of signs, lift tests, ranges for ROI or holidays."
            found.append(Check("Your knowledge", "review", seen, "Use the smooth model."))
        if self._unmatched:
            seen = f"It did not converge in {count(len(self._unmatched), 'scenario')}."
            advice = (
                "Variables that almost fix each other cause this: drop one, or use fewer states."
            )
            found.append(Check("Likelihood Matching", "fail", seen, advice))
        return tuple(found)

    @property
    def refit_options(self) -> Mapping[str, object]:
        return {}

    @property
    def roi_priors(self) -> Mapping[str, Floats]:
        return {}

    def within(self, positions: Ints) -> "BayesianNetwork":
        """The model basis is about all the records, so only the data basis is left."""
        return BayesianNetwork(
            self.records.subset(positions), self.states, self.families, ("data",)
        )

    def steps(self, name: str) -> list[Level]:
        return self.states[name].levels

    def expect(
        self, scenarios: Sequence[Scenario], *, basis: Basis = "data", draws: bool = True
    ) -> Estimates:
        if basis == "model" and basis in self.bases:
            return Estimates(self._matched_means(scenarios, self._held)[None])
        totals = np.zeros(len(scenarios))
        for block, _, means in self._means(self.records.table, scenarios):
            totals[block] += means.sum(axis=1)
        return Estimates(totals[None] / len(self.records))

    def predict(self, scenarios: Sequence[Scenario]) -> Floats:
        return self._predict(self.records.table, scenarios)

    def forecast(
        self, table: pd.DataFrame, *, draws: bool = True, unsteered: pd.DataFrame | None = None
    ) -> Estimates:
        return Estimates(self._predict(table, [{}]))

    def simulate(self, table: pd.DataFrame) -> Estimates:
        return self.forecast(table)

    def observe(self, name: str, levels: Sequence[Level]) -> Floats | None:
        """The expected target on seeing each level of one variable, with nothing held."""
        if "model" not in self.bases:
            return None
        held = {name: self.kept[name]} if name in self.kept else {}
        return self._matched_means([{name: level} for level in levels], held)

    def monitor(
        self, evidence: Mapping[str, int], fixed: Collection[str] = ()
    ) -> tuple[dict[str, Floats], bool]:
        """Each variable's distribution given some states, and whether the `fixed` ones held."""
        wanted = {self.kept[name]: self._tree.marginals[self.kept[name]][None] for name in fixed}
        for name, state in evidence.items():
            wanted[self.kept[name]] = np.eye(len(self.states[name].labels))[[state]]
        marginals, converged = self._tree.match(wanted)
        return {name: marginals[v][0] for name, v in self.kept.items()}, bool(converged[0])

    @cached_property
    def _tree(self) -> "JunctionTree":
        from apportion.drivers.network.likelihood_matching import JunctionTree

        return JunctionTree(self.families)

    def _matched_means(self, scenarios: Sequence[Scenario], held: Mapping[str, int]) -> Floats:
        wanted = {v: np.tile(self._tree.marginals[v], (len(scenarios), 1)) for v in held.values()}
        for name, v in held.items():
            changes = [scenario.get(name) for scenario in scenarios]
            for change in set(changes) - {None}:
                codes = self._codes(self._column(self.records.table, name), name, change)
                shares = np.bincount(codes, minlength=wanted[v].shape[1]) / len(codes)
                wanted[v][[other == change for other in changes]] = shares
        matched = self._tree.match(wanted, len(scenarios))
        failed = np.flatnonzero(~matched.converged).tolist()
        self._unmatched.update(frozenset(scenarios[case].items()) for case in failed)
        means: Floats = matched.marginals[TARGET] @ self._values
        return means

    def _predict(self, table: pd.DataFrame, scenarios: Sequence[Scenario]) -> Floats:
        predictions = np.empty((len(scenarios), len(table)))
        for block, rows, means in self._means(table, scenarios):
            predictions[block, rows] = means
        return predictions

    def _means(
        self, table: pd.DataFrame, scenarios: Sequence[Scenario]
    ) -> Iterator[tuple[slice, slice, Floats]]:
        held = self._held
        numbered = [{held[name]: s[name] for name in s if name in held} for s in scenarios]
        changes = {(v, None) for v in held.values()}.union(*(s.items() for s in numbered))
        columns = {v: self._column(table, name) for name, v in held.items()}
        codes: dict[tuple[int, Hashable], Ints] = {
            (v, change): self._codes(columns[v], self.names[v], change) for v, change in changes
        }
        return self._posterior.means(self._values, codes, numbered, len(table))

    def _column(self, table: pd.DataFrame, name: str) -> Column:
        is_category = self.records.kinds[name] == "category"
        return table[name] if is_category else table[name].to_numpy(float)

    def _codes(self, column: Column, name: str, change: Change | None) -> Ints:
        states = self.states[name]
        if change is None:
            return states.codes(column)
        if isinstance(change, Scaled):
            # An optimiser asks for thousands of these at once, so they are kept small.
            return states.codes(np.asarray(column, float) * change.factor).astype(np.int8)
        if isinstance(change, Averaging):
            return states.codes(change.level * self.records.usual_shares(name))
        return np.broadcast_to(states.codes([change]), len(column))
