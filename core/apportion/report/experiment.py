"""An experiment's blocks."""

import pandas as pd

from apportion import wording
from apportion.charts import experiment as charts
from apportion.charts.impact import intervals
from apportion.impact import ExperimentResult
from apportion.impact.estimates import bounds_text
from apportion.impact.experiment.analysis import cost_of
from apportion.impact.experiment.comparisons import TEST_NAMES
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table

_MOST_METRICS_DRAWN = 4


def _measures(result: ExperimentResult, *measures: str) -> pd.DataFrame:
    """One row an arm and metric, with these measures' estimates."""
    wide = result.table.pivot(index="item", columns="measure", values="estimate")
    frame = wide.reindex(list(result.items.values()), columns=list(measures))
    if len(result.settings.metrics) > 1:
        frame.insert(0, "Metric", [result.labels[metric] for _, metric in result.items])
    frame.insert(0, "Arm", [arm for arm, _ in result.items])
    return frame.rename_axis(columns=None)


def lifts(result: ExperimentResult, metric: str) -> Chart:
    arms = {item: arm for (arm, each), item in result.items.items() if each == metric}
    frame = result.measure("lift").loc[list(arms)].rename(index=arms)
    is_rate = metric in result.yes_no
    axis = (
        f"{'Percentage points' if is_rate else 'Difference in the mean'} against {result.control}"
    )
    return Chart(
        f"Lift in {result.labels[metric]}",
        intervals({"Lift": frame * (100 if is_rate else 1)}, axis),
        "A line that does not cross zero is a clear difference, before any correction.",
    )


def over_time(result: ExperimentResult, metric: str) -> Chart:
    caption = "The shaded area between an arm and the control is its impact on one unit."
    if result.curves[metric].shape[1] > charts.MOST_ARMS_DRAWN + 1:
        caption += f" These are the {charts.MOST_ARMS_DRAWN} arms farthest from the control."
    return Chart(
        f"Mean {result.labels[metric]} over time", charts.arms_over_time(result, metric), caption
    )


def comparisons(result: ExperimentResult) -> Table:
    names = {
        "lift": "Lift",
        "relative_lift": "Relative",
        "p_value": "p",
        "p_corrected": "Corrected p",
    }
    frame = _measures(result, *names).rename(columns=names)
    bounds = impact.intervals(result.measure("lift").loc[frame.index])
    frame.insert(list(frame).index("Lift") + 1, "Interval", bounds)
    for name in ("p", "Corrected p"):
        frame[name] = ["< 0.001" if p < 0.001 else wording.number(p) for p in frame[name]]
    frame["Test"] = [TEST_NAMES[result.tests[metric]] for _, metric in result.items]
    terms = {
        "Lift": "The arm's mean less the control's.",
        "p": "How often chance alone would give a difference this large.",
        "Corrected p": "The same, allowing for how many comparisons were made.",
    }
    return Table("Every comparison", frame, formats={"Relative": "percent"}, terms=terms)


def chances(result: ExperimentResult) -> Table:
    names = {
        "chance_to_win": "Chance to beat the control",
        "chance_best": "Chance to be the best",
        "expected_loss": "Expected loss",
    }
    frame = _measures(result, *names)
    negligible = frame["expected_loss"] < result.measure("lift")["estimate"].abs() / 1000
    frame.loc[negligible, "expected_loss"] = 0.0
    better = "Lower" if result.settings.lower_is_better else "Higher"
    return Table(
        "The Bayesian reading",
        frame.rename(columns=names),
        f"With no prior opinion about the arms. {better} counts as better.",
        formats={names["chance_to_win"]: "percent", names["chance_best"]: "percent"},
        terms={"Expected loss": "What choosing this arm gives up, on average, against the best."},
    )


def returns(result: ExperimentResult) -> Table:
    names = {"area": "Area a unit", "incremental": "Incremental total", "roi": "Return"}
    frame = _measures(result)
    for measure, name in names.items():
        if len(found := result.measure(measure)):
            found = found.reindex(frame.index)
            frame[name], frame[f"{name}: interval"] = found["estimate"], impact.intervals(found)
    terms = {
        "Area a unit": "The gap between this curve and the control's, added up over the test.",
        "Incremental total": "What the arm added in all, over everybody in it.",
        "Return": "The value of the incremental total ÷ the cost. Above 1, it paid for itself.",
    }
    free = list(dict.fromkeys(a for a, _ in result.items if cost_of(a, result.settings) == 0))
    caption = f"With a cost of 0, there is no return for {wording.listing(free)}." if free else ""
    return Table("What each arm added", frame, caption, terms=terms)


def arms(result: ExperimentResult) -> Table:
    frame = result.arms.set_axis(["Metric", "Arm", "Units", "Mean", "From", "To"], axis=1)
    frame["Metric"] = frame["Metric"].map(result.labels)
    frame = frame if len(result.settings.metrics) > 1 else frame.drop(columns="Metric")
    return Table("The arms", frame, terms=impact.interval_terms(result.settings.level))


def balance(result: ExperimentResult) -> tuple[Table, ...]:
    frame = result.balance.set_axis(["Trait", "Arm", "Difference", "p"], axis=1)
    caption = "Differences from the control, in standard deviations. Under 0.1 is well balanced."
    return (Table("Balance before the test", frame, caption),) if len(frame) else ()


def pictures(result: ExperimentResult, metric: str) -> tuple[Chart, ...]:
    return lifts(result, metric), *([over_time(result, metric)] if result.curves else [])


def section(result: ExperimentResult) -> Section:
    metrics, level = result.settings.metrics, result.settings.level
    drawn = [chart for each in metrics[:_MOST_METRICS_DRAWN] for chart in pictures(result, each)]
    findings = [
        f"{arm} returned {wording.number(row.estimate)} times its cost{bounds_text(row, level)}."
        for (arm, _), item in result.items.items()
        if item in result.measure("roi").index and (row := result.row(item, "roi"))
    ]
    tables = comparisons(result), chances(result), returns(result), arms(result), *balance(result)
    return Section(
        "Experiment",
        result,
        (*drawn, *tables),
        tuple(findings),
        (
            "Units were assigned at random, and one unit's arm did not affect another unit.",
            "The test ran for its planned length; stopping when it looks good overstates the lift.",
        ),
    )
