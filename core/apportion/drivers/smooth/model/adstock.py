"""Adstock, or carry-over: a driver's value spread over the periods that follow it.

Weights peak at once or after a delay, and then fall geometrically (Jin and others, 2017).
"""

from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model import priors

ADSTOCK_LATENTS = 2
_RISE_TO_FALL = 1.5
"""An effect builds up to a delayed peak somewhat faster than it fades."""
_WEEKS = 26
_FEWEST_LAGS, _MOST_LAGS = 6, 120
"""The window is half a year, within these bounds, and at most a third of the dates."""
_MOST_VALUES = 50_000


@dataclass(frozen=True, eq=False)
class Adstock:
    """The first two latents, along the last axis, give the decay and the delay."""

    pace: float
    """The periods over which it is expected to play out."""
    lag_products: Floats
    """Mean products of the driver's lagged values, relative to its mean square."""

    @classmethod
    def of(cls, values: Floats, step_days: float, span: int, *, lasts: bool) -> "Adstock | None":
        """For a series that covers `span` periods; None where that is too short."""
        a_week = 7 / step_days
        lags = int(min(max(_WEEKS * a_week, _FEWEST_LAGS), _MOST_LAGS, span // 3))
        if lags < 2:
            return None
        head = values[:_MOST_VALUES]
        products = np.array(
            [head[lag:] @ head[: len(head) - lag] for lag in range(min(lags, len(head)))]
        )
        products = np.pad(products / products[0] if products[0] else [1.0], (0, lags))
        apart = np.abs(np.subtract.outer(np.arange(lags), np.arange(lags)))
        return cls(priors.adstock_pace(a_week, lasts=lasts), products[apart])

    @property
    def lags(self) -> int:
        return len(self.lag_products)

    def retention(self, latents: Floats) -> Floats:
        """The share of the effect that is left after each period past the peak."""
        mean_lag = priors.mean_lag(latents[..., 0], self.pace)
        return mean_lag / (1 + mean_lag)

    def delay(self, latents: Floats) -> Floats:
        """The periods from spend to its peak effect."""
        return priors.peak_delay(latents[..., 1], self.pace).clip(max=self.lags - 1)

    def weights(self, latents: Floats) -> Floats:
        """The weight of each lag. They add up to one."""
        past_peak = np.arange(self.lags) - self.delay(latents)[..., None]
        distance = np.maximum(past_peak, -_RISE_TO_FALL * past_peak)
        raw = self.retention(latents)[..., None] ** distance
        weights: Floats = raw / raw.sum(axis=-1, keepdims=True)
        return weights

    def typical(self, latents: Floats) -> Floats:
        """The usual adstocked level while the driver is on: adstock flattens bursts."""
        weights = self.weights(latents)
        typical: Floats = ((weights @ self.lag_products) * weights).sum(axis=-1, keepdims=True)
        return typical
