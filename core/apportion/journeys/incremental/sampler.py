"""Gibbs sampling of effects, against a normal approximation to the likelihood.

The data enter only through that approximation, so a sweep costs the same for any number of rows.
"""

from functools import reduce

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.incremental.priors import SIZES, SPREADS, Family

_SHAPE_FIRMNESS = 4.0


def sample_effects(
    families: list[Family], curvature: Floats, pull: Floats, sweeps: int, start: Floats | None
) -> tuple[Floats, Floats]:
    """Draws of β, with log likelihood pull·β − β·curvature·β / 2, and the chain's last state."""
    rng = np.random.default_rng(0)
    chains = [_Chain(family, curvature) for family in families]
    effects = np.zeros((len(families), len(pull))) if start is None else start.copy()
    slope = pull - curvature @ effects.sum(axis=0)
    draws = np.empty((sweeps, len(pull)))
    for sweep in range(sweeps):
        for chain, own in zip(chains, effects, strict=True):
            chain.sweep(own, slope, curvature, rng)
        draws[sweep] = effects.sum(axis=0)
    return draws[min(sweeps // 3, 30) :], effects


class _Chain:
    """One family's part of the sampler."""

    def __init__(self, family: Family, curvature: Floats) -> None:
        self.family, shapes = family, family.shapes
        self.blocks = [slice(start, start + shapes.shape[1]) for start in family.starts]
        self.own_curvature = np.array([curvature[block, block] for block in self.blocks])
        along = np.einsum("sc,ecs->es", shapes, self.own_curvature @ shapes.T)
        self.variance = 1 / (np.maximum(along, 0)[:, :, None] + SPREADS**-2)
        self.evidence = (np.log(self.variance / SPREADS**2) - (SIZES / SPREADS) ** 2) / 2
        self.chances = [*family.traits, family.sizes]

    def sweep(
        self, effects: Floats, slope: Floats, curvature: Floats, rng: np.random.Generator
    ) -> None:
        """Draw each effect given all others, then how common each shape and size is."""
        shapes, count = self.family.shapes, len(self.blocks)
        prior = reduce(np.add.outer, [np.log(chances + 1e-300) for chances in self.chances])
        evidence = self.evidence + prior.reshape(-1, len(SIZES))
        picks, uniform, normal = np.empty(count, int), rng.random(count), rng.normal(size=count)
        centre = SIZES / SPREADS**2
        for effect, block in enumerate(self.blocks):
            old, variance = effects[block], self.variance[effect]
            pull = (shapes @ (slope[block] + self.own_curvature[effect] @ old))[:, None] + centre
            mean = pull * variance
            score = evidence[effect] + pull * mean / 2
            odds = np.exp(np.maximum(score - score.max(), -60)).cumsum()
            picks[effect] = pick = odds.searchsorted(uniform[effect] * odds[-1])
            size = mean.flat[pick] + normal[effect] * variance.flat[pick] ** 0.5
            new = shapes[pick // len(SIZES)] * (size if pick % len(SIZES) else 0.0)
            change = new - old
            if change.any():
                slope -= change @ curvature[block]
                effects[block] = new
        *traits, sizes = np.unravel_index(picks, prior.shape)
        seen = [*(trait[sizes > 0] for trait in traits), sizes]
        firm = [_SHAPE_FIRMNESS * chances for chances in self.family.traits]
        firm.append(self.family.firmness * self.family.sizes)
        # The expected shares: drawing them as well would lock a small family into its first picks.
        tallies = [f + np.bincount(s, minlength=len(f)) for f, s in zip(firm, seen, strict=True)]
        self.chances = [tally / tally.sum() for tally in tallies]
