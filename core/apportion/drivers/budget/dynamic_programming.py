"""The exact best split among curves that add up, by dynamic programming."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class BestSplits:
    """For each whole number of steps, the most that sharing them out can gain."""

    gains: Floats
    _taken: list[Ints]

    @classmethod
    def of(cls, curves: Sequence[Floats]) -> "BestSplits":
        """`curves[j][k]` is the gain from giving k steps to driver j. Any shape will do."""
        gains, taken = np.zeros(1), []
        for curve in curves:
            padding = np.full(len(curve) - 1, -np.inf)
            earlier = np.lib.stride_tricks.sliding_window_view(
                np.concatenate([padding, gains, padding]), len(curve)
            )
            options = earlier[:, ::-1] + curve
            taken.append(options.argmax(axis=1))
            gains = options[np.arange(len(options)), taken[-1]]
        return cls(gains, taken)

    def split(self, steps: int) -> Ints:
        shares = np.zeros(len(self._taken), np.int64)
        for j in reversed(range(len(shares))):
            shares[j] = self._taken[j][steps]
            steps -= shares[j]
        return shares
