"""A network with its weights, as the rest of the product uses it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.neural import model
from apportion.journeys.neural.inputs import Placed, Reader
from apportion.journeys.neural.settings import Kind, SequenceSettings

_NODES = 10
"""Of the Gauss-Legendre rule that integrates gradients."""


@dataclass(frozen=True, eq=False)
class SequenceNetwork:
    reader: Reader
    layout: model.WeightLayout
    anchors: model.Anchors
    moves: NDArray[np.float32]
    slope: float = 1.0
    shift: float = 0.0
    """With `slope`, calibrates the log odds."""

    @classmethod
    def untrained(
        cls, kind: Kind, reader: Reader, journeys: Journeys, settings: SequenceSettings
    ) -> Self:
        usual_odds = logit(journeys.conversions.sum() / journeys.weights.sum())
        design = model.design(kind, settings.hidden_units, reader, usual_odds, settings.seed)
        return cls(reader, *design, np.zeros(len(design[1].start), np.float32))

    def predict(self, journeys: Journeys) -> Floats:
        """Each journey's chance of converting."""
        return np.asarray(expit(self.log_odds(journeys)))

    def log_odds(self, journeys: Journeys) -> Floats:
        found = np.empty(len(journeys))
        for placed, output in self._outputs(journeys):
            found[placed.journeys] = np.asarray(output.log_odds).ravel()[placed.ends]
        return self.slope * found + self.shift

    def base_chance(self, journeys: Journeys) -> Floats:
        """Each journey's chance of converting with no touch at all."""
        if journeys.traits is None:
            kinds = first = np.zeros(1, np.int64)
        else:
            rows = journeys.traits.groupby(list(journeys.traits), dropna=False, observed=True)
            _, first, kinds = np.unique(rows.ngroup(), return_index=True, return_inverse=True)
        alike = journeys.take(first)
        chance = self.predict(alike.keep_touches(np.zeros(len(alike.codes), bool)))
        return np.resize(chance[kinds], len(journeys))

    def loss(self, journeys: Journeys) -> float:
        """The log loss for each person."""
        log_odds = self.log_odds(journeys)
        total = journeys.nulls @ log_odds - journeys.weights @ log_expit(log_odds)
        return float(total / journeys.weights.sum())

    def attention(self, journeys: Journeys) -> Floats:
        """For each touch, its share of its journey's attention."""
        found = np.zeros(len(journeys.codes) + 1)
        for placed, output in self._outputs(journeys):
            found[placed.touches] = output.attention
        return found[:-1] / sums(journeys.owner, found[:-1], len(journeys))[journeys.owner]

    def integrated_gradients(self, journeys: Journeys) -> Floats:
        """For each touch, its part of the rise in chance from a journey of empty touches.

        After Sundararajan, Taly and Yan (2017).
        """
        found = np.zeros(len(journeys.codes) + 1)
        nodes, weights = np.polynomial.legendre.leggauss(_NODES)
        for placed in self.reader.batches(journeys):
            batch = placed.batch
            for node, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
                faint = batch._replace(presence=np.float32(node) * batch.presence)
                outputs = model.presence_slopes(self.layout, self.anchors, self.moves, faint)
                log_odds, slopes = map(np.asarray, outputs)
                chance = expit(self.slope * log_odds + self.shift)
                found[placed.touches] += weight * self.slope * chance * (1 - chance) * slopes
        return found[:-1]

    def _outputs(self, journeys: Journeys) -> Iterator[tuple[Placed, model.Output]]:
        """Each batch is started before the last is handed on, so that cutting overlaps running."""
        waiting: list[tuple[Placed, model.Output]] = []
        for placed in self.reader.batches(journeys):
            output = model.predict(self.layout, self.anchors, self.moves, placed.batch)
            yield from waiting
            waiting = [(placed, output)]
        yield from waiting
