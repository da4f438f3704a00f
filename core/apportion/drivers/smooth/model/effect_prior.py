"""The joint prior of the drivers' effects, with the numbers of `priors`.

A driver's effect is its ROI if it has a cost, and otherwise the size of its curve. It is zero with
some chance, and else has a sign and a magnitude. Four standard normal hyperparameters let drivers
learn from each other: how many are idle, the scale of sizes, and the centre and spread of log ROI.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import lgamma, log, pi
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from apportion.arrays import Flags, Floats
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.variables import Variable

HYPERPARAMETERS = 4
_LOG_T_AT_ZERO = (
    lgamma((priors.TAILS + 1) / 2) - lgamma(priors.TAILS / 2) - log(priors.TAILS * pi) / 2
)
_T_95 = float(stdtrit(priors.TAILS, 0.95))


class EffectDensity(NamedTuple):
    """A log density with its constants worked out, since a sampler asks it many times."""

    at_zero: Floats
    """The log of the chance of no effect."""
    positive_peak: Floats
    negative_peak: Floats
    on_logs: Flags
    centre: Floats
    width: Floats

    def __call__(self, effects: Floats) -> Floats:
        magnitudes = np.abs(effects) + 1e-300
        logs = np.log(magnitudes)
        errors = (np.where(self.on_logs, logs, magnitudes) - self.centre) / self.width
        falls = (priors.TAILS + 1) / 2 * np.log1p(errors * errors) + self.on_logs * logs
        peaks = np.where(effects > 0, self.positive_peak, self.negative_peak)
        return np.where(effects == 0, self.at_zero, peaks - falls)


class EffectDistribution(NamedTuple):
    """The magnitude, or its logarithm, is Student's t. Fields broadcast against the effects."""

    chance_idle: Floats
    chance_positive: Floats
    on_logs: Flags
    centre: Floats
    spread: Floats

    @property
    def log_density(self) -> "EffectDensity":
        with np.errstate(divide="ignore"):
            peak = np.log1p(-self.chance_idle) + _LOG_T_AT_ZERO - np.log(self.spread)
            peak += np.where(self.on_logs, 0, log(2))
            return EffectDensity(
                np.log(self.chance_idle),
                peak + np.log(self.chance_positive),
                peak + np.log1p(-self.chance_positive),
                self.on_logs,
                self.centre,
                self.spread * priors.TAILS**0.5,
            )

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        values = self.centre + self.spread * rng.standard_t(priors.TAILS, shape)
        magnitudes = np.where(self.on_logs, np.exp(values.clip(max=100)), np.abs(values))
        signs = np.where(rng.random(shape) < self.chance_positive, 1.0, -1.0)
        return np.where(rng.random(shape) < self.chance_idle, 0.0, signs * magnitudes)

    def by_driver(self) -> "EffectDistribution":
        """The drivers become the first axis, and a new last one is for their effects."""
        fields: list[Any] = [np.atleast_2d(field).T[..., None] for field in self]
        return EffectDistribution(*fields)


@dataclass(frozen=True, eq=False)
class EffectPrior:
    """Arrays have one value a driver."""

    usual_size: float
    usual_roi: float
    paid: Flags
    pooled: Flags
    """Whether it learns from the others. The rest keep the distribution in `fixed`."""
    fixed: EffectDistribution

    @classmethod
    def of(cls, drivers: Sequence[Variable], usual_size: float, usual_roi: float) -> "EffectPrior":
        paid = np.array([bool(driver.cost) for driver in drivers])
        pooled = np.array(
            [not (d.roi_range or d.is_fed if d.cost else d.is_yes_no) for d in drivers]
        )
        own = (_own_distribution(driver, usual_roi) for driver in drivers)
        fields = map(np.array, zip(*own, strict=True))
        return cls(usual_size, usual_roi, paid, pooled, EffectDistribution(*fields))

    def given(self, hyperparameters: Floats) -> EffectDistribution:
        """The hyperparameters are the last axis, which becomes that of the drivers."""
        idle, scale, centre, spread = (hyperparameters[..., k, None] for k in range(4))
        spreads = np.where(
            self.paid, priors.log_roi_spread(spread), priors.size_scale(scale, self.usual_size)
        )
        centres = self.paid * priors.log_roi_centre(centre, self.usual_roi)
        return self.fixed._replace(
            chance_idle=np.where(
                self.pooled, priors.chance_idle(idle, self.paid), self.fixed.chance_idle
            ),
            centre=np.where(self.pooled, centres, self.fixed.centre),
            spread=np.where(self.pooled, spreads, self.fixed.spread),
        )

    def log_density(self, effects: Floats, hyperparameters: Floats) -> Floats:
        """Of all drivers' effects and the hyperparameters together, less a constant."""
        each = self.given(hyperparameters).log_density(effects)
        density: Floats = each.sum(axis=-1) - (hyperparameters**2).sum(axis=-1) / 2
        return density


def _own_distribution(
    driver: Variable, usual_roi: float
) -> tuple[float, float, bool, float, float]:
    if driver.roi_range is None and driver.cost and driver.is_fed:
        idle = float(priors.chance_idle(np.zeros(()), np.ones((), bool)))
        return idle, driver.chance_positive, True, log(usual_roi), priors.LONE_LOG_ROI_SPREAD
    if driver.roi_range is None:
        return 0.0, driver.chance_positive, bool(driver.cost), 0.0, priors.YES_NO_SPREAD
    low, high = driver.roi_range
    if low == 0:
        return 0.0, 1.0, False, 0.0, high / _T_95
    return 0.0, 1.0, True, log(low * high) / 2, log(high / low) / 2 / _T_95
