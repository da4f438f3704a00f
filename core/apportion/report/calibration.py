"""What lift tests change, as charts and tables."""

import pandas as pd

from apportion.charts import budget as charts
from apportion.drivers import DriverResult
from apportion.drivers.budget import ReturnsResult
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    MARGINAL_ROI,
    ROI,
)
from apportion.drivers.records import Records
from apportion.report.blocks import Chart, Table
from apportion.report.breakdown import USUAL
from apportion.report.columns import without_blanks, written_intervals
from apportion.samples.true_curves import TrueCurves
from apportion.wording import listing, outcome


def calibration_sentence(before: DriverResult, after: DriverResult) -> str:
    def moved(name: str) -> str:
        lost = (each.row(name, CONTRIBUTION.key).estimate for each in (before, after))
        return f"{name} from " + " to ".join(outcome(USUAL.factor(after) * size) for size in lost)

    moves = map(moved, tested(after.records))
    tests = "lift test moves" if len(after.settings.lift_tests) == 1 else "lift tests move"
    each = f"{after.settings.target} {USUAL.scope(after)}"
    return f"The {tests} the contribution of {listing(moves)}, in {each}."


def tested(records: Records) -> list[str]:
    names = dict.fromkeys(test.driver for test in records.settings.lift_tests)
    return [name for name in names if records.kinds[name] != "category"]


def contributions_compared(before: DriverResult, after: DriverResult) -> Chart:
    names = list(after.settings.drivers)
    series = {
        "Records alone": USUAL.factor(after) * before.measure(CONTRIBUTION.key).loc[names],
        "With lift tests": USUAL.factor(after) * after.measure(CONTRIBUTION.key).loc[names],
    }
    level = after.settings.level
    axis = f"{after.settings.target} {USUAL.scope(after)}"
    caption = f"What would be lost without each driver. Lines are {level:.0%} intervals."
    return Chart("Contributions before and after", charts.dots(names, series, axis), caption)


def curve_compared(
    before: DriverResult, after: DriverResult, name: str, truth: TrueCurves | None = None
) -> Chart:
    true = truth.response(name, change=True) if truth and truth.knows(name) else None
    figure = charts.curves_compared({"Records alone": before, "With lift tests": after}, name, true)
    caption = "Dotted where no record lies." * (not after.curve(name).observed.all())
    return Chart(f"The response curve of {name}, before and after", figure, caption)


def returns_compared(before: ReturnsResult, after: ReturnsResult) -> Table:
    names = after.paid
    frame = pd.DataFrame({"Driver": names})
    for measure in (ROI, MARGINAL_ROI):
        for when, result in (("before", before), ("after", after)):
            found = result.measure(measure.key).loc[names]
            frame[f"{measure.title} {when}"] = found["estimate"].to_numpy()
            if measure is ROI:
                frame[f"Interval {when}"] = written_intervals(found)
    terms = {f"{each.title} before": each.meaning for each in (ROI, MARGINAL_ROI)}
    return Table("ROI before and after", without_blanks(frame), terms=terms)
