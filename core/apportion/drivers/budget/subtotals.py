"""Spend and ROI of each channel group, and of all paid drivers together."""

from collections.abc import Iterator, Mapping

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import Channels
from apportion.drivers.budget.measures import SUBTOTAL_MARGINAL_ROI, SUBTOTAL_SPEND
from apportion.drivers.data.causal_graph import CausalGraph
from apportion.drivers.measures.catalogue import SUBTOTAL_ROI, SUBTOTAL_TYPE1
from apportion.drivers.measures.subtotals import joint_rois, joint_worth, with_all_paid
from apportion.drivers.model import Estimates
from apportion.results import Row


def subtotal_returns(
    drivers: DriverResult,
    channels: Channels,
    marginal: Mapping[str, Floats],
    values: Floats,
    level: float,
) -> Iterator[Row]:
    """A free driver in a group counts in none of these, or it would flatter the group's ROI."""
    groups, increments = drivers.channel_groups, drivers.increments
    fitted = [channels[name] for name in groups.drivers]
    spends = np.array([channel.spend or np.nan for channel in fitted])
    rows = with_all_paid(groups, groups.subtotals, spends)
    names = [row.name for row in rows]
    yield from map(SUBTOTAL_SPEND.row, names, groups.summed(np.nan_to_num(spends), rows))

    above_neutral = np.array([channel.above_neutral for channel in fitted])
    movable = np.where([name in marginal for name in groups.drivers], spends, np.nan)
    flat = np.zeros_like(increments.base)
    slopes = np.column_stack([marginal.get(name, flat) for name in groups.drivers])
    moved = groups.summed(np.nan_to_num(movable), rows)
    gained = groups.summed(values * slopes * np.nan_to_num(movable), rows)
    # The slopes of a driver and of one that it feeds overlap, so they have no sum.
    graph = CausalGraph.of(drivers.settings)
    fed = [{follower for name in row.drivers for follower in graph.followers(name)} for row in rows]
    are_apart = np.array([fed[j].isdisjoint(row.drivers) for j, row in enumerate(rows)], bool)
    for measure, figures in (
        (SUBTOTAL_TYPE1, joint_worth(increments, rows, np.sign(spends))),
        (SUBTOTAL_ROI, joint_rois(increments, rows, above_neutral, values)),
        (SUBTOTAL_MARGINAL_ROI, gained / np.where(are_apart & (moved > 0), moved, np.nan)),
    ):
        yield from Estimates(figures).tabulate(measure, names, level)
