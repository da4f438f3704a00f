"""A driver's carry-over and its curve, as functions of a few standard normal `latents`.

The transforms below are therefore the priors. They are stated in periods and in multiples of the
driver's own typical level, so they hold in any unit.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr

from apportion.arrays import Floats

Curve = Literal["saturating", "monotone", "straight"]

SATURATION_LATENTS = 2
_CURVE_LATENTS = {"saturating": SATURATION_LATENTS, "monotone": 1, "straight": 0}
# One driver in six is expected to peak after the period of its spend.
_DELAY_THRESHOLD = 1.0
_RISE_TO_FALL = 1.5


@dataclass(frozen=True, eq=False)
class Response:
    """Latents are the last axis: decay and delay if the driver carries over, then the curve's."""

    curve: Curve
    centre: float
    """The value at which a curve that does not saturate is zero."""
    pace: float = 1.0
    """The periods over which carry-over is expected to play out."""
    lag_products: Floats | None = None
    """Mean products of the driver's lagged values, relative to its mean square."""

    @property
    def lags(self) -> int:
        return 1 if self.lag_products is None else len(self.lag_products)

    @property
    def carry_latents(self) -> int:
        return 2 if self.lags > 1 else 0

    @property
    def latents(self) -> int:
        return self.carry_latents + _CURVE_LATENTS[self.curve]

    def retention(self, latents: Floats) -> Floats:
        """The share of the effect that is left after each period past the peak."""
        mean_lag = self.pace * (ndtr(-latents[..., 0].clip(-6, 6)) ** -0.5 - 1)
        retention: Floats = mean_lag / (1 + mean_lag)
        return retention

    def delay(self, latents: Floats) -> Floats:
        """The periods from spend to its peak effect."""
        delay: Floats = 2.5 * self.pace * np.maximum(latents[..., 1] - _DELAY_THRESHOLD, 0)
        return delay.clip(max=self.lags - 1)

    def kernels(self, latents: Floats) -> Floats:
        """The weight of each lag. Weights add up to one."""
        if self.lags == 1:
            return np.ones((*latents.shape[:-1], 1))
        past_peak = np.arange(self.lags) - self.delay(latents)[..., None]
        distance = np.maximum(past_peak, -_RISE_TO_FALL * past_peak)
        weights = self.retention(latents)[..., None] ** distance
        kernels: Floats = weights / weights.sum(axis=-1, keepdims=True)
        return kernels

    def carried(self, windows: Floats, latents: Floats) -> Floats:
        """The carried-over value of each record. A window of one lag is a steady level."""
        if windows.shape[1] == 1:
            return np.broadcast_to(windows[:, 0], (*latents.shape[:-1], len(windows)))
        return self.kernels(latents) @ windows.T

    def saturation(self, latents: Floats) -> tuple[Floats, Floats]:
        """A Hill curve's half-way point, in typical levels, and its steepness."""
        # Narrow near the usual curve, with long tails for lines, roots and steps.
        far, steep = np.moveaxis(latents[..., -SATURATION_LATENTS:].clip(-5, 5), -1, 0)
        half = np.exp(0.5 * far + 0.05 * far**3)
        # A curve that saturates far beyond the data is more likely straight than convex.
        usual = 1 + 0.4 / (1 + (half / 2.5) ** 2)
        steepness = usual * np.exp(0.17 * steep + 0.016 * steep**3)
        return half, steepness

    def heights(self, carried: Floats, latents: Floats) -> Floats:
        """The curve at carried values. A saturating one is 0 at zero and 1 at the typical level."""
        if self.curve == "straight":
            return carried - self.centre
        if self.curve == "monotone":
            skew = np.tanh(latents[..., -1:] / 2)
            offset = carried - self.centre
            bent: Floats = offset + skew * (np.hypot(offset, 0.5) - 0.5)
            return bent
        half, steepness = (part[..., None] for part in self.saturation(latents))
        power = (carried / self._typical(latents)).clip(0, 1e5) ** steepness
        knee = half**steepness
        heights: Floats = (1 + knee) * (power / (power + knee))
        return heights

    def values(self, windows: Floats, latents: Floats) -> Floats:
        return self.heights(self.carried(windows, latents), latents)

    def _typical(self, latents: Floats) -> Floats | float:
        """The usual carried level while the driver is on: carry-over flattens bursts."""
        if self.lag_products is None:
            return 1.0
        kernels = self.kernels(latents)
        typical: Floats = ((kernels @ self.lag_products) * kernels).sum(axis=-1, keepdims=True)
        return typical
