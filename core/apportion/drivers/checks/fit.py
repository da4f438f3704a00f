"""The checks of a fitted model, and what the evidence says of each driver."""

from typing import Literal, TypeAlias

import numpy as np

from apportion.drivers.checks.against_smooth import against_smooth
from apportion.drivers.checks.data import copies
from apportion.drivers.checks.placebo import Placebo, placebo_check
from apportion.drivers.measures.contributions import Contributions
from apportion.drivers.model import DriverModel, Estimates, interval_of, lost_in
from apportion.drivers.records import Records
from apportion.results import Check
from apportion.wording import bracketed, listing, number, outcome, percent

Evidence: TypeAlias = Literal[
    "Raises it",
    "Lowers it",
    "Matters, but nets out",
    "No effect",
    "The data cannot tell",
    "Left out",
]


def evidence_for(
    name: str, contribution: Estimates, swing: Estimates, records: Records
) -> Evidence:
    """The one verdict on a driver, which every page repeats.

    It rests on the contribution, whose interval is shown beside it, and on the driver's
    effect over one standard deviation.
    """
    level = records.settings.level
    (lower,), (upper,) = contribution.interval(level)
    (least,), (most,) = swing.interval(level)
    if np.isnan(lower):
        return "Left out"
    negligible = min(0.01 * np.abs(records.target).mean(), 0.1 * records.target.std())
    size = np.nanmax(np.abs([lower, upper, least, most]))
    if (lower > 0 or upper < 0) and size > 0.05 * negligible:
        return "Raises it" if lower > 0 else "Lowers it"
    if size < negligible:
        return "No effect"
    # Without gains and losses to cancel, an interval around zero is only uncertainty.
    cancels = max(-lower, upper) < negligible or _lies_on_both_sides(name, records)
    has_slope = least > 0 or most < 0
    return "Matters, but nets out" if has_slope and cancels else "The data cannot tell"


def _lies_on_both_sides(name: str, records: Records) -> bool:
    level, column = records.neutral[name], records.table[name]
    return (
        not isinstance(level, str) and min((column < level).mean(), (column > level).mean()) > 0.1
    )


def fit_checks(
    model: DriverModel, records: Records, found: Contributions, placebo: Placebo
) -> list[Check]:
    return [
        _records_per_parameter(model, records),
        _copies(model, records),
        _negative_base(records, found),
        placebo_check(placebo, found),
        _type1_against_type2(records, found),
        *model.checks,
        *against_smooth(model, records),
    ]


def evidence_check(evidence: dict[str, Evidence], found: Contributions) -> Check:
    unsure, idle = (
        [name for name in evidence if evidence[name] == wanted]
        for wanted in ("The data cannot tell", "No effect")
    )
    nothing = f" The data rule out any sizeable effect of {listing(idle)}." if idle else ""
    if unsure:
        seen = f"The data cannot tell whether there is an effect of {listing(unsure)}."
        lost = float(found.bases["data"].type1[0] @ [name in unsure for name in evidence])
        if found.shares_apply and (share := lost / found.factual) > 0.1:
            seen += f" Their {percent(share)} of the target rests largely on the model's priors."
        advice = "That is not proof of no effect. Vary these more, add data, or run a lift test."
        return Check("Evidence", "review", f"{nothing} {seen}".strip(), advice)
    return Check("Evidence", "pass", f"The data give an answer for every driver.{nothing}")


def _records_per_parameter(model: DriverModel, records: Records) -> Check:
    ratio = len(records) / max(model.parameters, 1)
    seen = f"{len(records):,} records for {model.parameters:,.0f} parameters: {number(ratio)} each."
    if ratio >= 4:
        return Check("Records per parameter", "pass", seen)
    advice = "Add records, merge small drivers, or drop confounders that matter little."
    return Check("Records per parameter", "review" if ratio >= 2 else "fail", seen, advice)


def _copies(model: DriverModel, records: Records) -> Check:
    sentences = []
    for names in copies(records):
        seen = f"{listing(names)} nearly copy each other, so the split between them is unknown."
        if set(names) <= set(model.neutral):
            joint = lost_in(model, [{name: model.neutral[name] for name in names}])[:, 0]
            bounds = bracketed(*interval_of(joint, records.settings.level), outcome)
            seen += f" Their joint effect is {outcome(joint[0])} a record{bounds}."
        sentences.append(seen)
    if not sentences:
        return Check("Drivers that copy each other", "pass", "No two drivers move as one.")
    advice = "Keep one of each set, add them into one driver, or vary them apart."
    return Check("Drivers that copy each other", "review", " ".join(sentences), advice)


def _negative_base(records: Records, found: Contributions) -> Check:
    base = found.bases["data"].base[0, 0]
    seen = f"With every driver neutral, the model expects {outcome(base)} a record."
    if base >= -1e-6 * abs(found.factual) or records.target.min() < 0:
        return Check("Base", "pass", seen)
    advice = "The drivers get too much credit. Look for a missing confounder or an unseen neutral."
    return Check("Base", "fail", f"{seen} The target itself is never negative.", advice)


def _type1_against_type2(records: Records, found: Contributions) -> Check:
    type1, type2 = found.bases["data"].type1[0], found.bases["data"].type2[0]
    gap, size = np.abs(type1 - type2), np.maximum(np.abs(type1), np.abs(type2))
    far = np.flatnonzero((gap > 0.5 * size) & (gap > 0.05 * size.sum()))
    if not len(far):
        return Check("Type 1 and Type 2", "pass", "Drivers do much the same alone and together.")
    drivers = records.settings.drivers
    cases = (f"{drivers[j]} ({outcome(type1[j])} against {outcome(type2[j])})" for j in far)
    seen = (
        f"Per record, what is lost without it differs from what it does alone for {listing(cases)}."
    )
    advice = "Their credit depends on the other drivers: read the synergies before cutting one."
    return Check("Type 1 and Type 2", "review", seen, advice)
