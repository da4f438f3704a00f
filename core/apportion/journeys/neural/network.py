"""A network with its weights, as the rest of the product uses it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, log_expit, logit

from apportion.arrays import Floats
from apportion.journeys.journeys import Journeys, sums
from apportion.journeys.neural import model
from apportion.journeys.neural.inputs import Placed, Reader
from apportion.journeys.neural.settings import Kind, SequenceSettings

_NODES = 10
"""Of the Gauss-Legendre rule that integrates gradients."""
_SLOPE_SPREAD = 0.1
"""Of the prior on calibration's log slope, which a few validation users must not swing."""


@dataclass(frozen=True, eq=False)
class Network:
    reader: Reader
    layout: model.Layout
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
        for placed, output in self._run(model.predict, self.reader.batches(journeys)):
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
        return _misfit(self.log_odds(journeys), journeys) / float(journeys.weights.sum())

    def attention(self, journeys: Journeys) -> Floats:
        """For each touch, its share of its journey's attention."""
        found = np.zeros(len(journeys.codes) + 1)
        for placed, output in self._run(model.predict, self.reader.batches(journeys)):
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
                chance = expit(self.slope * log_odds.ravel()[batch.end] + self.shift)
                found[placed.touches] += weight * self.slope * chance * (1 - chance) * slopes
        return found[:-1]

    def calibrated(self, unseen: Journeys, seen: Journeys) -> Self:
        """Platt scaling: its slope from journeys not trained on, and its level from all."""
        raw = replace(self, slope=1.0, shift=0.0)
        odds = raw.log_odds(unseen)

        def misfit(log_slope: float) -> float:
            scaled = np.exp(log_slope) * odds
            levelled = scaled + _shift(scaled, unseen)
            return _misfit(levelled, unseen) + (log_slope / _SLOPE_SPREAD) ** 2 / 2

        best = minimize_scalar(misfit, bounds=(-2, 1), options={"xatol": 1e-3})
        return replace(raw, slope=float(np.exp(best.x))).levelled(seen)

    def levelled(self, journeys: Journeys) -> Self:
        """Shifted to expect as many conversions of these journeys as there were."""
        return replace(self, shift=self.shift + _shift(self.log_odds(journeys), journeys))

    def _run(
        self, function: Callable[..., Any], batches: Iterable[Placed]
    ) -> Iterator[tuple[Placed, Any]]:
        """Each batch is started before the last is handed on, so that cutting overlaps running."""
        started = ((b, function(self.layout, self.anchors, self.moves, b.batch)) for b in batches)
        for finished, _ in pairwise(chain(started, [None])):
            assert finished is not None
            yield finished


def _misfit(log_odds: Floats, journeys: Journeys) -> float:
    return float(journeys.nulls @ log_odds - journeys.weights @ log_expit(log_odds))


def _shift(log_odds: Floats, journeys: Journeys) -> float:
    def excess(shift: float) -> float:
        return float(journeys.weights @ expit(log_odds + shift) - journeys.conversions.sum())

    reach = np.abs(log_odds).max() + 40
    return float(brentq(excess, -reach, reach, xtol=1e-7))
