"""First guesses at the roles of a table's columns, for the user to confirm."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from apportion.drivers.data.dates import tells_rows_apart
from apportion.drivers.data.totals import totals_among
from apportion.drivers.settings import MOST_DRIVERS, MOST_STATES
from apportion.tables.kinds.costs import spend_behind
from apportion.tables.kinds.date_columns import date_columns
from apportion.tables.kinds.driver_roles import (
    names_a_confounder,
    names_a_credited_level,
    names_a_mediator,
    names_spend,
    restates_date_or_group,
    target_among,
)
from apportion.tables.kinds.identifiers import names_rows
from apportion.tables.kinds.quantities import quantity_named


def guess_roles(table: pd.DataFrame, known_spend: Collection[str] = ()) -> dict[str, Any]:
    """Choices for `DriverSettings`, from the columns' names and contents.

    `known_spend` are drivers whatever their names, as a campaign called “Traffic” is.
    """
    sample = table.iloc[:: max(1, len(table) // 20_000)]
    distinct = {name: sample[name].nunique() for name in table.columns}
    varied = [name for name in table.columns if distinct[name] > 1 or table[name].nunique() > 1]
    dates = [name for name in varied if table[name].dtype.kind == "M"]
    numeric = [name for name in varied if table[name].dtype.kind in "biuf"]
    text = [name for name in varied if name not in (*numeric, *dates)]
    # Twelve numbers or fewer are weekdays, months of the year or ratings.
    periods = [n for n in date_columns(table[varied]) if n not in numeric or distinct[n] > 12]
    date, group = _date_and_group(table, periods, text)
    numeric = [name for name in numeric if name != date]

    quantities = {name: quantity_named(name) for name in numeric}
    spend = [name for name in numeric if names_spend(name)]
    spend = list(dict.fromkeys([*spend, *(name for name in numeric if name in known_spend)]))
    background = [n for n in varied if n not in spend and names_a_confounder(n)]
    plain = [n for n in numeric if n not in (*spend, *background) and not names_rows(n)]
    target = target_among(
        [name for name in plain if quantities[name] != "rate"] or plain or numeric
    )
    twins = spend_behind(sample[[name for name in (*spend, *plain) if name != target]])
    exposure = [n for n in plain if n in twins or (spend and quantities[n] == "exposure")]
    # A few twins among plain names say nothing of whether the other names are spend.
    spend += list(twins.values()) if len(twins) >= 3 else []

    def role(name: str) -> str | None:
        if name in (target, date, group, *dates, *exposure) or names_rows(name):
            return None
        if name in text and distinct[name] > min(MOST_STATES, len(table) / 10):
            return None
        if name in spend or (name not in background and quantities.get(name) == "own_spend"):
            return "drivers"
        if name in background or name in text:
            return "confounders"
        if sample[name].dropna().isin([0, 1]).all():
            return "confounders" if date else "drivers"
        if date and restates_date_or_group(name):
            return None
        if names_a_mediator(name):
            return "non_confounders"
        is_steady = sample[name].min() > 0.5 * sample[name].median()
        return (
            "confounders" if spend and is_steady and not names_a_credited_level(name) else "drivers"
        )

    roles = {name: role(name) for name in varied}
    roles |= dict.fromkeys(totals_among(sample[[n for n in varied if roles[n] == "drivers"]]))
    choices: dict[str, Any] = {"target": target, "date": date, "group": group}
    for wanted in ("drivers", "confounders", "non_confounders"):
        choices[wanted] = [name for name in varied if roles[name] == wanted][:MOST_DRIVERS]
    return choices


def _date_and_group(
    table: pd.DataFrame, dates: list[str], text: list[str]
) -> tuple[str | None, str | None]:
    """A date that tells the rows apart, alone or with a group that is seen on many dates."""
    for date in dates:
        if tells_rows_apart(table, date):
            return date, None
        for group in (name for name in text if name != date):
            is_broad = table[group].nunique() <= table[date].count() / 5
            if is_broad and tells_rows_apart(table, date, group):
                return date, group
    return None, None
