"""Fitting a user's settings to the columns that a table really has."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from apportion.drivers.settings import DriverSettings
from apportion.tables import find_column


def spelled_as(table: pd.DataFrame, settings: DriverSettings) -> DriverSettings:
    """The same settings, with every column spelled as the table spells it."""
    choices: dict[str, Any] = settings.model_dump()
    for role in ("target", "date", "group"):
        choices[role] = choices[role] and find_column(table, choices[role])
    for role in ("drivers", "confounders", "non_confounders", "no_carry_over"):
        choices[role] = [find_column(table, name) for name in choices[role]]
    for role in ("kinds", "neutral", "signs", "states", "blanks"):
        choices[role] = {find_column(table, name): value for name, value in choices[role].items()}
    for test in choices["lift_tests"]:
        test["driver"] = find_column(table, test["driver"])
    for arcs in ("required_arcs", "forbidden_arcs"):
        named = choices["network"][arcs]
        choices["network"][arcs] = [[find_column(table, name) for name in arc] for arc in named]
    return DriverSettings.parse(choices)


def without(settings: DriverSettings, names: Collection[str]) -> DriverSettings:
    """The settings less these variables, and less what is said of anything that is no driver."""
    choices: dict[str, Any] = settings.model_dump()
    for role in ("drivers", "confounders", "non_confounders"):
        choices[role] = [name for name in choices[role] if name not in names]
    drivers = choices["drivers"]
    for field in ("kinds", "neutral", "signs"):
        choices[field] = {name: value for name, value in choices[field].items() if name in drivers}
    choices["no_carry_over"] = [name for name in choices["no_carry_over"] if name in drivers]
    choices["lift_tests"] = [test for test in choices["lift_tests"] if test["driver"] in drivers]
    return DriverSettings.parse(choices)
