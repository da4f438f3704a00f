"""The figures of channel groups, and of all paid drivers together, from the joint draws."""

from collections.abc import Iterator, Sequence

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.channel_groups import ChannelGroups, OutlineRow
from apportion.drivers.measures.catalogue import ROI, SUBTOTAL_ROI, SUBTOTAL_SHARE, SUBTOTAL_TYPE1
from apportion.drivers.measures.increments import Increments
from apportion.drivers.model import Estimates
from apportion.results import Row

ALL_PAID = "(all paid)"
"""The item that stands for all the drivers with a cost."""


def with_all_paid(
    groups: ChannelGroups, rows: Sequence[OutlineRow], paid: Floats
) -> list[OutlineRow]:
    """The rows with a paid driver, and then all of those if there are several. NaN is unpaid."""
    names = tuple(name for name, at in zip(groups.drivers, paid, strict=True) if not np.isnan(at))
    kept = [row for row in rows if set(row.drivers) & set(names)]
    return [*kept, OutlineRow(ALL_PAID, 0, names)] if names[1:] else kept


def joint_worth(increments: Increments, rows: Sequence[OutlineRow], values: Floats) -> Floats:
    """The worth of what would be lost without all of each row's drivers.

    `values` are what a unit of each driver's contribution is worth. With NaN it does not count.
    """
    groups = increments.records.channel_groups
    sums = groups.summed(np.where(np.isnan(values), 0, values * increments.each), rows)
    worth = {name: v for name, v in zip(groups.drivers, values, strict=True) if not np.isnan(v)}
    for j, row in enumerate(rows):
        if counted := [name for name in row.drivers if name in worth]:
            sums[:, j] += increments.overlap_within(counted) * np.mean([worth[n] for n in counted])
    return sums


def joint_rois(
    increments: Increments, rows: Sequence[OutlineRow], spends: Floats, values: Floats | float = 1.0
) -> Floats:
    """What each row's drivers earned for each 1 that they spent. A spend of NaN does not count."""
    spent = increments.records.channel_groups.summed(np.nan_to_num(spends), rows)
    earned = joint_worth(increments, rows, np.where(np.isnan(spends), np.nan, values))
    return earned / np.where(spent > 0, spent, np.nan)


def joint_contributions(increments: Increments, *, shares_apply: bool) -> Iterator[Row]:
    groups, level = increments.records.channel_groups, increments.records.settings.level
    lost, names = increments.of(groups.subtotals), [row.name for row in groups.subtotals]
    shares = lost / (increments.factual[:, None] if shares_apply else np.nan)
    yield from Estimates(shares).tabulate(SUBTOTAL_SHARE, names, level)
    yield from Estimates(lost).tabulate(SUBTOTAL_TYPE1, names, level)


def subtotal_rows(increments: Increments, spends: Floats, *, shares_apply: bool) -> Iterator[Row]:
    """For the driver analysis's table: each group's contribution, and every ROI."""
    groups, level = increments.records.channel_groups, increments.records.settings.level
    yield from joint_contributions(increments, shares_apply=shares_apply)
    for row in with_all_paid(groups, groups.outline(), spends):
        roi = Estimates(joint_rois(increments, [row], spends))
        yield from roi.tabulate(SUBTOTAL_ROI if row.is_group else ROI, [row.name], level)
