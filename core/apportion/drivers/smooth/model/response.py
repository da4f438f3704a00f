"""A driver's response: its adstock and then its curve, as a function of standard normal latents."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.adstock import ADSTOCK_LATENTS, Adstock
from apportion.drivers.smooth.model.saturation import hill, skewed_line

CurveFamily = Literal["saturating", "monotone", "straight"]

SATURATION_LATENTS = 2
_CURVE_LATENTS = {"saturating": SATURATION_LATENTS, "monotone": 1, "straight": 0}


@dataclass(frozen=True, eq=False)
class Response:
    """Latents are the last axis: the adstock's, if there is one, and then the curve's."""

    curve: CurveFamily
    centre: float
    """The value at which a curve that does not saturate is zero."""
    adstock: Adstock | None = None

    @property
    def lags(self) -> int:
        return self.adstock.lags if self.adstock else 1

    @property
    def latents(self) -> int:
        return ADSTOCK_LATENTS * bool(self.adstock) + _CURVE_LATENTS[self.curve]

    def carried(self, windows: Floats, latents: Floats) -> Floats:
        """The adstocked value of each record. A window of one lag is a steady level."""
        if self.adstock is None or windows.shape[1] == 1:
            return np.broadcast_to(windows[:, 0], (*latents.shape[:-1], len(windows)))
        return self.adstock.weights(latents) @ windows.T

    def heights(self, carried: Floats, latents: Floats) -> Floats:
        """The curve at carried values. A saturating one is 0 at zero and 1 at the typical level."""
        if self.curve == "straight":
            return carried - self.centre
        if self.curve == "monotone":
            return skewed_line(carried - self.centre, priors.skew(latents[..., -1:]))
        typical = self.adstock.typical(latents) if self.adstock else 1.0
        half, slope = priors.hill_parameters(latents[..., -2:-1], latents[..., -1:])
        return hill(carried / typical, half, slope)

    def values(self, windows: Floats, latents: Floats) -> Floats:
        return self.heights(self.carried(windows, latents), latents)
