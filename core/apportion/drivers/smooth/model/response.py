"""A driver's response: its adstock and its curve, as a function of standard normal latents."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.adstock import ADSTOCK_LATENTS, Adstock
from apportion.drivers.smooth.model.saturation import hill, log_price, skewed_line

CurveFamily = Literal["saturating", "elastic", "monotone", "straight"]

SATURATION_LATENTS = 2
_CACHED_VALUES = 60_000
_CURVE_LATENTS = {"saturating": SATURATION_LATENTS, "elastic": 0, "monotone": 1, "straight": 0}


@dataclass(frozen=True, eq=False)
class Response:
    """Latents are the last axis: the adstock's, the groups' stretch, and then the curve's."""

    curve: CurveFamily
    centre: float
    """The value at which a curve that does not saturate is zero."""
    adstock: Adstock | None = None
    usual_range: tuple[float, float] = (0.0, 0.0)
    """The values between which an elasticity holds."""
    paid: bool = False
    saturates_first: bool = False
    """Whether each period's value saturates on its own, and its effect then carries over."""
    log_intensities: Floats | None = None
    """By group, and last for an unseen one: its usual level against that of all groups."""

    @property
    def lags(self) -> int:
        return self.adstock.lags if self.adstock else 1

    @property
    def latents(self) -> int:
        return (
            ADSTOCK_LATENTS * bool(self.adstock)
            + (self.log_intensities is not None)
            + _CURVE_LATENTS[self.curve]
        )

    def carried(self, windows: Floats, latents: Floats) -> Floats:
        """The adstocked value of each record. A window of one lag is a steady level."""
        if self.adstock is None or windows.shape[1] == 1:
            return np.broadcast_to(windows[:, 0], (*latents.shape[:-1], len(windows)))
        return self.adstock.weights(latents) @ windows.T

    def heights(self, carried: Floats, latents: Floats) -> Floats:
        """The curve at carried values. A saturating one is 0 at zero and 1 at the typical level."""
        if self.curve == "straight":
            return carried - self.centre
        if self.curve == "elastic":
            return self.centre * (log_price(carried, *self.usual_range) - math.log(self.centre))
        if self.curve == "monotone":
            return skewed_line(carried - self.centre, priors.skew(latents[..., -1:]))
        typical = (
            self.adstock.typical(latents) if self.adstock and not self.saturates_first else 1.0
        )
        half, slope = priors.hill_parameters(latents[..., -2:-1], latents[..., -1:], paid=self.paid)
        return hill(carried / typical, half, slope)

    def values(self, windows: Floats, groups: Ints, latents: Floats) -> Floats:
        if self.saturates_first and self.adstock and windows.shape[1] > 1:
            return self._carried_heights(self.adstock, windows, latents)
        carried = self.carried(windows, latents)
        if self.log_intensities is None or self.saturates_first:
            return self.heights(carried, latents)
        # A group that spends more for its size may also have more room before it saturates.
        stretches = np.exp(priors.stretch(latents[..., -3:-2]) * self.log_intensities)[..., groups]
        values: Floats = stretches * self.heights(carried / stretches, latents)
        return values

    def _carried_heights(self, adstock: Adstock, windows: Floats, latents: Floats) -> Floats:
        # Windows overlap, so they hold far fewer values than cells.
        places, distinct = pd.factorize(windows.T.ravel(), use_na_sentinel=False)
        by_lag = places.reshape(windows.shape[1], -1)
        heights = np.ascontiguousarray(self.heights(distinct, latents).T)
        weights = np.ascontiguousarray(adstock.weights(latents).T)
        values = np.empty((len(windows), *latents.shape[:-1]))
        # A few records at a time, so that their heights at every lag stay in the cache.
        step = max(_CACHED_VALUES // weights.size, 1)
        for start in range(0, len(windows), step):
            lagged = heights.take(by_lag[:, start : start + step], axis=0)
            np.einsum("lr...,l...->r...", lagged, weights, out=values[start : start + step])
        return values.T
