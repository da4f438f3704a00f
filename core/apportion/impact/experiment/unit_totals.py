"""Each unit's total, where a row is an order or a visit and the treatment can change how many."""

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats, Ints
from apportion.impact.estimates import mean_of
from apportion.impact.experiment import cuped
from apportion.impact.experiment.comparisons import Group, group_of
from apportion.impact.experiment.design import Design
from apportion.results import Check


def unit_totals(values: Floats, earlier: list[Floats], design: Design, unit: Ints) -> list[Group]:
    """By arm. A unit with rows before the start, and none after it, has a total of zero."""
    totals, predictors = [], []
    for rows, tested in zip(design.members, design.tested, strict=True):
        by_unit = pd.DataFrame({n: column[rows] for n, column in enumerate(earlier)}, rows)
        by_unit = by_unit.groupby(unit[rows]).mean()
        sums = np.bincount(unit[tested], np.nan_to_num(values[tested]), unit.max() + 1)
        totals.append(sums[by_unit.index])
        predictors.append(by_unit.to_numpy(float))
    arms = np.split(np.arange(design.sizes.sum()), design.sizes.cumsum()[:-1])
    adjusted = cuped.adjusted(np.concatenate(totals), list(np.vstack(predictors).T), arms)
    return [group_of(adjusted[units], None, "row") for units in arms]


def rows_checks(design: Design, unit: Ints) -> list[Check]:
    """Word of an arm whose units have more or fewer rows than the control's."""
    rows = [mean_of(each.values) for each in unit_totals(np.ones(len(unit)), [], design, unit)]
    usual = rows[design.control]
    differ = [
        f"{wording.number(each.value)} in {name}"
        for name, each in zip(design.arms, rows, strict=True)
        if each.minus(usual).p_value < 0.01 / len(rows)
    ]
    if not differ:
        return []
    seen = (
        f"A unit has {wording.number(usual.value)} rows in {design.arms[design.control]} and "
        f"{wording.listing(differ)}. The incremental total allows for that; a mean of rows cannot."
    )
    return [
        Check("Rows a unit", "review", seen, "Take the lift for each unit, by its total.", "per")
    ]
