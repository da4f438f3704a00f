"""A metric's values, with its blanks settled and its denominator."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.experiment.design import MISMATCH_P, Design
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.results import Check, Guess
from apportion.stats.contingency import independence_p
from apportion.tables import find_column
from apportion.tables.kinds import sample_sizes
from apportion.tables.kinds.missing_values import blank_means

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    values: Floats
    """NaN where a row is left out."""
    checks: list[Check]
    guesses: list[Guess]
    per: str | None = None
    """The name of the denominator, where the metric is one sum divided by another."""
    denominators: Floats | None = None
    counts_successes: bool = False
    """Whether each value is how many of its denominator did something."""

    @property
    def label(self) -> str:
        return f"{self.name} ÷ {self.per}" if self.per else self.name


def metric_of(
    table: pd.DataFrame, name: str, design: Design, settings: ExperimentSettings
) -> Metric:
    values, checks, guesses = _with_blanks_settled(table, name, design, settings)
    given = _setting_of(table, name, settings.denominators)
    per = find_column(table, given) if given else design.size_column
    if per is None or per == find_column(table, name):
        return Metric(name, values, checks, guesses)
    denominators = columns.counts(table, per) if given or design.size is None else design.size
    unknown = np.isnan(denominators) & (np.nan_to_num(values) != 0) & (design.arm >= 0)
    if unknown.any():
        seen = f"Left out {wording.count(int(unknown.sum()), 'row')} with “{name}” but no “{per}”."
        checks.append(Check("Blanks", "review", seen))
    values = np.where(unknown, np.nan, values)
    denominators = np.nan_to_num(denominators)
    column = pd.Series(values, name=name)
    is_outcome = design.holds_totals and _is_tabulated(values, design)
    if not given and (is_outcome or sample_sizes.is_average(column)):
        whole = 1 if is_outcome else sample_sizes.whole_of_proportion(column)
        values, is_count = values / (whole or 1), whole is not None
        checks += _percent_checks(name, values, whole)
        return Metric(name, values * denominators, checks, guesses, None, denominators, is_count)
    is_count = sample_sizes.counts_part_of(column, pd.Series(denominators))
    return Metric(name, values, checks, guesses, per, denominators, is_count)


def _percent_checks(name: str, shares: Floats, whole: int | None) -> list[Check]:
    if not whole or (whole == 1 and not sample_sizes.names_percent(name)):
        return []
    largest = np.nanmax(shares)
    seen = f"In “{name}”, {wording.number(largest * whole)} is read as {largest:.2%}."
    if whole == 100:
        return [Check("Percentages", "pass", seen)]
    return [Check("Percentages", "review", seen, "If that is wrong, write % after each value.")]


def _is_tabulated(values: Floats, design: Design) -> bool:
    """Whether yes and no each have a row, with the number of units that gave that outcome."""
    rows = pd.DataFrame({"arm": design.arm, "stratum": design.unit, "value": values})
    rows = rows[design.arm >= 0]
    in_pairs = rows.duplicated(["arm", "stratum"]).any() and not rows.duplicated().any()
    return bool(in_pairs and rows["value"].isin([0, 1]).all())


def _with_blanks_settled(
    table: pd.DataFrame, name: str, design: Design, settings: ExperimentSettings
) -> tuple[Floats, list[Check], list[Guess]]:
    values = columns.numbers(table, name)
    if not np.isnan(values.sum()):
        return values, [], []
    blanks = np.array([np.isnan(values[rows]).sum() for rows in design.tested])
    if not blanks.any():
        return values, [], []
    where = wording.listing(f"{n:,} in {a}" for a, n in zip(design.arms, blanks, strict=True) if n)
    filled = np.array(list(map(len, design.tested))) - blanks
    is_uneven = independence_p(np.array([blanks, filled])) < MISMATCH_P
    given = _setting_of(table, name, settings.blanks)
    tested = values[np.concatenate(design.tested)]
    meaning = given or blank_means(name, tested, is_patterned=is_uneven or design.holds_totals)
    if meaning is None:
        raise InputError(
            f"“{name}” has blanks ({where}) and no zeros. Does a blank mean zero, as for "
            "somebody who bought nothing, or is its value unknown?",
            setting="blanks",
        )
    if meaning == "zero":
        values = np.nan_to_num(values)
        seen = f"A blank “{name}” counts as zero: {where}."
        checks = [Check("Blanks", "pass", seen)] if given else []
    else:
        seen = f"Left out the rows with a blank “{name}”: {where}."
        advice = "One arm has more of them than chance explains, which can bias the lift."
        checks = [Check("Blanks", "review", seen, advice if is_uneven else "", "blanks")]
    return (
        values,
        checks,
        [] if given else [Guess(seen, ("blanks", name), meaning, columns.BLANK_MEANINGS)],
    )


def _setting_of(table: pd.DataFrame, metric: str, by_metric: dict[str, T]) -> T | None:
    by_column = {find_column(table, name): choice for name, choice in by_metric.items()}
    return by_column.get(find_column(table, metric))
