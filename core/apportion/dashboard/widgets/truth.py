"""A sample's true values, beside the estimates."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from apportion.analyses import Analysis
from apportion.dashboard.shell import workspace
from apportion.report.blocks import Table
from apportion.results import Result
from apportion.wording import interval


def beside(
    analysis: Analysis[Any, Any],
    result: Result,
    *same: str,
    measures: Mapping[str, str] | None = None,
    factors: Mapping[str, float] | None = None,
    note: str = "",
) -> tuple[Table, ...]:
    """One table, on a sample whose settings called `same` are as simulated; otherwise none.

    `measures` gives the ones to show, with their titles. By default it is all that are known.
    `factors` turn some of them into the amounts that the page shows, which a `note` names.
    """
    project = workspace.project()
    sample = project.datasets[analysis.key].sample
    if sample is None:
        return ()
    simulation = workspace.simulation(sample)
    simulated, chosen = analysis.settings.parse(simulation.choices), project.settings(analysis)
    if any(getattr(simulated, name) != getattr(chosen, name) for name in same):
        return ()
    known = simulation.truth
    titles = measures or {key: measure.title for key, measure in result.measures.items()}
    rows, places = [], {key: place for place, key in enumerate(titles)}
    in_order = result.table.sort_values("measure", key=lambda keys: keys.map(places), kind="stable")
    for item, measure, *found in in_order.itertuples(index=False):
        if (item, measure) in known and measure in titles:
            factor = (factors or {}).get(measure, 1)
            true, estimate, lower, upper = (
                factor * each for each in (known[item, measure], *found)
            )
            rows.append((_named(item), titles[measure], true, estimate, interval(lower, upper)))
    frame = pd.DataFrame(rows, columns=["Item", "Measure", "Truth", "Estimate", "Interval"])
    caption = f"This sample was made by a known rule, so the right answers are known.{note}"
    return (Table("The estimates beside the truth", frame, caption),) if rows else ()


def _named(item: str) -> str:
    """Brackets set an item such as "(base)" apart from users' names, and a sample has none."""
    return item[1:-1].capitalize() if item.startswith("(") else item
