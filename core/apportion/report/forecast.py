"""A forecast's chart and table."""

import pandas as pd

from apportion.charts.forecast import forecast_after_records
from apportion.drivers.forecast import ForecastResult
from apportion.drivers.forecast.analysis import EXPECTED
from apportion.report.blocks import Chart, Section, Table
from apportion.wording import outcome

_ASSUMPTIONS = (
    "The drivers and confounders will be as the future rows say.",
    "The trend, the seasons and the drivers' effects go on as in the records.",
)


def section(result: ForecastResult) -> Section:
    table, level = result.measure(EXPECTED.key), result.records.settings.level
    unit = result.records.calendar.unit if result.records.calendar else ""
    columns = {"Date": table.index, EXPECTED.title: table["estimate"].to_numpy()}
    frame, caption = pd.DataFrame(columns), ""
    if table["lower"].notna().any():
        frame[["Lower", "Upper"]] = table[["lower", "upper"]].to_numpy()
        caption = (
            f"Each {unit}'s observed value should lie in its interval {level:.0%} of the time."
        )
    peak = table["estimate"].idxmax()
    finding = f"The forecast is highest for {peak}, at {outcome(table['estimate'].max())}"
    blocks = (
        Chart("The forecast", forecast_after_records(result), caption),
        Table(
            "Forecast by date",
            frame,
            EXPECTED.meaning,
            dict.fromkeys(frame.columns[1:], "outcome"),
            most_printed=53,
            finding=finding,
        ),
    )
    return Section("What comes next", result, blocks, assumptions=_ASSUMPTIONS)
