"""The figures of channel groups, and of all paid drivers together, from the joint draws."""

from collections.abc import Iterator, Sequence

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.channel_groups import ChannelGroups, OutlineRow
from apportion.drivers.measures.catalogue import ROI, SUBTOTAL_ROI, SUBTOTAL_SHARE, SUBTOTAL_TYPE1
from apportion.drivers.measures.contributions import Contributions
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


def per_spend(
    groups: ChannelGroups, rows: Sequence[OutlineRow], earned: Floats, spends: Floats
) -> Floats:
    """What each row's drivers earned for each 1 that they spent. A spend of NaN does not count."""
    spent = groups.summed(np.nan_to_num(spends), rows)
    together = groups.summed(np.where(np.isnan(spends), 0, earned), rows)
    return together / np.where(spent > 0, spent, np.nan)


def subtotal_rows(
    groups: ChannelGroups, found: Contributions, spends: Floats, level: float
) -> Iterator[Row]:
    """For the driver analysis's table: each group's contribution, and every ROI."""
    type1, subtotals = found.bases["data"].type1, groups.subtotals
    for measure, parts in ((SUBTOTAL_SHARE, found.final_shares.rows), (SUBTOTAL_TYPE1, type1)):
        sums = Estimates(groups.summed(parts, subtotals))
        yield from sums.tabulate(measure, [row.name for row in subtotals], level)
    for row in with_all_paid(groups, groups.outline(), spends):
        roi = Estimates(per_spend(groups, [row], type1, spends))
        yield from roi.tabulate(SUBTOTAL_ROI if row.is_group else ROI, [row.name], level)
