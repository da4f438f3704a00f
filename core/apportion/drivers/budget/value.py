"""What one unit of the target is worth: one number, or each record's own from a column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.costs import in_records
from apportion.drivers.budget.settings import ReturnsSettings
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables import as_numbers, find_column
from apportion.wording import count


def usual_value(table: pd.DataFrame, settings: ReturnsSettings) -> float | None:
    """The value that turns a range for an ROI into the target's unit, before there is a fit."""
    if settings.value_column is None:
        return settings.value
    values = as_numbers(table[find_column(table, settings.value_column)])
    return float(values[values > 0].mean()) if (values > 0).any() else None


@dataclass(frozen=True, eq=False)
class Valuation:
    """A driver's contribution is worth the values of the records in which it fell."""

    drivers: DriverResult
    values: Floats | float = 1.0
    checks: tuple[Check, ...] = ()

    @classmethod
    def of(cls, drivers: DriverResult, settings: ReturnsSettings) -> "Valuation":
        if settings.value_column is None:
            return cls(drivers, settings.value or 1.0)
        name, codes = (
            find_column(drivers.source, settings.value_column),
            drivers.records.group_codes,
        )
        given = in_records(drivers, name)
        if (given < 0).any() or not (given > 0).any():
            raise InputError(
                f"“{name}” cannot be the value of a unit of {drivers.settings.target}: it is "
                "negative in some records, or above 0 in none.",
                setting="value_column",
            )
        # Revenue per conversion is blank, or 0, where there was no conversion to divide by.
        given = given.mask((given == 0) & (drivers.records.target == 0))
        values = given.fillna(given.groupby(codes).transform("mean")).fillna(given.mean())
        checks: tuple[Check, ...] = ()
        if blanks := int(given.isna().sum()):
            seen = f"“{name}” has no value in {count(blanks, 'record')}, which get the usual one."
            checks = (Check("Blank values", "review", seen, "Fill them in if they differ."),)
        return cls(drivers, np.asarray(values, float), checks)

    def of_drivers(self, names: list[str], rows: Ints | slice = slice(None)) -> float:
        """The mean value of what these drivers brought, in some of the records."""
        if not isinstance(self.values, np.ndarray):
            return self.values
        places = [j for j, name in enumerate(self.drivers.settings.drivers) if name in names]
        weights = np.abs(self.drivers.layers.each.type1[rows][:, places]).sum(axis=1)
        return float(np.average(self.values[rows], weights=weights if weights.any() else None))
