"""Standard errors of a network's credit, by a Laplace approximation in its additive part.

That part is the base, and each channel's effect at each speed of fading, first touches apart from
repeats. Training stops early and pools channels, so a network is not at the peak around which that
approximation is made. The Newton step that would take it there counts as error too.
"""

import numpy as np
from scipy import linalg, sparse

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.incremental.model import BATCH_TOUCHES
from apportion.journeys.incremental.touches import MOST_DETAILED
from apportion.journeys.neural.inputs import Reader, seen_before

_SPREAD = 0.5
"""Of a channel's effect on the log odds, as in the network's prior."""


def information(reader: Reader, journeys: Journeys, variances: Floats) -> Floats:
    """The posterior's precision, from rows whose outcomes have these variances."""
    columns = _columns(reader, journeys)
    found = (columns.T @ sparse.diags_array(variances) @ columns).toarray()
    base = linalg.block_diag(reader.traits.precision, reader.clocks.precision)
    return np.asarray(found + linalg.block_diag(base, np.eye(len(found) - len(base))))


def step_to_peak(reader: Reader, precision: Floats, journeys: Journeys, chance: Floats) -> Floats:
    """How the additive part would move to explain what the network's `chance` leaves over."""
    residuals, start = journeys.conversions - journeys.weights * chance, 0
    score = np.zeros(len(precision))
    for part in journeys.in_batches(BATCH_TOUCHES):
        score += residuals[start : (start := start + len(part))] @ _columns(reader, part)
    return np.asarray(np.linalg.solve(precision, score))


def removal_errors(
    reader: Reader,
    precision: Floats,
    step: Floats,
    copies: Journeys,
    deleted: Ints,
    steepness: Floats,
) -> Floats:
    """For each channel, the standard error of what is lost when each copy loses its `deleted`.

    `steepness` is 2 × copies: of the outcome in the log odds, with the channel and without.
    """
    shape, place = (len(copies.channels), len(copies)), (deleted, np.arange(len(copies)))
    left = copies.keep_touches(copies.codes != deleted[copies.owner])
    before, after = (
        sparse.csr_array((steep, place), shape) @ _columns(reader, journeys)
        for steep, journeys in zip(steepness, (copies, left), strict=True)
    )
    slopes = (before - after).toarray()
    variance = (slopes.T * np.linalg.solve(precision, slopes.T)).sum(axis=0)
    return np.asarray(np.sqrt(variance + (slopes @ step) ** 2))


def _columns(reader: Reader, journeys: Journeys) -> sparse.csr_array:
    """The touches' columns are scaled to have a standard normal prior."""
    freshness = np.exp(-np.outer(journeys.recency / reader.typical_age, reader.fade_rates))
    codes, fades = journeys.codes[:, None].astype(np.int64), len(reader.fade_rates)
    is_repeat = seen_before(journeys.owner.astype(np.int64) << 32 | codes[:, 0])[:, None] > 0
    # A rare channel has one column, so that thousands of them still make a small matrix.
    is_detailed, detailed = codes < MOST_DETAILED, 2 * fades * MOST_DETAILED
    fine = fades * (2 * codes + is_repeat) + np.arange(fades)
    column = np.where(is_detailed, fine, detailed + codes)
    values = _SPREAD * freshness / np.where(is_detailed, np.sqrt(fades), fades)
    touches = sparse.csr_array(
        (values.ravel(), (np.repeat(journeys.owner, fades), column.ravel())),
        (len(journeys), detailed + len(journeys.channels)),
    )
    base = (design.columns(journeys)[0] for design in (reader.traits, reader.clocks))
    return sparse.hstack([*base, touches], format="csr")
