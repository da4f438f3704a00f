"""What a refresh did to each ROI, as a chart and a table."""

import pandas as pd

from apportion.charts.budget import dots
from apportion.drivers.change import RefreshResult
from apportion.drivers.change.measures import BEYOND_INTERVAL, ROI_AFTER, ROI_BEFORE, ROI_RESTATED
from apportion.drivers.measures.roi_draws import spends_above_neutral
from apportion.drivers.measures.subtotals import ALL_PAID, with_all_paid
from apportion.report.blocks import Chart, Section, Table
from apportion.report.breakdown import USUAL, Breakdown, indented, label_of
from apportion.report.budget import unit_of_roi
from apportion.report.columns import written_intervals

_MOVES = {0.0: "Within its interval", 1.0: "Beyond its interval"}


def refresh_blocks(
    result: RefreshResult, value: float | None = None, breakdown: Breakdown = USUAL
) -> tuple[Chart, Table]:
    """Both sides have today's `value` of the target, so that only the data differ."""
    unit = unit_of_roi(result.drivers.settings.target, value)
    drivers, groups = result.drivers, result.drivers.channel_groups
    moves = result.measure(BEYOND_INTERVAL.key)["estimate"]
    spends = spends_above_neutral(drivers.model, drivers.records, drivers.source)
    outline = with_all_paid(groups, groups.outline(spends), spends)
    rows = [row for row in outline if row.name in moves.index]
    names, sides = [row.name for row in rows], (ROI_BEFORE, ROI_RESTATED, ROI_AFTER)
    before, restated, now = ((value or 1.0) * result.measure(side.key).loc[names] for side in sides)
    frame = pd.DataFrame(
        {
            "Driver": list(map(indented, rows)),
            ROI_BEFORE.title: before["estimate"].to_numpy(),
            "Its interval": written_intervals(before),
            ROI_RESTATED.title: restated["estimate"].to_numpy(),
            "The move": [_MOVES.get(moves[name], "Not known") for name in names],
            ROI_AFTER.title: now["estimate"].to_numpy(),
            "Interval now": written_intervals(now),
        }
    )
    earlier = result.earlier
    dates = " over the same dates, {} to {}".format(*earlier.ends) if earlier.ends else ""
    caption = f"What {earlier.source} gave, beside what the new fit gives{dates}."
    wanted = {ALL_PAID, *result.moved, *(row.name for row in breakdown.rows(groups))}
    drawn = [row for row in rows if row.name in wanted] or rows
    shown = [row.name for row in drawn]
    series = {ROI_RESTATED.title: restated.loc[shown], ROI_BEFORE.title: before.loc[shown]}
    beyond = len(result.moved)
    finding = f"Newer data moved {beyond or 'none'} of the ROIs beyond their earlier intervals"
    figure = dots(list(map(label_of, drawn)), series, unit)
    terms = {side.title: side.meaning for side in sides}
    return (
        Chart("ROI before and after the refresh", figure, caption, finding),
        Table("What the refresh changed", frame, f"In {unit}.", {}, terms, len(frame), finding),
    )


def section(result: RefreshResult) -> Section:
    return Section("What the refresh changed", result, refresh_blocks(result))
