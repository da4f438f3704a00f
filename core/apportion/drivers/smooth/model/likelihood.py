"""The likelihood: how far records stray from their expected target."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, xlogy

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.links import Family

_POWERS = np.linspace(0, 1, 11)
_OVERDISPERSIONS = np.geomspace(1e-4, 30, 23)
_MOST_JUDGED = 20_000
_MOST_OUTLIERS = 6
_UNDATED_LEEWAY = 3
_MOST_RECORDS_WITH_OUTLIERS = 10_000


@dataclass(frozen=True, eq=False)
class Noise:
    """A record's standard deviation is `spreads` times the root of `variance`."""

    family: Family
    level: float
    """The mean of a target that is never negative, and else 0."""
    variance: float
    group_spreads: Floats
    correlation: float = 0.0
    """Between one period's noise and the next's."""
    power: float = 0.0
    """Continuous noise grows as the expected target to this power."""
    overdispersion: float = 1e-4
    """A count's variance is mean + overdispersion × mean²."""
    outliers: Floats | float = 1.0
    """How much wider each record's noise is than usual."""

    def spreads(self, mean: Floats, groups: Ints) -> Floats:
        if self.family == "yes_no":
            return np.sqrt(np.maximum(mean * (1 - mean), 1e-9))
        if self.family == "count":
            return np.sqrt(np.maximum(mean + self.overdispersion * mean**2, 1e-9))
        spreads: Floats = self.group_spreads[groups] * np.exp(self.power * self._logs(mean))
        return spreads * self.outliers

    def with_outliers(self, target: Floats, mean: Floats, groups: Ints, *, dated: bool) -> "Noise":
        """Discounts a few wild records, which a curve or an interaction would else bend to fit.

        Only a few, because discounting a whole long tail would bias the mean. Undated records,
        such as customers, often have one, and among many zeros the wild ones are all that matters.
        """
        if self.family != "continuous" or len(target) > _MOST_RECORDS_WITH_OUTLIERS:
            return self
        if not dated and np.mean(target == 0) > 0.5:
            return self
        usual = self.spreads(mean, groups) / self.outliers * np.sqrt(self.variance)
        excess = np.abs(target - mean) / usual / (np.sqrt(2 * np.log(len(target))) + 0.7)
        ordinary = np.sort(excess)[-1 - min(_MOST_OUTLIERS, len(target) // 30)]
        ordinary *= 1 if dated else _UNDATED_LEEWAY
        return replace(self, outliers=np.maximum(excess / max(ordinary, 1), 1) ** 2)

    def refitted(self, target: Floats, mean: Floats, groups: Ints) -> "Noise":
        """The noise whose pattern of spreads suits these residuals, at the same overall size."""
        if self.family == "yes_no":
            return self
        some = slice(None, None, len(target) // _MOST_JUDGED + 1)
        if self.family == "count":
            fits = [_count_likelihood(target[some], mean[some], a) for a in _OVERDISPERSIONS]
            return replace(self, overdispersion=_weighted_mean(_OVERDISPERSIONS, np.array(fits)))
        squares = ((target - mean) / self.outliers) ** 2 + 1e-6 * self.variance
        logs = self._logs(mean)
        centred = logs[some] - logs[some].mean()
        sizes = np.exp(-2 * _POWERS[:, None] * centred) @ squares[some]
        power = _weighted_mean(_POWERS, -len(centred) / 2 * np.log(sizes))
        squares /= np.exp(2 * power * logs)
        count = len(self.group_spreads)
        totals = np.bincount(groups, squares / squares.mean(), count) + priors.GROUP_NOISE_RECORDS
        by_group = np.sqrt(
            totals / (np.bincount(groups, minlength=count) + priors.GROUP_NOISE_RECORDS)
        )
        return replace(self, power=power, group_spreads=by_group)

    def log_likelihood(self, target: Floats, mean: Floats, groups: Ints) -> float:
        """As if the records were independent."""
        if self.family == "yes_no":
            return float(np.log(np.where(target > 0, mean, 1 - mean).clip(min=1e-12)).sum())
        if self.family == "count":
            return _count_likelihood(target, mean, self.overdispersion)
        variances = self.variance * self.spreads(mean, groups) ** 2
        return float(-0.5 * np.sum((target - mean) ** 2 / variances + np.log(variances)))

    def _logs(self, mean: Floats) -> Floats:
        if self.level <= 0:
            return np.zeros_like(mean)
        return np.log(np.maximum(mean / self.level, 0.02))


def _count_likelihood(target: Floats, mean: Floats, overdispersion: float) -> float:
    """Negative binomial, less a constant."""
    shape = 1 / overdispersion
    mean = np.maximum(mean, 1e-9)
    ways = gammaln(target + shape) - gammaln(shape)
    chances = xlogy(target, mean / (mean + shape)) - shape * np.log1p(mean / shape)
    return float(np.sum(ways + chances))


def _weighted_mean(values: Floats, log_weights: Floats) -> float:
    return float(np.average(values, weights=np.exp(log_weights - log_weights.max())))
