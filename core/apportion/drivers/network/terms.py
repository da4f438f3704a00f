"""The small tables that add up to the target's, and their priors.

Sizes are in the link's unit, which is about the target's spread. They are judgements, checked on
the simulators of `samples`. The records overrule them.
"""

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.network.regression import PriorBlock, TableTerm
from apportion.drivers.smooth.model.basis import waves

FLAT = 30.0
CONSTANT = TableTerm((), np.ones((1, 1)), (PriorBlock(1, FLAT),))

_RISE, _BENDS, _DETAILS, _CATEGORY = 1.0, 0.2, 0.03, 0.5
_PRODUCT, _OTHER_PRODUCTS = 0.1, 0.05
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
    orders = np.arange(1, _SMOOTH_WAVES + 1)
    bends = waves(position, _SMOOTH_WAVES).T / orders**2
    basis = np.column_stack([position, straight - position, bends])
    blocks = PriorBlock(1, _RISE), PriorBlock(1 + _SMOOTH_WAVES, _BENDS)
    return TableTerm((variable,), basis - basis.mean(axis=0), blocks)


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


def shapes_of(term: TableTerm, codes: Ints) -> Floats:
    """A variable's first shapes by state, made uncorrelated and of variance 1 over the records."""
    states = len(term.basis)
    shares = np.bincount(codes, minlength=states) / len(codes)
    most = states - 1 if len(term.blocks) == 1 else min(states - 1, _SHAPES_IN_A_PAIR)
    used = term.basis[:, term.basis.any(axis=0)][:, :most]
    # The floor keeps a shape within bounds in a state that has few records or none.
    roots = np.sqrt(shares.clip(0.002))[:, None]
    shapes: Floats = np.linalg.qr(roots * np.column_stack([np.ones(states), used]))[0] / roots
    return shapes[:, 1:]


def pair(variables: tuple[int, int], first: Floats, second: Floats) -> TableTerm:
    """From the `shapes_of` two variables. The product of their rises is the likeliest."""
    basis = np.kron(first, second)
    blocks = PriorBlock(1, _PRODUCT), PriorBlock(basis.shape[1] - 1, _OTHER_PRODUCTS)
    return TableTerm(variables, basis, tuple(block for block in blocks if block.columns))
