"""Gibbs sampling of effects, against a normal approximation to the likelihood.

The data enter only through that approximation, so a sweep costs the same for any number of rows.
"""

from functools import reduce

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.journeys.incremental.priors import SIZES, SPREADS, EffectFamily

_CENTRES = SIZES / SPREADS**2
_LONGEST_RUN = 32
"""Effects that are drawn at once. It changes the speed, and not the draws."""
_MOST_WARM_UP = 30
"""Sweeps that are dropped. A chain starts where the last step's stopped, so few are needed."""


def sample_effects(
    families: list[EffectFamily],
    curvature: Floats,
    score: Floats,
    sweeps: int,
    start: Floats | None,
) -> tuple[Floats, Floats]:
    """Draws of β, with log likelihood score·β − β·curvature·β / 2, and the chain's last state."""
    rng = np.random.default_rng(0)
    samplers = [_FamilySampler(family, curvature) for family in families]
    effects = np.zeros((len(families), len(score))) if start is None else start.copy()
    slope = score - curvature @ effects.sum(axis=0)
    draws = np.empty((sweeps, len(score)))
    for sweep in range(sweeps):
        for sampler, own in zip(samplers, effects, strict=True):
            sampler.sweep(own, slope, curvature, rng)
        draws[sweep] = effects.sum(axis=0)
    return draws[min(sweeps // 3, _MOST_WARM_UP) :], effects


class _FamilySampler:
    """One family's part of the sampler."""

    def __init__(self, family: EffectFamily, curvature: Floats) -> None:
        self.family, shapes = family, family.shapes
        self.columns = np.add.outer(family.starts, np.arange(shapes.shape[1]))
        self.own_curvature = curvature[self.columns[:, :, None], self.columns[:, None]]
        along = np.einsum("sc,ecs->es", shapes, self.own_curvature @ shapes.T)
        self.variance = 1 / (np.maximum(along, 0)[:, :, None] + SPREADS**-2)
        self.evidence = (np.log(self.variance / SPREADS**2) - (SIZES / SPREADS) ** 2) / 2
        self.chances = [*family.shape_chances, family.sizes]

    def sweep(
        self, effects: Floats, slope: Floats, curvature: Floats, rng: np.random.Generator
    ) -> None:
        """Draw each effect given all others, then how common each shape and size is."""
        shapes, count = self.family.shapes, len(self.columns)
        prior = reduce(np.add.outer, [np.log(chances + 1e-300) for chances in self.chances])
        evidence = self.evidence + prior.reshape(-1, len(SIZES))
        picks, uniform, normal = np.empty(count, int), rng.random(count), rng.normal(size=count)
        old = effects[self.columns]
        own_score, at = np.einsum("ecd,ed->ec", self.own_curvature, old), 0
        # Most effects are zero and stay so, which moves nothing. So a run of them is drawn at once,
        # and the draws are kept as far as the first that moves.
        for stop in [*(np.flatnonzero(old.any(axis=1)) + 1).tolist(), count]:
            while at < stop:
                run = slice(at, min(stop, at + _LONGEST_RUN))
                score = ((slope[self.columns[run]] + own_score[run]) @ shapes.T)[
                    ..., None
                ] + _CENTRES
                mean = score * self.variance[run]
                log_mass = (evidence[run] + score * mean / 2).reshape(len(mean), -1)
                odds = np.exp(np.maximum(log_mass - log_mass.max(1, keepdims=True), -60)).cumsum(1)
                picks[run] = (odds >= uniform[run, None] * odds[:, -1:]).argmax(1)
                moving = (e for e in range(at, run.stop) if picks[e] % len(SIZES))
                effect = next(moving, run.stop - 1)
                cell = shape, size = divmod(picks[effect], len(SIZES))
                drawn = (
                    mean[effect - at][cell] + normal[effect] * self.variance[effect][cell] ** 0.5
                )
                block = slice(start := self.family.starts[effect], start + shapes.shape[1])
                effects[block] = shapes[shape] * (drawn if size else 0.0)
                slope -= (effects[block] - old[effect]) @ curvature[block]
                at = effect + 1
        self._learn_shares(*np.unravel_index(picks, prior.shape))

    def _learn_shares(self, *picks: Ints) -> None:
        family, (*shapes, sizes) = self.family, picks
        seen = [*(shape[sizes > 0] for shape in shapes), sizes]
        priors = [family.shape_concentration * chances for chances in family.shape_chances]
        priors.append(family.size_concentration * family.sizes)
        # The expected shares: drawing them as well would lock a small family into its first picks.
        tallies = [p + np.bincount(s, minlength=len(p)) for p, s in zip(priors, seen, strict=True)]
        self.chances = [tally / tally.sum() for tally in tallies]
