"""Other values for the fitted records, laid out as the model reads them."""

from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.model.inputs import Encoder, Inputs


@dataclass(frozen=True, eq=False)
class FittedTimeline:
    encoder: Encoder
    inputs: Inputs
    """Of every fitted record."""
    next_records: Ints
    """For each cell, the record in it, or else the first one after it."""

    @classmethod
    def of(cls, encoder: Encoder, *, from_zero: bool) -> "FittedTimeline":
        inputs = encoder.read(from_zero=from_zero)
        order = np.argsort(inputs.cells)
        places = np.searchsorted(inputs.cells[order], np.arange(len(inputs.series[0])))
        return cls(encoder, inputs, order[places.clip(max=len(order) - 1)])

    def series(self, j: int, values: Floats) -> Floats:
        """In a gap and before the first date, an amount keeps its ratio to the next record."""
        inputs, facts = self.inputs, self.inputs.series[j]
        old, new = facts[inputs.cells], self.encoder.variables[j].steady(values, inputs.sizes)
        ratios = np.divide(new, old, out=np.ones_like(old), where=(old > 0) & (old.min() >= 0))
        series: Floats = facts * ratios[self.next_records]
        series[inputs.cells] = new
        return series
