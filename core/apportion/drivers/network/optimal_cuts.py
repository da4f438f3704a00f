"""The cuts that keep the most of a variable's variance: k-means in one dimension."""

import numpy as np

from apportion.arrays import Floats, Ints

EXACT_UP_TO = 400
"""Distinct values. With more, the search starts on a grid of this size and then zooms in."""
_WINDOW = np.arange(-24, 25)  # Strides either side of a cut, in each closer search.


class SortedValues:
    """Values in order. A position is a place between two unequal values, where a cut can go."""

    def __init__(self, values: Floats, *, smallest: int) -> None:
        self.values = np.sort(values)
        self.smallest = smallest
        self._positions = np.flatnonzero(self.values[1:] != self.values[:-1]) + 1

    def edges(self, cuts: Floats) -> Ints:
        """Where each state starts, and where the last one ends."""
        return np.r_[0, np.searchsorted(self.values, cuts, side="right"), len(self.values)]  # type: ignore[no-any-return]

    def cuts_near(self, ranks: Ints) -> Floats:
        """Cuts halfway between neighbouring values, at the first position from each rank."""
        if not len(self._positions):
            return np.empty(0)
        positions = self._positions[np.unique(self._index_from(ranks))]
        below, above = self.values[positions - 1], self.values[positions]
        cuts: Floats = np.minimum((below + above) / 2, np.nextafter(above, below))
        return cuts

    def optimal_cuts(self, states: int, *, choose: bool) -> Floats:
        """The best cuts for `states` states, or for as many as a description length favours."""
        if not len(self._positions) or states < 2:
            return np.empty(0)
        size, centred = len(self.values), self.values - self.values.mean()
        sums = np.zeros(size + 1)
        np.cumsum(centred, out=sums[1:])
        sums /= np.sqrt(centred @ centred)
        paths = self._best_paths(sums, [self._grid()] * (states - 1))
        if choose:
            # Bits for what the states leave unexplained, and for a value and a cut each.
            unexplained = size * (1 - np.array([r2 for r2, _ in paths])) / (2 * np.log(2))
            bits = unexplained + np.arange(len(paths)) * np.log2(size)
            paths = paths[: max(int(bits.argmin()), 1) + 1]
        return self.cuts_near(self._zoomed(sums, paths[-1][1]))

    def _index_from(self, ranks: Ints) -> Ints:
        return np.searchsorted(self._positions, ranks).clip(max=len(self._positions) - 1)

    def _grid(self) -> Ints:
        if len(self._positions) <= EXACT_UP_TO:
            return self._positions
        # Even steps in rank suit the bulk, and even steps in value suit a long tail.
        low, high = self.smallest, max(self.smallest, len(self.values) - self.smallest)
        by_rank = np.linspace(low, high, EXACT_UP_TO // 2).astype(np.int64)
        span = self.values[np.clip([low, high], 0, len(self.values) - 1)]
        by_value = np.searchsorted(self.values, np.linspace(span[0], span[1], EXACT_UP_TO // 2))
        return self._positions[np.unique(self._index_from(np.r_[by_rank, by_value]))]

    def _zoomed(self, sums: Floats, path: Ints) -> Ints:
        """Search ever finer windows around all the cuts at once, until none moves."""
        if len(self._positions) <= EXACT_UP_TO or not len(path):
            return path
        stride = len(self._positions) // EXACT_UP_TO
        while True:
            around = self._index_from(path)[:, None] + stride * _WINDOW
            windows = self._positions[around.clip(0, len(self._positions) - 1)]
            previous, path = path, self._best_paths(sums, list(windows))[-1][1]
            if np.array_equal(previous, path):
                if stride == 1:
                    return path
                stride = max(1, stride // 8)

    def _best_paths(self, sums: Floats, choices: list[Ints]) -> list[tuple[float, Ints]]:
        """R² and positions for 0, 1, 2… cuts, by dynamic programming. Cut i is in `choices[i]`."""

        def explained(starts: Ints, ends: Ints) -> Floats:
            sizes = ends[:, None] - starts
            r2 = (sums[ends][:, None] - sums[starts]) ** 2 / np.maximum(sizes, 1)
            return np.where(sizes >= self.smallest, r2, -np.inf)

        found = [(0.0, np.empty(0, np.int64))]
        starts, score, paths = np.zeros(1, np.int64), np.zeros(1), np.empty((1, 0), np.int64)
        gains, was_square = np.empty(0), False
        for ends in choices:
            if not (was_square and ends is starts):
                gains, was_square = explained(starts, ends), ends is starts
            before = (gains + score).argmax(axis=1)
            score = gains[np.arange(len(ends)), before] + score[before]
            starts, paths = ends, np.column_stack([paths[before], ends])
            total = score + explained(ends, np.array([len(self.values)]))[0]
            if not np.isfinite(total.max()):
                break
            found.append((float(total.max()), paths[total.argmax()]))
        return found
