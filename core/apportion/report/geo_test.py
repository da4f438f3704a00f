"""A geo test's blocks."""

import pandas as pd

from apportion import wording
from apportion.charts import geo as charts
from apportion.impact import GeoTestResult
from apportion.impact.estimates import bounds_text, excludes_zero
from apportion.impact.geo import measures
from apportion.impact.geo.measures import TEST
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table


def headline(result: GeoTestResult) -> tuple[Chart | Table, ...]:
    caption = "The synthetic control is what the treated regions would have done without the test."
    caption += "" if result.span[1] == result.span[2] else " The cool-down is shaded."
    figure = charts.against_control(result)
    chart = Chart("Against the synthetic control", figure, caption, _finding(result), leads=True)
    figures = impact.figures("The figures", result, result.settings.level, finding=_size(result))
    return chart, figures


def details(result: GeoTestResult) -> dict[str, tuple[Chart | Table, ...]]:
    return {
        "Over time": over_time(result),
        "Control": (weights(result),),
        "Placebos": placebos(result),
    }


def over_time(result: GeoTestResult) -> tuple[Chart | Table, ...]:
    unit, curves = result.period_name, result.curves.dropna()
    lift = curves["actual"] - curves["baseline"]
    amounts = {
        "Actual": curves["actual"],
        "Synthetic control": curves["baseline"],
        "Lift": lift,
        "From": lift - curves["margin"],
        "To": lift + curves["margin"],
        "Lift so far": result.running_total["estimate"],
    }
    mean = wording.outcome(lift.loc[: result.span[1]].mean(), signed=True)
    each = f"During the test, the lift averaged {mean} a {unit}"
    return (
        Chart(
            "The lift so far",
            charts.running_total(result),
            "Once the test has ended and its effect has faded, the line runs level.",
            _size(result),
        ),
        Chart(
            f"The lift by {unit}",
            charts.lift_by_period(result),
            "Before the start, it is what the control misses.",
            each,
        ),
        Table(
            f"The figures by {unit}",
            pd.DataFrame(amounts).reset_index(names=unit.capitalize()),
            formats={unit.capitalize(): "plain", **dict.fromkeys(amounts, "outcome")},
            terms=impact.interval_terms(result.settings.level),
            finding=each,
        ),
    )


def weights(result: GeoTestResult) -> Table:
    found = result.measure("weight")["estimate"]
    return Table(
        "The control's weights",
        pd.DataFrame({"Region": found.index, "Weight": found.to_numpy()}),
        "They add up to 100%. Negative ones let it follow regions that are unlike the rest.",
        formats={"Weight": "percent"},
        terms={"Weight": measures.WEIGHT.meaning},
        finding=f"{found.index[0]} counts most in the control, at {wording.percent(found.iloc[0])}",
    )


def placebos(result: GeoTestResult) -> tuple[Chart | Table, ...]:
    found: tuple[Chart | Table, ...] = placebo_dates(result.placebo_dates, result.settings.level)
    if result.placebo_regions.empty:
        return found
    caption = "Each control region is taken in turn as treated. A real lift stands apart from them."
    larger = int((result.placebo_regions["gap"].abs() >= abs(result.relative_gap[0])).sum())
    finding = f"{larger} of {len(result.placebo_regions)} control regions moved as far as the test"
    return Chart("Placebo regions", charts.placebo_regions(result), caption, finding), *found


def placebo_dates(tests: pd.DataFrame, level: float) -> tuple[Table, ...]:
    if tests.empty:
        return ()
    largest = wording.percent(tests["estimate"].abs().max())
    table = Table(
        "Placebo dates",
        tests.set_axis(["Start", "End", "Lift", "From", "To"], axis=1),
        "Pretend tests in the same regions, when nothing happened. Each lift should be near zero.",
        formats=dict.fromkeys(("Lift", "From", "To"), "percent"),
        terms=impact.interval_terms(level),
        finding=f"When nothing happened, the control was off by {largest} at most",
    )
    return (table,)


def section(result: GeoTestResult) -> Section:
    return Section(
        "Geo test",
        result,
        (*headline(result), *(block for blocks in details(result).values() for block in blocks)),
        (f"Treated: {wording.listing(result.treated, most=20)}.",),
        (
            "Untreated, the test regions would have kept to the mix of others that they followed.",
            "Nothing else reached the test regions alone, and the test did not reach the others.",
        ),
    )


def _finding(result: GeoTestResult) -> str:
    metric = result.settings.metric
    if not excludes_zero(result.row(TEST, "lift")):
        return f"The test made no clear change to {metric}"
    if "relative_lift" not in result.measures:
        return _size(result)
    share = wording.percent(result.row(TEST, "relative_lift").estimate, signed=True)
    return f"The test changed {metric} by {share} in the treated regions"


def _size(result: GeoTestResult) -> str:
    lift = result.row(TEST, "lift")
    bounds = bounds_text(lift, result.settings.level, wording.outcome)
    return f"The lift during the test was {wording.outcome(lift.estimate, signed=True)}{bounds}"
