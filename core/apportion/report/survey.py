"""A survey's blocks."""

import pandas as pd

from apportion import wording
from apportion.charts import survey as charts
from apportion.charts.impact import intervals
from apportion.impact import SurveyResult
from apportion.impact.survey.measures import CORRELATION, PERFORMANCE, R2_SHARE
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table
from apportion.report.columns import written_intervals


def _ranked(result: SurveyResult) -> pd.DataFrame:
    shares = result.measure("r2_share").loc[result.scorers.index]
    return shares.sort_values("estimate", ascending=False)


def shares(result: SurveyResult) -> Chart:
    axis = f"Share of the variation in {result.settings.outcome}"
    return Chart(
        "What goes with the score",
        intervals({"Share": _ranked(result)}, axis, percent=True, bars=True),
        "Shapley shares of R²: what a driver adds, averaged over every order of adding them. "
        "Drivers that overlap share their credit.",
    )


def scorers(result: SurveyResult) -> Chart:
    gaps = result.measure("high_minus_low").div(result.scorers["spread"], axis=0)
    axis = "High scorers less low scorers, in standard deviations"
    return Chart(
        "High against low scorers",
        intervals({"Gap": gaps.loc[_ranked(result).index]}, axis),
        f"High scorers gave {result.high_from:g} or more; low scorers, {result.low_to:g} or less.",
        f"High and low scorers differ most in {gaps['estimate'].abs().idxmax()}",
    )


def priorities(result: SurveyResult) -> Chart:
    caption = (
        "Performance is how near a driver's mean lies to its best value seen: its highest, or its "
        "lowest if it goes with low scores. Try the top left first, in an experiment."
    )
    if len(result.scorers) > charts.MOST_LABELS:
        caption += f" The {charts.MOST_LABELS} most important are named; point at the others."
    importance = _ranked(result)["estimate"]
    performance = result.measure(PERFORMANCE.key)["estimate"][importance.index]
    first = importance.index[(importance > importance.mean()) & (performance < performance.mean())]
    finding = f"Important, and weak today: {wording.listing(first, most=3) or 'no driver'}"
    return Chart(
        "Importance against performance",
        charts.importance_and_performance(result),
        caption,
        finding,
    )


def figures(result: SurveyResult) -> Table:
    ranked = _ranked(result)
    gaps = result.measure("high_minus_low").loc[ranked.index]
    columns = {
        R2_SHARE.title: ranked["estimate"],
        "Interval": written_intervals(ranked, wording.percent),
        CORRELATION.title: result.measure(CORRELATION.key)["estimate"],
        "High scorers": result.scorers["high"],
        "Low scorers": result.scorers["low"],
        "Interval of the gap": written_intervals(gaps),
        PERFORMANCE.title: result.measure(PERFORMANCE.key)["estimate"],
    }
    return Table(
        "Every driver",
        pd.DataFrame(columns, ranked.index).reset_index(names="Driver"),
        formats=impact.formats([R2_SHARE, PERFORMANCE]),
        finding=f"{ranked.index[0]} goes most with {result.settings.outcome}",
        terms={
            **impact.terms([R2_SHARE, PERFORMANCE]),
            "High scorers": "The driver's mean among them.",
        },
    )


def section(result: SurveyResult) -> Section:
    return Section(
        "Survey",
        result,
        (shares(result), scorers(result), priorities(result), figures(result)),
        assumptions=(
            "Happy customers may engage more because they are happy: this shows no cause.",
            "Those who answered are like those who did not, and the steps of a scale are equal.",
        ),
    )
