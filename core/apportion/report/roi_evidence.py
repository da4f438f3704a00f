"""What each ROI rests on, and how it went over time."""

import numpy as np
import pandas as pd

from apportion.charts import budget as charts
from apportion.drivers.budget import ReturnsResult
from apportion.report.blocks import Chart, Table
from apportion.wording import count, interval, listing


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
        f"{level:.0%} intervals over all records. Estimates are medians, which a long tail puts "
        "below the mean that the other tables give. "
    )
    caption += (
        f"The data hardly moved {listing(unmoved, most=20)}." if unmoved else "The data moved each."
    )
    series = {"After the data (posterior)": posterior, "Before (prior)": prior}
    figure = charts.dots(names, series, unit, mark=1 if returns.value else None)
    moved = len(names) - len(unmoved)
    finding = f"The data moved the ROI of {moved} of {count(len(names), 'channel')}"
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
    return Chart("ROI before and after the data", figure, caption, finding), table
