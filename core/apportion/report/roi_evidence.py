"""What each ROI rests on, and how it went over time."""

import numpy as np
import pandas as pd

from apportion.charts import budget as charts
from apportion.drivers.budget import ReturnsResult
from apportion.drivers.channel_groups import ChannelGroups
from apportion.drivers.measures.roi_draws import spends_above_neutral
from apportion.drivers.measures.subtotals import joint_rois
from apportion.report.blocks import Chart, Table
from apportion.report.breakdown import USUAL, Breakdown, indented
from apportion.report.columns import written_intervals
from apportion.wording import count, listing


def prior_blocks(
    returns: ReturnsResult, names: list[str], unit: str, breakdown: Breakdown = USUAL
) -> tuple[Chart | Table, ...]:
    fit, level = returns.drivers.whole, returns.level
    updates = fit.roi_updates
    if not (names := [name for name in names if name in updates]):
        return ()
    rows = ChannelGroups(fit.settings.channel_groups, names).outline()
    subtotals = [row for row in rows if row.is_group]
    draws = {name: tuple(updates[name]) for name in names}
    if subtotals:
        spends = spends_above_neutral(fit.model, fit.records, fit.source)
        joint = joint_rois(fit.increments, subtotals, spends)[1:].T
        draws |= {row.name: (np.nan * at, at) for row, at in zip(subtotals, joint, strict=True)}
    # The prior's tail is so long that its mean says little, so both are given by their medians.
    points = [0.5, (1 - level) / 2, (1 + level) / 2]
    prior, posterior = (
        (returns.value or 1.0)
        * pd.DataFrame(
            [np.quantile(draws[row.name][side], points) for row in rows],
            columns=["estimate", "lower", "upper"],
        )
        for side in (0, 1)
    )
    unmoved = [name for name in names if updates[name].hardly_moved]
    caption = (
        "The prior is what a channel's ROI would be taken to be without its own records: your "
        "range, or else what is usual and what the other channels show. Lines are "
        f"{level:.0%} intervals over all records. Estimates are medians, which a long tail puts "
        "below the mean that the other tables give. "
    )
    caption += (
        f"The data hardly moved {listing(unmoved, most=20)}." if unmoved else "The data moved each."
    )
    caption += " A channel group has no prior of its own." * bool(subtotals)
    inside = next((row.drivers for row in subtotals if row.name == breakdown.opened), names)
    drawn = [j for j, row in enumerate(rows) if {*row.drivers} <= {*inside}]
    series = {
        "After the data (posterior)": posterior.iloc[drawn],
        "Before (prior)": prior.iloc[drawn],
    }
    labels = [indented(rows[j]).lstrip() for j in drawn]
    figure = charts.dots(labels, series, unit, mark=1 if returns.value else None)
    moved = len(names) - len(unmoved)
    finding = f"The data moved the ROI of {moved} of {count(len(names), 'channel')}"
    finding = finding if moved else "The data hardly moved any ROI from its prior"
    given = returns.drivers.records.roi_ranges
    sources = {name: "Your range" if name in given else "The others" for name in names}
    moves = {name: "Hardly moved it" if name in unmoved else "Moved it" for name in names}
    frame = pd.DataFrame(
        {
            "Driver": list(map(indented, rows)),
            "Prior from": [sources.get(row.name, "") for row in rows],
            "Prior interval": written_intervals(prior),
            "Posterior interval": written_intervals(posterior),
            "The data": [moves.get(row.name, "") for row in rows],
        }
    )
    table = Table(
        "Prior and posterior ROI", frame, f"In {unit}, over all records.", most_printed=len(frame)
    )
    return Chart("ROI before and after the data", figure, caption, finding), table
