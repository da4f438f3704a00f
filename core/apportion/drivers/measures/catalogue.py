"""Every measure of a driver analysis: its key, title, unit and meaning, and its rows in a result.

To add one, compute it against `DriverModel` in a module of this folder. Then declare it here, list
it in `IN_THE_TABLE`, and yield it from `table_rows`. Measures of money are in `budget/measures.py`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from apportion.drivers.measures.contributions import ContributionKind, Contributions
from apportion.drivers.measures.effects import total_effect
from apportion.drivers.model import BASES, Basis, DriverModel, Estimates
from apportion.drivers.records import BASE, Records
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
FINAL = Measure("final", "Final", "outcome", "The figure that the other charts and tables show.")
FINAL_SHARE = Measure(
    "final_share", "Share", "share", "The final contribution, as a share of the predicted target."
)
BASE_VALUE = Measure("base", "Base", "outcome", "What is expected with every driver neutral.")
SHAPLEY = Measure(
    "shapley",
    "Shapley",
    "outcome",
    "What the driver adds, averaged over every order of adding the drivers.",
)
DIRECT_PART = Measure(
    "direct_part", "Direct", "outcome", "The part of Type 1 that remains with what it feeds held."
)
INDIRECT_PART = Measure(
    "indirect_part", "Indirect", "outcome", "The part of Type 1 that comes through what it feeds."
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
    "Return on investment: what would be lost without the driver (Type 1), for each 1 spent.",
)
SUBTOTAL_SHARE = Measure(
    "subtotal_share", "Share of a channel group", "share", "The sum of its drivers' shares."
)
SUBTOTAL_TYPE1 = Measure(
    "subtotal_type1", "Type 1 of a channel group", "outcome", "The sum of its drivers' Type 1."
)
SUBTOTAL_ROI = Measure(
    "subtotal_roi",
    "ROI of several drivers",
    "ratio",
    "The sum of their Type 1 contributions, for each 1 that they spent together.",
)
SUBTOTALS = (SUBTOTAL_SHARE, SUBTOTAL_TYPE1, SUBTOTAL_ROI)


def on_basis(measure: Measure, basis: Basis = "data") -> Measure:
    """As it stands in a result's table, such as `type1_data`. The data basis is the usual one."""
    title = measure.title if basis == "data" else f"{measure.title}, {basis} basis"
    return replace(measure, key=f"{measure.key}_{basis}", title=title)


IN_THE_TABLE = (
    FINAL_SHARE,
    *(on_basis(each, basis) for basis in BASES for each in (TYPE1, TYPE2, BASE_VALUE, SYNERGY)),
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
    model: DriverModel,
    records: Records,
    found: Contributions,
    direct: Mapping[str, Estimates],
) -> Iterator[Row]:
    drivers, pairs = records.settings.drivers, list(map(pair_name, found.pairs))

    def rows(measure: Measure, items: Sequence[str], estimates: Estimates) -> list[Row]:
        return estimates.tabulate(measure, items, records.settings.level)

    yield from rows(FINAL_SHARE, [*drivers, BASE], found.final_shares)
    for basis, parts in found.bases.items():
        yield from rows(on_basis(TYPE1, basis), drivers, Estimates(parts.type1))
        yield from rows(on_basis(TYPE2, basis), drivers, Estimates(parts.type2))
        yield from rows(on_basis(BASE_VALUE, basis), [BASE], Estimates(parts.base))
    yield from rows(SHAPLEY, drivers, Estimates(found.shapley))
    if found.paths:
        yield from rows(DIRECT_PART, drivers, Estimates(found.paths.direct))
        yield from rows(INDIRECT_PART, drivers, Estimates(found.paths.indirect))
    for name in drivers:
        yield from rows(DIRECT_EFFECT, [name], direct[name])
        yield from rows(TOTAL_EFFECT, [name], total_effect(model, records, name))
    for basis, synergy in found.synergy.items():
        yield from rows(on_basis(SYNERGY, basis), pairs, Estimates(synergy))
