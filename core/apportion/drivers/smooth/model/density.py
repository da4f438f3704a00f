"""The smooth model's log density.

    target = size × link(group's level + Σ coefficients × features) + noise

It is the sum of three parts:

- the records' likelihood, `Noise.log_likelihood`, with one more observation for each lift test;
- the prior of the drivers' effects, `EffectPrior.log_density`;
- normal priors on the latents, the levels and the other coefficients, with variances from `priors`.

The two functions here are that density as a step of the fit sees it. The noise is held still, which
makes the likelihood normal, and a normal stands in for each effect's prior. The sampler keeps that
likelihood, and draws the effects under their own prior.
"""

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model.parameters import Parameters


def log_likelihood(at: Parameters, spreads: Floats) -> float:
    """Less a constant. `spreads` are the records' noise, which a step of the fit holds still."""
    problem = at.problem
    errors = (problem.target - at.mean) / spreads
    correlation = at.noise.correlation * problem.follows
    innovations = (errors - correlation * np.roll(errors, 1)) ** 2 / (1 - correlation**2)
    misses = at.tested[:, -1]
    return -float(innovations.sum() / at.noise.variance + misses @ misses) / 2


def log_prior(at: Parameters) -> float:
    levels = at.levels @ at.levels / at.problem.level_variance
    return -float(at.vector**2 @ at.prior_precisions + levels) / 2
