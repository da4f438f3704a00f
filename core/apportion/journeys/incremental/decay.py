"""How long each channel's effect lasts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.incremental.model import IncrementalModel

_PIECES = 4


class EffectDecay(NamedTuple):
    """The effect of one touch of a channel, alone in its journey, over the posterior's draws."""

    ages: Floats
    """In days."""
    effects: Floats
    """Draws × ages: the relative rise in the hazard or the odds of a usual user."""

    @property
    def curve(self) -> Floats:
        return np.asarray(np.median(self.effects, axis=0))

    def is_clear(self, level: float) -> bool:
        """Whether the interval of its mean over the ages leaves out zero."""
        lower, upper = np.quantile(self.effects.mean(axis=1), [(1 - level) / 2, (1 + level) / 2])
        return bool(lower * upper > 0)

    def half_life(self, quantiles: Sequence[float]) -> Floats:
        """Of the age at which the effect is down to half of its peak.

        An effect that stays above that has the oldest age, which is as far as the log can see.
        """
        effects = self.effects * np.sign(self.effects.sum())
        effects = effects[effects.max(axis=1) > 0]
        excess = effects - effects.max(axis=1, keepdims=True) / 2
        is_faded = (excess < 0) & (np.arange(len(self.ages)) > effects.argmax(axis=1)[:, None])
        draws, first = np.arange(len(effects)), is_faded.argmax(axis=1)
        above, below = excess[draws, first - 1], excess[draws, first]
        place = first - 1 + above / np.maximum(above - below, 1e-12)
        ages = np.interp(place, np.arange(len(self.ages)), self.ages)
        # Most of the prior's decays are a doubling apart, and each stands for those near it.
        ages *= 2 ** np.random.default_rng(0).uniform(-0.5, 0.5, len(ages))
        ages = np.where(is_faded.any(axis=1), np.minimum(ages, self.ages[-1]), self.ages[-1])
        return np.asarray(np.quantile(ages, quantiles))


def effect_decay(model: IncrementalModel, code: int) -> EffectDecay:
    design = model.touches
    knots, columns = design.lone_touch(design.rank[code])
    # A push is straight between two knots, and the rise that it gives is not.
    places = np.arange(_PIECES * (len(knots) - 1) + 1) / _PIECES
    shares = np.maximum(1 - np.abs(places - np.arange(len(knots))[:, None]), 0)
    pushes = model.draws[:, -design.width :][:, columns] @ shares
    base = np.full(pushes.size, model.mean_log_odds)
    rises = np.expm1(model.respond(base, pushes.ravel()).log_odds - base)
    return EffectDecay(knots @ shares, rises.reshape(pushes.shape))
