"""The likelihood: how far records stray from their expected target."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, gammaln, logit, xlogy

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.clusters import Clustering
from apportion.drivers.smooth.model.links import Family

_POWERS = np.linspace(0, 1, 11)
_OVERDISPERSIONS = np.geomspace(1e-4, 30, 23)
_MOST_JUDGED = 20_000
"""Records enough to fix a power or an overdispersion."""
_LEAST_LEVEL = 0.02
"""Of the mean. A record that is expected to be zero must still have some noise."""
_EXACT = 1e-3
"""Of a typical target. The errors of a nearly exact fit must not look like outliers."""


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
    outlier_share: float = priors.OUTLIERS / priors.ORDINARY
    outliers: Floats | float = 1.0
    """How much wider each record's noise is for being an outlier."""
    events: Floats | float = 1.0
    """How much wider it is because a holiday is not the same in every year."""
    clustering: Clustering = Clustering()  # noqa: RUF009 (it is a tuple)

    def spreads(self, mean: Floats, groups: Ints) -> Floats:
        if self.family == "yes_no":
            return np.sqrt(np.maximum(mean * (1 - mean), 1e-9))
        if self.family == "count":
            return np.sqrt(np.maximum(mean + self.overdispersion * mean**2, 1e-9))
        widening = self.events * self.outliers * math.sqrt(self.clustering.design_effect)
        return self._usual(mean, groups) * widening

    def draw(self, mean: Floats, groups: Ints, rng: np.random.Generator) -> Floats:
        """What might be observed in ordinary records, given rows of their expected target."""
        if self.family == "yes_no":
            return (rng.random(mean.shape) < mean).astype(float)
        if self.family == "count":
            shape = 1 / self.overdispersion
            return rng.poisson(mean * rng.gamma(shape, 1 / shape, mean.shape)).astype(float)
        errors = rng.standard_normal(mean.shape) * np.sqrt(self.variance)
        # A group that the fit never saw is -1, and has the noise of the last.
        observed: Floats = mean + errors * self._usual(mean, groups)
        return observed.clip(0) if self.level else observed

    def for_other_records(self) -> Self:
        return replace(self, outliers=1.0, events=1.0, clustering=Clustering())

    def with_events(self, effects: Floats, mean: Floats, groups: Ints) -> Self:
        """`effects` are what holidays and peaks add to each record."""
        if self.family != "continuous":
            return self
        variances = self.variance * self._usual(mean, groups) ** 2
        return replace(
            self, events=np.sqrt(1 + (priors.EVENT_VARIATION * effects) ** 2 / variances)
        )

    def with_clusters(self, target: Floats, mean: Floats, groups: Ints, clusters: Ints) -> Self:
        errors = (target - mean) / self.spreads(mean, groups) * self.clustering.design_effect**0.5
        return replace(self, clustering=Clustering.of(errors, clusters))

    def with_outliers(self, target: Floats, mean: Floats, groups: Ints) -> Self:
        """Heavy tails: the noise is normal, but for a learned share of outliers, which are Cauchy.

        An error is judged as a ratio to its record's level. A long tail of large customers is then
        ordinary, as it must be: it holds much of the mean.
        """
        if self.family != "continuous":
            return self
        floor = _LEAST_LEVEL * self.level
        levels = np.abs(mean).clip(floor) if self.level else np.abs(target).mean()
        spreads, errors = self._ordinary(mean, groups), target - mean
        squares = (levels * np.log1p(np.abs(errors) / levels) / spreads) ** 2
        # A skewed target is judged by its longer side. Among many zeros, the rest is what matters.
        weights = self.outliers**-2.0 * (target != 0)
        sides = (
            np.average(squares, weights=weights * side + 1e-12) for side in (errors > 0, errors < 0)
        )
        squares /= max(*sides, (_EXACT * np.median(np.abs(target) / spreads)) ** 2, 1e-300)
        odds, share = _log_cauchy(squares) + squares / 2, self.outlier_share
        for _ in range(3):
            chances = expit(odds + logit(share))
            records = len(target) + priors.OUTLIERS + priors.ORDINARY
            share = (chances.sum() + priors.OUTLIERS) / records
        weights = 1 - chances + chances * 2 / (priors.OUTLIER_SPREAD**2 + (errors / spreads) ** 2)
        return replace(self, outliers=weights**-0.5, outlier_share=float(share))

    def refitted(self, target: Floats, mean: Floats, groups: Ints) -> Self:
        """The noise whose pattern of spreads suits these residuals, at the same overall size."""
        if self.family == "yes_no":
            return self
        some = slice(None, None, len(target) // _MOST_JUDGED + 1)
        if self.family == "count":
            fits = [_count_likelihood(target[some], mean[some], a) for a in _OVERDISPERSIONS]
            return replace(self, overdispersion=_weighted_mean(_OVERDISPERSIONS, np.array(fits)))
        squares = ((target - mean) / (self.outliers * self.events)) ** 2 + 1e-6 * self.variance
        logs = self._logs(mean)
        centred = logs[some] - logs[some].mean()
        sizes = np.exp(-2 * _POWERS[:, None] * centred) @ squares[some]
        power = _weighted_mean(_POWERS, -len(centred) / 2 * np.log(sizes))
        squares /= np.exp(2 * power * logs)
        count, prior = len(self.group_spreads), priors.GROUP_NOISE_RECORDS
        totals = np.bincount(groups, squares / squares.mean(), count) + prior
        by_group = np.sqrt(totals / (np.bincount(groups, minlength=count) + prior))
        return replace(self, power=power, group_spreads=by_group)

    def log_likelihood(self, target: Floats, mean: Floats, groups: Ints) -> float:
        """Without the correlation from period to period, and less a constant."""
        if self.family == "yes_no":
            return float(np.log(np.where(target > 0, mean, 1 - mean).clip(min=1e-12)).sum())
        if self.family == "count":
            return _count_likelihood(target, mean, self.overdispersion)
        spreads, share = self._ordinary(mean, groups), self.outlier_share
        squares = ((target - mean) / spreads) ** 2
        either = np.logaddexp(np.log1p(-share) - squares / 2, np.log(share) + _log_cauchy(squares))
        return float(np.sum(either - np.log(spreads))) + self.clustering.log_likelihood_gain

    def _ordinary(self, mean: Floats, groups: Ints) -> Floats:
        """The standard deviation of each record, were it no outlier."""
        return self._usual(mean, groups) * self.events * float(np.sqrt(self.variance))

    def _usual(self, mean: Floats, groups: Ints) -> Floats:
        spreads: Floats = self.group_spreads[groups] * np.exp(self.power * self._logs(mean))
        return spreads

    def _logs(self, mean: Floats) -> Floats:
        if self.level <= 0:
            return np.zeros_like(mean)
        return np.log(np.maximum(mean / self.level, _LEAST_LEVEL))


def _log_cauchy(squares: Floats) -> Floats:
    """An outlier's log density at these squared errors, where a normal's is -squares / 2."""
    scale = priors.OUTLIER_SPREAD
    density: Floats = np.log(2 / np.pi) / 2 - np.log(scale + squares / scale)
    return density


def _count_likelihood(target: Floats, mean: Floats, overdispersion: float) -> float:
    """Negative binomial, less a constant."""
    shape = 1 / overdispersion
    mean = np.maximum(mean, 1e-9)
    ways = gammaln(target + shape) - gammaln(shape)
    chances = xlogy(target, mean / (mean + shape)) - shape * np.log1p(mean / shape)
    return float(np.sum(ways + chances))


def _weighted_mean(values: Floats, log_weights: Floats) -> float:
    return float(np.average(values, weights=np.exp(log_weights - log_weights.max())))
