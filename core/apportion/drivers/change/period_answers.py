"""What the drivers cost and contributed in one period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.analysis import DriverResult
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.contributions import Decomposition, keeping, main_coalitions
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.drivers.measures.roi_draws import spends_above_neutral
from apportion.drivers.measures.subtotals import joint_rois
from apportion.drivers.model import DriverModel, Scaled
from apportion.drivers.records import Records


@dataclass(frozen=True, eq=False)
class PeriodAnswers:
    """Means per record, a column a driver: the figures that a window of the same dates has."""

    fit: DriverResult
    model: DriverModel
    records: Records

    @classmethod
    def of(cls, fit: DriverResult, positions: Ints) -> "PeriodAnswers":
        return cls(fit, fit.model.within(positions), fit.records.subset(positions))

    @property
    def contributions(self) -> Floats:
        return self._parts.normalized()

    @property
    def predicted(self) -> Floats:
        return self._parts.factual

    def rois(self, rows: Sequence[OutlineRow]) -> Floats:
        return joint_rois(self.model, self.fit.channel_groups, rows, self._parts.type1, self.spends)

    @cached_property
    def spends(self) -> Floats:
        """Above the neutral level, as ROI counts it. NaN for a driver without a cost."""
        return spends_above_neutral(self.model, self.records, self.fit.source)

    def contributions_at(self, factors: Mapping[str, float]) -> Floats:
        """Each driver's contribution had it alone been scaled by its factor."""
        drivers, worth = self.records.settings.drivers, self._worth
        raw = Decomposition.of(worth).raw("mean")
        if factors:
            with_others = [{name: Scaled(factor)} for name, factor in factors.items()]
            alone = [{**keeping(self.model, change), **change} for change in with_others]
            first, second = np.hsplit(self.model.expect([*with_others, *alone]).rows, 2)
            places = [drivers.index(name) for name in factors]
            as_they_were = worth[:, :1] + worth[:, 2 + len(drivers) :][:, places]
            raw[:, places] += (first + second - as_they_were) / 2
        return with_unknown_splits(raw, self.fit.whole.records) * self._parts.scale("mean")

    @cached_property
    def _worth(self) -> Floats:
        coalitions = main_coalitions(self.records.settings.drivers)
        return self.model.expect([keeping(self.model, kept) for kept in coalitions]).rows

    @cached_property
    def _parts(self) -> Decomposition:
        parts = Decomposition.of(self._worth)
        whole = self.fit.whole.records
        type1, type2 = (with_unknown_splits(part, whole) for part in (parts.type1, parts.type2))
        return replace(parts, type1=type1, type2=type2)
