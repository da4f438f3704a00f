"""An experiment's blocks."""

from math import inf

import pandas as pd

from apportion import wording
from apportion.charts import experiment as charts
from apportion.charts import style
from apportion.charts.impact import intervals
from apportion.impact import ExperimentResult
from apportion.impact.estimates import bounds_text
from apportion.impact.experiment import measures
from apportion.impact.experiment.analysis import cost_of
from apportion.impact.experiment.comparisons import TEST_NAMES
from apportion.report import impact
from apportion.report.blocks import Chart, Format, Section, Table, first_sentence, titled
from apportion.report.columns import written_intervals
from apportion.results import Measure

_MOST_METRICS_DRAWN = 4


def _estimates(result: ExperimentResult, *shown: Measure) -> pd.DataFrame:
    """One row an arm and metric, with these measures' estimates."""
    wide = result.table.pivot(index="item", columns="measure", values="estimate")
    frame = wide.reindex(list(result.items.values()), columns=[each.key for each in shown])
    if len(result.settings.metrics) > 1:
        frame.insert(0, "Metric", [result.labels[metric] for _, metric in result.items])
    frame.insert(0, "Arm", [arm for arm, _ in result.items])
    return frame.rename_axis(columns=None).rename(columns=impact.titles(shown))


def _amounts(result: ExperimentResult, *columns: str) -> dict[str, Format]:
    """Several metrics in one column have no one unit."""
    return dict.fromkeys(columns if len(result.settings.metrics) == 1 else (), "outcome")


def lifts(result: ExperimentResult, metric: str) -> Chart:
    arms = {item: arm for (arm, each), item in result.items.items() if each == metric}
    frame = result.measure("lift").loc[list(arms)].rename(index=arms)
    is_rate = metric in result.yes_no
    axis = (
        f"{'Percentage points' if is_rate else 'Difference in the mean'} against {result.control}"
    )
    figure = intervals({"Lift": frame * (100 if is_rate else 1)}, axis)
    is_primary, clear = metric == result.settings.metrics[0], frame["lower"] * frame["upper"] > 0
    who = wording.listing(frame.index[clear]) or "no arm"
    return Chart(
        f"Lift in {result.labels[metric]}",
        style.amounts(figure, x="outcome") if is_primary and not is_rate else figure,
        "A line that does not cross zero is a clear difference, before any correction.",
        ""
        if is_primary
        else f"Before any correction, {who} clearly changed {result.labels[metric]}",
    )


def over_time(result: ExperimentResult, metric: str) -> Chart:
    caption = "The shaded area between an arm and the control is its impact on one unit."
    if result.curves[metric].shape[1] > charts.MOST_ARMS_DRAWN + 1:
        caption += f" These are the {charts.MOST_ARMS_DRAWN} arms farthest from the control."
    curves, label = result.curves[metric], result.labels[metric]
    highest = curves.loc[curves.index >= result.start].mean().fillna(-inf).idxmax()
    finding = f"During the test, {label} ran highest in {highest}"
    return Chart(f"Mean {label} over time", charts.arms_over_time(result, metric), caption, finding)


def comparisons(result: ExperimentResult) -> Table:
    shown = measures.LIFT, measures.RELATIVE_LIFT, measures.P_VALUE, measures.P_CORRECTED
    frame = _estimates(result, *shown)
    bounds = written_intervals(result.measure(measures.LIFT.key).loc[frame.index])
    frame.insert(list(frame).index(measures.LIFT.title) + 1, "Interval", bounds)
    frame["Test"] = [TEST_NAMES[result.tests[metric]] for _, metric in result.items]
    return Table(
        "Every comparison",
        frame,
        formats=impact.formats(shown) | _amounts(result, measures.LIFT.title, "Interval"),
        terms=impact.terms(shown),
    )


def chances(result: ExperimentResult) -> Table:
    shown = measures.CHANCE_TO_WIN, measures.CHANCE_BEST, measures.EXPECTED_LOSS
    frame, loss = _estimates(result, *shown), measures.EXPECTED_LOSS.title
    negligible = frame[loss] < result.measure(measures.LIFT.key)["estimate"].abs() / 1000
    frame.loc[negligible, loss] = 0.0
    better = "Lower" if result.settings.lower_is_better else "Higher"
    return Table(
        "The Bayesian reading",
        frame,
        f"With no prior opinion about the arms. {better} counts as better.",
        formats=impact.formats(shown) | _amounts(result, loss),
        terms=impact.terms(shown),
    )


def returns(result: ExperimentResult) -> Table:
    shown, frame = (measures.AREA, measures.INCREMENTAL, measures.ROI), _estimates(result)
    for key, name in impact.titles(shown).items():
        if len(found := result.measure(key)):
            found = found.reindex(frame.index)
            frame[name], frame[f"{name}: interval"] = found["estimate"], written_intervals(found)
    free = list(dict.fromkeys(a for a, _ in result.items if cost_of(a, result.settings) == 0))
    caption = f"With a cost of 0, there is no ROI for {wording.listing(free)}." if free else ""
    amounts = (each.title + end for each in shown[:2] for end in ("", ": interval"))
    formats, terms = _amounts(result, *amounts), impact.terms(shown)
    return Table("What each arm added", frame, caption, formats, terms, finding=_most_added(result))


def _most_added(result: ExperimentResult) -> str:
    first = result.settings.metrics[0]
    added = _of_first_metric(result, measures.INCREMENTAL)
    if added.empty:
        return first_sentence(result.summary)
    arm = str(added.abs().idxmax())
    amount = wording.outcome(added[arm], signed=True)
    return f"In all, {arm} changed {result.labels[first]} by {amount}"


def _of_first_metric(result: ExperimentResult, measure: Measure) -> "pd.Series[float]":
    """By arm, where it is known."""
    first = result.settings.metrics[0]
    arms = {item: arm for (arm, metric), item in result.items.items() if metric == first}
    return result.measure(measure.key)["estimate"].reindex(list(arms)).dropna().rename(index=arms)


def arms(result: ExperimentResult) -> Table:
    frame = result.arms.set_axis(["Metric", "Arm", "Units", "Mean", "From", "To"], axis=1)
    first = result.settings.metrics[0]
    ranked = frame[frame["Metric"] == first].sort_values("Mean")
    ends = (ranked.iloc[place] for place in (0, -1))
    low, high = (f"{wording.outcome(end['Mean'])} in {end['Arm']}" for end in ends)
    frame["Metric"] = frame["Metric"].map(result.labels)
    frame = frame if len(result.settings.metrics) > 1 else frame.drop(columns="Metric")
    return Table(
        "The arms",
        frame,
        "",
        _amounts(result, "Mean", "From", "To"),
        impact.interval_terms(result.settings.level),
        finding=f"The mean of {result.labels[first]} runs from {low} to {high}",
    )


def balance(result: ExperimentResult) -> tuple[Table, ...]:
    frame = result.balance.set_axis(["Trait", "Arm", "Difference", "p"], axis=1)
    caption = "Differences from the control, in standard deviations. Under 0.1 is well balanced."
    most = wording.number(frame["Difference"].abs().max() if len(frame) else 0)
    finding = f"Before the test, the arms differed by at most {most} standard deviations"
    table = Table("Balance before the test", frame, caption, {"p": "probability"}, finding=finding)
    return (table,) if len(frame) else ()


def pictures(result: ExperimentResult, metric: str) -> tuple[Chart, ...]:
    return lifts(result, metric), *([over_time(result, metric)] if result.curves else [])


def _likeliest(result: ExperimentResult) -> str:
    first = result.settings.metrics[0]
    chances = _of_first_metric(result, measures.CHANCE_TO_WIN)
    if chances.empty:
        return ""
    best, chance = chances.idxmax(), wording.percent(chances.max())
    return f"The chance that {best} beats {result.control} in {result.labels[first]} is {chance}"


def section(result: ExperimentResult) -> Section:
    metrics, level = result.settings.metrics, result.settings.level
    drawn = [chart for each in metrics[:_MOST_METRICS_DRAWN] for chart in pictures(result, each)]
    findings = [
        f"{arm} has an ROI of {wording.number(row.estimate)} times its cost"
        f"{bounds_text(row, level)}."
        for (arm, _), item in result.items.items()
        if item in result.measure("roi").index and (row := result.row(item, "roi"))
    ]
    tables = (
        titled(comparisons(result), first_sentence(result.summary)),
        titled(chances(result), _likeliest(result)),
        titled(returns(result), findings[0]) if findings else returns(result),
        arms(result),
        *balance(result),
    )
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
