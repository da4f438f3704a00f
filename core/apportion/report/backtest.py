"""A dated model tried on the user's own past: the backtest, and the stability of its answers."""

import pandas as pd

from apportion.charts import forecast, stability
from apportion.drivers import DriverResult
from apportion.report.blocks import Chart, Table
from apportion.wording import count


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
    frame.insert(0, "Driver", found.drivers)
    return (
        Chart("Backtest", forecast.backtest(result), how),
        Chart(
            f"{what} as the last periods are dropped",
            stability.as_periods_are_dropped(found, records),
            why + sample,
        ),
        Table(
            f"{what} in each fit", frame, "A dash means that the fit knows nothing of it." * blanks
        ),
    )
