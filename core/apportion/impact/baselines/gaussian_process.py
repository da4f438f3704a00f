"""The movement that all units share, in periods where no untreated units show it.

It is a Gaussian process made of shocks, a season and any control series. Many such models are
weighed by how well they explain the history, and the interval covers all that remain plausible.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from apportion.arrays import Floats
from apportion.impact.baselines.trends import ar1_correlation

_SHOCK_SIZES = 10 ** np.arange(-0.5, 6.1, 0.5)
"""A grid of variances, as multiples of the noise's: from hardly visible to all that matters."""
_SHARED_ODDS = (2.0, 2.0, 2.0, 0.5, 0.2, 0.05, 0.15)
"""Before the data, for each kind in `_shocks`: as the shocks that many units share."""
_SERIES_ODDS = (0.1, 0.15, 0.15, 0.1, 3.0, 1.0, 3.0)
"""The same for a single series, which is usually close to a random walk."""
_REMAINDER_ODDS = (0.5, 1.0, 1.0, 0.3, 2.0, 0.2, 2.0)
"""The same for what control series leave of it, which less often does."""
_SEASON_SIZES = np.array([0.2, 3, 100])
_CONTROL_SIZES = np.array([0.01, 1, 10, 100, 5000])
"""Coarse grids of variances, as multiples of that of the shocks and the noise together."""
_MODELS_KEPT = 100
"""Drawn from the posterior by systematic resampling."""
_NO_SHOCKS_SHARED, _NO_SHOCKS_IN_A_SERIES = 0.85, 0.4
"""Prior chances. With many units, no shared shocks is a common case that the data can show."""
_HARMONICS = (2, 6)
"""Of a smooth season and of a sharp one."""
_LONG_SERIES = 200
"""Periods. Past this, one eigendecomposition serves every kind of shock: see `_spectra`."""
_MOST_CONTROL_FACTORS = 8
"""Principal components. The work grows with the cube of their number."""


class UnitNoise(NamedTuple):
    """Units' own noise, as measured between units. A single series has no such measure."""

    variance: float
    degrees: float
    persistence: float


class Information(NamedTuple):
    """What the residuals can tell about the movement, by the axes that they tell anything of."""

    strength: Floats
    axes: Floats
    """Periods × axes."""

    @classmethod
    def of(cls, matrix: Floats) -> "Information":
        told = np.flatnonzero(matrix.diagonal())
        strength, some = np.linalg.eigh(matrix[np.ix_(told, told)])
        known = strength > 1e-9 * strength.max(initial=0)
        axes = np.zeros((len(matrix), known.sum()))
        axes[told] = some[:, known]
        return cls(strength[known], axes)

    def solve(self, sums: Floats) -> Floats:
        return self.axes @ (sums @ self.axes / self.strength)


@dataclass(frozen=True, eq=False)
class Movement:
    path: Floats
    """The best guess, by period."""
    _view: Floats
    _gain: Floats
    _kernels: list[Floats]
    _sizes: Floats
    """Models × kernels, as multiples of the noise."""
    _noise: Floats
    _degrees: float

    def margin(self, weights: Floats, noise_units: float, variance: float, level: float) -> float:
        """Half the interval of `weights @ path` plus independent errors.

        Those are `noise_units` times the variance of the noise, and a known `variance`.
        """
        through = weights @ self._gain
        missed = weights - through @ self._view
        parts = np.array([missed @ kernel @ missed for kernel in self._kernels]).clip(0)
        shared = self._sizes @ parts + through @ through + noise_units
        spread = np.sqrt(self._noise * shared + variance).clip(1e-150)
        trials = np.geomspace(spread.min() / 100, spread.max() * 100, 60)
        for _ in range(3):
            held = 2 * stdtr(self._degrees, trials[:, None] / spread).mean(axis=1) - 1
            above = int(np.searchsorted(held, level).clip(1, len(trials) - 1))
            margin = float(np.interp(level, held, trials))
            trials = np.linspace(trials[above - 1], trials[above], 5)
        return margin


def infer(
    information: Information,
    residual_sums: Floats,
    noise: UnitNoise,
    seasons: tuple[float, ...],
    controls: Floats,
) -> Movement:
    """The movement behind the sums, by period, of the residuals around units' own trends."""
    periods = len(residual_sums)
    view, seen = _whitened(information, residual_sums, noise.persistence)
    units = (information.axes**2 @ information.strength).max()
    shocks = [kernel / units for kernel in _shocks(periods, len(seen))]
    cycles = [waves / np.sqrt(units) for waves in _cycles(periods, seasons, len(seen))]
    factors = _factors(controls, view)
    known = noise.degrees * max(noise.variance, 1e-7 * float(np.mean(seen**2)))
    degrees = noise.degrees + len(seen)

    alone = _REMAINDER_ODDS if factors.size else _SERIES_ODDS
    calm, odds = (
        (_NO_SHOCKS_SHARED, _SHARED_ODDS) if noise.degrees else (_NO_SHOCKS_IN_A_SERIES, alone)
    )
    shock_sizes = np.append(0, _SHOCK_SIZES)
    shock_prior = np.append(calm, np.full(len(_SHOCK_SIZES), (1 - calm) / len(_SHOCK_SIZES)))
    sizes, scores, squares = [], [], []
    viewed = [view @ np.column_stack([waves, factors]) for waves in cycles]
    long_series = not noise.degrees and len(seen) > _LONG_SERIES
    for shock, (strength, axes) in enumerate(_spectra(shocks, view, long_series=long_series)):
        spread = 1 + shock_sizes[:, None] * strength.clip(0)
        for cycle, waves in enumerate(cycles):
            season_sizes = _SEASON_SIZES if waves.size else [0.0]
            pairs = np.array(list(product(season_sizes, _CONTROL_SIZES if factors.size else [0.0])))
            both = pairs * (1 + shock_sizes[:, None, None])
            features = axes.T @ viewed[cycle]
            prior = np.repeat(both, [waves.shape[1], factors.shape[1]], axis=2)
            log_volume, square = _fit(axes.T @ seen, spread, features, prior)
            chance = (
                odds[shock] * shock_prior[:, None] / len(pairs) / (len(cycles) if waves.size else 1)
            )
            misfit = degrees * np.log(known + square + 1e-300)
            scores.append((np.log(chance) - (log_volume + misfit) / 2).ravel())
            squares.append(square.ravel())
            size = np.zeros((*square.shape, len(shocks) + len(cycles) + 1))
            size[..., shock] = shock_sizes[:, None]
            size[..., [len(shocks) + cycle, -1]] = both
            sizes.append(size.reshape(square.size, -1))

    score = np.concatenate(scores)
    weight = np.cumsum(np.exp(score - score.max()))
    kept = np.searchsorted(weight, (np.arange(_MODELS_KEPT) + 0.5) / _MODELS_KEPT * weight[-1])
    kept_sizes = np.concatenate(sizes)[kept]
    variances = (known + np.concatenate(squares)[kept]) / degrees + 1e-300
    typical = np.average(kept_sizes, axis=0, weights=variances / variances.max())
    used, parts = np.flatnonzero(typical), [*shocks, *cycles, factors]
    kernels = [parts[each] if each < len(shocks) else parts[each] @ parts[each].T for each in used]
    scaled = (size * kernel for size, kernel in zip(typical[used], kernels, strict=True))
    reach = view @ sum(scaled, np.zeros((periods, periods)))
    gain = np.linalg.solve(reach @ view.T + np.eye(len(seen)), reach).T.astype(float)
    return Movement(gain @ seen, view, gain, kernels, kept_sizes[:, used], variances, degrees)


def _spectra(
    kernels: list[Floats], view: Floats, *, long_series: bool
) -> Iterator[tuple[Floats, Floats]]:
    """For each kernel, axes along which the view of it is independent, and its strength on each.

    In a long series every kind of shock has nearly the same axes, the frequencies (Whittle, 1953).
    """
    told = np.flatnonzero(view.any(axis=0))
    view, kernels = view[:, told], [kernel[np.ix_(told, told)] for kernel in kernels]
    if not long_series:
        yield from (np.linalg.eigh(view @ kernel @ view.T) for kernel in kernels)
        return
    axes = np.linalg.eigh(view @ kernels[-1] @ view.T)[1]
    waves = axes.T @ view
    yield from ((np.einsum("ap,ap->a", waves @ kernel, waves), axes) for kernel in kernels)


def _whitened(information: Information, sums: Floats, persistence: float) -> tuple[Floats, Floats]:
    """A matrix and a vector such that vector = matrix @ movement + independent noise."""
    root, axes = np.sqrt(information.strength), information.axes
    both = np.column_stack([(axes * root).T, sums @ axes / root])
    if persistence:
        colour = np.linalg.cholesky(axes.T @ ar1_correlation(persistence, len(sums)) @ axes)
        both = np.linalg.solve(colour, both)
    return np.ascontiguousarray(both[:, :-1]), both[:, -1]


def _fit(seen: Floats, spread: Floats, features: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """Log determinant and quadratic form of diag(spread) + features · diag(prior) · featuresᵀ."""
    both = np.column_stack([features, seen])
    root = np.sqrt(
        np.concatenate([prior, np.ones_like(prior, shape=(*prior.shape[:2], 1))], axis=2)
    )
    inner = (both.T / spread[:, None, :] @ both)[:, None] * root[..., None] * root[..., None, :]
    # The last pivot of this bordered matrix is the quadratic form, plus the little that is added.
    diagonal = np.arange(both.shape[1])
    inner[..., diagonal, diagonal] *= 1 + 1e-12
    inner[..., diagonal, diagonal] += np.append(np.ones(features.shape[1]), 1e-200)
    pivots = np.linalg.cholesky(inner)[..., diagonal, diagonal] ** 2
    log_volume = np.log(spread).sum(axis=1)[:, None] + np.log(pivots[..., :-1]).sum(axis=-1)
    return log_volume, pivots[..., -1]


def _shocks(periods: int, known: int) -> list[Floats]:
    """Covariances: white noise, three AR(1), a random walk, its integral, and AR(1) plus a walk."""
    time = np.arange(1.0, periods + 1)
    early, late = np.minimum.outer(time, time), np.maximum.outer(time, time)
    white, walk = np.eye(periods), early / 10
    integrated = early**2 * (3 * late - early) * 5 / max(known, 10) ** 3
    ar1 = [ar1_correlation(persistence, periods) for persistence in (0.3, 0.6, 0.85)]
    return [white, *ar1, walk, integrated, ar1[0] + 2 * walk]


def _cycles(periods: int, seasons: tuple[float, ...], known: int) -> Iterator[Floats]:
    """No season, each season that the history is long enough to show, and both of two.

    Without a smooth form of each, a longer season's ripples would pass for a short, smooth one.
    """

    def waves(length: float, harmonics: int) -> Floats:
        harmonic = np.arange(1, min(harmonics, int(length / 2)) + 1)
        angle = 2 * np.pi * np.outer(np.arange(periods), harmonic) / length
        return np.hstack([wave(angle) / np.sqrt(harmonic) for wave in (np.cos, np.sin)])

    yield np.zeros((periods, 0))
    shown = [length for length in seasons if known >= 0.6 * length]
    for length in shown:
        for harmonics in sorted({min(each, int(length / 2)) for each in _HARMONICS}):
            yield waves(length, harmonics)
    if len(shown) == len(seasons) == 2:
        yield np.hstack([waves(length, max(_HARMONICS)) for length in shown])


def _factors(controls: Floats, view: Floats) -> Floats:
    """The main patterns in the control series (series × periods), each series scaled alike."""
    # A control's own noise would shrink its weight; a smoothed copy keeps its slow moves whole.
    smoother = ar1_correlation(0.5, controls.shape[1])
    controls = np.vstack([controls, controls @ (smoother / smoother.sum(axis=0))])
    moved = np.linalg.norm(controls @ view.T, axis=1) / np.sqrt(len(view))
    moving = moved > 1e-9 * np.abs(controls).max(axis=1, initial=0)
    scaled = controls[moving] / moved[moving, None]
    scaled -= scaled.mean(axis=1, keepdims=True)
    patterns, strength, _ = np.linalg.svd(scaled.T, full_matrices=False)
    factors: Floats = patterns * strength / np.sqrt(max(1, len(scaled)))
    return factors[:, :_MOST_CONTROL_FACTORS]
