"""Each channel's spend, ROI and marginal ROI in each group of a panel, per record of that group."""

from collections.abc import Iterator

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import WIDE_STRIDE, Channels
from apportion.drivers.budget.costs import spend_in
from apportion.drivers.budget.measures import CONTRIBUTION, MARGINAL_ROI, ROI, SPEND_NOW
from apportion.drivers.budget.subtotals import DriverMoney, joint_returns
from apportion.drivers.budget.value import Valuation
from apportion.drivers.measures.by_group import expect_in_groups, item_name
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.drivers.model import Estimates, Scaled, quick_factor
from apportion.results import Row

_STRIDE = (quick_factor(0.95), quick_factor(1.05))  # The slope between them is that of today.


def group_rows(
    drivers: DriverResult, channels: Channels, valuation: Valuation, level: float
) -> Iterator[Row]:
    """Of the drivers that cost something. A group that had none of a spend has no ROI for it."""
    records, names = drivers.records, drivers.settings.drivers
    paid = [name for name in names if channels[name].spend]
    if not paid or not records.groups:
        return
    places = [names.index(name) for name in paid]
    spends = np.column_stack([spend_in(drivers, name, records.costs[name]) for name in paid])
    above = spends * np.column_stack([_share_above_neutral(drivers, channels, n) for n in paid])
    rises = _rises(drivers, channels)[..., places]

    def by_driver(of_paid: Floats) -> Floats:
        columns = np.full((*of_paid.shape[:-1], len(names)), np.nan)
        columns[..., places] = of_paid
        return columns

    for (group, at), rise in zip(records.groups.items(), rises, strict=True):
        items = [item_name(name, group) for name in paid]
        values = np.array([valuation.of_drivers([name], at) for name in paid])
        spend, bought = spends[at].mean(axis=0), above[at].mean(axis=0)
        type1 = drivers.by_group.parts[group].type1[:, places]
        yield from map(SPEND_NOW.row, items, spend.tolist())
        for measure, draws in (
            (CONTRIBUTION, type1),
            (ROI, values * type1 / np.where(bought > 0, bought, np.nan)),
            (MARGINAL_ROI, values * rise / np.where(spend > 0, spend, np.nan)),
        ):
            yield from Estimates(draws).tabulate(measure, items, level)
        if rows := [row for row in drivers.channel_groups.subtotals if {*row.drivers} & {*paid}]:
            slopes = rise / np.where(spend > 0, spend, np.nan)
            money = DriverMoney(*map(by_driver, (spend, bought, values, slopes)))
            for row in joint_returns(drivers.by_group.increments[group], rows, money, level):
                yield row._replace(item=item_name(row.item, group))


def _share_above_neutral(drivers: DriverResult, channels: Channels, name: str) -> Floats:
    """Of each record's spend, as in its group: the part that bought the contribution."""
    records, channel = drivers.records, channels[name]
    if records.kinds[name] == "category" or np.isnan(channel.above_neutral):
        return np.full(len(records), channel.above_neutral / channel.spend)
    means = records.table[name].groupby(records.group_codes).transform("mean").to_numpy(float)
    neutral = float(drivers.model.neutral[name]) * records.neutral_shares(name)
    shares: Floats = 1 - np.divide(neutral, means, out=np.ones_like(means), where=means > 0)
    return shares


def _rises(drivers: DriverResult, channels: Channels) -> Floats:
    """Groups × rows × drivers: the slope of the target along the factor on each driver's spend."""
    names = drivers.settings.drivers
    moves = np.array([bool(channels[name].spend) and not channels[name].stuck for name in names])
    wide = 1 - WIDE_STRIDE[0], 1 + WIDE_STRIDE[1]
    strides = [_STRIDE if drivers.model.steps(name) is None else wide for name in names]
    scenarios = [
        {name: Scaled(factor)} if moving else {}
        for name, moving, stride in zip(names, moves, strides, strict=True)
        for factor in stride
    ]
    expected = expect_in_groups(drivers.model, drivers.records, scenarios)
    slopes = (expected[..., 1::2] - expected[..., ::2]) / np.diff(strides)[:, 0]
    return np.where(moves, with_unknown_splits(slopes, drivers.whole.records), np.nan)
