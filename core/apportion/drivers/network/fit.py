"""From records to a network: carry-over, then states, then the tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apportion.arrays import Ints
from apportion.caching import cached_property
from apportion.drivers.network.coded_records import CodedRecords
from apportion.drivers.network.counted import CountedNetwork
from apportion.drivers.network.model import BayesianNetwork
from apportion.drivers.network.probability_tables import ProbabilityTable, estimate
from apportion.drivers.network.states import States, discretize, states_of
from apportion.drivers.network.structure import Arc, StructureSearch
from apportion.drivers.network.table_fit import fit_table, with_carry_over
from apportion.drivers.network.target_table import TargetTable
from apportion.drivers.network.timeline import NetworkTimeline, Uncut
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_CHOSEN_STATES, MOST_STATES, StateOptions
from apportion.errors import InputError
from apportion.threads import one_thread

TIME = "Trend and season"


@one_thread()
def fit_network(
    records: Records,
    *,
    like: BayesianNetwork | None = None,
) -> BayesianNetwork:
    """A network to be `like` lends its link, and its carry-over if it saw no other records."""
    settings = records.settings
    names = [settings.target, *records.ranked]
    if settings.group and len(records.table[settings.group].cat.categories) <= MOST_STATES:
        names.append(settings.group)
    held = [name for name in names[1:] if name not in settings.non_confounders]
    is_structured = _is_structured(records, held)
    parents = _parents_of_target(records, held) if is_structured else held
    timeline = NetworkTimeline.of(records)
    if like and _saw_less(like.records, records):
        timeline = replace(like.coded.timeline, records=records, encoder=timeline.encoder)
    else:
        timeline = with_carry_over(timeline, parents)
    uncut = timeline.read()
    states = {name: states_of(records, name, uncut.table, tied=is_structured) for name in names}
    codes = {v: states[name].codes(uncut.table[name]) for v, name in enumerate(names)}
    link = like.table.link.kind if like else None
    table = fit_table(timeline, uncut, states, codes, list(map(names.index, parents)), link)
    time = None
    if timeline.patterns:
        time = TIME + " (from the dates)" * (TIME in settings.columns)
        uncut, states[time], table = _with_time(timeline, uncut, table, time)
    coded = CodedRecords(timeline, states, uncut, np.arange(len(records)))
    families = _FamilyLearner(coded, table, is_structured)
    kind = BayesianNetwork if is_structured else CountedNetwork
    return kind(records, coded, table, families, time)


def _saw_less(earlier: Records, records: Records) -> bool:
    """Otherwise a backtest would know something of the records that it holds out."""
    is_part = bool(earlier.table.index.isin(records.table.index).all())
    return is_part and earlier.settings.drivers == records.settings.drivers


def _is_structured(records: Records, held: Collection[str]) -> bool:
    """Whether the held variables all come before the target, and the non-confounders after it."""
    settings, options = records.settings, records.settings.network
    if options.learner not in ("structured", "given"):
        return False
    backward = [
        (a, b)
        for a, b in options.required_arcs
        if (a == settings.target and b in held)
        or (a in settings.non_confounders and (b in held or b == settings.target))
    ]
    if backward and options.learner == "structured":
        raise InputError(
            f"The structured learner cannot have an arc from “{backward[0][0]}” to "
            f"“{backward[0][1]}”. Its arcs run from drivers and confounders to the target, and on "
            "to non-confounders. Remove the arc, or choose another learner.",
            setting="network",
        )
    return not backward


def _parents_of_target(records: Records, held: Sequence[str]) -> list[str]:
    settings, options = records.settings, records.settings.network
    parents = [name for name in held if (name, settings.target) not in options.forbidden_arcs]
    if options.learner == "given":
        named = {name for arc in options.required_arcs for name in arc}
        unsaid = {settings.group} - named
        required = {a for a, b in options.required_arcs if b == settings.target}
        parents = [name for name in parents if name in required | unsaid]
    if not set(parents) & set(settings.drivers):
        raise InputError(
            f"No driver has an arc to “{settings.target}”. Allow or add one.", setting="network"
        )
    return parents


def _with_time(
    timeline: NetworkTimeline, uncut: Uncut, table: TargetTable, name: str
) -> tuple[Uncut, States, TargetTable]:
    """What trend and season add becomes a variable with states, like any confounder."""
    variable = len(table.sizes) - 1
    term, periods = timeline.time_term(variable, uncut.periods)
    place = [each.variables for each in table.terms].index(term.variables)
    added = table.values[place][periods] * table.link.slope(np.zeros(1))
    states = discretize(added, StateOptions(count=MOST_CHOSEN_STATES, isolate_zeros=False))
    weights = np.zeros((len(states.labels), len(term.basis)))
    np.add.at(weights, (states.codes(added), periods), uncut.sizes)
    by_state = replace(term, basis=weights @ term.basis / weights.sum(axis=1, keepdims=True))
    table = replace(table.with_term(by_state), sizes=[*table.sizes[:-1], len(states.labels)])
    return replace(uncut, table=uncut.table.assign(**{name: added})), states, table


@dataclass(frozen=True, eq=False)
class _FamilyLearner:
    """Learns them at the first call, for a network and all its windows."""

    coded: CodedRecords
    table: TargetTable
    is_structured: bool

    def __call__(self) -> list[ProbabilityTable]:
        return self._learned

    @cached_property
    def _learned(self) -> list[ProbabilityTable]:
        return _families(self.coded, self.table, is_structured=self.is_structured)


def _families(
    coded: CodedRecords, table: TargetTable, *, is_structured: bool
) -> list[ProbabilityTable]:
    settings, names = coded.timeline.records.settings, list(coded.states)
    options, sizes = settings.network, table.sizes
    codes: list[Ints] = [coded.codes(name) for name in names]

    def numbered(arcs: Collection[tuple[str, str]]) -> list[Arc]:
        return sorted((names.index(a), names.index(b)) for a, b in arcs if {a, b} <= set(names))

    search = StructureSearch(
        codes,
        sizes,
        structural_coefficient=options.structural_coefficient,
        required=numbered(options.required_arcs),
        forbidden=numbered(options.forbidden_arcs),
    )
    named = {*settings.explanatory, *(name for arc in options.required_arcs for name in arc)}
    if not is_structured:
        unsaid = [v for v, name in enumerate(names) if v and name not in named]
        parents = (
            search.given(unsaid) if options.learner == "given" else search.learn(options.learner)
        )
    else:
        after = {names.index(name) for name in settings.non_confounders}
        parents = search.around_target(after, learns=options.learner != "given")
    return [estimate(codes, sizes, (*sorted(parents[v]), v)) for v in parents]
