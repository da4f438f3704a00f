"""The blocks of overlapping programmes."""

import pandas as pd

from apportion.charts import programmes as charts
from apportion.charts import style
from apportion.charts.impact import intervals
from apportion.impact import ProgrammesResult
from apportion.impact.programmes.measures import MARKOV, SHAPLEY
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table, first_sentence
from apportion.report.columns import written_intervals

_MOST_HEADER_LETTERS = 60


def parts(result: ProgrammesResult) -> Chart:
    series = {measure.title: result.measure(measure.key) for measure in (SHAPLEY, MARKOV)}
    return Chart(
        "Each programme's part of the gain",
        style.amounts(
            intervals(series, f"Total gain in {result.settings.metric}", bars=True), x="outcome"
        ),
        "Shapley credits what a programme adds when it joins the others: decide on this one. "
        "Markov credits being on the path to a gain, so it also rewards merely being present.",
    )


def layers(result: ProgrammesResult) -> Chart:
    caption = "Actual less baseline, in Shapley's parts. Before the start it should be flat."
    return Chart(
        "The gain over time", charts.layers(result), caption, first_sentence(result.summary)
    )


def split(result: ProgrammesResult) -> Table:
    frame = pd.DataFrame(index=result.reach.index)
    for measure in (SHAPLEY, MARKOV):
        found, name = result.measure(measure.key), measure.title
        frame[name], frame[f"{name} interval"] = found["estimate"], written_intervals(found)
    frame["One at a time"] = result.reach["one_at_a_time"]
    return Table(
        "The split",
        frame.reset_index(names="Programme"),
        "Shapley and Markov each add up to the area. One at a time, shared gains count twice.",
        dict.fromkeys(frame.columns, "outcome"),
        finding=f"By Shapley's split, {frame[SHAPLEY.title].idxmax()} added the most",
        terms={
            "One at a time": "All the gain seen while the programme ran, whatever else ran too."
        },
    )


def overlap(result: ProgrammesResult) -> Table:
    names = list(result.overlap.index)
    numbered = sum(map(len, names)) > _MOST_HEADER_LETTERS
    headers = [f"Also in {n if numbered else name}" for n, name in enumerate(names, 1)]
    shares = result.overlap.set_axis(headers, axis=1)
    shares.insert(0, "In any other", result.reach["in_any_other"])
    frame = pd.concat([result.reach["units"].rename("Units"), shares], axis=1)
    if numbered:
        frame.index = pd.Index([f"{n}. {name}" for n, name in enumerate(names, 1)])
    return Table(
        "Overlap",
        frame.reset_index(names="Programme"),
        "Of the units in each programme, the share that is in another too.",
        formats=dict.fromkeys(shares.columns, "percent"),
        finding=f"{result.reach['in_any_other'].idxmax()} overlaps most with the other programmes",
    )


def combinations(result: ProgrammesResult) -> Table:
    frame = result.combinations.reset_index()
    headers = ["Running together", "Unit periods", "Mean gain"]
    caption = (
        "What each set of programmes is worth, a unit and period, while exactly that set runs."
    )
    return Table(
        "Combinations",
        frame.set_axis(headers, axis=1),
        caption,
        {"Mean gain": "outcome"},
        finding=f"The mean gain is highest with {result.combinations.iloc[:, -1].idxmax()}",
    )


def units(result: ProgrammesResult) -> Table:
    frame = result.units.reset_index().set_axis(
        ["Unit", "Actual", "Baseline", "Periods", "Gain"], axis=1
    )
    caption = "Totals since each unit's first programme. One unit's gain is mostly noise."
    return Table(
        "Each unit's baseline",
        frame,
        caption,
        formats={"Unit": "plain", "Actual": "outcome", "Baseline": "outcome", "Gain": "outcome"},
    )


def section(result: ProgrammesResult) -> Section:
    tables = split(result), overlap(result), combinations(result), impact.contest(result.contest)
    return Section(
        "Overlapping programmes",
        result,
        (parts(result), layers(result), *tables),
        assumptions=(
            "Untreated, each unit would have kept to its own trend and to the shared movement.",
            "A set of programmes is worth about the same to the units that take different sets.",
        ),
    )
