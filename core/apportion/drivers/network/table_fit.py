"""Learning the target's table: carry-over, the link, and which pairs need a table of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import prod

import numpy as np
from scipy.special import chdtrc

from apportion.arrays import Floats, Ints
from apportion.drivers.network import terms
from apportion.drivers.network.carry_over import learn_carry_over
from apportion.drivers.network.regression import Design, Regression, TableTerm
from apportion.drivers.network.states import Intervals, States
from apportion.drivers.network.target_table import TargetTable, cells_of
from apportion.drivers.network.timeline import NetworkTimeline, Uncut
from apportion.drivers.records import Records
from apportion.drivers.smooth.model.links import Link, LinkKind, family_of
from apportion.drivers.trials import trial_positions

DRAWS = 400  # As many as the smooth model has.
_MOST_FOR_CARRY_OVER, _MOST_FOR_LINK = 3000, 4000  # Records; chosen for speed.
_FULL_CELL = 30  # Records in every combination of states, with which frequencies need no help.
_MOST_FULL_CELLS = 200
_FALSE_PAIRS = 0.05  # The chance that a round tries any pair where none interacts.
_ROUNDS_OF_PAIRS, _PAIRS_A_ROUND = 3, 6


def with_carry_over(timeline: NetworkTimeline, parents: Sequence[str]) -> NetworkTimeline:
    if not timeline.adstocks:
        return timeline
    records, scopes = timeline.records, _scopes(timeline.records)
    rows = trial_positions(records, _MOST_FOR_CARRY_OVER)
    uncut, each = timeline.read().take(rows), np.arange(len(rows))

    def curve_of(name: str, values: Floats) -> TableTerm:
        curve = terms.curve(0, values, values, saturates=_saturates(records, name))
        return curve.scaled(scopes.get(name, 1.0))

    design: dict[str, tuple[TableTerm, Ints]] = {}
    for name in parents:
        if records.kinds[name] == "category":
            levels = uncut.table[name].cat
            design[name] = (
                terms.unordered_states(0, len(levels.categories)),
                np.asarray(levels.codes, np.int64),
            )
        else:
            design[name] = curve_of(name, uncut.table[name].to_numpy(float)), each
    design[records.settings.target] = terms.CONSTANT, 0 * each
    design[str(records.settings.date)] = timeline.time_term(0, uncut.periods)
    start = _starts(records, uncut.table[records.settings.target].to_numpy(float))[0]
    return learn_carry_over(timeline, rows, design, curve_of, start)


def fit_table(
    timeline: NetworkTimeline,
    uncut: Uncut,
    states: Mapping[str, States],
    codes: Mapping[int, Ints],
    parents: Sequence[int],
    link: LinkKind | None = None,
) -> TargetTable:
    """With dates, the variable after the last of `states` is time, and its cells are periods."""
    records, names = timeline.records, list(states)
    target = uncut.table[records.settings.target].to_numpy(float)
    sizes = [len(each.labels) for each in states.values()]
    starts = _starts(records, target)
    if not timeline.patterns and (full := _full_table(sizes, codes, parents)):
        plain = Link("sum", float(target.mean()), float(target.std()) or 1.0)
        start = Regression.start(plain, target, is_yes_no=starts[0].is_yes_no)
        return _drawn(start.fitted(full), full, sizes)

    design = [(terms.CONSTANT, np.zeros(len(target), np.int64))]
    scopes = _scopes(records)
    for v in parents:
        term = _single(records, uncut, v, names[v], states[names[v]])
        design.append((term.scaled(scopes.get(names[v], 1.0)), codes[v]))
    shapes = {term.variables[0]: terms.shapes_of(term, cells) for term, cells in design[1:]}
    if timeline.patterns:
        design.append(timeline.time_term(len(names), uncut.periods))
        sizes.append(len(design[-1][0].basis))
    rows = trial_positions(records, _MOST_FOR_LINK)
    some, sampled = [(t, cells[rows]) for t, cells in design], {v: codes[v][rows] for v in parents}
    starts = _starts(records, target[rows])
    tried = [start for start in starts if start.link.kind == link] or starts
    fit, pairs = max(
        (_with_pairs(start, some, shapes, sizes, sampled) for start in tried),
        key=lambda found: found[0].log_evidence,
    )
    design += [(term, cells_of(term, sizes, codes)) for term in pairs]
    if len(rows) < len(target):
        fit, pairs = _with_pairs(fit.moved_to(design, target), design, shapes, sizes, codes)
        design += [(term, cells_of(term, sizes, codes)) for term in pairs]
    errors = {names.index(n): error for n, error in timeline.carry_over_errors.items()}
    return _drawn(_with_errors(fit, design, errors), design, sizes)


def _with_errors(fit: Regression, design: Design, errors: Mapping[int, float]) -> Regression:
    """The cuts fix the carry-over. Its uncertainty tilts a driver's rise about the mean record."""
    tilts, first, slope = [], 0, fit.link.slope(fit.sums).mean()
    for term, cells in design:
        if len(term.variables) == 1 and term.variables[0] in errors:
            rise = term.basis[:, 0]
            tilt, usual = np.zeros(len(fit.coefficients)), rise[cells].mean()
            tilt[[0, first]] = -usual, 1
            tilts.append(tilt * errors[term.variables[0]] / slope / ((usual - rise.min()) or 1))
        first += term.basis.shape[1]
    return replace(fit, covariance_root=np.column_stack([fit.covariance_root, *tilts]))


def _scopes(records: Records) -> dict[str, float]:
    """Little spend can do little, so a channel with less than the mean has a narrower prior."""
    spends = {n: price * records.table[n].mean() for n, price in records.unit_costs.items()}
    usual = sum(spends.values()) / max(len(spends), 1)
    return {name: min(spend / usual, 1.0) for name, spend in spends.items() if spend > 0}


def _saturates(records: Records, name: str) -> bool:
    return records.settings.kinds.get(name) == "activity" and records.kinds[name] == "numeric"


def _single(records: Records, uncut: Uncut, v: int, name: str, states: States) -> TableTerm:
    if records.kinds[name] == "category":
        return terms.unordered_states(v, len(states.labels))
    values = states.values if isinstance(states, Intervals) else np.array(states.levels, float)
    column = uncut.table[name].to_numpy(float)
    return terms.ordered_states(v, values, column, saturates=_saturates(records, name))


def _starts(records: Records, target: Floats) -> list[Regression]:
    """One for each link that the target allows."""
    family, level = family_of(records.target), float(target.mean())
    kinds: list[LinkKind] = ["sum", "product"] if target.min() >= 0 and level > 0 else ["sum"]
    if family == "yes_no":
        kinds, level = ["odds"], float(np.clip(level, 1e-6, 1 - 1e-6))
    spread = float(target.std()) or 1.0
    links = (Link.of(kind, family, level, spread, compounds=False) for kind in kinds)
    return [Regression.start(link, target, is_yes_no=family == "yes_no") for link in links]


def _full_table(sizes: Sequence[int], codes: Mapping[int, Ints], parents: Sequence[int]) -> Design:
    """Plain frequencies, if the records fill every cell."""
    count = prod(sizes[v] for v in parents)
    if count > _MOST_FULL_CELLS:
        return []
    term = terms.free_table(tuple(parents), count)
    cells = cells_of(term, sizes, codes)
    return [(term, cells)] if np.bincount(cells, minlength=count).min() >= _FULL_CELL else []


def _with_pairs(
    start: Regression,
    design: Design,
    shapes: Mapping[int, terms.StateShapes],
    sizes: Sequence[int],
    codes: Mapping[int, Ints],
) -> tuple[Regression, list[TableTerm]]:
    """Add the pairs that the residuals point to, for as long as the evidence rises."""
    fit, pairs = start.fitted(design), list[TableTerm]()
    for _ in range(_ROUNDS_OF_PAIRS):
        known = {term.variables for term in (*pairs, *(term for term, _ in design))}
        likely = [pair for pair in _likely_pairs(fit, shapes, codes) if pair not in known]
        new = [terms.pair((a, b), shapes[a], shapes[b]) for a, b in likely[:_PAIRS_A_ROUND]]
        if not new:
            break
        richer = fit.fitted([*design, *((t, cells_of(t, sizes, codes)) for t in (*pairs, *new))])
        if richer.log_evidence <= fit.log_evidence:
            break
        fit, pairs = richer, [*pairs, *new]
    return fit, pairs


def _likely_pairs(
    fit: Regression, shapes: Mapping[int, terms.StateShapes], codes: Mapping[int, Ints]
) -> list[tuple[int, int]]:
    """By score tests of each pair's first product and of all its products, the clearest first."""
    varying = [v for v in shapes if shapes[v].every.size]
    if len(varying) < 2:
        return []
    weights, residuals = fit.linearised
    pulls = (weights * residuals)[:, None]
    features = np.hstack([shapes[v].every[codes[v]] for v in varying])
    features -= weights @ features / weights.sum()
    # Each record's own residual gives its variance, so uneven noise is not taken for a pair.
    variances = (features * pulls).T ** 2 @ features**2
    squares = ((features * pulls).T @ features) ** 2 / variances.clip(1e-300)
    counts = np.array([shapes[v].every.shape[1] for v in varying])
    firsts = np.cumsum(counts) - counts
    totals = np.add.reduceat(np.add.reduceat(squares, firsts, 0), firsts, 1)
    chances = 2 * np.minimum(
        chdtrc(1, squares[np.ix_(firsts, firsts)]), chdtrc(np.outer(counts, counts), totals)
    )
    every = list(combinations(range(len(varying)), 2))
    clear = [pair for pair in every if chances[pair] < _FALSE_PAIRS / len(every)]
    clear.sort(key=lambda pair: (chances[pair], -totals[pair]))
    return [(varying[a], varying[b]) for a, b in clear]


def _drawn(fit: Regression, design: Design, sizes: Sequence[int]) -> TargetTable:
    """Draws come in mirrored twos, so that their centre is the estimate."""
    half = np.random.default_rng(0).normal(size=(DRAWS // 2, fit.covariance_root.shape[1]))
    errors = half @ fit.covariance_root.T
    rows = fit.coefficients + np.vstack([0 * errors[:1], errors, -errors])
    noise = 0.0 if fit.is_yes_no else fit.target_noise
    return TargetTable(fit.link, [term for term, _ in design], sizes, rows, noise, fit.freedom)
