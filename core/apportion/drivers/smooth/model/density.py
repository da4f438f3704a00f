"""The smooth model's log density, given its noise and the prior variances of its terms.

    target = size × link(group's level + Σ coefficients × features) + noise

The noise is that of `likelihood`, and follows the period before with some correlation.
Coefficients, latents and levels are normal around zero; `priors` says how their variances are
distributed. Each lift test is one more observation.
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
