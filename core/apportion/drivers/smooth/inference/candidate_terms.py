"""Where a search starts, and which optional terms it tries."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
from scipy.linalg import solve_triangular

from apportion.arrays import Floats
from apportion.drivers.smooth.inference.collapsed_likelihood import CollapsedLikelihood
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.inference.normal_equations import cholesky
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.terms import Term, free_form_terms

_DECAYS = (-1.2, 0.0, 0.8, 1.5, 2.2)
_DELAYS = (0.0, 1.4, 1.8, 2.3, 3.0)
# A delay's grid point stands for far less of the prior than the point for no delay does.
_DELAY_HANDICAP = 1.5
_BENDS_ON_TRUST = 20
_MOST_PAIRS = 12
_MOST_DRIFTS = 10
_MOST_TRIPLES = 3
_MOST_TRIPLE_COEFFICIENTS = 100
_CLEAR_SCORE = 4.5
"""In standard errors."""
_MOST_RECORDS_WITH_A_STEP = 5000
_SHORTEST_STEP = 4
_NEGLIGIBLE = 1e-3
_MOST_LOCAL_COEFFICIENTS = 300


def with_best_carry_over(state: State) -> State:
    """Scans a grid of decays and delays, since steps alone cannot leap to a late peak."""
    variables = state.problem.encoder.variables
    if not state.problem.encoder.carries_over:
        return state
    delays = _DELAYS if len(state.latents) <= 25 else _DELAYS[:1]
    grid = np.array(list(product(_DECAYS, delays)))
    shapes = {}
    for j, latents in state.latents.items():
        shapes[j] = np.tile(latents, (1 + len(grid) * (variables[j].lags > 1), 1))
        shapes[j][1:, :2] = grid if variables[j].lags > 1 else 0
    collapsed = CollapsedLikelihood.of(state, shapes)
    precision = collapsed.precision + np.eye(len(collapsed.score))
    chosen = {j: place.start for j, place in collapsed.places.items()}
    for j, place in [*collapsed.places.items()] * 2:
        if variables[j].lags == 1:
            continue
        rest = [column for k, column in chosen.items() if k != j]
        shared = np.linalg.solve(precision[np.ix_(rest, rest)], precision[rest, place])
        own = precision.diagonal()[place] - (shared * precision[rest, place]).sum(axis=0)
        score = collapsed.score[place] - collapsed.score[rest] @ shared
        prior = -0.5 * (shapes[j] ** 2).sum(axis=1) - _DELAY_HANDICAP * (shapes[j][:, 1] > 0)
        chosen[j] = place.start + int(np.argmax(0.5 * score**2 / own.clip(1e-9) + prior))
    best = {j: shapes[j][column - collapsed.places[j].start] for j, column in chosen.items()}
    return state.but(latents=best)


def promising_free_forms(state: State) -> list[Term]:
    """Fine detail is costly to try and seldom there, so the residuals must hint at it.

    Among many variables they must hint at bends too, for all but the likeliest.
    """
    terms = free_form_terms(state.problem.encoder)
    bends = [term for term in terms if term.kind == "bends"]
    if state.problem.clusters is not None:
        # Detail could fit each cluster's shock, and so hide that there are any.
        return bends
    doubted = terms if len(bends) > _BENDS_ON_TRUST else [t for t in terms if t not in bends]
    scores: dict[Term, Floats] = {term: np.zeros(1) for term in doubted}
    by_chance = dict.fromkeys(scores, 1e-300)
    for rows, features in state.chunks():
        for term in scores:
            weighted = features.of(term) * state.weights[rows]
            scores[term] = scores[term] + weighted @ state.residuals[rows]
            by_chance[term] += np.vdot(weighted, weighted) * state.noise.variance
    hints = {term: score @ score / by_chance[term] for term, score in scores.items()}
    trusted = sorted(bends, key=lambda term: -hints.get(term, 0))[:_BENDS_ON_TRUST]
    return [term for term in terms if term in trusted or hints[term] > 1]


def promising_pairs(state: State) -> list[Term]:
    """The new pairs whose products line up best with the residuals."""
    variables = state.problem.encoder.variables
    scores: Floats | float = 0.0
    variances: Floats | float = 0.0
    for rows, features in state.chunks():
        bases = [features.paired(j) for j in range(len(variables))]
        stacked = np.vstack(bases)
        scores += (stacked * (state.weights * state.residuals)[rows]) @ stacked.T
        squares = stacked**2 * state.weights[rows]
        variances += squares @ squares.T
    starts = np.cumsum([0, *map(len, bases[:-1])])
    excess = np.asarray(scores) ** 2 / (variances + 1e-300) / state.noise.variance - 1
    by_pair = np.add.reduceat(np.add.reduceat(excess, starts, axis=0), starts, axis=1)

    drivers = sum(variable.is_driver for variable in variables)
    present = {term.variables for term in state.terms if term.kind == "interaction"}
    # An interaction must not bring back an effect that a known sign has ruled out.
    pinned = {
        term.variables[0]
        for term, size in state.coefficients.items()
        if term.kind == "curve" and (sign := variables[term.variables[0]].sign)
        if sign * size[0] < _NEGLIGIBLE
    }
    proposed = []
    for j, k in combinations(range(len(variables)), 2):
        among_drivers = variables[k].is_driver
        rivals = drivers**2 / 2 if among_drivers else len(variables) ** 2 / 2
        prior = priors.interaction(rivals, among_drivers=among_drivers)
        if (j, k) not in present and pinned.isdisjoint((j, k)) and by_pair[j, k] > 0:
            pair = Term("interaction", (j, k), prior)
            proposed.append((by_pair[j, k] / 2 + np.log(prior.chance), pair))
    proposed.sort(key=lambda scored: -scored[0])
    return [pair for _, pair in proposed[:_MOST_PAIRS]]


def promising_products(state: State, new_pairs: list[Term]) -> list[Term]:
    """The straight products that the residuals clearly show, of new pairs and of linked threes."""
    present = {term.variables for term in (*state.terms, *new_pairs) if term.variables[1:]}
    pairs = [set(variables) for variables in present if len(variables) == 2]
    triples = sorted({tuple(sorted(a | b)) for a, b in combinations(pairs, 2) if a & b} - present)
    rows, features = next(state.chunks())
    bases = {j: features.paired(j) for j in set().union(*pairs)}
    scores = (state.weights * state.residuals)[rows]

    def score(variables: tuple[int, ...]) -> float:
        along = np.prod([bases[j][0] for j in variables], axis=0) * scores
        return float(abs(along.sum()) / np.sqrt(along @ along + 1e-300))

    clear = sorted((t for t in triples if score(t) > _CLEAR_SCORE), key=score)[-_MOST_TRIPLES:]
    straight = [*clear, *(t.variables for t in new_pairs if score(t.variables) > _CLEAR_SCORE)]
    bent = (t for t in clear if np.prod([len(bases[j]) for j in t]) <= _MOST_TRIPLE_COEFFICIENTS)
    return [
        *(Term("product", variables, priors.PRODUCT) for variables in straight),
        *(Term("interaction", variables, priors.INTERACTION_OF_THREE) for variables in bent),
    ]


def promising_step(state: State) -> list[Term]:
    """The lasting jump in a single series that the other terms are least able to explain."""
    inputs = state.problem.inputs
    single = state.problem.encoder.seasonality and len(state.levels) == 1
    if not single or len(inputs) > _MOST_RECORDS_WITH_A_STEP:
        return []

    def from_each_record(values: Floats) -> Floats:
        sums: Floats = values[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return sums[..., _SHORTEST_STEP : 1 - _SHORTEST_STEP]

    weights = state.weights / np.sqrt(state.noise.variance)
    design = state.design(next(state.chunks())[1], state.terms) * weights
    factor = cholesky(design @ design.T, state.prior_precisions)
    explained = solve_triangular(factor, from_each_record(design * weights), lower=True)
    # With the step's own prior precision, which is 1.
    precisions = (from_each_record(weights**2) - (explained**2).sum(axis=0)).clip(0) + 1
    scores = from_each_record(weights * state.residuals) / np.sqrt(state.noise.variance)
    evidence = (scores**2 / precisions - np.log(precisions)) / 2
    prior = priors.level_step(len(inputs))
    if evidence.max(initial=0) + np.log(prior.chance) < -3:
        return []
    return [Term("step", prior=prior, since=inputs.periods[_SHORTEST_STEP + evidence.argmax()])]


def promising_drifts(state: State) -> list[Term]:
    """Only an effect that the data clearly show can be seen to change. A known sign holds."""
    seasonality = state.problem.encoder.seasonality
    if not seasonality or not seasonality.sees_years:
        return []
    scored, (rows, features) = [], next(state.chunks())
    waves = seasonality.drifts(features.inputs.periods)
    for term, (size, *_) in state.coefficients.items():
        variable = (
            state.problem.encoder.variables[term.variables[0]] if term.kind == "curve" else None
        )
        if variable and variable.saturates and not variable.sign:
            heights = features.of(term)[0]
            spread = np.std(heights * state.weights[rows]) / np.sqrt(state.noise.variance)
            if abs(size) * spread * np.sqrt(len(heights)) > _CLEAR_SCORE:
                offsets = np.average(waves, axis=1, weights=heights * features.inputs.sizes)
                drift = Term("drift", term.variables, priors.drift(abs(size)), offsets=offsets)
                along = (waves - offsets[:, None]) * (heights * state.weights[rows])
                scores = along @ state.residuals[rows]
                scored.append((scores @ scores / np.vdot(along, along), drift))
    best = sorted(score for score, _ in scored)[-_MOST_DRIFTS:]
    return [drift for score, drift in scored if score in best]


def promising_locals(state: State) -> list[Term]:
    """The variables whose effect the residuals suggest differs between groups, and paid ones."""
    variables, count = state.problem.encoder.variables, len(state.levels)
    if not 2 <= count <= _MOST_LOCAL_COEFFICIENTS:
        return []
    problem, sizes = (
        state.problem,
        {t.variables: c for t, c in state.coefficients.items() if t.kind == "curve"},
    )
    terms = [
        Term(
            "local",
            (j,),
            priors.by_group(abs(sizes[j,][0]), problem.usual_sizes[j])
            if variable.saturates
            else priors.BY_GROUP,
        )
        for j, variable in enumerate(variables)
        if variable.categories is None and not variable.sign
    ]
    sums = np.zeros((len(terms), 6, count))
    for rows, features in state.chunks():
        weights, residuals = state.weights[rows], state.residuals[rows]
        for term, totals in zip(terms, sums, strict=True):
            effect = features.effect(term)[0] * weights
            products = (
                weights**2,
                weights * effect,
                effect**2,
                weights * residuals,
                effect * residuals,
                np.abs(effect / weights) * features.inputs.sizes,
            )
            totals += [np.bincount(features.inputs.groups, part, count) for part in products]
    # A score test of each group's slope, with the group's level taken out.
    weight, first, second, level, slope, parts = sums.transpose(1, 0, 2)
    centre = first / weight.clip(1e-300)
    information = (second - centre * first).clip(0) * state.noise.variance
    excess = ((slope - centre * level) ** 2 - information).sum(axis=1)
    scores = excess / np.sqrt(2 * (information**2).sum(axis=1) + 1e-300)
    best = np.argsort(-scores)[: _MOST_LOCAL_COEFFICIENTS // count]
    shares = (parts + 1e-300) / (parts + 1e-300).sum(axis=1, keepdims=True)
    kept = (i for i in best if scores[i] > 1 or variables[terms[i].variables[0]].cost)
    return [replace(terms[i], offsets=shares[i]).anchored(state.latents) for i in kept]
