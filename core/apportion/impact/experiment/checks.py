"""Whether an experiment's arms look randomly assigned."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from apportion import wording
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import p_text
from apportion.impact.experiment.comparisons import Group, group_of
from apportion.impact.experiment.design import MISMATCH_P, Design
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.results import Check

NOTABLE_DIFFERENCE = 0.1
"""Standard deviations: the usual threshold for a standardised mean difference."""


def split_check(design: Design, settings: ExperimentSettings) -> Check:
    """A sample ratio mismatch usually means that some users were lost from one arm."""
    planned = {columns.plain_label(name): size for name, size in settings.split.items()}
    keys = [columns.plain_label(name) for name in design.arms]
    for name, key in zip(design.arms, keys, strict=True):
        if planned and key not in planned:
            raise InputError(
                f"The planned split has no share for the arm “{name}”.", setting="split"
            )
    plan = np.array([planned.get(key, 1.0) for key in keys])
    expected = plan / plan.sum() * design.headcounts.sum()
    p_value = float(chdtrc(len(keys) - 1, ((design.headcounts - expected) ** 2 / expected).sum()))
    sizes = wording.listing(
        f"{n} {size:,}" for n, size in zip(design.arms, design.headcounts, strict=True)
    )
    against = "the planned split" if planned else "an equal split"
    if p_value >= MISMATCH_P:
        return Check("Split", "pass", f"The sizes ({sizes}) fit {against} ({p_text(p_value)}).")
    seen = f"The sizes ({sizes}) do not fit {against} ({p_text(p_value)})."
    advice = "Find out why users are missing from an arm before trusting the result."
    if planned:
        return Check("Split", "fail", seen, advice)
    return Check(
        "Split", "review", seen, f"If it was meant to be unequal, give the plan. {advice}", "split"
    )


def rollout_check(design: Design, settings: ExperimentSettings) -> Check:
    seen, part = "The arms' shares of new units changed over time", "period"
    if design.holds_totals:
        seen, part = "The arms' shares differ between the dates or segments", "one"
    if design.compares_within_periods(settings):
        advice = "If that was not a planned rollout, find out why."
        return Check("Rollout", "review", f"{seen}, so each {part} is compared apart.", advice)
    advice = "Use the default test and a lift for each row, which compare each period apart."
    return Check(
        "Rollout", "fail", f"{seen}, so the lift mixes in any change over time.", advice, "test"
    )


def size_checks(metric: str, groups: list[Group], design: Design) -> list[Check]:
    """Word of each arm with too little to compare."""
    noun, advice = "unit", "A comparison needs at least two."
    if design.holds_totals:
        noun = "row"
        advice = (
            "One total does not show how much it varies. Give a row for each day or user; or, if "
            "it counts the units that did something, choose the test of proportions."
        )
    return [
        Check(
            "Too little data",
            "fail",
            f"{arm} has {wording.count(group.size, noun)} with a value of “{metric}”.",
            advice,
        )
        for arm, group in zip(design.arms, groups, strict=True)
        if group.size < 2
    ]


def balance(table: pd.DataFrame, design: Design, names: tuple[str, ...]) -> pd.DataFrame:
    """Each trait's difference from the control, in standard deviations, with its p-value."""
    found = []
    for name in names:
        for trait, column in columns.regressors(table, name).items():
            values = column.to_numpy(float)
            groups = [
                group_of(
                    values[rows], None if design.unit is None else design.unit[rows], "unit_mean"
                )
                for rows in design.members
            ]
            control = groups[design.control]
            for arm, group in zip(design.arms, groups, strict=True):
                if group is not control and min(len(group.values), len(control.values)) >= 2:
                    gap = group.mean.minus(control.mean)
                    spread = np.sqrt((group.values.var(ddof=1) + control.values.var(ddof=1)) / 2)
                    difference = gap.value / (spread or abs(gap.value) or 1)
                    found.append((trait, arm, difference, gap.p_value))
    return pd.DataFrame(found, columns=["trait", "arm", "difference", "p_value"])


def balance_check(found: pd.DataFrame) -> Check:
    unlikely = found[found["p_value"] < 0.01 / len(found)]
    shown = unlikely if len(unlikely) else found
    worst = shown.iloc[int(shown["difference"].abs().argmax())]
    seen = (
        f"The largest difference is {wording.number(abs(worst['difference']))} standard "
        f"deviations, in “{worst['trait']}” for {worst['arm']}"
    )
    if unlikely.empty:
        return Check("Balance", "pass", f"{seen}, which chance can explain.")
    advice = "The arms differed before the test. Check that they were assigned at random."
    grave = abs(worst["difference"]) > NOTABLE_DIFFERENCE
    return Check("Balance", "fail" if grave else "review", f"{seen}: more than chance.", advice)
