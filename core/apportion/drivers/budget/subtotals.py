"""Spend and ROI of each channel group, and of all paid drivers together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import Channels
from apportion.drivers.budget.measures import SUBTOTAL_MARGINAL_ROI, SUBTOTAL_SPEND
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.data.causal_graph import CausalGraph
from apportion.drivers.measures.catalogue import SUBTOTAL_ROI, SUBTOTAL_TYPE1
from apportion.drivers.measures.increments import Increments
from apportion.drivers.measures.subtotals import joint_rois, joint_worth, with_all_paid
from apportion.drivers.model import Estimates
from apportion.results import Row


class DriverMoney(NamedTuple):
    """A column for each driver. NaN where it has no cost, or its spend cannot be scaled."""

    spends: Floats
    above_neutral: Floats
    values: Floats
    slopes: Floats


def subtotal_returns(
    drivers: DriverResult,
    channels: Channels,
    marginal: Mapping[str, Floats],
    values: Floats,
    level: float,
) -> Iterator[Row]:
    groups, increments = drivers.channel_groups, drivers.increments
    fitted = [channels[name] for name in groups.drivers]
    spends = np.array([channel.spend or np.nan for channel in fitted])
    above_neutral = np.array([channel.above_neutral for channel in fitted])
    unknown = np.full_like(increments.base, np.nan)
    slopes = np.column_stack([marginal.get(name, unknown) for name in groups.drivers])
    rows = with_all_paid(groups, groups.subtotals, spends)
    yield from joint_returns(
        increments, rows, DriverMoney(spends, above_neutral, values, slopes), level
    )


def joint_returns(
    increments: Increments, rows: Sequence[OutlineRow], money: DriverMoney, level: float
) -> Iterator[Row]:
    """A free driver in a group counts in none of these, or it would flatter the group's ROI."""
    spends, above_neutral, values, slopes = money
    groups, names = increments.records.channel_groups, [row.name for row in rows]
    yield from map(SUBTOTAL_SPEND.row, names, groups.summed(np.nan_to_num(spends), rows))

    movable = np.nan_to_num(spends) * ~np.isnan(slopes[0])
    moved = groups.summed(movable, rows)
    gained = groups.summed(np.nan_to_num(values * slopes) * movable, rows)
    # The slopes of a driver and of one that it feeds overlap, so they have no sum.
    graph = CausalGraph.of(increments.records.settings)
    fed = [{follower for name in row.drivers for follower in graph.followers(name)} for row in rows]
    are_apart = np.array([fed[j].isdisjoint(row.drivers) for j, row in enumerate(rows)], bool)
    for measure, figures in (
        (SUBTOTAL_TYPE1, joint_worth(increments, rows, np.sign(spends))),
        (SUBTOTAL_ROI, joint_rois(increments, rows, above_neutral, values)),
        (SUBTOTAL_MARGINAL_ROI, gained / np.where(are_apart & (moved > 0), moved, np.nan)),
    ):
        yield from Estimates(figures).tabulate(measure, names, level)
