"""The chance of conversion, given a journey's touches and its user's traits.

log odds = base(traits) + gain(base) × saturation(push), where push adds up the touches' effects.
The priors are in priors.py, and those of the traits beside their columns in traits.py.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.incremental.priors import LINK_PRECISION
from apportion.journeys.incremental.sampler import ChainState
from apportion.journeys.incremental.touches import TouchColumns, TouchDesign
from apportion.journeys.incremental.traits import TraitDesign

BATCH_TOUCHES = 150_000
"""Journeys are taken so many touches at a time, which bounds the memory of their columns."""
_PUSHES = np.linspace(-40, 40, 4001)
"""The grid on which the saturation curve is integrated. Beyond it, every chance is 0 or 1."""
_DEPTH = 4 * np.tanh(np.abs(_PUSHES) / 4)


class DesignMatrices(NamedTuple):
    traits: sparse.csr_array
    touches: TouchColumns
    journeys: Journeys


class LogOdds(NamedTuple):
    """Log odds, and their slopes."""

    log_odds: Floats
    by_base: Floats
    by_push: Floats
    by_link: Floats


@dataclass(frozen=True, eq=False)
class IncrementalModel:
    traits: TraitDesign
    touches: TouchDesign
    mean_log_odds: float
    """The mean of the base, around which the gain is 1."""
    mean: Floats
    """Of the parameters: the traits', then the link's, then the touches'."""
    draws: Floats
    chain: ChainState | None = None
    """Where the sampler stopped."""
    has_converged: bool = False
    """Whether the normal approximation, on which the draws rest, held over the fit's last step."""
    fall_in_pace: Floats | None = None
    """As `Journeys.fall_in_pace`: all that the base may do with silence after a visit."""

    def predict(self, journeys: Journeys) -> Floats:
        """Each journey's chance of converting."""
        batches = map(self.columns, journeys.in_batches(BATCH_TOUCHES))
        return np.concatenate([expit(self.response(columns).log_odds) for columns in batches])

    def response(self, columns: DesignMatrices) -> LogOdds:
        return self.respond(*self.base_and_push(columns))

    def columns(self, journeys: Journeys, *, for_removal: bool = False) -> DesignMatrices:
        traits, contrasts = self.traits.columns(journeys)
        touches = self.touches.columns(journeys, contrasts, for_removal=for_removal)
        return DesignMatrices(
            traits, touches, replace(journeys)
        )  # A copy lets go of what was cached.

    @property
    def effects(self) -> Floats:
        return self.mean[-self.touches.width :]

    @property
    def link_columns(self) -> slice:
        return slice(-self.touches.width - len(LINK_PRECISION), -self.touches.width)

    def base_and_push(self, columns: DesignMatrices) -> tuple[Floats, Floats]:
        base = columns.traits @ self.mean[: columns.traits.shape[1]]
        return base, columns.touches.by_journey @ self.effects

    def respond(self, base: Floats, push: Floats) -> LogOdds:
        """Saturation is the integral of a positive slope, so more push never lowers the chance."""
        early, late, damping = self.mean[self.link_columns]
        slope = np.exp(-early * _DEPTH - late * _DEPTH**2)
        step = _PUSHES[1] - _PUSHES[0]
        curves = np.array([slope, -_DEPTH * slope, -(_DEPTH**2) * slope])
        curves = (np.cumsum(curves, axis=1) - curves / 2) * step
        curves -= curves[:, [len(_PUSHES) // 2]]
        place = (np.clip(push, _PUSHES[0], _PUSHES[-2]) - _PUSHES[0]) / step
        below = place.astype(np.int64)
        bent, by_early, by_late = curves[:, below] + np.diff(curves)[:, below] * (place - below)
        propensity = base - self.mean_log_odds
        gain = np.exp(np.minimum(-damping * propensity, 20))
        by_link = np.column_stack([by_early, by_late, -propensity * bent]) * gain[:, None]
        return LogOdds(base + gain * bent, 1 - damping * gain * bent, gain * slope[below], by_link)
