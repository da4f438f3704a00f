"""Drivers and confounders in the model's own units and order, whatever their names and scales."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.checks.data import wild_above
from apportion.drivers.data.group_sizes import grows_with_size
from apportion.drivers.records import Records
from apportion.drivers.settings import Level
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.adstock import Adstock
from apportion.drivers.smooth.model.basis import CategoryBasis, NumberBasis
from apportion.drivers.smooth.model.response import CurveFamily, Response

_USUAL_PRICES = (0.005, 0.995)
"""Quantiles. A stray price must not stretch the range in which an elasticity holds."""


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    is_driver: bool
    basis: NumberBasis | CategoryBasis
    categories: "pd.Index[str] | None" = None
    unit: float = 1.0
    per_size: bool = False
    """Whether it is measured against the size of its group, as spend is and a price is not."""
    response: Response | None = None
    is_activity: bool = False
    chance_positive: float = 0.5
    """The prior chance that more of the driver raises the target; 0 or 1 if the user knows."""
    is_yes_no: bool = False
    usual_shares: Floats | float = 1.0
    """By group, as in `Records.usual_shares`, and last for an unseen group."""
    cost: float = 0.0
    """Of a paid driver, in the mean record. Its prior is then on its ROI."""
    roi_range: tuple[float, float] | None = None
    """Where the user is 90% sure that the ROI lies, in the target's unit."""
    is_fed: bool = False
    """It harvests demand that other drivers make, so it learns nothing from how they work."""

    @property
    def saturates(self) -> bool:
        return self.response is not None and self.response.curve == "saturating"

    @property
    def shares_saturation(self) -> bool:
        return self.saturates and not self.is_fed

    @property
    def lags(self) -> int:
        return self.response.lags if self.response else 1

    @property
    def sign(self) -> int:
        return int(self.chance_positive == 1) - int(self.chance_positive == 0)

    def encode(self, column: "pd.Series[Level]", sizes: Floats) -> Floats:
        if self.categories is not None:
            return category_codes(column, self.categories)
        return self.steady(np.asarray(column, dtype=np.float64), sizes)

    def steady(self, level: Floats | float, sizes: Floats) -> Floats:
        """A level, or a category's code, in the model's unit for groups of these sizes."""
        return level / self.unit / (sizes if self.per_size else np.ones_like(sizes))


def variables_of(
    records: Records, wanted: Collection[str], groups: Ints, sizes: Floats
) -> list[Variable]:
    """`groups` holds each record's group, and `sizes` each group's relative size."""
    settings = records.settings
    names = (*settings.drivers, *settings.confounders)
    rich = len(records) // (4 * sum(records.kinds[name] == "numeric" for name in names) + 1)
    most_waves = int(np.clip(rich, 3, 24 if len(names) <= 30 else 8))
    return [
        _category(records, name)
        if records.kinds[name] == "category"
        else _number(records, name, groups, sizes, most_waves)
        for role in (settings.drivers, settings.confounders)
        for name in records.ranked
        if name in role and name in wanted
    ]


def category_codes(column: "pd.Series[Level]", categories: "pd.Index[str]") -> Floats:
    coded = column.astype("category").cat
    known = np.append(categories.get_indexer(coded.categories.astype(str)), -1)
    codes: Floats = known[coded.codes.to_numpy()].astype(float)
    return codes


def ranked_categories(records: Records, name: str) -> "pd.Index[str]":
    """A column's categories, in the order of their size, and then of their total target."""
    target = records.table[records.settings.target]
    totals = target.groupby(records.table[name], observed=True).agg(["size", "sum"])
    return totals.sort_values(["size", "sum"], kind="stable").index.astype(str)


def _category(records: Records, name: str) -> Variable:
    categories = ranked_categories(records, name)
    codes = category_codes(records.table[name], categories).astype(int)
    basis = CategoryBasis(np.bincount(codes) / len(codes))
    return Variable(name, name in records.settings.drivers, basis, categories)


def _number(records: Records, name: str, groups: Ints, by_group: Floats, waves: int) -> Variable:
    settings, sizes = records.settings, by_group[groups]
    values = records.table[name].to_numpy(float)
    is_yes_no = records.kinds[name] == "yes_no"
    per_size = not is_yes_no and grows_with_size(values, groups, sizes)
    if per_size:
        values = values / sizes
    is_driver = name in settings.drivers
    is_activity = is_driver and settings.kinds.get(name, "activity") == "activity"
    cost = records.unit_costs.get(name, 0.0) * float(records.table[name].mean())
    # Spend with a refund in it is still spend.
    is_amount = values.max() > 0 and (values.min() >= 0 or cost > 0)
    saturates = is_activity and not is_yes_no and is_amount
    if saturates:
        # One wild value must not set the scale on which the curve is expected to bend.
        values = values.clip(max=wild_above(values))
    unit = 1.0 if is_yes_no else values[values > 0].mean() if saturates else 2 * values.std()
    unit = unit or 1.0
    values = values / unit
    shares = np.ones(len(by_group))
    shares[groups] = records.usual_shares(name)
    basis = NumberBasis.of(values, waves)
    held = Variable(name, is_driver, basis, unit=unit, per_size=per_size, usual_shares=shares)
    if not is_driver:
        return held

    sign, is_spend = settings.signs.get(name), is_activity and not is_yes_no
    cost = max(cost, 0.0) * is_activity
    unsigned = priors.SPEND_HELPS if cost else priors.ACTIVITY_HELPS if is_spend else 0.5
    low, high = np.quantile(values, _USUAL_PRICES)
    curve: CurveFamily = "monotone" if sign and not is_yes_no else "straight"
    if saturates:
        curve = "saturating"
    elif not is_activity and 0 < low < high:
        curve = "elastic"
    adstock = _adstock(records, name, values, lasts=is_spend)
    intensities = (
        _log_intensities(values, groups, len(by_group)) if saturates and groups.any() else None
    )
    return replace(
        held,
        response=Response(
            curve,
            0.0 if cost else float(values.mean()),
            adstock,
            (low, high),
            bool(cost),
            log_intensities=intensities,
        ),
        is_activity=is_activity,
        chance_positive={"positive": 1.0, "negative": 0.0, None: unsigned}[sign],
        is_yes_no=is_yes_no,
        cost=cost,
        roi_range=records.roi_ranges.get(name) if cost else None,
        is_fed=name in records.followers,
    )


def _adstock(records: Records, name: str, values: Floats, *, lasts: bool) -> Adstock | None:
    if not records.calendar or records.periods is None or name in records.settings.no_carry_over:
        return None
    span = int(np.ptp(records.periods)) + 1
    return Adstock.of(values, records.calendar.step_days, span, lasts=lasts)


def _log_intensities(values: Floats, groups: Ints, count: int) -> Floats:
    """Each group's mean while the driver is on. A group with few such records is near the usual."""
    totals, active = (
        np.bincount(groups, values.clip(0), count),
        np.bincount(groups, values > 0, count),
    )
    return np.log((totals + 1) / (active + 1))
