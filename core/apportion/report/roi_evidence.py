"""What each ROI rests on, and how it went over time."""

import numpy as np
import pandas as pd

from apportion.charts import budget as charts
from apportion.drivers.budget import ReturnsResult
from apportion.drivers.model import Estimates
from apportion.report.blocks import Chart, Table
from apportion.wording import interval, listing, number


def prior_blocks(returns: ReturnsResult, names: list[str], unit: str) -> tuple[Chart | Table, ...]:
    updates, level = returns.drivers.roi_updates, returns.level
    if not (names := [name for name in names if name in updates]):
        return ()
    # The prior's tail is so long that its mean says little, so both are given by their medians.
    points = [0.5, (1 - level) / 2, (1 + level) / 2]
    prior, posterior = (
        (returns.value or 1.0)
        * pd.DataFrame(
            [np.quantile(updates[name][side], points) for name in names],
            columns=["estimate", "lower", "upper"],
        )
        for side in (0, 1)
    )
    unmoved = [name for name in names if updates[name].hardly_moved]
    caption = (
        "The prior is what a channel's ROI would be taken to be without its own records: your "
        "range, or else what is usual and what the other channels show. Lines are "
        f"{level:.0%} intervals over all records. Dots are medians, which a long tail puts below "
        "the mean that the other tables give. "
    )
    caption += (
        f"The data hardly moved {listing(unmoved, most=20)}." if unmoved else "The data moved each."
    )
    series = {"After the data (posterior)": posterior, "Before (prior)": prior}
    figure = charts.dots(names, series, unit, mark=1 if returns.value else None)
    given = returns.drivers.records.roi_ranges
    frame = pd.DataFrame(
        {
            "Driver": names,
            "Prior from": ["Your range" if name in given else "The others" for name in names],
            "Prior interval": list(map(interval, prior["lower"], prior["upper"])),
            "Posterior interval": list(map(interval, posterior["lower"], posterior["upper"])),
            "The data": ["Hardly moved it" if name in unmoved else "Moved it" for name in names],
        }
    )
    table = Table(
        "Prior and posterior ROI", frame, f"In {unit}, over all records.", most_printed=len(frame)
    )
    return Chart("ROI before and after the data", figure, caption), table


def period_blocks(returns: ReturnsResult, names: list[str], unit: str) -> tuple[Chart | Table, ...]:
    drivers = returns.drivers
    paid = list(drivers.records.unit_costs)
    names = [name for name in names if name in paid and name not in drivers.model.left_out]
    if not names or len(drivers.roi_by_period) < 2:
        return ()
    places, frames = [paid.index(name) for name in names], {}
    for label, rois in drivers.roi_by_period.items():
        shown = Estimates((returns.value or 1.0) * rois.rows[:, places])
        ends = np.column_stack([shown.value, *shown.interval(returns.level)])
        frames[label] = pd.DataFrame(ends, names, ["estimate", "lower", "upper"])
    drifting = [name for name in names if name in drivers.model.drifting]
    cells = {label: [_written(*row) for row in f.to_numpy()] for label, f in frames.items()}
    drifts = ["Changes" if name in drifting else "Steady" for name in names]
    caption = (
        f"In {unit}{f', in {listing(drivers.records.groups)}' if drivers.asked.only else ''}. "
        "A steady channel's ROI still varies with how much was spent, and when. What a "
        "spend brings after the end of a period counts in the next."
    )
    frame = pd.DataFrame({"Driver": names, "Effect": drifts, **cells})
    table = Table("ROI by period", frame, caption, most_printed=len(frame))
    if not drifting:
        return (table,)
    figure = charts.by_period(drivers.whole, drifting, frames, unit)
    caption = f"Lines are {returns.level:.0%} intervals."
    return Chart("Channels whose effect changes", figure, caption), table


def _written(estimate: float, lower: float, upper: float) -> str:
    return number(estimate) + (f" ({bounds})" if (bounds := interval(lower, upper)) else "")
