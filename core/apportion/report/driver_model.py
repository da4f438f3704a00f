"""Tables about a driver model itself: its states, its neutral levels and its held-out fit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from apportion.charts.model_fit import MODEL_NAMES
from apportion.drivers import DriverResult
from apportion.drivers.model import FitSummary
from apportion.drivers.network.states import Intervals, States
from apportion.drivers.records import Records
from apportion.report.blocks import Table
from apportion.report.drivers import TERMS
from apportion.wording import interval


def states_table(records: Records, name: str, states: States) -> Table:
    counts = np.bincount(states.codes(records.table[name]), minlength=len(states.labels))
    frame = pd.DataFrame(
        {"State": states.labels, "Records": counts, "Share": counts / len(records)}
    )
    if isinstance(states, Intervals):
        frame.insert(1, "Mean", states.values)
    return Table("Its states", frame, formats={"Share": "percent"})


def contest_table(result: DriverResult) -> Table:
    contest = result.contest
    rival, guess = contest.naive or ("the plain average", contest.plain_guess)
    errors = {MODEL_NAMES[name]: contest.error(name) for name in contest.predicted}
    errors[rival.capitalize()] = to_beat = contest.error_of(guess)
    rows = [
        (
            title,
            error,
            1 - (error / (to_beat or np.nan)) ** 2,
            "In use" if title == MODEL_NAMES[contest.chosen] else "",
        )
        for title, error in errors.items()
    ]
    caption = f"Each model was fitted without {contest.described}, and then predicted them."
    if contest.naive:
        caption = f"Forecasts of {contest.described}, made from earlier records."
    return Table(
        "Held-out fit",
        pd.DataFrame(rows, columns=["Model", "Typical error", "Explained", "Choice"]),
        caption,
        {"Explained": "percent", "Typical error": "outcome"},
        {
            "Typical error": "The root mean squared error of a record, in the target's unit.",
            "Explained": f"How much of the squared error of {rival} the model removes.",
        },
    )


def summary_tables(result: DriverResult, summary: FitSummary) -> Iterator[Table]:
    """What the model learned, and which forms it blends."""
    shapes, calendar = summary.shapes, result.records.calendar
    evidence = shapes["driver"].map(result.evidence)
    # A curve describes an effect's shape. Whether there is an effect is for the evidence to say.
    is_shown = ~evidence.isin(["No effect", "The data cannot tell"])
    curves = shapes["curve"].where(is_shown, "Not known")
    frame = pd.DataFrame({"Driver": shapes["driver"], "Evidence": evidence, "Curve": curves})
    terms = {
        "Evidence": TERMS["Evidence"],
        "Half-life": "Of its adstock: how long its effect takes to halve, after its peak.",
        "Peak delay": "How long after the spend its effect is strongest.",
    }
    if calendar:
        bounds = map(
            interval, shapes["half_life_lower"].round(1), shapes["half_life_upper"].round(1)
        )
        frame["Half-life"], frame["Its interval"] = shapes["half_life"].round(1), list(bounds)
        frame["Peak delay"] = shapes["peak_delay"].round(1)
    caption = f"Times are in {calendar.unit}s." if calendar else ""
    yield Table("What it learned of each driver", frame, caption, terms=terms)
    if len(summary.patterns):
        patterns = summary.patterns.rename(columns=str.capitalize)
        caption = "With the chance that each is real."
        yield Table("Other patterns that it found", patterns, caption, {"Chance": "percent"})
    caption = "The result blends these forms, each weighted by how well the data support it."
    yield Table(
        "Forms", summary.forms.rename(columns=str.capitalize), caption, {"Weight": "percent"}
    )
