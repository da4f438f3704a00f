"""What an effect may look like before the data are seen.

An effect is a size times a shape. Each comes from a list, and effects of one family learn from each
other which entries of the lists are common. The chances below are judgements, checked on simulated
journeys by benchmarks/journeys_accuracy.py.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.incremental.clocks import leaving_shapes
from apportion.journeys.incremental.touches import TouchDesign

LINK_PRECISION = np.diag(np.array([0.25, 0.12, 0.08]) ** -2)
"""Of two saturation terms and the gain. At zero they leave a logistic regression."""
SIZES = np.array([0.0, 0.07, 0.2, 0.6, 1.8, -0.07, -0.2, -0.6, -1.8])
"""On the log odds. A size is normal around one of these, and the first stands for no effect."""
SPREADS = np.maximum(np.abs(SIZES) / 2, 0.004)
_CHANNEL_SIZES = np.array([0.25, 0.1, 0.22, 0.22, 0.06, 0.04, 0.05, 0.05, 0.01])
_EXTRA_SIZES = np.array([0.95, 0.004, 0.01, 0.01, 0.004, 0.004, 0.008, 0.008, 0.002])
_LEAVING_SIZES = np.array([0.4, 0, 0.1, 0.5, 0, 0, 0, 0, 0])


@dataclass(frozen=True, eq=False)
class EffectFamily:
    starts: list[int]
    """Each effect's first column."""
    shapes: Floats
    """Shapes × columns."""
    shape_chances: tuple[Floats, ...]
    """The prior chances of each way in which shapes differ. The shapes are all their mixtures."""
    sizes: Floats
    """The prior chance of each of `SIZES`."""
    size_concentration: float
    """Of a Dirichlet prior: how many effects' worth of evidence `sizes` counts for."""
    shape_concentration: float = 4.0
    """The same, for each of `shape_chances`."""
    is_collapsed: bool = True
    """Whether the sampler integrates their amounts out, which costs the cube of their number."""


def families(design: TouchDesign, fall_in_pace: Floats | None) -> list[EffectFamily]:
    """The columns are the touches', and then those of the time since the last touch."""
    starts = design.starts[:-1].tolist()
    detailed, plain = starts[: design.detailed], starts[design.detailed :]
    decays, decay_chances = _decays(design.fine_knots, design.typical_age, design.per_doubling)
    wears, wear_chances = _wear_outs()
    shapes = np.einsum("da,wr->dwra", decays, wears).reshape(len(decays) * len(wears), -1)
    coarse, coarse_chances = _decays(design.coarse_knots, design.typical_age, 1)
    pairs = [int(design.pair_start(*pair)) for pair in permutations(range(design.detailed), 2)]
    orders = np.array([[1.0, 0, 0], [1, 1, 0], [0, 0, 1]])
    by_trait = list(range(design.contrast_start, design.width))
    found = [
        *([] if fall_in_pace is None else [_leaving(design.width, fall_in_pace)]),
        EffectFamily(detailed, shapes, (decay_chances, wear_chances), _CHANNEL_SIZES, 8),
        # A second effect on the same columns lets a channel take a shape that is not in the list.
        EffectFamily(detailed, shapes, (decay_chances, wear_chances), _EXTRA_SIZES, 20),
        EffectFamily(plain, coarse, (coarse_chances,), _CHANNEL_SIZES, 8, is_collapsed=False),
        EffectFamily(pairs, orders, (np.full(3, 1 / 3),), _EXTRA_SIZES, 20),
        EffectFamily(by_trait, np.ones((1, 1)), (np.ones(1),), _EXTRA_SIZES, 20),
    ]
    return [family for family in found if family.starts]


def _leaving(start: int, fall_in_pace: Floats) -> EffectFamily:
    """Its likeliest size makes conversions fall as far as touches do."""
    shapes = leaving_shapes(fall_in_pace) / SIZES[_LEAVING_SIZES.argmax()]
    return EffectFamily(
        [start], shapes, (np.full(len(shapes), 1 / len(shapes)),), _LEAVING_SIZES, 20
    )


def _decays(ages: Floats, typical_age: float, per_doubling: int) -> tuple[Floats, Floats]:
    """What is left of a touch at these ages, for half-lives around the typical age."""
    steps = np.linspace(-4, 3, 7 * per_doubling + 1)
    fine = ages / (typical_age * 2 ** steps[:, None])
    plausible = np.exp(-((steps / 2.2) ** 2) / 2)
    lives, doubled = fine[::per_doubling], plausible[::per_doubling]
    # Exponential, long-tailed, cut off, delayed, flat, and the last touch alone.
    kinds = [
        (0.5**fine, 0.5 * plausible / plausible.sum()),
        (1 / (1 + lives), 0.15 * doubled / doubled.sum()),
        (0.5 ** (lives[2:7] ** 3), np.full(5, 0.02)),
        (lives[2:6] * np.exp(1 - lives[2:6]), np.full(4, 0.01)),
        (np.ones((1, len(ages))), np.array([0.18])),
        (np.array([ages == 0], float), np.array([0.03])),
    ]
    return np.vstack([decay for decay, _ in kinds]), np.concatenate([p for _, p in kinds])


def _wear_outs() -> tuple[Floats, Floats]:
    """The weight of each kind of repeated touch."""
    earlier, is_latest = np.repeat([0, 1, 2.5], 2), np.tile([False, True], 3)
    # None; geometric; all but the latest discounted; turning harmful; building up.
    kinds = [
        (np.ones(6), 0.5),
        *((left**earlier, 0.09) for left in (0.7, 0.4, 0.0)),
        *((np.where(is_latest, 1, left), 0.08) for left in (0.5, 0.0)),
        (1 - 0.7 * earlier, 0.03),
        (np.minimum(earlier + 0.2, 1), 0.04),
    ]
    return np.array([wear for wear, _ in kinds]), np.array([chance for _, chance in kinds])
