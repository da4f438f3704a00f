"""Each driver's contribution in each group of a panel, per record of that group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, cast, runtime_checkable

import numpy as np

from apportion.arrays import Floats
from apportion.caching import cached_property
from apportion.drivers.measures.catalogue import (
    BASE_VALUE,
    CONTRIBUTION_SHARE,
    FINAL_SHARE,
    TYPE1,
    TYPE2,
    on_basis,
)
from apportion.drivers.measures.contributions import Decomposition, keeping, main_coalitions
from apportion.drivers.measures.increments import Increments
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.drivers.measures.subtotals import joint_contributions
from apportion.drivers.model import BASES, DriverModel, Estimates, Scenario
from apportion.drivers.records import BASE, Records
from apportion.results import Row


@runtime_checkable
class AnswersGroupsAtOnce(Protocol):
    """A model that has a quicker way than being asked `within` each group in turn."""

    def expect_in_groups(self, scenarios: Sequence[Scenario]) -> Floats: ...


def item_name(driver: str, group: str) -> str:
    return f"{driver} @ {group}"


def expect_in_groups(model: DriverModel, records: Records, scenarios: Sequence[Scenario]) -> Floats:
    """The mean target: `records.groups` × the rows of `Estimates` × scenarios."""
    # By its class, since a funnel passes on to its target's model whatever it does not define.
    if issubclass(type(model), AnswersGroupsAtOnce):
        return cast(AnswersGroupsAtOnce, model).expect_in_groups(scenarios)
    return np.array([model.within(at).expect(scenarios).rows for at in records.groups.values()])


@dataclass(frozen=True, eq=False)
class GroupContributions:
    records: Records
    parts: dict[str, Decomposition]
    """By group, on the data basis."""
    shares_apply: bool
    model: DriverModel

    @classmethod
    def of(cls, model: DriverModel, records: Records, shares_apply: bool) -> "GroupContributions":
        drivers = records.settings.drivers
        scenarios = [keeping(model, kept) for kept in main_coalitions(drivers)]
        found = [Decomposition.of(worth) for worth in expect_in_groups(model, records, scenarios)]
        raw = np.array([[each.type1, each.type2] for each in found])
        raw = with_unknown_splits(raw, records)
        raw[..., [name in model.left_out for name in drivers]] = np.nan
        parts = {
            group: Decomposition(each.factual.copy(), each.base.copy(), *pair)
            for group, each, pair in zip(records.groups, found, raw, strict=True)
        }
        return cls(records, parts, shares_apply, model)

    def final(self, group: str) -> Estimates:
        """As `Contributions.final`: each driver, and then the base."""
        each = self.parts[group]
        known = Decomposition(each.factual, each.base, *np.nan_to_num([each.type1, each.type2]))
        drivers = known.normalized()
        base = each.factual - drivers.sum(axis=1, keepdims=True)
        return Estimates(np.hstack([np.where(np.isnan(each.type1), np.nan, drivers), base]))

    def final_shares(self, group: str) -> Estimates:
        whole = self.parts[group].factual
        return Estimates(self.final(group).rows / np.where(self.shares_apply, whole, np.nan))

    @cached_property
    def increments(self) -> dict[str, Increments]:
        """By group. Only the subtotals of channel groups ask."""
        return {
            group: Increments(self.model.within(at), self.records.subset(at))
            for group, at in self.records.groups.items()
        }

    @cached_property
    def rows(self) -> list[Row]:
        return [row for group in self.parts for row in self._rows(group)]

    def _rows(self, group: str) -> Iterator[Row]:
        settings, each = self.records.settings, self.parts[group]
        *drivers, base = items = [item_name(name, group) for name in (*settings.drivers, BASE)]
        shares = Estimates(each.type1 / np.where(self.shares_apply, each.factual, np.nan))
        yield from shares.tabulate(CONTRIBUTION_SHARE, drivers, settings.level)
        yield from self.final_shares(group).tabulate(FINAL_SHARE, items, settings.level)
        if self.records.channel_groups.subtotals:
            for row in joint_contributions(self.increments[group], shares_apply=self.shares_apply):
                yield row._replace(item=item_name(row.item, group))
        for measure, named, draws in (
            (TYPE1, drivers, each.type1),
            (TYPE2, drivers, each.type2),
            (BASE_VALUE, [base], each.base),
        ):
            # A group has no distribution of the drivers but its records, so the bases coincide.
            for row in Estimates(draws).tabulate(measure, named, settings.level):
                yield from (row._replace(measure=on_basis(measure, basis).key) for basis in BASES)
