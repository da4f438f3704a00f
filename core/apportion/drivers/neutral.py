"""What each driver would have been, had nobody acted."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pandas as pd

from apportion.drivers.column_types import Kind
from apportion.drivers.settings import DriverSettings, Level
from apportion.errors import InputError
from apportion.tables import as_numbers
from apportion.wording import listing

_SEASONAL = 0.7
"""The time of year explains this share of a temperature's variance, but hardly of a spend's."""


def guess_kinds(
    kept: pd.DataFrame, settings: DriverSettings, kinds: Mapping[str, Kind]
) -> dict[str, Literal["activity", "condition"]]:
    """From values alone, as a new name must not change a number.

    A condition is often negative, or is never switched off and has its neutral level amid its
    values, or behaves as a price or as the weather.
    """
    held = [n for n in (*settings.drivers, *settings.confounders) if kinds[n] != "category"]
    numbers = kept[[settings.target, *held]]
    if settings.group:
        numbers = numbers - numbers.groupby(kept[settings.group], observed=True).transform("mean")
    # Changes from period to period are not misled by a trend that price and target share.
    correlations = (numbers.diff() if settings.date else numbers).corr().fillna(0).to_numpy()
    slopes = dict(
        zip(held, np.linalg.lstsq(correlations[1:, 1:], correlations[1:, 0])[0], strict=True)
    )

    def is_condition(name: str) -> bool:
        column, chosen = kept[name], _as_number(name, settings.neutral.get(name))
        if (column < 0).mean() > 0.05:
            return True
        if kinds[name] == "yes_no" or chosen == 0 or (column == 0).mean() > 0.1:
            return False
        amid_its_values = chosen is not None and (column < chosen).mean() > 0.2
        like_a_price = column.min() > 0.5 * column.median() and slopes[name] < 0
        like_weather = numbers[[name]].skew().abs().item() < 0.6 and (
            column.min() < 0 or (settings.date and _is_seasonal(numbers[name], kept[settings.date]))
        )
        return bool(amid_its_values or like_a_price or like_weather)

    numeric = (name for name in settings.drivers if name in held)
    return {name: "condition" if is_condition(name) else "activity" for name in numeric}


def _is_seasonal(values: "pd.Series[float]", dates: "pd.Series[pd.Timestamp]") -> bool:
    # Within one year, a mere trend would pass for a season.
    if dates.max() - dates.min() < pd.Timedelta(days=360):
        return False
    angles = 2 * np.pi * dates.dt.day_of_year.to_numpy() / 365.25
    cycle = np.column_stack([np.ones(len(angles)), np.sin(angles), np.cos(angles)])
    return bool(np.var(cycle @ np.linalg.lstsq(cycle, values)[0]) > _SEASONAL * values.var())


def neutral_level(column: "pd.Series[Any]", kind: Kind, settings: DriverSettings) -> Level:
    name = str(column.name)
    chosen = settings.neutral.get(name)
    if kind == "category":
        if chosen is None:
            return str(column.mode().iloc[0])
        wanted = f"{chosen:g}" if isinstance(chosen, float) else chosen.strip()
        levels = sorted(column.cat.categories, key=lambda level: level != wanted)
        if match := next((level for level in levels if level.lower() == wanted.lower()), None):
            return str(match)
        raise InputError(f"“{name}” has no level “{wanted}”. It has {listing(levels, most=20)}.")
    if (chosen := _as_number(name, chosen)) is None:
        is_condition = settings.kinds[name] == "condition"
        # A yes/no condition's median must be one of its two levels.
        middle = column.quantile(0.5, "lower" if kind == "yes_no" else "linear")
        # A refund does not make a negative spend the neutral one.
        return float(middle if is_condition else max(column.min(), min(0, column.max())))
    if kind == "yes_no" and chosen not in (0, 1):
        raise InputError(f"“{name}” is a yes/no column, so its neutral level is 0 or 1.")
    return float(chosen)


def _as_number(name: str, level: Level | None) -> float | None:
    if not isinstance(level, str):
        return level
    with suppress(InputError):
        if np.isfinite(value := as_numbers(pd.Series([level])).iloc[0]):
            return float(value)
    raise InputError(f"The neutral level of “{name}” must be a number, not “{level}”.")
