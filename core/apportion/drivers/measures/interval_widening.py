"""Uncertainty that a model's draws leave out, as they stay near the fit that it preferred."""

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.checks.data import inseparable
from apportion.drivers.model import DriverModel, standard_errors
from apportion.drivers.records import Records

_MOST_RECORDS = 30_000
_CHANCE_OF_NO_PART = 0.2


def with_unseen_synergy(
    synergy: Floats, model: DriverModel, records: Records, pairs: Ints, window: Records
) -> Floats:
    """Widens each pair's draws to what a plain regression could not rule out.

    A model drops an interaction that the data do not show, and then is certain of it. The
    regression is on all of `records`, as a few weeks could rule out nothing. Those in the `window`
    give its size.
    """
    if not len(pairs):
        return synergy
    some = _spread(np.arange(len(records)))
    inside = _spread(np.flatnonzero(records.table.index.isin(window.table.index)))
    if len(asked := np.union1d(some, inside)) < len(records):
        model, records = model.within(asked), records.subset(asked)
        some, inside = np.searchsorted(asked, some), np.searchsorted(asked, inside)
    predicted = model.predict([{}])[0]
    residuals = (records.target - predicted)[some]
    each = (_effect(model, records, name, predicted) for name in records.settings.drivers)
    effects, sizes = map(np.array, zip(*((e[some], e[inside]) for e in each), strict=True))
    centred = effects - effects.mean(axis=1, keepdims=True)
    squares = centred**2
    spread = squares @ squares.T - (centred @ centred.T) ** 2 / len(residuals)
    score = (centred * (residuals - residuals.mean())) @ centred.T
    noise = (squares * residuals**2) @ squares.T
    # The residuals' slope along a product of effects, and its error, times that product's mean.
    reach = np.sqrt(score**2 + noise) / spread.clip(1e-9) * (sizes @ sizes.T / len(inside))
    lacking = reach[pairs[:, 0], pairs[:, 1]] ** 2 - synergy[1:].var(axis=0)
    widened: Floats = synergy + standard_errors(len(synergy))[:, None] * np.sqrt(lacking.clip(0))
    return widened


def with_unknown_splits(parts: Floats, records: Records) -> Floats:
    """Shares out anew, in each draw, what drivers that the data cannot tell apart earn together.

    The last two axes are the rows of `Estimates` and the drivers.
    """
    parts, rng = parts.copy(), np.random.default_rng(0)
    for names in inseparable(records):
        places = [records.settings.drivers.index(name) for name in names]
        shape = (parts.shape[-2] - 1, len(places))
        weights = rng.exponential(size=shape) * (rng.random(shape) > _CHANCE_OF_NO_PART)
        weights += ~weights.any(axis=1, keepdims=True)
        together = parts[..., 1:, places].sum(axis=-1, keepdims=True)
        parts[..., 1:, places] = together * weights / weights.sum(axis=1, keepdims=True)
    return parts


def _spread(positions: Ints) -> Ints:
    return positions[:: -(-len(positions) // _MOST_RECORDS)]


def _effect(model: DriverModel, records: Records, name: str, predicted: Floats) -> Floats:
    """The pattern of a driver's effect or, if it has none, of its being away from neutral."""
    effect: Floats = predicted - model.predict([{name: model.neutral[name]}])[0]
    if effect.std() <= 1e-9 * records.target.std():
        column, neutral = records.table[name], model.neutral[name]
        effect = np.asarray(column != neutral if isinstance(neutral, str) else column - neutral)
    scaled: Floats = effect / (effect.std() or 1)
    return scaled
