"""Whether a sampler's draws can be trusted: R-hat and effective sample size.

Both are of split chains after rank normalisation, as in Vehtari and others (2021).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from apportion.arrays import Floats
from apportion.results import Check, Verdict

SOUND_R_HAT, FAILED_R_HAT = 1.1, 1.5
"""Gelman and Rubin's bound. The stricter 1.01 needs long chains, and ours are many and short."""
SOUND_SAMPLE_SIZE, FAILED_SAMPLE_SIZE = 100, 20
"""A hundred independent draws fix a mean to a tenth of its standard deviation."""


class Diagnostics(NamedTuple):
    """One value a quantity."""

    r_hat: Floats
    effective_sample_size: Floats


def diagnose(draws: Floats) -> Diagnostics:
    """From chains × draws × quantities. A quantity that never moves has nothing to converge to."""
    half = draws.shape[1] // 2
    split = _rank_normalised(np.concatenate([draws[:, :half], draws[:, -half:]]))
    total = 2 * len(draws) * half
    means = split.mean(axis=1, keepdims=True)
    spectrum = np.abs(np.fft.rfft(split - means, 2 * half, axis=1)) ** 2
    covariances = np.fft.irfft(spectrum.mean(axis=0), axis=0)[:half] / half
    within = covariances[0] * half / (half - 1)
    pooled = covariances[0] + means[:, 0].var(axis=0, ddof=1)
    moves = pooled > 1e-12
    correlations = 1 - (within - covariances) / np.where(moves, pooled, 1)
    correlations[0] = 1
    # Geyer's initial monotone sequence: sums of neighbouring lags, cut where noise takes over.
    pairs = correlations[: half - half % 2].reshape(half // 2, 2, -1).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs.clip(0), axis=0).sum(axis=0) - 1
    return Diagnostics(
        np.where(moves, np.sqrt(pooled / within.clip(1e-12)), 1.0),
        np.where(moves, total / time.clip(1 / np.log10(total)), total),
    )


def sampler_check(found: Diagnostics, names: Sequence[str], advice: str) -> Check:
    """`names` says what each quantity is, and `advice` what to do where it mixed slowly."""
    worst, scarcest = int(found.r_hat.argmax()), int(found.effective_sample_size.argmin())
    r_hat, size = found.r_hat[worst], found.effective_sample_size[scarcest]
    seen = (
        f"R-hat is at most {r_hat:.2f} ({names[worst]}), and the effective sample size "
        f"at least {size:,.0f} ({names[scarcest]})."
    )
    if r_hat <= SOUND_R_HAT and size >= SOUND_SAMPLE_SIZE:
        return Check("Sampling", "pass", f"The sampler's chains agree. {seen}")
    verdict: Verdict = "fail" if r_hat > FAILED_R_HAT or size < FAILED_SAMPLE_SIZE else "review"
    seen = f"The sampler mixed slowly, so intervals may be too narrow. {seen}"
    return Check("Sampling", verdict, seen, advice)


def _rank_normalised(draws: Floats) -> Floats:
    """Ties share their mean rank. SciPy's `rankdata` would add half a second to a command."""
    flat = draws.reshape(-1, draws.shape[-1])
    ranks = np.empty_like(flat)
    for column, values in zip(ranks.T, flat.T, strict=True):
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        column[:] = (counts.cumsum() - (counts - 1) / 2)[places]
    normal: Floats = ndtri((ranks - 3 / 8) / (len(flat) + 1 / 4)).reshape(draws.shape)
    return normal
