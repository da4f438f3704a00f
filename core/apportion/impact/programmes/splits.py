"""The two ways of splitting a gain between programmes: Shapley values and removal effects."""

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.impact.baselines.forecast import Forecast
from apportion.impact.estimates import Estimate
from apportion.stats import shapley

_JACKKNIFE_GROUPS = 20
"""Each costs one solve of the chain; twenty give the standard error to about a sixth."""


def shapley_credit(sets: Ints, cells: Ints, programmes: int) -> Floats:
    """Sets × programmes × sets: each programme's Shapley value within a set, per unit of worth.

    A subset that was never seen is worth what an additive fit to the seen sets says.
    """
    coalitions = shapley.all_coalitions(programmes)
    root = np.sqrt(cells)
    worth = coalitions @ (np.linalg.pinv(coalitions[sets] * root[:, None]) * root)
    worth[sets] = np.eye(len(sets))
    credit = np.zeros((len(sets), programmes, len(sets)))
    for place, present in enumerate(coalitions[sets]):
        players = np.flatnonzero(present)
        subsets = shapley.all_coalitions(len(players)) @ (1 << players)
        credit[place, players] = shapley.exact_values(worth[subsets].T).T
    return credit


def markov_parts(forecast: Forecast, starts: Ints, active: Ints, area: Estimate) -> list[Estimate]:
    """The area, shared by removal effect. Errors come from a jackknife over groups of units."""
    from apportion.stats import markov

    owners, owner = np.unique(forecast.task.cells[0], return_inverse=True)
    gain = np.bincount(owner, forecast.gaps)
    programmes = starts.shape[1]
    reached = np.zeros(len(owners), dtype=np.int64)
    np.maximum.at(reached, owner, active)
    taken = shapley.all_coalitions(programmes)[reached]
    when = np.where(taken, starts[owners], np.inf)
    # Programmes that start together have no order, so half of such a unit goes each way.
    forwards = np.argsort(when, axis=1, kind="stable")
    backwards = programmes - 1 - np.argsort(when[:, ::-1], axis=1, kind="stable")
    lengths = np.tile(taken.sum(axis=1), 2)
    codes = np.vstack([forwards, backwards])[np.arange(programmes) < lengths[:, None]]

    def shares(kept: Floats) -> Floats:
        weight, gains = np.tile(kept, 2), np.tile(gain, 2)
        converted = gains > 0 if (kept * gain > 0).any() else gains <= 0
        paths = markov.Paths(
            channels=tuple(map(str, range(programmes))),
            codes=codes,
            offsets=np.append(0, lengths.cumsum()),
            conversions=weight * converted,
            nulls=weight * ~converted,
            value=weight * converted * np.abs(gains),
        )
        value = markov.attribute(paths).value
        return value / (value.sum() or 1)

    share = shares(np.ones(len(owners)))
    groups = min(_JACKKNIFE_GROUPS, len(owners))
    if groups < 2:
        return [area.times(each) for each in share]
    left_in = [1.0 * (np.arange(len(owners)) % groups != group) for group in range(groups)]
    spread = (groups - 1) * np.var([shares(kept) for kept in left_in], axis=0)
    errors = np.sqrt((share * area.error) ** 2 + spread * area.value**2)
    return [
        Estimate(float(each * area.value), float(error), area.degrees)
        for each, error in zip(share, errors, strict=True)
    ]
