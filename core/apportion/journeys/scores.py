"""How well a model predicts journeys that it has not seen, and how well credit ranks channels."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys

Predict: TypeAlias = Callable[[Journeys], Floats]
"""Gives each journey's chance of converting."""
MOST_DELETIONS = 16


class Ranking(NamedTuple):
    """Journeys from the likeliest down, with a point wherever the predicted chance changes."""

    conversions: Floats
    """Running totals, from 0."""
    nulls: Floats

    @property
    def auc(self) -> float:
        """The chance that a converter is ranked above a non-converter; ties count half."""
        pairs = self.conversions[-1] * self.nulls[-1]
        return float(np.trapezoid(self.conversions, self.nulls) / pairs) if pairs else np.nan

    @property
    def auc_error(self) -> float:
        """The standard error, after DeLong and others (1988)."""
        variance = 0.0
        for own, other in (self, self[::-1]):
            if not (own[-1] and other[-1]):
                return np.nan
            beaten, share = (other[1:] + other[:-1]) / 2 / other[-1], np.diff(own) / own[-1]
            variance += share @ (beaten - share @ beaten) ** 2 / own[-1]
        return float(np.sqrt(variance))

    @property
    def precision(self) -> Floats:
        return self.conversions[1:] / (self.conversions + self.nulls)[1:]

    @property
    def pr_auc(self) -> float:
        """Average precision."""
        found = self.conversions[-1]
        return float(np.diff(self.conversions) @ self.precision / found) if found else np.nan


def ranking(journeys: Journeys, chance: Floats) -> Ranking:
    level = np.unique(-chance, return_inverse=True)[1]
    counts = (np.bincount(level, each) for each in (journeys.conversions, journeys.nulls))
    return Ranking(*(np.append(0, np.cumsum(each)) for each in counts))


class RemovalCurve(NamedTuple):
    deleted: Ints
    """How many of the best-credited channels, from 1 to all."""
    fall: Floats
    """The relative fall in predicted conversions."""

    @property
    def aure(self) -> float:
        """The mean fall over every count of channels; between measured counts, a straight line."""
        return float(np.interp(np.arange(self.deleted[-1]) + 1, self.deleted, self.fall).mean())


def removal_curve(judge: Predict, journeys: Journeys, credit: Floats) -> RemovalCurve:
    """Delete channels from the most credited down. `credit` has one number for each channel."""
    order, channels = np.argsort(-credit, kind="stable"), len(credit)
    deleted = np.arange(1, channels + 1)
    if channels > MOST_DELETIONS:
        deleted = np.unique(np.geomspace(1, channels, MOST_DELETIONS).round().astype(np.int64))
    left = np.array([journeys.weights @ judge(journeys.without(*order[:k])) for k in deleted])
    return RemovalCurve(deleted, 1 - left / (journeys.weights @ judge(journeys)))
