"""The small tables that add up to the target's, and their priors.

Sizes are in the link's unit, which is about the target's spread. They are judgements, checked on
the simulators of `samples`. The records overrule them.
"""

from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.network.regression import PriorBlock, TableTerm
from apportion.drivers.smooth.model.basis import waves

FLAT = 30.0
CONSTANT = TableTerm((), np.ones((1, 1)), (PriorBlock(1, FLAT),))

_RISE, _BENDS, _DETAILS, _CATEGORY = 1.0, 0.2, 0.03, 0.5
_PRODUCT, _OTHER_PRODUCTS = 0.1, 0.02
_HALF_SATURATION = 1.5  # In means of the values above zero.
_SMOOTH_WAVES = 4
_SHAPES_IN_A_PAIR = 4


def curve(variable: int, values: Floats, column: Floats, *, saturates: bool) -> TableTerm:
    """Smooth shapes at some values of a column: a rise, and ever smaller bends in it."""
    low, high = min(values.min(), 0) if saturates else values.min(), values.max()
    straight = position = (values - low) / ((high - low) or 1)
    if saturates and high > 0 and (column > 0).any():
        half = _HALF_SATURATION * column[column > 0].mean() / (high - low)
        position = straight * (1 + half) / (straight + half)
    position, straight = np.append(0.0, position), np.append(0.0, straight)
    orders = np.arange(1, _SMOOTH_WAVES + 1)
    bends = waves(position, _SMOOTH_WAVES).T / orders**2
    basis = np.column_stack([position, straight - position, bends])
    blocks = PriorBlock(1, _RISE), PriorBlock(1 + _SMOOTH_WAVES, _BENDS)
    basis -= basis[1:].mean(axis=0)
    return TableTerm((variable,), basis[1:], blocks, basis[0])


def ordered_states(variable: int, values: Floats, column: Floats, *, saturates: bool) -> TableTerm:
    """Neighbouring states are alike, but with enough records each finds its own value."""
    smooth, count = curve(variable, values, column, saturates=saturates), len(values)
    if count <= 2:
        return TableTerm((variable,), smooth.basis[:, :1], smooth.blocks[:1])
    details = waves((np.arange(count) + 0.5) / count, count - 1).T[:, 1:]
    basis = np.hstack([smooth.basis, details * np.sqrt(2 / np.arange(2, count))])
    return TableTerm((variable,), basis, (*smooth.blocks, PriorBlock(count - 2, _DETAILS)))


def unordered_states(variable: int, count: int) -> TableTerm:
    return TableTerm((variable,), np.eye(count), (PriorBlock(count, _CATEGORY),))


def free_table(variables: tuple[int, ...], cells: int) -> TableTerm:
    """Every combination has a value of its own, unshrunk."""
    return TableTerm(variables, np.eye(cells), (PriorBlock(cells, FLAT),))


class StateShapes(NamedTuple):
    """Functions of a variable's state, one a column, each of variance 1 over the records."""

    every: Floats
    """Uncorrelated with each other."""
    rise: Floats
    line: Floats
    """Categories have no order, so for them these two are all the shapes."""


def shapes_of(term: TableTerm, codes: Ints) -> StateShapes:
    states = len(term.basis)
    # The floor keeps a shape within bounds in a state that has few records or none.
    roots = np.sqrt((np.bincount(codes, minlength=states) / len(codes)).clip(0.002))[:, None]

    def standardized(columns: Floats) -> Floats:
        orthogonal: Floats = np.linalg.qr(roots * np.column_stack([np.ones(states), columns]))[0]
        shapes: Floats = orthogonal[:, 1:] / roots
        return shapes

    if len(term.blocks) == 1:
        return StateShapes(*[standardized(term.basis[:, : states - 1])] * 3)
    bent = term.basis[:, term.basis.any(axis=0)]
    every = standardized(bent[:, : min(states - 1, _SHAPES_IN_A_PAIR)])
    return StateShapes(every, every[:, :1], standardized(term.basis[:, :2].sum(axis=1)))


def pair(variables: tuple[int, int], first: StateShapes, second: StateShapes) -> TableTerm:
    """The likeliest tables are the product of the two rises, and that of the values themselves."""
    every, rises, lines = map(np.kron, first, second)
    parts = [(rises, _PRODUCT), (lines, _PRODUCT), (every, _OTHER_PRODUCTS)]
    parts = parts[:1] if every.shape == rises.shape else parts
    blocks = tuple(PriorBlock(basis.shape[1], size) for basis, size in parts)
    return TableTerm(variables, np.hstack([basis for basis, _ in parts]), blocks)
