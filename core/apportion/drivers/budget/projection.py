"""The coming periods, at today's amounts per record and at others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.drivers.budget.coming import THE_FUTURE, reference_of
from apportion.drivers.budget.horizon import timeline_of
from apportion.drivers.budget.measures import GAIN, measured
from apportion.drivers.budget.outcome import Outcome
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.budget.spending import Spending
from apportion.drivers.budget.today import today_of
from apportion.drivers.budget.what_if import spending_of
from apportion.results import Row


@dataclass(frozen=True, eq=False)
class Projection:
    """Groups are added up by date, except that a yes/no target is averaged."""

    table: pd.DataFrame
    """By date: `spend` and `expected`, `_now` and `_changed`, the latter with its bounds."""
    gain: Row
    """Over all the periods, with what carries over past the last."""
    assumption: str

    @classmethod
    def of(cls, spending: Spending) -> "Projection":
        reference, table, gain = spending.reference, spending.outlook.copy(), spending.gain
        if reference.records.kinds[reference.records.settings.target] == "yes_no":
            sizes = np.unique(reference.dates, return_counts=True)[1]
            table[table.columns[3:]] /= sizes[:, None]
            gain = gain / sizes.sum()
        (future,) = (check.seen for check in reference.checks if check.name == THE_FUTURE)
        return cls(table, measured("", GAIN, gain, reference.returns.level), future)


def projection_of(
    returns: ReturnsResult, amounts: Mapping[str, float], periods: int | None = None
) -> Projection:
    """The coming periods, by default a quarter. Their mean spends are today's, or the `amounts`.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.drivers.budget import analyse_returns
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> len(projection_of(returns, {"TV": 12_000}, periods=13).table)
    13
    """
    timeline_of(returns.drivers.whole.records)
    changed, _ = spending_of(Outcome(today_of(returns)), amounts, None)
    horizon = BudgetSettings.parse({"horizon": "quarter" if periods is None else periods})
    usual, today = reference_of(returns, horizon), changed.reference
    records = len(usual.planned)
    patterns = records * np.array([usual.pattern(place) for place in range(len(usual.names))])
    coming = usual.with_spend(patterns * np.array(list(today.amounts.values()))[:, None])
    totals = {name: records * changed.amounts[name] for name in coming.steered}
    found = Projection.of(spending_of(Outcome(coming), totals | changed.means, None)[0])
    spread = "Each channel's spend follows its usual pattern, at the mean that is given for it."
    return replace(found, assumption=f"{spread} {found.assumption}")
