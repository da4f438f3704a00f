"""Small pieces that the model's columns are made of."""

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints


def between_knots(values: Floats, knots: Floats) -> tuple[Ints, Floats]:
    """For each value, the knot below it and the weight of the knot above: a piecewise line."""
    place = np.interp(values, knots, np.arange(len(knots)))
    below = np.minimum(place.astype(np.int64), len(knots) - 2)
    return below, place - below


def quantile_knots(values: Floats, quantiles: tuple[float, ...]) -> Floats:
    """At least two distinct knots."""
    knots = np.unique(np.quantile(values, quantiles)) if len(values) else np.zeros(1)
    return knots if len(knots) > 1 else np.append(knots, knots + 1)


class SparseBuilder:
    """A sparse matrix in the making. Entries in one cell add up."""

    def __init__(self) -> None:
        empty = np.zeros(0, np.int32)
        self._rows, self._columns, self._values = [empty], [empty], [np.zeros(0)]

    def add(self, rows: Ints, columns: Ints | int, values: Floats | float) -> None:
        rows, all_columns, all_values = np.broadcast_arrays(rows, columns, values)
        used = all_values != 0
        self._rows.append(rows[used].astype(np.int32))
        self._columns.append(all_columns[used].astype(np.int32))
        self._values.append(all_values[used])

    def matrix(self, rows: int, columns: int) -> sparse.csr_array:
        cells = np.concatenate(self._rows), np.concatenate(self._columns)
        return sparse.coo_array((np.concatenate(self._values), cells), (rows, columns)).tocsr()
