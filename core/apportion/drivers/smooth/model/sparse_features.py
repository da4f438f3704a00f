"""Features that depend on a record's period or group alone, kept small for a panel's sake.

Most of a panel's features are of this kind. Written out for every record, their products would
take most of the time of a fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints


class IndexedFeatures(NamedTuple):
    """A record's features are its code's column of the table, times its scale."""

    table: Floats
    codes: Ints
    scales: Floats | float = 1.0

    def written_out(self) -> Floats:
        return self.table[:, self.codes] * self.scales

    def total(self, coefficients: Floats) -> Floats:
        return (coefficients @ self.table)[self.codes] * self.scales


@dataclass(frozen=True, eq=False)
class SparseDesign:
    """Some indexed features, as their tables times a matrix with one row a code."""

    tables: list[Floats]
    entries: sparse.csr_array

    @classmethod
    def of(cls, indexed: Sequence[IndexedFeatures], weights: Floats) -> "SparseDesign":
        blocks = [
            one_a_record(codes, scales * weights, table.shape[1])
            for table, codes, scales in indexed
        ]
        return cls(
            [indexed_form.table for indexed_form in indexed], sparse.vstack(blocks, format="csr")
        )

    def by_feature(self, by_code: Floats) -> Floats:
        parts = np.split(by_code, np.cumsum([table.shape[1] for table in self.tables[:-1]]))
        return np.vstack([table @ part for table, part in zip(self.tables, parts, strict=True)])


def one_a_record(codes: Ints, values: Floats, count: int) -> sparse.csr_array:
    """Codes × records, with each record's value in the row of its code."""
    starts = np.arange(len(codes) + 1)
    return sparse.csc_array((values, codes, starts), shape=(count, len(codes))).tocsr()
