"""The figures of channel groups, and of all paid drivers together, from the joint draws."""

from collections.abc import Iterator, Sequence

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.channel_groups import ChannelGroups, OutlineRow
from apportion.drivers.funnel.paths import counted_twice
from apportion.drivers.measures.catalogue import ROI, SUBTOTAL_ROI, SUBTOTAL_SHARE, SUBTOTAL_TYPE1
from apportion.drivers.measures.contributions import Contributions
from apportion.drivers.model import DriverModel, Estimates
from apportion.drivers.records import Records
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


def joint_type1(
    model: DriverModel,
    groups: ChannelGroups,
    rows: Sequence[OutlineRow],
    type1: Floats,
    values: Floats | None = None,
) -> Floats:
    """Each row's sum of Type 1, in which what one member brings through another counts once.

    `values` are what a unit of each driver's contribution is worth. With NaN it does not count.
    """
    values = np.ones(len(groups.drivers)) if values is None else values
    sums = groups.summed(np.where(np.isnan(values), 0, values * type1), rows)
    worth = {name: v for name, v in zip(groups.drivers, values, strict=True) if not np.isnan(v)}
    for j, row in enumerate(rows):
        if (counted := [name for name in row.drivers if name in worth])[1:]:
            sums[:, j] -= counted_twice(model, counted) * np.mean([worth[n] for n in counted])
    return sums


def joint_rois(
    model: DriverModel,
    groups: ChannelGroups,
    rows: Sequence[OutlineRow],
    type1: Floats,
    spends: Floats,
    values: Floats | float = 1.0,
) -> Floats:
    """What each row's drivers earned for each 1 that they spent. A spend of NaN does not count."""
    spent = groups.summed(np.nan_to_num(spends), rows)
    earned = joint_type1(model, groups, rows, type1, np.where(np.isnan(spends), np.nan, values))
    return earned / np.where(spent > 0, spent, np.nan)


def subtotal_rows(
    model: DriverModel, records: Records, found: Contributions, spends: Floats
) -> Iterator[Row]:
    """For the driver analysis's table: each group's contribution, and every ROI."""
    groups, level = records.channel_groups, records.settings.level
    type1, subtotals = found.bases["data"].type1, groups.subtotals
    for measure, sums in (
        (SUBTOTAL_SHARE, groups.summed(found.final_shares.rows, subtotals)),
        (SUBTOTAL_TYPE1, joint_type1(model, groups, subtotals, type1)),
    ):
        yield from Estimates(sums).tabulate(measure, [row.name for row in subtotals], level)
    for row in with_all_paid(groups, groups.outline(), spends):
        roi = Estimates(joint_rois(model, groups, [row], type1, spends))
        yield from roi.tabulate(SUBTOTAL_ROI if row.is_group else ROI, [row.name], level)
