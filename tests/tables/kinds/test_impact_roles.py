import numpy as np
import pandas as pd
import pytest

from apportion.samples.programmes import overlapping
from apportion.tables.kinds import impact_roles
from apportion.tables.kinds.impact_roles import Unassigned


def guessed(table):
    columns = Unassigned(table)
    period, unit = impact_roles.periods(columns)[0], impact_roles.units(columns)[0]
    columns.taken += [period, unit]
    starts = impact_roles.starts(columns, unit, period)
    columns.taken += starts
    return period, unit, impact_roles.metrics(columns)[0], set(starts)


@pytest.mark.parametrize(
    "names",
    [
        ("Signup bonus", "Churn prevention", "Last mile"),
        ("Schulung", "Prämie", "Registration drive"),
    ],
)
@pytest.mark.parametrize("form", ["dates", "flags", "numbers"])
def test_programmes_are_known_by_their_values_whatever_they_are_called(names, form):
    table = overlapping(60).table.set_axis(["Kunde", "Monat", "Umsatz", *names], axis=1)
    for name in (*names, "Monat"):
        if form == "numbers":
            table[name] = table[name].dt.year * 12 + table[name].dt.month - 2023 * 12
        elif form == "flags" and name in names:
            table[name] = table[name] <= table["Monat"]
    shuffled = table.sample(frac=1, random_state=0)
    assert guessed(shuffled) == ("Monat", "Kunde", "Umsatz", set(names))


def test_joining_leaving_traits_and_holidays_are_not_programmes():
    table = overlapping(60).table
    number = table["customer"].str[1:].astype(int)
    months = pd.date_range("2023-01-01", periods=36, freq="MS")
    table = table.assign(
        Eintritt=months[number % 6],
        Austritt=months[30 + number % 4].where(number % 2 == 0),
        cancelled_at=months[20 + number % 4].where(number % 3 == 0),
        tier=number % 3,
        urban=number % 2 == 0,
        holiday=np.where(table["month"].dt.month == 7, "Yes", "No"),
    )
    table = table[(table["month"] >= table["Eintritt"]) & ~(table["month"] > table["Austritt"])]
    assert guessed(table) == (
        "month",
        "customer",
        "usage",
        {"Training", "Account manager", "Newsletter"},
    )
