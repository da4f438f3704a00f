"""The standard errors of the attribution."""

from typing import Any

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.stats.markov.chain import Chain
from apportion.stats.markov.removal import Attribution, Removal, ratio, removals, shared_out

SKETCH = 256
"""Paths are perturbed at random in this many groups, whose spread gives the standard errors.

Each error is then itself uncertain by about 1/√(2 × 256), or 4%.
"""


def solve(chain: Chain) -> tuple[Attribution, Attribution]:
    """The exact attribution, and its standard errors."""
    noise, totals = _Noise(chain), chain.rewards.sum(axis=0)
    lost = np.zeros((len(chain.paths.channels), len(totals), 1))
    shifts = np.zeros((len(lost), len(totals), SKETCH))
    for code, removal in enumerate(removals(chain)):
        lost[code, :, 0], shifts[code] = removal.lost, noise.in_totals - noise.in_kept(removal)
    share = ratio(lost, lost.sum(axis=0))
    scale = ratio(totals[:, None], lost.sum(axis=0))
    credit_shifts = share * noise.in_totals + scale * (shifts - share * shifts.sum(axis=0))
    effect = ratio(lost[:, 0], totals[:1])
    effect_shifts = ratio(shifts[:, 0] - effect * noise.in_totals[0], totals[:1])
    error = np.linalg.norm(credit_shifts, axis=-1)
    errors = Attribution(error[:, 0], error[:, -1], np.linalg.norm(effect_shifts, axis=-1))
    return shared_out(lost[:, :, 0], totals), errors


class _Noise:
    """The delta method, with each path's counts perturbed by their Poisson standard deviation."""

    def __init__(self, chain: Chain) -> None:
        paths, rng = chain.paths, np.random.default_rng(0)
        group = np.arange(len(paths)) * SKETCH // len(paths)
        signs = (rng.integers(0, 2, (3, len(paths)), np.int8) * 2.0 - 1) * (paths.lengths > 0)
        root = np.sqrt(paths.conversions)
        outcomes = [signs[0] * root]
        if paths.value is not None:
            own_spread = signs[1] * root * np.sqrt(paths.value_variance * (paths.conversions > 1))
            outcomes.append(signs[0] * ratio(paths.value, root) + own_spread)
        weights = outcomes[0] + signs[2] * np.sqrt(paths.nulls)

        self._chain, states, moves = chain, len(chain.visits), chain.moves
        firsts = np.searchsorted(group, np.arange(SKETCH + 1))
        made = np.repeat(weights, paths.lengths), moves.of_touch, paths.offsets[firsts]
        self._moves = _summed(*made, len(moves.channel))
        self._ends, *self._rewards = (
            _summed(jolts, chain.last_states, firsts, states) for jolts in (weights, *outcomes)
        )
        self._starts = np.bincount(group, weights, SKETCH)
        self.in_totals = np.array([np.bincount(group, jolts, SKETCH) for jolts in outcomes])

    def in_kept(self, removal: Removal) -> Floats:
        """Outcomes × groups: how each group's jolt moves what is left after a removal."""
        moves, reach = self._chain.moves, ratio(removal.visits, self._chain.visits)
        return np.array(
            [
                self._starts * worth[0]
                + self._moves @ (reach[moves.source] * (worth[moves.shorter] - worth[moves.source]))
                + rewards @ reach
                - self._ends @ (reach * worth)
                for worth, rewards in zip(removal.worth.T, self._rewards, strict=True)
            ]
        )


def _summed(values: Floats, columns: Any, bounds: Ints, width: int) -> Any:
    """A matrix whose rows lie end to end; dense where that is smaller."""
    matrix = sparse.csr_array((values, columns, bounds.astype(np.int32)), (len(bounds) - 1, width))
    return matrix.toarray() if matrix.shape[0] * width < len(values) else matrix
