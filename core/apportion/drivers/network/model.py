"""The network behind the counterfactual interface. The held variables are the target's parents."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.model import BASES, Basis, Change, Estimates, Responder, Scenario, TimePart
from apportion.drivers.network.coded_records import CodedRecords
from apportion.drivers.network.probability_tables import TARGET, ProbabilityTable
from apportion.drivers.network.states import States, nearest_level
from apportion.drivers.network.target_table import ESTIMATE, RecordMeans, TargetTable
from apportion.drivers.network.timeline import Uncut
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_STATES, Level
from apportion.results import Check
from apportion.wording import count, listing

if TYPE_CHECKING:
    from apportion.drivers.network.likelihood_matching import JunctionTree


@dataclass(frozen=True, eq=False, repr=False)
class BayesianNetwork:
    """Implements `DriverModel`. Variables are numbered in the order of `states`."""

    records: Records
    coded: CodedRecords
    table: TargetTable
    learn_families: Callable[[], Sequence[ProbabilityTable]]
    """The tables of the other variables, which a fit that only predicts never needs."""
    time: str | None
    """With dates, the name of the last variable, which stands for trend and season."""
    bases: tuple[Basis, ...] = BASES
    flat: frozenset[TimePart] = frozenset()
    _unmatched: set[Hashable] = field(default_factory=set)

    name = "network"
    takes_lift_tests = False
    fit_summary = None
    drifting = ()

    @property
    def states(self) -> Mapping[str, States]:
        return self.coded.states

    @cached_property
    def names(self) -> list[str]:
        return list(self.states)

    @cached_property
    def families(self) -> Sequence[ProbabilityTable]:
        return self.learn_families()

    @cached_property
    def kept(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.names)}

    @cached_property
    def held(self) -> dict[str, int]:
        settings = self.records.settings
        free = {settings.target, *settings.non_confounders}
        return {name: v for name, v in self.kept.items() if name not in free}

    @property
    def has_adstock(self) -> bool:
        return bool(self.coded.timeline.carry_over)

    @cached_property
    def neutral(self) -> Mapping[str, Level]:
        """The value of the state that is nearest to each driver's neutral level."""
        return {
            name: level if self.coded.is_sized(name) else nearest_level(self.states[name], level)
            for name, level in self.records.neutral.items()
        }

    @property
    def parameters(self) -> float:
        return self.table.freedom

    @property
    def arcs(self) -> list[tuple[str, str]]:
        arcs = [(v, f.variables[-1]) for f in self.families for v in f.variables[:-1]]
        return [(self.names[a], self.names[b]) for a, b in (*self._arcs_to_target, *arcs)]

    @property
    def _arcs_to_target(self) -> list[tuple[int, int]]:
        return [(v, TARGET) for v in self.table.parents]

    @cached_property
    def left_out(self) -> list[str]:
        """Drivers and confounders that cannot move the target."""
        held = (*self.records.settings.drivers, *self.records.settings.confounders)
        return [name for name in held if self.kept.get(name) not in self._linked]

    @property
    def _linked(self) -> Collection[int]:
        return self.table.parents

    @property
    def checks(self) -> tuple[Check, ...]:
        found, settings = [], self.records.settings
        if self.left_out:
            seen = f"The network does not link {listing(self.left_out)} to {settings.target}."
            seen += " Their effect is unknown, and they are not held."
            advice = "The structured learner and the smooth model keep every variable."
            found.append(Check("Left out of the network", "review", seen, advice, "network"))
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
    def refit_options(self) -> Mapping[str, Any]:
        return {"like": self}

    @property
    def roi_priors(self) -> Mapping[str, Floats]:
        return {}

    def within(self, positions: Ints) -> Self:
        """The model basis is about all the records, so only the data basis is left."""
        records, coded = self.records.subset(positions), self.coded.take(positions)
        return replace(self, records=records, coded=coded, bases=("data",))

    def without_time(self, parts: Collection[TimePart]) -> Self:
        if self.time is None:
            return self
        flat = replace(self, flat=self.flat | set(parts), bases=("data",))
        return replace(flat, coded=replace(self.coded, uncut=flat.with_time(self.coded.uncut)))

    def steps(self, name: str) -> list[Level]:
        return self.states[name].levels

    def observe(self, name: str, levels: Sequence[Level]) -> Floats | None:
        """Its arcs among the drivers are few, so the records themselves answer better."""
        return None

    def expect(
        self, scenarios: Sequence[Scenario], *, basis: Basis = "data", draws: bool = True
    ) -> Estimates:
        if basis == "data" or basis not in self.bases:
            return Estimates(self._on_records.expect(self._numbered(scenarios), draws=draws))
        from apportion.drivers.network.matched_cases import matched_means

        wanted = self._marginals(scenarios, self.held)
        rows, converged = matched_means(self.table, lambda: self._tree, wanted, draws=draws)
        self._note(scenarios, converged)
        return Estimates(rows * self.coded.uncut.sizes.mean())

    def predict(self, scenarios: Sequence[Scenario]) -> Floats:
        predictions = np.empty((len(scenarios), len(self.records)))
        for row, scenario in zip(predictions, self._numbered(scenarios), strict=True):
            row[:] = self._on_records.predict(scenario)
        return predictions

    def forecast(self, table: pd.DataFrame, *, draws: bool = True) -> Estimates:
        answer = self.responder(table, np.arange(len(table)), draws_every=int(draws))
        return Estimates(answer({})[:, 0])

    def simulate(self, table: pd.DataFrame) -> Estimates:
        rows, rng = self.forecast(table).rows, np.random.default_rng(0)
        draws, timeline = rows[1:], self.coded.timeline
        if not self.table.noise:
            draws[:] = rng.random(draws.shape) < draws
            return Estimates(rows)
        uncut = timeline.read(table)
        errors = self.table.noise * rng.normal(size=draws.shape)
        if self.time:
            own = self.table.by_term[self._time_place]
            walk = timeline.walk_ahead(own, uncut.periods, rng)
            errors += walk * self.table.link.slope(np.zeros(1))
        draws += uncut.sizes * errors
        if timeline.records.target.min() >= 0:
            draws.clip(min=0, out=draws)
        return Estimates(rows)

    def responder(
        self, table: pd.DataFrame, answered: Ints, *, draws_every: int = 0, lasting: bool = False
    ) -> Responder:
        timeline, rows = (
            self.coded.timeline,
            slice(0, None, draws_every) if draws_every else ESTIMATE,
        )
        coded = replace(self.coded, uncut=self.with_time(timeline.read(table).take(answered)))
        factual = {v: coded.codes(name)[None] for name, v in self.held.items()}
        answer, carrier = (
            self._answerer(coded.uncut, rows),
            cache(timeline.carrier(table, lasting=lasting)),
        )

        def respond(values: Mapping[str, Floats]) -> Floats:
            moved = {
                self.held[name]: coded.of_numbers(name, carrier(name)(cases)[:, answered])
                for name, cases in values.items()
                if name in self.held
            }
            means = answer(factual | moved)
            cases = max(map(len, values.values()), default=1)
            return coded.uncut.sizes * np.broadcast_to(means, (len(means), cases, len(answered)))

        return respond

    def monitor(
        self, evidence: Mapping[str, int], fixed: Collection[str] = ()
    ) -> tuple[dict[str, Floats], bool]:
        """Each variable's distribution given some states, and whether the `fixed` ones held."""
        wanted = {self.kept[name]: self._before[self.kept[name]] for name in fixed}
        for name, state in evidence.items():
            wanted[self.kept[name]] = np.eye(len(self.states[name].labels))[state]
        marginals, converged = self._matched(wanted)
        return {name: marginals[v] for name, v in self.kept.items()}, converged

    def all_families(self) -> tuple[dict[str, Sequence[str]], list[ProbabilityTable]]:
        """Each node's labels, and a plain table for every node, as other tools need them."""
        from apportion.drivers.network.written_out import written_out

        labels = {name: states.labels for name, states in self.states.items()}
        added, families = written_out(self.table, self.names, self._target_values)
        return {**labels, **added}, [*self.families, *families]

    def with_time(self, uncut: Uncut) -> Uncut:
        """With a column for what trend and season add, in about the target's unit."""
        if self.time is None:
            return uncut
        table, cells = self._by_period(uncut)
        added = table.values[self._time_place][cells] * table.link.slope(np.zeros(1))
        return replace(uncut, table=uncut.table.assign(**{self.time: added}))

    @property
    def _target_values(self) -> Floats:
        return np.array(self.states[self.names[TARGET]].levels, float)

    @cached_property
    def _time_place(self) -> int:
        return [term.variables for term in self.table.terms].index((len(self.names) - 1,))

    def _by_period(self, uncut: Uncut) -> tuple[TargetTable, Ints]:
        """A record has its own period's trend and season, and not just those of its state."""
        term, cells = self.coded.timeline.time_term(len(self.names) - 1, uncut.periods, self.flat)
        return self.table.with_term(term), cells

    def _answerer(self, uncut: Uncut, rows: slice) -> Callable[[Mapping[int, Ints]], Floats]:
        """From codes by case and record, to the target by row of `Estimates`, case and record."""
        table, periods = self._by_period(uncut) if self.time else (self.table, None)
        exact = {} if periods is None else {len(self.names) - 1: periods}
        return lambda codes: table.expected({**codes, **exact}, rows)

    @cached_property
    def _on_records(self) -> RecordMeans:
        coded, names, time = self.coded, self.names, self.time
        table, periods = self._by_period(coded.uncut) if time else (self.table, np.empty(0, int))

        def codes(v: int, change: Hashable) -> Ints:
            return periods if names[v] == time else coded.codes(names[v], cast(Change, change))

        return RecordMeans(table, codes, coded.uncut.sizes)

    def _numbered(self, scenarios: Sequence[Scenario]) -> list[dict[int, Hashable]]:
        held = self.held
        return [{held[name]: s[name] for name in s if name in held} for s in scenarios]

    def _marginals(
        self, scenarios: Sequence[Scenario], held: Mapping[str, int]
    ) -> dict[int, Floats]:
        """What Likelihood Matching is to reach, by variable, as scenarios × states."""
        wanted = {}
        for name, v in held.items():
            changes = [scenario.get(name) for scenario in scenarios]
            shares = {change: self.coded.shares(name, change) for change in set(changes) - {None}}
            shares[None] = self._factual_shares[name]
            wanted[v] = np.array([shares[change] for change in changes])
        return wanted

    @cached_property
    def _factual_shares(self) -> dict[str, Floats]:
        return {name: self.coded.shares(name) for name in self.kept}

    def _note(self, scenarios: Sequence[Scenario], converged: Sequence[bool]) -> None:
        failed = (s for s, done in zip(scenarios, converged, strict=True) if not done)
        self._unmatched.update(frozenset(scenario.items()) for scenario in failed)

    @cached_property
    def _tree(self) -> "JunctionTree":
        from apportion.drivers.network.likelihood_matching import JunctionTree

        return JunctionTree([f for f in self.families if f.variables[-1] in self.held.values()])

    @cached_property
    def _before(self) -> dict[int, Floats]:
        return self._matched({})[0]

    def _matched(self, wanted: Mapping[int, Floats]) -> tuple[dict[int, Floats], bool]:
        from apportion.drivers.network.matched_cases import matched_marginals

        below = [f for f in self.families if f.variables[-1] not in self.held.values()]
        return matched_marginals(self.table, self._target_values, self._tree, below, wanted)
