"""Each channel's ROIs from different analyses, as a chart and a table."""

import numpy as np
import pandas as pd

from apportion.charts import budget as charts
from apportion.report.blocks import Chart, Section, Table
from apportion.report.budget import roi_unit
from apportion.triangulation import TriangulationResult
from apportion.wording import interval, number

WHY = "How it stands"


def triangulation_blocks(result: TriangulationResult) -> tuple[Chart | Table, ...]:
    """Nothing where no channel has two ROIs."""
    if not result.channels:
        return ()
    returns, rois = result.returns, result.measure("roi")
    is_chosen = result.measure("act_on")["estimate"] > 0
    series = {"The one to act on": rois.where(is_chosen), "The others": rois.mask(is_chosen)}
    figure = charts.dots(
        list(rois.index), series, f"ROI: {roi_unit(returns)}", mark=1 if returns.value else None
    ).update_traces(y=np.arange(len(rois)))
    first = result.channels[0]
    best, _ = first.choice()
    finding = "The methods disagree on" if first.conflicts else "For"
    finding += (
        f" {first.driver}: act on the ROI of {number(best.estimate)} from {best.in_a_sentence}"
    )
    caption = (
        f"Each is what some spend brought, on one scale. Lines are {returns.level:.0%} intervals."
    )
    chart = Chart("One channel, several ROIs", figure, caption, finding, leads=True)

    listed = [(channel, roi) for channel in result.channels for roi in channel.rois]
    frame = pd.DataFrame(
        {
            "Channel": [channel.driver for channel, _ in listed],
            "Source": [roi.source for _, roi in listed],
            "ROI": rois["estimate"].to_numpy(),
            "Interval": list(map(interval, rois["lower"], rois["upper"])),
            "Act on": np.where(is_chosen, "Yes", ""),
            "Covers": [roi.covers for _, roi in listed],
            WHY: [channel.why(roi) for channel, roi in listed],
        }
    )
    caption = " ".join([f"In {roi_unit(returns)}.", *(guess.sentence for guess in result.guesses)])
    return chart, Table("Why the ROIs differ", frame, caption, {}, {}, len(frame), finding)


def section(result: TriangulationResult) -> Section:
    return Section("Which ROI to act on", result, triangulation_blocks(result))
