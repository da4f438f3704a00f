"""How the sum of the model's terms becomes the expected target."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from apportion.arrays import Floats
from apportion.drivers.smooth.model import priors

Family = Literal["continuous", "count", "yes_no"]
LinkKind = Literal["sum", "positive_sum", "chance_sum", "product", "odds"]

_LARGE_COUNT = 50
# A sum is rounded off near its bounds, over this share of the way from its mean to them.
_SOFTNESS = 0.15


def family_of(target: Floats) -> Family:
    """Large counts, and whole numbers too steady to be counts, are treated as continuous."""
    if np.isin(target, (0, 1)).all():
        return "yes_no"
    whole = target.min() >= 0 and (target == target.round()).all()
    small = target.min() <= 1 and np.median(target) < _LARGE_COUNT
    return "count" if whole and small and target.var() > 0.8 * target.mean() else "continuous"


@dataclass(frozen=True)
class Link:
    """Terms are in `unit`s, about the target's spread, so that one set of priors fits all data."""

    kind: LinkKind
    level: float
    """The expected target where the terms add up to zero."""
    unit: float
    compounding: float = 0.0
    """Media may add to a base that trend, seasons and holidays multiply, by this share a unit."""

    @classmethod
    def of(
        cls, kind: LinkKind, family: Family, level: float, spread: float, *, compounds: bool
    ) -> "Link":
        if family == "yes_no":
            return cls(kind, level, 1.0 if kind == "odds" else level * (1 - level))
        if family == "count":
            spread = min(spread, level)
        if kind == "product":
            return cls(kind, level, min(spread / level, 1.0))
        # Where the target varies by more than its level, it has no steady base to multiply.
        compounds = compounds and kind == "sum" and spread < level
        return cls(kind, level, spread, spread / (priors.BASE_SHARE * level) if compounds else 0.0)

    def compounded(self, of_time: Floats) -> Floats:
        """What the sum of the terms of time adds to the other terms."""
        if not self.compounding:
            return of_time
        added: Floats = np.expm1((self.compounding * of_time).clip(max=30)) / self.compounding
        return added

    def mean(self, terms: Floats) -> Floats:
        scaled = terms * self.unit
        mean: Floats
        if self.kind == "sum":
            mean = self.level + scaled
        elif self.kind == "product":
            mean = self.level * np.exp(np.minimum(scaled, 30, out=scaled), out=scaled)
        elif self.kind == "odds":
            mean = 1 / (1 + np.exp(np.minimum(-float(logit(self.level)) - scaled, 40)))
        else:
            mean = self._softness * np.logaddexp(0, (self.level + scaled) / self._softness)
            if self.kind == "chance_sum":
                mean -= self._softness * np.logaddexp(0, (self.level + scaled - 1) / self._softness)
                mean.clip(0, 1, out=mean)
        return mean

    def slope(self, terms: Floats) -> Floats:
        if self.kind == "sum":
            return np.full_like(terms, self.unit)
        if self.kind in ("positive_sum", "chance_sum"):
            unbounded = self.level + terms * self.unit
            slope: Floats = expit(unbounded / self._softness)
            if self.kind == "chance_sum":
                slope -= expit((unbounded - 1) / self._softness)
            return self.unit * slope
        mean = self.mean(terms)
        return self.unit * mean * (1 - mean if self.kind == "odds" else 1)

    def terms(self, mean: Floats) -> Floats:
        """The inverse of `mean`, near enough to start from."""
        terms: Floats
        if self.kind == "product":
            terms = np.log(np.maximum(mean / self.level, 1e-6))
        elif self.kind == "odds":
            terms = logit(mean) - logit(self.level)
        else:
            terms = mean - self.level
        return terms / self.unit

    @property
    def _softness(self) -> float:
        room = min(self.level, 1 - self.level) if self.kind == "chance_sum" else self.level
        return _SOFTNESS * room
