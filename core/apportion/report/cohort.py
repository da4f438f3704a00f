"""A cohort's blocks."""

from apportion import wording
from apportion.charts import cohort as charts
from apportion.impact import CohortResult
from apportion.impact.cohort.analysis import TREATMENT
from apportion.impact.estimates import bounds_text
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table, first_sentence, titled


def headline(result: CohortResult) -> tuple[Chart | Table, ...]:
    figures = impact.figures("The figures", result, result.settings.level)
    figures = titled(figures, first_sentence(result.summary))
    if not result.has_baseline:
        return *against_untreated(result), figures
    caption = "The baseline is what would have happened anyway. The area between is the impact."
    return Chart("Actual against the baseline", charts.against_baseline(result), caption), figures


def spread(result: CohortResult) -> tuple[Chart, ...]:
    caption = (
        "Each unit is on its own clock. Every step is the change among units seen on both sides "
        "of it, so units that join or leave do not bend the curves."
    )
    several = result.curves["units"].max() > 1
    finding = f"The answer rests on as many as {result.curves['units'].max():,.0f} units a period"
    return (
        (Chart("The spread of units", charts.spread(result), caption, finding),) if several else ()
    )


def contest(result: CohortResult) -> tuple[Table, ...]:
    return () if result.contest is None else (impact.contest(result.contest),)


def candidates(result: CohortResult) -> tuple[Table, ...]:
    if result.candidates is None:
        return ()
    headers = ["Event date", "Ramp-up", "Impact", "From", "To", "Gap in its first period"]
    impacts = result.candidates.iloc[:, headers.index("Impact")]
    span = wording.interval(impacts.min(), impacts.max(), wording.outcome)
    table = Table(
        "Other dates and ramp-ups",
        result.candidates.set_axis(headers, axis=1),
        "At the right date a gap opens at once. The ramp-up is over where the gap stops growing.",
        terms=impact.interval_terms(result.settings.level)
        | {"Ramp-up": "Periods after the date that are left out while the treatment takes hold."},
        formats=dict.fromkeys(headers[2:], "outcome"),
        finding=f"With other dates and ramp-ups, the impact runs from {span}",
    )
    return (table,)


def against_untreated(result: CohortResult) -> tuple[Chart, ...]:
    if result.event_study is None:
        return ()
    caption = (
        "Difference in differences: the change among the treated less the change among the never "
        "treated. It can be trusted only if it is flat before treatment."
    )
    figure = charts.against_untreated(result, result.event_study)
    row = result.row(TREATMENT, "impact_vs_untreated")
    size = wording.outcome(row.estimate, signed=True) + bounds_text(
        row, result.settings.level, wording.outcome
    )
    finding = f"Against the never treated, the impact is {size} a unit and period"
    return (Chart("Against the never treated", figure, caption, finding),)


def details(result: CohortResult) -> dict[str, tuple[Chart | Table, ...]]:
    return {
        "Units": spread(result),
        "Forecasters": contest(result),
        "Dates and ramp-up": candidates(result),
        "Never treated": against_untreated(result) if result.has_baseline else (),
    }


def section(result: CohortResult) -> Section:
    findings, level, found = [], result.settings.level, set(result.table["measure"])
    if "relative_impact" in found:
        row = result.row(TREATMENT, "relative_impact")
        size = wording.percent(row.estimate, signed=True) + bounds_text(row, level, wording.percent)
        findings.append(f"As a share of the baseline, the impact is {size}.")
    if "roi" in found:
        row = result.row(TREATMENT, "roi")
        size = wording.number(row.estimate)
        findings.append(f"The treatment's ROI is {size} times its cost{bounds_text(row, level)}.")
    assumed = (
        "Untreated, the treated units would have moved like the never treated."
        if result.contest is None
        else "Untreated, each unit would have kept to its own trend and to the shared movement."
    )
    return Section(
        "Cohort",
        result,
        (*headline(result), *(block for blocks in details(result).values() for block in blocks)),
        tuple(findings),
        (assumed, "Nothing else reached the treated units alone at the time of treatment."),
    )
