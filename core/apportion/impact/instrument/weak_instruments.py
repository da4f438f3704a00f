"""What the instruments alone say, for tests that hold however weak they are."""

from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.special import fdtri

from apportion.arrays import Floats, Ints
from apportion.impact.estimates import Estimate


@dataclass(frozen=True, eq=False)
class ReducedForm:
    """The outcome's and the treatment's slopes on orthonormal instruments, controls taken out."""

    slopes: Floats
    """2 × instruments."""
    covariance: Floats
    """2 × instruments × 2 × instruments."""
    degrees: int

    def f_statistic(self, outcome: float, treatment: float) -> float:
        """For the hypothesis that the instruments do not move this mix of the two."""
        slopes, covariance = self._mixed(np.array([outcome, treatment]))
        return float(slopes @ np.linalg.pinv(covariance) @ slopes / len(slopes))

    def anderson_rubin(self, level: float) -> tuple[float, float]:
        """The range of effects that Anderson and Rubin's (1949) test does not reject."""
        from scipy.optimize import brentq

        critical = fdtri(self.slopes.shape[1], self.degrees, level)
        if self.f_statistic(0, 1) <= critical:
            return -inf, inf
        centre = self.effect(0)
        if not centre.error > 0:
            return centre.value, centre.value

        def effect_at(angle: float) -> float:
            return centre.value + centre.error * float(np.tan(angle))

        def excess(angle: float) -> float:
            return float(self.f_statistic(1, -effect_at(angle)) - critical)

        angles = np.linspace(-1, 1, 81) * (np.pi / 2 - 1e-9)
        inside = np.flatnonzero([excess(angle) <= 0 for angle in angles])
        # The test also rejects when instruments disagree, which must not narrow the range.
        usual = centre.interval(level) if self.slopes.shape[1] > 1 else (inf, -inf)
        if not len(inside):
            return usual
        first, last = inside[0], inside[-1]
        if first == 0 or last == len(angles) - 1:
            return -inf, inf
        lower = brentq(excess, angles[first - 1], angles[first])
        upper = brentq(excess, angles[last], angles[last + 1])
        return min(effect_at(lower), usual[0]), max(effect_at(upper), usual[1])

    def ruled_out(self, level: float) -> tuple[float, float] | None:
        """The effects that the same test rejects, where one instrument leaves both ends open."""
        if self.slopes.shape[1] > 1:
            return None
        slopes, covariance = self.slopes[:, 0], self.covariance[:, 0, :, 0]
        excess = np.outer(slopes, slopes) - fdtri(1, self.degrees, level) * covariance
        if excess[1, 1] >= 0 or np.linalg.det(excess) >= 0:
            return None
        lower, upper = sorted(np.roots([excess[1, 1], -2 * excess[0, 1], excess[0, 0]]).real)
        return float(lower), float(upper)

    def effect(self, leak: float) -> Estimate:
        """The effect if this share of the instruments' link with the outcome took another path.

        After Conley, Hansen and Rossi (2012).
        """
        weights = self.slopes[1] / (self.slopes[1] @ self.slopes[1])
        value = float(weights @ self.slopes[0]) * (1 - leak)
        variance = weights @ self._mixed(np.array([1, -value]))[1] @ weights
        return Estimate(value, float(np.sqrt(max(variance, 0))), self.degrees)

    def tolerable_leak(self, level: float) -> float:
        """The largest such share at which the interval still leaves out zero."""
        weights = self.slopes[1] / np.linalg.norm(self.slopes[1])
        link = Estimate(
            float(weights @ self.slopes[0]),
            float(np.sqrt(weights @ self.covariance[0, :, 0] @ weights)),
            self.degrees,
        )
        return max(0.0, 1 - link.margin(level) / abs(link.value)) if link.value else 0.0

    def _mixed(self, mix: Floats) -> tuple[Floats, Floats]:
        return mix @ self.slopes, np.einsum("a,aibj,b->ij", mix, self.covariance, mix)


def reduced_form(
    both: Floats, instruments: Floats, spare: int, cluster: Ints | None, *, classical: bool
) -> ReducedForm:
    """`both` holds the outcome and the treatment; `spare` is the residuals' degrees of freedom."""
    rows, count = instruments.shape
    slopes = both.T @ instruments
    residuals = both - instruments @ slopes.T
    if classical and cluster is None:
        covariance, degrees = np.kron(residuals.T @ residuals / spare, np.eye(count)), spare
    else:
        scores = (residuals[:, :, None] * instruments[:, None, :]).reshape(rows, -1)
        factor, degrees = rows / spare, spare
        if cluster is not None:
            scores = np.column_stack([np.bincount(cluster, score) for score in scores.T])
            degrees = len(scores) - 1
            factor = (rows - 1) / spare * len(scores) / degrees
        covariance = factor * scores.T @ scores
    return ReducedForm(slopes, covariance.reshape(2, count, 2, count).astype(float), degrees)
