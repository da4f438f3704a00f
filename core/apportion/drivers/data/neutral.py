"""What each driver would have been, had nobody acted."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.drivers.data.column_types import Kind
from apportion.drivers.settings import DriverKind, DriverSettings, Level
from apportion.errors import InputError
from apportion.results import Guess
from apportion.tables import as_numbers
from apportion.tables.kinds.quantities import names_a_condition, quantity_named
from apportion.tables.parse.numbers import read_lone_number
from apportion.tables.periods.calendar import DAYS_A_YEAR
from apportion.wording import listing, number

KINDS: dict[DriverKind, str] = {"activity": "Activity", "condition": "Condition"}
_CLEARLY_FALLS = -0.2
"""A slope in standard deviations that chance seldom gives a useless channel over two years."""
_SEASONAL = 0.7
"""The time of year explains this share of a temperature's variance, but hardly of a spend's."""


class GuessedKind(NamedTuple):
    kind: DriverKind
    why: str = ""
    """Empty where the guess is safe."""


def guess_kinds(
    kept: pd.DataFrame, settings: DriverSettings, kinds: Mapping[str, Kind]
) -> dict[str, GuessedKind]:
    """Whether each numeric driver is an activity or a condition, from its name and its values."""
    held = [n for n in (*settings.drivers, *settings.confounders) if kinds[n] != "category"]
    numbers = kept[[settings.target, *held]]
    if settings.group:
        numbers = numbers - numbers.groupby(kept[settings.group], observed=True).transform("mean")
    # Changes from period to period are not misled by a trend that price and target share.
    correlations = (numbers.diff() if settings.date else numbers).corr().fillna(0).to_numpy()
    slopes = dict(
        zip(held, np.linalg.lstsq(correlations[1:, 1:], correlations[1:, 0])[0], strict=True)
    )

    def guess(name: str) -> GuessedKind:
        column, chosen = kept[name], _as_number(name, settings.neutral.get(name))
        low, tenth, middle = column.quantile([0, 0.1, 0.5])
        if (column < 0).mean() > 0.05:
            return GuessedKind("condition", "it is often negative")
        if kinds[name] == "yes_no" or chosen == 0 or (column == 0).mean() > 0.1:
            return GuessedKind("activity")
        if chosen is not None and (column < chosen).mean() > 0.2:
            return GuessedKind("condition", "its neutral level lies amid its values")
        cost = settings.costs.get(name)
        if cost and (isinstance(cost, str) or not names_a_condition(name)):
            return GuessedKind("activity")
        if names_a_condition(name):
            return GuessedKind("condition", "its name suggests a price, an index or the like")
        if (quantity := quantity_named(name)) in ("own_spend", "exposure"):
            return GuessedKind("activity")
        is_steady = low > 0.5 * middle and slopes[name] < 0
        # A price is mostly at or near its list price, however deep and frequent the discounts are.
        is_mostly_high = tenth > 0.5 * middle or middle > 0.8 * column.quantile(0.95)
        has_deep_cuts = low > 0 and is_mostly_high and slopes[name] < _CLEARLY_FALLS
        if is_steady or (has_deep_cuts and quantity is None):
            return GuessedKind("condition", "it behaves as a price")
        if numbers[[name]].skew().abs().item() < 0.6 and (
            low < 0 or (settings.date and _is_seasonal(numbers[name], kept[settings.date]))
        ):
            return GuessedKind("condition", "it behaves as the weather")
        is_uncertain = chosen is None and not reaches_zero(low, column.max())
        return GuessedKind("activity", "it behaves as neither a price nor weather" * is_uncertain)

    return {name: guess(name) for name in settings.drivers if name in held}


def reaches_zero(low: float, high: float) -> bool:
    """Spend that comes within a whisker of zero has, in effect, been there."""
    return bool(low <= 0.05 * (high - low))


def kind_guesses(
    kept: pd.DataFrame,
    settings: DriverSettings,
    guessed: Mapping[str, GuessedKind],
    paid: Collection[str],
) -> Iterator[Guess]:
    for name, (kind, why) in guessed.items():
        if why and name not in settings.kinds:
            is_condition = kind == "condition"
            sentence = f"“{name}” is taken as {'a' if is_condition else 'an'} {kind}, since {why}."
            if name in paid and not is_condition and name not in settings.neutral:
                sentence += " It is compared with zero."
            elif name not in settings.neutral:
                level = number(_usual_level(kept[name], "numeric", kind))
                usual = "median" if is_condition else "lowest level"
                sentence += f" It is compared with its {usual}, {level}."
            yield Guess(sentence, ("kinds", name), kind, KINDS)


def _is_seasonal(values: "pd.Series[float]", dates: "pd.Series[pd.Timestamp]") -> bool:
    # Within one year, a mere trend would pass for a season.
    if dates.max() - dates.min() < pd.Timedelta(days=360):
        return False
    angles = 2 * np.pi * dates.dt.day_of_year.to_numpy() / DAYS_A_YEAR
    cycle = np.column_stack([np.ones(len(angles)), np.sin(angles), np.cos(angles)])
    return bool(np.var(cycle @ np.linalg.lstsq(cycle, values)[0]) > _SEASONAL * values.var())


def neutral_level(
    column: "pd.Series[Any]", kind: Kind, settings: DriverSettings, is_paid: bool
) -> Level:
    name = str(column.name)
    chosen = settings.neutral.get(name)
    if kind == "category":
        if chosen is None:
            return str(column.mode().iloc[0])
        wanted = f"{chosen:.15g}" if isinstance(chosen, float) else chosen.strip()
        levels = sorted(column.cat.categories, key=lambda level: level != wanted)
        if match := next((level for level in levels if level.lower() == wanted.lower()), None):
            return str(match)
        known = listing(levels, most=20)
        raise InputError(f"“{name}” has no level “{wanted}”. It has {known}.", setting="neutral")
    if (chosen := _as_number(name, chosen)) is None:
        # What was paid for is compared with none of it, so that ROI is over all of its cost.
        if is_paid and settings.kinds[name] == "activity":
            return 0.0
        return _usual_level(column, kind, settings.kinds[name])
    if kind == "yes_no" and chosen not in (0, 1):
        raise InputError(
            f"“{name}” is a yes/no column, so its neutral level is 0 or 1.", setting="neutral"
        )
    return float(chosen)


def _usual_level(column: "pd.Series[Any]", kind: Kind, driver_kind: DriverKind) -> float:
    if driver_kind == "condition":
        # A yes/no condition's median must be one of its two levels.
        return float(column.quantile(0.5, "lower" if kind == "yes_no" else "linear"))
    # A refund does not make a negative spend the neutral one.
    return float(max(column.min(), min(0, column.max())))


def _as_number(name: str, level: Level | None) -> float | None:
    if not isinstance(level, str):
        return level
    with suppress(InputError):
        if not any(map(str.isdigit, level)) and np.isfinite(
            flag := as_numbers(pd.Series([level])).iloc[0]
        ):
            return float(flag)
    try:
        return read_lone_number(level)
    except InputError as error:
        message = f"The neutral level of “{name}” must be a number. {error}"
        raise InputError(message, setting="neutral") from error
