"""Contribution and ROI by group and driver, for the pages and the report."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from apportion.charts.groups import heat_map
from apportion.drivers import DriverResult
from apportion.drivers.budget import ReturnsResult
from apportion.drivers.budget.measures import CONTRIBUTION, MARGINAL_ROI, ROI, SPEND_NOW
from apportion.drivers.channel_groups import ChannelGroups
from apportion.drivers.measures.by_group import item_name
from apportion.drivers.measures.catalogue import CONTRIBUTION_SHARE
from apportion.drivers.records import Records
from apportion.report.blocks import Chart, Format, Table
from apportion.report.breakdown import USUAL, Breakdown, indented
from apportion.report.columns import written_intervals
from apportion.report.paid_rows import SUBTOTAL_OF
from apportion.results import Measure, tidy
from apportion.wording import listing, number, percent

_MOST_DRAWN = 25  # Groups: as many rows as fit on a printed page.
_POOLED = "Groups are pooled: one whose records say little stays near the common effect."


def has_groups(result: DriverResult) -> bool:
    return len(result.records.groups) > 1


def contribution_blocks(
    result: DriverResult, breakdown: Breakdown = USUAL
) -> tuple[Chart | Table, ...]:
    if not has_groups(result):
        return ()
    found, settings, records = result.contributions, result.settings, result.records
    drivers = [settings.drivers[j] for j in np.argsort(-result.increments.each[0], kind="stable")]
    table = tidy(result.by_group.rows)
    shares, type1 = (
        _cells(table, each, records, drivers, breakdown)
        for each in (CONTRIBUTION_SHARE, CONTRIBUTION)
    )
    type1 = _as_shown(type1, result, breakdown)
    frame = pd.DataFrame(
        {
            "Group": type1["group"],
            "Driver": type1["label"],
            CONTRIBUTION.title: type1["estimate"],
            "Interval": written_intervals(type1),
            CONTRIBUTION_SHARE.title: shares["estimate"],
            "Share interval": written_intervals(shares, percent),
        }
    )
    shown, write = (shares, percent) if found.shares_apply else (type1, number)
    what = f"share of the group's {settings.target}" if found.shares_apply else "contribution"
    caption = f"Each driver's {what}{result.in_window}. {_about(result)}"
    finding = _widest_spread(shown[shown["is_drawn"]], write)
    figure = heat_map(_largest(shown), write, 0.0)
    formats: dict[str, Format] = {CONTRIBUTION_SHARE.title: "percent"}
    formats |= dict.fromkeys((CONTRIBUTION.title, "Interval"), "outcome")
    return (
        Chart(f"Contributions by {settings.group}", figure, caption, finding),
        Table(
            f"Contributions in each {settings.group}",
            frame if found.shares_apply else frame.iloc[:, :-2],
            f"In {settings.target} {breakdown.scope(result)}.",
            formats,
            {CONTRIBUTION.title: CONTRIBUTION.meaning},
            finding=finding,
        ),
    )


def roi_blocks(
    returns: ReturnsResult, names: list[str], unit: str, breakdown: Breakdown = USUAL
) -> tuple[Chart | Table, ...]:
    drivers, records = returns.drivers, returns.drivers.records
    names = [name for name in names if name in drivers.settings.drivers]
    if not has_groups(drivers) or not names:
        return ()
    spend, type1, roi, marginal = (
        _cells(returns.by_group, each, records, names, breakdown)
        for each in (SPEND_NOW, CONTRIBUTION, ROI, MARGINAL_ROI)
    )
    spend, type1 = (_as_shown(cells, drivers, breakdown) for cells in (spend, type1))
    frame = pd.DataFrame(
        {
            "Group": roi["group"],
            "Driver": roi["label"],
            SPEND_NOW.title: spend["estimate"],
            CONTRIBUTION.title: type1["estimate"],
            ROI.title: roi["estimate"],
            "ROI interval": written_intervals(roi),
            MARGINAL_ROI.title: marginal["estimate"],
            "Marginal interval": written_intervals(marginal),
        }
    )
    spent = spend["estimate"][spend["is_drawn"]]
    usual = float((roi["estimate"] * spent).sum() / spent.sum())
    caption = (
        f"In {unit}{drivers.in_window}. Blue is above the average of {number(usual)}, and orange "
        f"below it. {_about(drivers)}"
    )
    note = f"Spend and contribution are {breakdown.scope(drivers)}."
    if national := [n for n in names if records.costs.money_column(n) in records.national]:
        note += f" The national spend on {listing(national)} is shared out by size."
    group, finding = drivers.settings.group, _best_and_worst(roi[roi["is_drawn"]])
    return (
        Chart(f"ROI by {group}", heat_map(_largest(roi), number, usual), caption, finding, True),
        Table(
            f"ROI in each {group}",
            frame,
            note,
            {SPEND_NOW.title: "money", CONTRIBUTION.title: "outcome"},
            {each.title: each.meaning for each in (CONTRIBUTION, ROI, MARGINAL_ROI)},
            finding=finding,
        ),
    )


def _cells(
    table: pd.DataFrame,
    measure: Measure,
    records: Records,
    drivers: Sequence[str],
    breakdown: Breakdown,
) -> pd.DataFrame:
    """One row for each group, the largest first, and each driver or channel group."""
    sizes = {name: records.sizes[records.group_codes[at[0]]] for name, at in records.groups.items()}
    channels = ChannelGroups(records.settings.channel_groups, drivers)
    outline, drawn = channels.outline(), breakdown.rows(channels)
    pairs = [(group, row) for group in sorted(sizes, key=lambda g: -sizes[g]) for row in outline]
    found = table[table["measure"].isin([measure.key, SUBTOTAL_OF[measure].key])].set_index("item")
    found = found.loc[[item_name(row.name, group) for group, row in pairs]].reset_index(drop=True)
    cells = [(group, row.name, indented(row), row in drawn) for group, row in pairs]
    return pd.DataFrame(cells, columns=["group", "driver", "label", "is_drawn"]).join(found)


def _as_shown(cells: pd.DataFrame, result: DriverResult, breakdown: Breakdown) -> pd.DataFrame:
    """From means per record to each group's totals, where the page shows totals."""
    if not breakdown.in_totals(result):
        return cells
    sizes = [len(result.records.groups[name]) for name in cells["group"]]
    return cells.assign(**{end: cells[end] * sizes for end in ("estimate", "lower", "upper")})


def _largest(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[cells["is_drawn"] & cells["group"].isin(cells["group"].unique()[:_MOST_DRAWN])]


def _about(result: DriverResult) -> str:
    said = [f"Ranges are {result.settings.level:.0%} intervals. {_POOLED}"]
    if len(result.records.groups) > _MOST_DRAWN:
        said.append(f"The {_MOST_DRAWN} largest are drawn, and the table has them all.")
    return " ".join(said)


def _widest_spread(cells: pd.DataFrame, write: Callable[[float], str]) -> str:
    known = cells.dropna(subset="estimate")
    if known.empty:
        return "No driver has a known effect"
    by_driver = known.groupby("driver")["estimate"]
    name = (by_driver.max() - by_driver.min()).idxmax()
    ranked = known[known["driver"] == name].sort_values("estimate")
    low, high = ranked.iloc[0], ranked.iloc[-1]
    return (
        f"{name} varies most: from {write(low['estimate'])} in {low['group']} "
        f"to {write(high['estimate'])} in {high['group']}"
    )


def _best_and_worst(rois: pd.DataFrame) -> str:
    """By their intervals, so that a cell of which little is known does not top the list."""
    known = rois.dropna(subset=["lower", "upper"])
    if known.empty or known["lower"].max() <= known["upper"].min():
        return "The data cannot tell the ROI in one group from that in another"
    best, worst = (
        f"{cell['driver']} in {cell['group']} ({number(cell['estimate'])})"
        for cell in (known.iloc[known["lower"].argmax()], known.iloc[known["upper"].argmin()])
    )
    return f"ROI is most surely high for {best}, and low for {worst}"
