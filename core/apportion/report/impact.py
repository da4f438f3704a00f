"""Blocks that several impact analyses share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from apportion.report.blocks import Format, Table
from apportion.results import Measure, Result
from apportion.wording import LEAST_P


def with_bounds(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Estimate, lower and upper under headers for people."""
    return frame.rename(columns={"estimate": name, "lower": "From", "upper": "To"})


def interval_terms(level: float) -> dict[str, str]:
    return {
        "From": f"The lower end of the {level * 100:g}% interval.",
        "To": f"The upper end of the {level * 100:g}% interval.",
    }


def titles(measures: Iterable[Measure]) -> dict[str, str]:
    return {measure.key: measure.title for measure in measures}


def terms(measures: Iterable[Measure]) -> dict[str, str]:
    return {measure.title: measure.meaning for measure in measures if measure.meaning}


def formats(measures: Iterable[Measure]) -> dict[str, Format]:
    by_unit: dict[str, Format] = {"share": "percent", "probability": "probability"}
    return {each.title: by_unit[each.unit] for each in measures if each.unit in by_unit}


def by_title(result: Result, *measures: Measure) -> pd.DataFrame:
    """These measures of a result with one item."""
    names = titles(measures)
    return result.table.set_index("measure").loc[list(names)].rename(index=names)


def figures(title: str, result: Result, level: float, finding: str = "") -> Table:
    """The measures of a result with one item. Shares are told in sentences instead."""
    names = titles(measure for measure in result.MEASURES if measure.unit != "share")
    rows = result.table.set_index("measure").drop(columns="item")
    rows = rows.loc[[measure for measure in names if measure in rows.index]]
    kinds = {measure.title: measure.unit for measure in result.MEASURES}
    open_ended = np.where(np.isinf(rows["upper"]), " (no bounds)", "")
    titled = rows.index.map(names)
    rows.index = titled + open_ended
    frame = with_bounds(rows, "Estimate").reset_index(names="Figure")
    # In a column of other figures, a tiny p-value can only be cut off by its label.
    is_tiny = (titled.map(kinds) == "probability") & (frame["Estimate"] < LEAST_P)
    frame.loc[is_tiny, "Figure"] += f" (below {LEAST_P})"
    frame.loc[is_tiny, "Estimate"] = 0
    amounts = [place for place, name in enumerate(titled) if kinds[name] == "outcome"]
    return Table(title, frame, terms=interval_terms(level), finding=finding, outcome_rows=amounts)


def contest(scores: pd.DataFrame) -> Table:
    frame = scores.sort_values("smape").reset_index()
    return Table(
        "The forecaster contest",
        frame.set_axis(["Forecaster", "SMAPE", "Plausibility", "Verdict"], axis=1),
        "Each was fitted to the first 70% of the time before treatment and scored on the rest. "
        "Where scores differ by no more than chance, the steadier forecaster wins. One marked "
        "“Ignores growth” is only a yardstick.",
        formats={"SMAPE": "percent", "Plausibility": "percent"},
        terms={
            "SMAPE": "Symmetric mean absolute percentage error of the mean curve. Lower is better.",
            "Plausibility": "The weight it gets in the interval, which allows for a wrong winner.",
        },
        finding=f"On held-out periods, the least error was that of {frame.iloc[0, 0]!s}",
    )
