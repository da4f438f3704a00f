"""Every measure of a driver analysis: its key, title, unit and meaning, and its rows in a result.

To add one, compute it against `DriverModel` in a module of this folder. Then declare it here, list
it in `IN_THE_TABLE`, and yield it from `table_rows`. Measures of money are in `budget/measures.py`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from apportion.drivers.measures.contributions import ContributionKind, Contributions
from apportion.drivers.measures.increments import OVERLAP, Increments
from apportion.drivers.model import BASES, Basis, Estimates
from apportion.drivers.records import BASE
from apportion.results import Measure, Row

TYPE1 = Measure(
    "type1",
    "Type 1",
    "outcome",
    "What would be lost without this driver, with all the others as they were.",
)
TYPE2 = Measure(
    "type2", "Type 2", "outcome", "What this driver does alone, with all the others neutral."
)
MEAN = Measure("mean", "Mean", "outcome", "The average of Type 1 and Type 2.")
NORMALIZED = Measure(
    "normalized",
    "Normalized",
    "outcome",
    "The mean of Type 1 and Type 2, scaled down if the parts overshoot the whole.",
)
FINAL = Measure(
    "final", "Final", "outcome", "The normalized mean, averaged over the bases. It has no overlap."
)
CONTRIBUTION = Measure("type1_data", "Contribution", "outcome", f"{TYPE1.meaning} This is Type 1.")
CONTRIBUTION_SHARE = Measure(
    "contribution_share", "Share", "share", "The contribution, as a share of the predicted target."
)
OVERLAP_VALUE = Measure(
    "overlap",
    "Overlap",
    "outcome",
    "What the drivers bring together, less the sum of their contributions.",
)
FINAL_SHARE = Measure(
    "final_share", "Final share", "share", "The final measure, as a share of the predicted target."
)
BASE_VALUE = Measure("base", "Base", "outcome", "What is expected with every driver neutral.")
SHAPLEY = Measure(
    "shapley",
    "Shapley",
    "outcome",
    "What the driver adds, averaged over every order of adding the drivers.",
)
DIRECT_PART = Measure(
    "direct_part", "Direct", "outcome", "What remains of it with all that it feeds held."
)
INDIRECT_PART = Measure(
    "indirect_part", "Indirect", "outcome", "The part that comes through what it feeds."
)
SYNERGY = Measure(
    "synergy", "Synergy", "outcome", "What the pair does together, less what each does alone."
)
DIRECT_EFFECT = Measure(
    "direct_effect",
    "Direct effect",
    "number",
    "Change in the target for one more unit, with the other variables held.",
)
STANDARDIZED = Measure(
    "standardized",
    "Standardized",
    "number",
    "The direct effect in standard deviations of the target and of the driver.",
)
ELASTICITY = Measure(
    "elasticity", "Elasticity", "ratio", "Per cent change in the target for 1% more of the driver."
)
TOTAL_EFFECT = Measure(
    "total_effect",
    "Total effect",
    "number",
    "The same slope with nothing held: a correlation, not a cause.",
)
ROI = Measure(
    "roi",
    "ROI",
    "ratio",
    "Return on investment: what would be lost without the driver, for each 1 spent.",
)
SUBTOTAL_SHARE = Measure("subtotal_share", "Share of a channel group", "share")
SUBTOTAL_TYPE1 = Measure(
    "subtotal_type1",
    "Contribution of several drivers",
    "outcome",
    "What would be lost without them all.",
)
SUBTOTAL_ROI = Measure(
    "subtotal_roi",
    "ROI of several drivers",
    "ratio",
    "What would be lost without them all, for each 1 that they spent.",
)
SUBTOTALS = (SUBTOTAL_SHARE, SUBTOTAL_TYPE1, SUBTOTAL_ROI)


def on_basis(measure: Measure, basis: Basis = "data") -> Measure:
    """As it stands in a result's table, such as `type1_data`. The data basis is the usual one."""
    title = measure.title if basis == "data" else f"{measure.title}, {basis} basis"
    return replace(measure, key=f"{measure.key}_{basis}", title=title)


_ON_EACH_BASIS = (
    on_basis(each, basis) for basis in BASES for each in (TYPE1, TYPE2, BASE_VALUE, SYNERGY)
)
IN_THE_TABLE = (
    CONTRIBUTION_SHARE,
    CONTRIBUTION,
    OVERLAP_VALUE,
    FINAL_SHARE,
    *(measure for measure in _ON_EACH_BASIS if measure.key != CONTRIBUTION.key),
    SHAPLEY,
    DIRECT_PART,
    INDIRECT_PART,
    DIRECT_EFFECT,
    TOTAL_EFFECT,
    ROI,
    *SUBTOTALS,
)
CONTRIBUTION_KINDS: dict[ContributionKind, Measure] = {"type1": TYPE1, "type2": TYPE2, "mean": MEAN}


def pair_name(pair: tuple[str, str]) -> str:
    return " × ".join(pair)


def table_rows(
    increments: Increments,
    found: Contributions,
    direct: Mapping[str, Estimates],
    total: Mapping[str, Estimates],
) -> Iterator[Row]:
    records = increments.records
    drivers, pairs = records.settings.drivers, list(map(pair_name, found.pairs))

    def rows(measure: Measure, items: Sequence[str], estimates: Estimates) -> list[Row]:
        return estimates.tabulate(measure, items, records.settings.level)

    amounts = np.column_stack([increments.each, increments.overlap, increments.base])
    shares = amounts / (increments.factual[:, None] if found.shares_apply else np.nan)
    yield from rows(CONTRIBUTION_SHARE, [*drivers, OVERLAP, BASE], Estimates(shares))
    yield from rows(OVERLAP_VALUE, [OVERLAP], Estimates(increments.overlap[:, None]))
    for basis, parts in found.bases.items():
        yield from rows(on_basis(TYPE1, basis), drivers, Estimates(parts.type1))
        yield from rows(on_basis(TYPE2, basis), drivers, Estimates(parts.type2))
        yield from rows(on_basis(BASE_VALUE, basis), [BASE], Estimates(parts.base))
    yield from rows(FINAL_SHARE, [*drivers, BASE], found.final_shares)
    yield from rows(SHAPLEY, drivers, Estimates(found.shapley))
    if found.paths:
        yield from rows(DIRECT_PART, drivers, Estimates(found.paths.direct))
        yield from rows(INDIRECT_PART, drivers, Estimates(found.paths.indirect))
    for name in drivers:
        yield from rows(DIRECT_EFFECT, [name], direct[name])
        yield from rows(TOTAL_EFFECT, [name], total[name])
    for basis, synergy in found.synergy.items():
        yield from rows(on_basis(SYNERGY, basis), pairs, Estimates(synergy))
