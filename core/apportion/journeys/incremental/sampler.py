"""Collapsed Gibbs sampling of effects, against a normal approximation to the likelihood.

The data enter only through that approximation, so a sweep costs the same for any number of rows.
Each effect's shape and class of size are drawn with the other effects' amounts integrated out.
Held at their last draw, those would pin it: a channel and its order effects can trade places.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.journeys.incremental.priors import SIZES, SPREADS, EffectFamily

_CENTRES = SIZES / SPREADS**2
_LONGEST_RUN = 64
"""Effects that are drawn at once. It changes the speed, and not the draws."""
_MOST_WARM_UP = 20
"""Sweeps that are dropped. A chain starts where the last step's stopped, so few are needed."""


class ChainState(NamedTuple):
    picks: list[Ints]
    """For each family, each effect's shape × the number of sizes + its size."""
    held: Floats
    """By column, the effects of the families that are not collapsed."""
    runs: int
    """So far. It seeds the next, so that no run repeats another's random numbers."""


def sample_effects(
    families: list[EffectFamily],
    curvature: Floats,
    score: Floats,
    sweeps: int,
    start: ChainState | None,
) -> tuple[Floats, ChainState]:
    """Draws of β, with log likelihood score·β − β·curvature·β / 2, and the chain's last state."""
    all_zero = [np.zeros(len(family.starts), np.int64) for family in families]
    picks, held, runs = start or ChainState(all_zero, np.zeros(len(score)), 0)
    rng = np.random.default_rng(runs)
    slots = np.cumsum([0, *(len(family.starts) * family.is_collapsed for family in families)])
    amounts = _Amounts(slots[-1], curvature, score, held.copy())
    samplers = [
        _FamilySampler(family, own.copy(), amounts, slot)
        for family, own, slot in zip(families, picks, slots, strict=False)
    ]
    draws = np.empty((sweeps, len(score)))
    for sweep in range(sweeps):
        for sampler in samplers:
            sampler.sweep(rng)
        draws[sweep] = amounts.draw(rng)
    state = ChainState([sampler.picks for sampler in samplers], amounts.held, runs + 1)
    return draws[min(sweeps // 3, _MOST_WARM_UP) :], state


class _Amounts:
    """The joint normal posterior of the collapsed effects' amounts, given their picks."""

    def __init__(self, slots: int, curvature: Floats, score: Floats, held: Floats) -> None:
        self.curvature, self.held = curvature, held
        self._score = score - curvature @ held
        self._shapes, self._curved = np.zeros((2, slots, len(score)))
        self._precision, self._sizes = np.zeros((slots, slots)), np.zeros(slots, np.int64)
        self._solve()

    def put(self, slot: int, block: slice, shape: Floats, size: int) -> None:
        """Size 0 takes the effect out."""
        self._sizes[slot] = size
        if size:
            self._shapes[slot, block], self._curved[slot] = shape, shape @ self.curvature[block]
            self._precision[slot] = self._precision[:, slot] = self._curved[:, block] @ shape
            self._precision[slot, slot] += SPREADS[size] ** -2
        self._solve()

    def hold(self, block: slice, effect: Floats) -> None:
        change = effect - self.held[block]
        self.held[block] = effect
        self._score -= change @ self.curvature[block]
        self._mean -= self._covariance @ (self._active_curved[:, block] @ change)

    def curvature_left(self, columns: Ints) -> Floats:
        """Within each effect's columns, once the amounts have explained what they can."""
        shared = self._active_curved.T[columns]
        own = self.curvature[columns[:, :, None], columns[:, None]]
        return np.asarray(own - shared @ self._covariance @ shared.transpose(0, 2, 1))

    def score_left(self, columns: Ints) -> Floats:
        return np.asarray(self._score[columns] - self._active_curved.T[columns] @ self._mean)

    def draw(self, rng: np.random.Generator) -> Floats:
        noise = np.linalg.cholesky(self._covariance) @ rng.normal(size=len(self._mean))
        return np.asarray(self.held + (self._mean + noise) @ self._shapes[self._active])

    def _solve(self) -> None:
        self._active = active = np.flatnonzero(self._sizes)
        self._active_curved = self._curved[active]
        self._covariance = np.linalg.inv(self._precision[active[:, None], active])
        score = self._shapes[active] @ self._score + _CENTRES[self._sizes[active]]
        self._mean = self._covariance @ score


class _Conditional(NamedTuple):
    """For some effects, the parts of their posterior that depend on no score."""

    curvature: Floats
    variance: Floats
    """Effects × shapes × sizes."""
    log_mass: Floats


class _FamilySampler:
    """One family's part of the sampler."""

    def __init__(self, family: EffectFamily, picks: Ints, amounts: _Amounts, slot: int) -> None:
        self._family, self.picks, self._amounts, self._first_slot = family, picks, amounts, slot
        self._columns = np.add.outer(family.starts, np.arange(family.shapes.shape[1]))
        self._learn_shares()
        for effect in np.flatnonzero(picks % len(SIZES)).tolist() if family.is_collapsed else ():
            self._put(effect, picks[effect])

    def sweep(self, rng: np.random.Generator) -> None:
        """Draw each effect given the others' picks, then how common each shape and size is."""
        family, amounts, count = self._family, self._amounts, len(self.picks)
        uniform, normal, at = rng.random(count), rng.normal(size=count), 0
        is_on = (self.picks % len(SIZES) > 0).tolist()
        # Effects that are held change no curvature, so theirs is worked out once a sweep.
        ready = None if family.is_collapsed else self._conditional(slice(count))
        while at < count:
            # Most effects are zero and stay so, which moves nothing. So a run of them is drawn at
            # once, and the draws are kept as far as the first that moves.
            stop = at + 1
            while not is_on[at] and stop < min(count, at + _LONGEST_RUN) and not is_on[stop]:
                stop += 1
            run = slice(at, stop)
            if ready is None:
                if is_on[at]:
                    self._put(at, 0)
                _, variance, log_mass = self._conditional(run)
                score = amounts.score_left(self._columns[run])
            else:
                variance, log_mass = ready.variance[run], ready.log_mass[run]
                score = amounts.score_left(self._columns[run])
                score[0] += ready.curvature[at] @ amounts.held[self._block(at)]
            score = (score @ family.shapes.T)[..., None] + _CENTRES
            mean = score * variance
            log_mass = (log_mass + score * mean / 2).reshape(len(mean), -1)
            odds = np.exp(np.maximum(log_mass - log_mass.max(1, keepdims=True), -60)).cumsum(1)
            picks = (odds >= uniform[run, None] * odds[:, -1:]).argmax(1).tolist()
            step = next((k for k, pick in enumerate(picks) if pick % len(SIZES)), len(picks) - 1)
            effect, (shape, size) = at + step, divmod(picks[step], len(SIZES))
            self.picks[effect], at = picks[step], effect + 1
            if ready is not None:
                cell = step, shape, size
                drawn = mean[cell] + normal[effect] * variance[cell] ** 0.5 if size else 0.0
                amounts.hold(self._block(effect), drawn * family.shapes[shape])
            elif size:
                self._put(effect, picks[step])
        self._learn_shares()

    def _conditional(self, run: slice) -> _Conditional:
        shapes, curvature = self._family.shapes, self._amounts.curvature_left(self._columns[run])
        along = np.einsum("sc,esc->es", shapes, shapes @ curvature)
        variance = 1 / (np.maximum(along, 0)[:, :, None] + SPREADS**-2)
        return _Conditional(curvature, variance, np.log(variance) / 2 + self._log_prior)

    def _block(self, effect: int) -> slice:
        return slice(start := self._family.starts[effect], start + self._columns.shape[1])

    def _put(self, effect: int, pick: int) -> None:
        shape, size = divmod(pick, len(SIZES))
        slot = self._first_slot + effect
        self._amounts.put(slot, self._block(effect), self._family.shapes[shape], size)

    def _learn_shares(self) -> None:
        family = self._family
        priors = [family.shape_concentration * chances for chances in family.shape_chances]
        priors.append(family.size_concentration * family.sizes)
        *shapes, sizes = np.unravel_index(self.picks, [*map(len, priors)])
        seen = [*(shape[sizes > 0] for shape in shapes), sizes]
        # The expected shares: drawing them as well would lock a small family into its first picks.
        tallies = [p + np.bincount(s, minlength=len(p)) for p, s in zip(priors, seen, strict=True)]
        log_shares = reduce(np.add.outer, [np.log(tally + 1e-300) for tally in tallies])
        self._log_prior = log_shares.reshape(-1, len(SIZES)) - np.log(SPREADS)
        self._log_prior -= (SIZES / SPREADS) ** 2 / 2
