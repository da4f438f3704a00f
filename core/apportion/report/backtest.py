"""A dated model tried on the user's own past: the backtest, and the stability of its answers."""

import numpy as np
import pandas as pd

from apportion.charts import forecast, stability
from apportion.drivers import DriverResult
from apportion.report.blocks import Chart, Table
from apportion.wording import count, number, outcome


def backtest_blocks(result: DriverResult) -> tuple[Chart | Table, ...]:
    """Nothing where there are no dates."""
    result = result.whole
    found, records, contest = result.stability, result.records, result.contest
    if found is None:
        return ()
    sample = " The table is large, so this uses a part of it." * found.is_sample
    how = (
        f"{count(len(contest.folds), 'forecast')} cover {contest.described}. Each was fitted to "
        f"earlier records, and then told the drivers and confounders as they turned out.{sample}"
    )
    what = "ROI" if found.is_roi else "Contributions"
    why = "Each mark is a fit of its own, with its interval. A steady answer stays near the first."
    frame = pd.DataFrame(found.estimates.T, columns=stability.titles(found, records))
    blanks = bool(frame.isna().to_numpy().any())
    swings = (frame.max(axis=1) - frame.min(axis=1)).fillna(0).to_numpy() * found.weights
    least_steady = found.drivers[int(np.nan_to_num(swings).argmax())]
    moved = f"As periods are dropped, {least_steady} moves the answer most"
    ends = frame.iloc[found.drivers.index(least_steady)].agg(["min", "max"])
    measure, write = ("ROI", number) if found.is_roi else ("contribution", outcome)
    spread = f"Across these fits, the {measure} of {least_steady} runs from "
    spread += " to ".join(map(write, ends))
    assert contest.naive
    own, naive = contest.error(contest.chosen), contest.error_of(contest.naive.values)
    missed = f"The model's forecasts missed by {outcome(own)} {records.each}, "
    missed += f"and {contest.naive.name} by {outcome(naive)}"
    apart = " These are quick fits, over all their records and "
    apart += "in the target's own unit" if found.is_roi else records.each
    apart += ": compare them with each other, and take the figure itself from the main pages."
    frame.insert(0, "Driver", found.drivers)
    return (
        Chart("Backtest", forecast.backtest(result), how, missed),
        Chart(
            f"{what} as the last periods are dropped",
            stability.as_periods_are_dropped(found, records),
            why + apart + sample,
            moved,
        ),
        Table(
            f"{what} in each fit",
            frame,
            apart.lstrip() + " A dash means that the fit knows nothing of it." * blanks,
            dict.fromkeys(() if found.is_roi else frame.columns[1:], "outcome"),
            finding=spread,
        ),
    )
