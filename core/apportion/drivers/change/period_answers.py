"""What the drivers cost and contributed in one period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.analysis import DriverResult
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.increments import Increments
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

    @cached_property
    def increments(self) -> Increments:
        return Increments(self.model, self.records)

    def rois(self, rows: Sequence[OutlineRow]) -> Floats:
        return joint_rois(self.increments, rows, self.spends)

    @cached_property
    def spends(self) -> Floats:
        """Above the neutral level, as ROI counts it. NaN for a driver without a cost."""
        return spends_above_neutral(self.model, self.records, self.fit.source)

    def contributions_at(self, factors: Mapping[str, float]) -> Floats:
        """Each driver's contribution had it alone been scaled by its factor."""
        return self.increments.each_in({name: Scaled(by) for name, by in factors.items()})
