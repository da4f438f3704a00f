"""The blocks of a geo test's design."""

import pandas as pd

from apportion import wording
from apportion.charts import geo as charts
from apportion.impact import GeoDesignResult
from apportion.impact.geo import measures
from apportion.report import impact
from apportion.report.blocks import Chart, Format, Section, Table
from apportion.report.geo_test import placebo_dates

_FORMATS: dict[str, Format] = impact.formats(measures.DESIGN) | {
    measures.DETECTABLE_TOTAL.title: "outcome",
    measures.SPEND_NEEDED.title: "money",
}


def headline(result: GeoDesignResult) -> tuple[Chart | Table, ...]:
    figures = {key: result.row(measures.TEST, key).estimate for key in result.by_length.columns}
    unit = result.period_name
    span, lift = wording.count(result.periods, unit), wording.percent(figures["detectable_lift"])
    lengths = result.by_length.rename(columns=impact.titles(measures.DESIGN))
    return (
        Chart(
            "The lift that can be detected",
            charts.detectable_by_length(result),
            "A longer test averages out passing noise, but regions also drift apart with time.",
            f"A test of {span} can detect a lift of {lift}",
            leads=True,
        ),
        Table(
            "By the test's length",
            lengths.reset_index(names=f"{unit.capitalize()}s"),
            f"Spend is for an ROI of {result.settings.expected_roi:g}. Half the ROI doubles it.",
            formats=_FORMATS,
            terms=impact.terms(measures.DESIGN),
            finding=f"A test of {span} needs {wording.money(figures['spend_needed'])} in spend",
        ),
    )


def details(result: GeoDesignResult) -> dict[str, tuple[Chart | Table, ...]]:
    shares = result.measure("share")["estimate"].iloc[:-1]
    regions = Table(
        "The test regions",
        pd.DataFrame({"Region": shares.index, measures.SHARE.title: shares.to_numpy()}),
        formats=_FORMATS,
        finding=f"Test regions hold {wording.percent(shares.sum())} of {result.settings.metric}",
    )
    groups = result.runners_up.assign(regions=result.runners_up["regions"].map(", ".join))
    worst = wording.percent(groups["detectable_lift"].max())
    others = Table(
        "The best groups",
        groups.rename(columns=impact.titles(measures.DESIGN) | {"regions": "Regions"}),
        "In the order of their expected error. Small differences in the figures are chance.",
        formats=_FORMATS,
        terms=impact.terms(measures.DESIGN),
        finding=f"Each of these groups can detect a lift of {worst}",
    )
    return {
        "Regions": (regions, others),
        "Placebos": placebo_dates(result.placebo_dates, result.settings.level),
    }


def section(result: GeoDesignResult) -> Section:
    return Section(
        "Design of a geo test",
        result,
        (*headline(result), *(block for blocks in details(result).values() for block in blocks)),
        assumptions=(
            "During the test, the regions will move together as they did in the history.",
        ),
    )
