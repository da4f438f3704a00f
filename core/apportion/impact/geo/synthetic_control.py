"""A synthetic control by Bayesian ridge regression, for any group of a table's regions.

A group is set against all other regions, with weights that add up to 1 and shrink towards the
steadiest. What it misses is forecast as noise that may last. Answers are averaged over ridge
penalties and forms of noise, by their evidence.

One decomposition serves every group, since to hold a group's shares fixed is to condition the
weights of all regions on them. That makes hundreds of placebo tests as cheap as one.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.ndimage import uniform_filter1d
from scipy.special import logsumexp, softmax

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.impact.geo.noise import covariances

_PENALTIES = np.logspace(-3.5, 3, 14)
"""As multiples of a typical region's noise: from a nearly free regression to a plain average."""
_WEIGHT_PRIOR = (np.log(0.3), 2.0)
"""Mean and deviation of the log of the weights' total variance. That is 1 where a region differs
from the average as much as the others do, and less for a group."""
_SMOOTHED, _SLOW_STRESS = 7, 0.5
"""The weights are fitted with this much of a moving mean added, since a total over many periods
feels slow movements most. In simulations that lowers the error by 3%."""
_MOST_PLACEBOS = 200
_POOLING_STEPS = 8
"""Of expectation and maximisation. More would only sharpen the prior around chance."""
_UNPOOLED = 0.1
"""The prior chance that a group's noise has a form unlike that of any single region."""
_LIKENESS = 0.3
"""A region whose noise is a third larger than a group's says about 60% as much of it."""
_TINY = 1e-18
"""The variance of arithmetic's own error, in values near 1."""


class RegionSets(NamedTuple):
    """Groups of equally many regions, one a row."""

    members: Ints
    shares: Floats
    """Each member's part of its group."""

    @classmethod
    def of(cls, members: Ints, sizes: Floats) -> "RegionSets":
        return cls(members, sizes[members] / sizes[members].sum(axis=1, keepdims=True))

    @classmethod
    def singly(cls, regions: Ints) -> "RegionSets":
        return cls(regions[:, None], np.ones((len(regions), 1)))


class Gaps(NamedTuple):
    """Actual less synthetic, by group and total."""

    value: Floats
    variance: Floats

    def total(self, place: int) -> "Gaps":
        return Gaps(self.value[:, place], self.variance[:, place])

    @property
    def scores(self) -> Floats:
        return np.asarray(self.value / np.sqrt(self.variance))


class _NoiseFit(NamedTuple):
    """What one form of noise leaves of the regions' history, and of their later periods."""

    log_determinant: float
    strengths: Floats
    loadings: Floats
    """The principal components of the whitened history, each times its singular value."""
    carried: Floats
    """Later periods × regions: what their own history foretells, in the basis."""
    later_covariance: Floats


class _GroupFit(NamedTuple):
    """By penalty and group."""

    log_evidence: Floats
    variance: Floats
    inverse: Floats
    """Of the members' block of the weights' covariance, times the penalty."""

    @property
    def mean_variance(self) -> Floats:
        return np.asarray((softmax(self.log_evidence, axis=0) * self.variance).sum(axis=0))


class SyntheticControls:
    """`values` is regions × periods, each region near 1. It is fitted to the `history` periods."""

    def __init__(self, values: Floats, history: Ints, later: Ints, season: int) -> None:
        self.history, self.later = history, later
        self.degrees = len(history) - len(np.unique(history % season))
        noise = own_noise(values[:, history])
        self._root = np.sqrt(steadiness(noise))
        self._penalties = _PENALTIES * np.median(noise)
        centred = self._root[:, None] * (values - self._root**2 @ values)
        self._later = centred[:, later]
        self._basis, past = np.linalg.qr(centred[:, history])
        periods = np.concatenate([history, later])
        self._fits = [_fitted(past.T, each) for each in covariances(periods, len(history), season)]
        smooth = uniform_filter1d(past.T, _SMOOTHED, axis=0)
        stressed = (past.T + _SLOW_STRESS * smooth) / np.sqrt(1 + _SLOW_STRESS)
        self._slow_stressed = _fitted(stressed, next(covariances(periods, len(history), season)))

    @cached_property
    def placebo_regions(self) -> Ints:
        """All regions, or of very many an even choice from the steadiest to the noisiest."""
        order = np.argsort(self._root, kind="stable")
        places = np.linspace(0, len(order) - 1, min(len(order), _MOST_PLACEBOS))
        return np.sort(order[places.round().astype(int)])

    def gaps(self, groups: RegionSets, totals: Floats) -> Gaps:
        """Each row of `totals` weighs the later periods."""
        fits = self._fits_of(groups)
        evidence = np.array([fit.log_evidence for fit in fits])
        chances = softmax(evidence + self._log_prior(fits[0])[:, None], axis=(0, 1))
        contrasts = self._contrasts(groups, fits[0])
        values, variance = [], np.zeros((len(contrasts), len(totals)))
        for noise, fit, chance in zip(self._fits, fits, chances, strict=True):
            surprise = self._later @ totals.T - self._basis @ (totals @ noise.carried).T
            values.append(contrasts @ surprise)
            of_noise = ((totals @ noise.later_covariance) * totals).sum(axis=1)
            spread = of_noise + self._of_weights(groups, noise, fit, surprise)
            variance += np.einsum("pg,pgt->gt", chance * fit.variance, spread)
        by_form = chances.sum(axis=1)[:, :, None]
        value = (by_form * values).sum(axis=0)
        variance += (by_form * (values - value) ** 2).sum(axis=0)
        return Gaps(value, variance + _TINY * np.abs(totals).sum(axis=1) ** 2)

    def weights(self, groups: RegionSets) -> Floats:
        """Groups × regions: each other region's weight in the group's synthetic control."""
        weights = -self._contrasts(groups, self._group_fit(groups, self._fits[0])) * self._root
        np.put_along_axis(weights, groups.members, 0.0, axis=1)
        return weights

    def _contrasts(self, groups: RegionSets, plain: _GroupFit) -> Floats:
        """The group less its control, by least squares with the penalties that suit white noise.

        A fit that allowed for lasting noise would take some of the regions' slow movements for
        it, and follow them less well.
        """
        noise, root = self._slow_stressed, self._root
        solved = np.einsum(
            "pgij,gj->pgi", self._group_fit(groups, noise).inverse, self._fixed(groups)
        )
        solved *= softmax(plain.log_evidence, axis=0)[:, :, None]
        loadings = self._basis[groups.members] @ noise.loadings
        along = np.einsum("pgi,gir,pr->gr", solved, loadings, self._shrinkage(noise))
        own = np.zeros((len(groups.members), len(root)))
        np.put_along_axis(own, groups.members, solved.sum(axis=0), axis=1)
        return np.asarray(
            own - np.outer(own @ root, root) - along @ noise.loadings.T @ self._basis.T
        )

    def _of_weights(
        self, groups: RegionSets, noise: _NoiseFit, fit: _GroupFit, surprise: Floats
    ) -> Floats:
        """The variance that uncertain weights add, as the controls move in ways not seen before."""
        along = noise.loadings.T @ (self._basis.T @ surprise)
        explained = self._shrinkage(noise)[:, :, None] * along
        flat = self._basis[groups.members.ravel()] @ noise.loadings @ explained
        rest = surprise[groups.members] - flat.reshape(len(flat), *groups.members.shape, -1)
        unexplained = (surprise**2).sum(axis=0) - (along * explained).sum(axis=1)
        left = unexplained[:, None] - (rest * (fit.inverse @ rest)).sum(axis=2)
        return np.asarray(left.clip(0) / self._penalties[:, None, None])

    @cached_property
    def _single_fits(self) -> list[_GroupFit]:
        regions = RegionSets.singly(self.placebo_regions)
        return [self._group_fit(regions, noise) for noise in self._fits]

    def _log_prior(self, plain: _GroupFit) -> Floats:
        """Forms of noise × groups, from regions about as steady: one history says little of it."""
        evidence = np.array([logsumexp(fit.log_evidence, axis=0) for fit in self._single_fits])
        evidence = softmax(evidence, axis=0)
        alike = likeness(self._single_fits[0].mean_variance, plain.mean_variance, _LIKENESS)
        even = prior = np.full((len(alike), len(evidence)), 1 / len(evidence))
        for _ in range(_POOLING_STEPS):
            counts = prior * ((alike / (prior @ evidence)) @ evidence.T)
            prior = (counts + even) / (counts.sum(axis=1, keepdims=True) + 1)
        return np.asarray(np.log((1 - _UNPOOLED) * prior + _UNPOOLED * even).T)

    def _fits_of(self, groups: RegionSets) -> list[_GroupFit]:
        is_all = np.array_equal(groups.members, self.placebo_regions[:, None])
        return self._single_fits if is_all else [self._group_fit(groups, n) for n in self._fits]

    def _group_fit(self, groups: RegionSets, noise: _NoiseFit) -> _GroupFit:
        root, fixed = self._root[groups.members], self._fixed(groups)
        penalties = self._penalties[:, None]
        prior = np.eye(root.shape[1]) - root[:, :, None] * root[:, None]
        others = 1 - (root**2).sum(axis=1)
        loadings = self._basis[groups.members] @ noise.loadings
        shrunk = loadings * self._shrinkage(noise)[:, None, None]
        block = prior - shrunk @ loadings.transpose(0, 2, 1)
        inverse = np.linalg.inv(block)
        cost = np.einsum("gi,pgij,gj->pg", fixed, inverse, fixed)
        least_cost = (fixed**2).sum(axis=1) + 1 / others
        squares = (penalties * (cost - least_cost)).clip(_TINY)
        variance = squares / (self.degrees - 2)
        volume = np.log1p(noise.strengths / penalties).sum(axis=1, keepdims=True)
        volume = volume + noise.log_determinant + np.linalg.slogdet(block)[1]
        mean, deviation = _WEIGHT_PRIOR
        freedom = (np.log(variance * others / penalties) - mean) / deviation
        evidence = -(volume + self.degrees * np.log(squares) + freedom**2) / 2
        return _GroupFit(evidence, variance, inverse)

    def _fixed(self, groups: RegionSets) -> Floats:
        """The members' shares, on the scale where every weight has the same prior."""
        return np.asarray(groups.shares / self._root[groups.members])

    def _shrinkage(self, noise: _NoiseFit) -> Floats:
        return 1 / (noise.strengths + self._penalties[:, None])


def likeness(regions: Floats, groups: Floats, width: float) -> Floats:
    """Groups × regions, from their variances. A group steadier than all is like the steadiest."""
    spread = np.log(regions) / 2
    nearest = np.clip(np.log(groups) / 2, *np.quantile(spread, [0.1, 0.9]))
    return np.asarray(np.exp(-(((spread - nearest[:, None]) / width) ** 2) / 2))


def own_noise(values: Floats) -> Floats:
    """Each region's variance from one period to the next, beyond the movement that all share."""
    steps = np.diff(values - np.median(values, axis=0), axis=1)
    noise = (steps**2).mean(axis=1) / 2
    return np.asarray(noise + 1e-4 * noise.mean() + _TINY)


def steadiness(noise: Floats) -> Floats:
    """Weights for the regions' average. None counts as free of noise."""
    precision = 1 / (noise + np.quantile(noise, 0.1))
    return np.asarray(precision / precision.sum())


def _fitted(past: Floats, covariance: Floats) -> _NoiseFit:
    seen = len(past)
    factor = cholesky(covariance[:seen, :seen], lower=True, check_finite=False)
    whitened = solve_triangular(factor, past, lower=True, check_finite=False)
    strengths, components = np.linalg.eigh(whitened.T @ whitened)
    strengths = strengths.clip(0)
    kriging = cho_solve((factor, True), covariance[:seen, seen:], check_finite=False).T
    return _NoiseFit(
        2 * float(np.log(np.diag(factor)).sum()),
        strengths,
        components * np.sqrt(strengths),
        kriging @ past,
        covariance[seen:, seen:] - kriging @ covariance[:seen, seen:],
    )
