"""How much of each term the evidence supports.

A term's prior variance is zero or log-normal. Given all other terms, its posterior over that
variance is exact on a grid. The one variance that is kept gives the term its posterior mean degrees
of freedom, so a term fades out as its evidence does and nothing hinges on a threshold.
"""

from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model.priors import TermPrior

_LOG_SIZES = np.linspace(np.log(1e-6), np.log(100), 75)
_VARIANCES = np.exp(2 * _LOG_SIZES)
# A variance of exactly zero would hide what the data say about the term.
LEAST_FREEDOM = 1e-4


class TermEvidence(NamedTuple):
    variance: float
    chance: float
    """The posterior chance that the term exists."""
    freedom: float
    evidence: float
    """The log evidence with the term, against the log evidence without it."""
    correction: float
    """What the log evidence gains by averaging over variances in place of keeping this one."""


def term_evidence_of(
    prior: TermPrior, variance: float, mean: Floats, covariance: Floats, pace: float
) -> TermEvidence:
    """From the term's posterior mean and covariance under its present prior variance.

    The variance goes only the share `pace` of the way to its new value, in logarithms.
    """
    left, axes = np.linalg.eigh(covariance / variance)
    left = left.clip(1e-14, 1)
    precisions = (1 / left - 1) / variance
    scores = (axes.T @ mean / (left * variance)) ** 2
    if precisions.sum() < 1e-6:
        return TermEvidence(prior.chance * prior.size**2, prior.chance, 0.0, 0.0, 0.0)

    variances = prior.least_variance + _VARIANCES
    gains = variances[:, None] * precisions
    evidence = 0.5 * (variances[:, None] * scores / (1 + gains) - np.log1p(gains)).sum(axis=1)
    sizes = prior.size_weights(_LOG_SIZES)
    # The least variance on the grid stands for a term that does not exist.
    weights = prior.chance * sizes / sizes.sum()
    weights[0] += 1 - prior.chance
    top = evidence.max()
    weights *= np.exp(evidence - top)
    total = weights.sum()
    chance = 1 - (1 - prior.chance) * np.exp(evidence[0] - top) / total

    freedoms = (gains / (1 + gains)).sum(axis=1)
    freedom = max(weights @ freedoms / total, LEAST_FREEDOM)
    kept = float(np.exp(np.interp(np.log(freedom), np.log(freedoms), np.log(variances))))
    kept = variance * (kept / variance) ** pace
    gain = kept * precisions
    at_kept = 0.5 * (kept * scores / (1 + gain) - np.log1p(gain)).sum()
    averaged = top + np.log(total)
    return TermEvidence(
        kept,
        max(chance, prior.chance * (prior.least_variance > 0)),
        freedom,
        averaged,
        averaged - at_kept,
    )
