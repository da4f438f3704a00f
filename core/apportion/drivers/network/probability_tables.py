"""Conditional probability tables. Variables are numbered, and the target is 0."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints

TARGET = 0


class ProbabilityTable(NamedTuple):
    """The chance of a variable, which comes last, given its parents."""

    variables: tuple[int, ...]
    chances: Floats


def tally(codes: Sequence[Ints], sizes: Sequence[int], variables: Sequence[int]) -> Floats:
    """How many records have each combination of these variables' states."""
    cell = codes[variables[0]]
    for variable in variables[1:]:
        cell = cell * sizes[variable] + codes[variable]
    shape = [sizes[variable] for variable in variables]
    return np.bincount(cell, minlength=prod(shape)).reshape(shape).astype(float)


def estimate(
    codes: Sequence[Ints], sizes: Sequence[int], variables: tuple[int, ...]
) -> ProbabilityTable:
    """Frequencies plus one imagined record in all, so that no combination is impossible."""
    counts = tally(codes, sizes, variables)
    rows = counts.reshape(-1, counts.shape[-1])
    overall = rows.sum(axis=0) + 1e-3
    counts += overall / overall.sum() / len(rows)
    return ProbabilityTable(variables, counts / counts.sum(axis=-1, keepdims=True))


def drawn_states(chances: Floats, rows: Ints, luck: Floats) -> Ints:
    """A state for each case, from its row of the chances and its luck between 0 and 1."""
    bounds = (chances.cumsum(axis=1).clip(max=1) + np.arange(len(chances))[:, None]).ravel()
    states: Ints = np.searchsorted(bounds, rows + luck) - rows * chances.shape[1]
    return states.clip(0, chances.shape[1] - 1)
