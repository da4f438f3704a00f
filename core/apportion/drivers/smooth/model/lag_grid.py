"""Records laid out period by period, so that each one's past lies right behind it."""

from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class LagGrid:
    """One run of cells a group, each led by `lags` cells for the time before its first date."""

    cells: Ints
    """Each record's cell."""
    starts: Ints
    """The cell of each group's first record."""
    lags: int

    @classmethod
    def of(cls, groups: Ints, periods: Ints, lags: int) -> "LagGrid":
        order = np.lexsort((periods, groups))
        first = np.diff(groups[order], prepend=groups[order[0]] - 1) != 0
        # Nothing reaches across more than `lags` periods, so a longer gap needs no more cells.
        steps = np.minimum(np.diff(periods[order], prepend=0), lags)
        sorted_cells = np.cumsum(np.where(first, lags + 1, steps))
        cells = np.empty_like(sorted_cells)
        cells[order] = sorted_cells
        return cls(cells, sorted_cells[first], lags)

    def spread(self, values: Floats, *, from_zero: bool) -> Floats:
        """A value in every cell. Missing periods are interpolated.

        Going back from a group's first date, the value fades to its mean over the opening periods.
        It is zero there if it is zero on that date, or `from_zero`.
        """
        series = np.full(self.cells.max() + 1, np.nan)
        known = ~np.isnan(values)
        series[self.cells[known]] = values[known]
        filled = np.flatnonzero(~np.isnan(series))
        if not len(filled):
            return series
        first = series[filled[np.searchsorted(filled, self.starts).clip(max=len(filled) - 1)], None]
        before = np.arange(1, self.lags + 1)
        lead = self.starts[:, None] - before
        series[lead] = first
        filled = np.flatnonzero(~np.isnan(series))
        series = np.interp(np.arange(len(series)), filled, series[filled])

        ends = np.append(self.starts[1:] - self.lags, len(series))[:, None] - 1
        opening = series[np.minimum(self.starts[:, None] + np.arange(self.lags), ends)]
        usual = opening.mean(axis=1, keepdims=True)
        series[lead] = 0 if from_zero else (first != 0) * (usual + (first - usual) * 0.5**before)
        return series
