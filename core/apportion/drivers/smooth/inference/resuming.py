"""A refit of a large table starts where the fit of all its records ended."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from apportion.drivers.records import Records
from apportion.drivers.smooth.inference.gauss_newton import ModeSearch, with_refitted_noise
from apportion.drivers.smooth.inference.linearisation import first_latents
from apportion.drivers.smooth.model.terms import plain_terms


def kept(search: ModeSearch) -> ModeSearch:
    """Without its cached features, which are large."""
    return search.copy(replace(search.state, known=None))


def resumed(whole: ModeSearch, records: Records) -> ModeSearch:
    """For some of the records, which may have more drivers.

    It keeps the terms, their prior variances and the point at which the model is made linear.
    Every coefficient is then drawn anew, from these records alone.
    """
    start, problem = whole.state, whole.state.problem
    encoder = problem.encoder.of_other(records)
    inputs = encoder.read(from_zero=problem.inputs.from_zero)
    state = replace(
        start,
        problem=replace(problem, encoder=encoder, inputs=inputs, target=records.target),
        latents=first_latents(encoder) | dict(start.latents),
        noise=start.noise.for_other_records(),
    )
    known = len(problem.encoder.variables)
    state = state.with_terms([t for t in plain_terms(encoder) if t.variables[0] >= known], 1.0)
    covariance = block_diag(whole.covariance, np.eye(len(state.vector) - len(whole.covariance)))
    # A later step in the level is news that these records do not have.
    later = [term for term in state.terms if term.since > inputs.periods.max()]
    stay = state.at([term for term in state.terms if term not in later])
    search = whole.copy(with_refitted_noise(state.without(later)))
    return replace(search, covariance=covariance[np.ix_(stay, stay)])
