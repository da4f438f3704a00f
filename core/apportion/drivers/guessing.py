"""First guesses at the roles of a table's columns, for the user to confirm."""

from collections import defaultdict
from itertools import permutations
from typing import Any

import pandas as pd

from apportion.drivers.settings import MOST_DRIVERS, MOST_STATES
from apportion.tables.kinds.names import says, words
from apportion.tables.kinds.quantities import quantity_named

# Each is a set of whole words in a column's name. Targets come in order of preference.
_TARGETS = (
    "target|outcome|kpi|y",
    "sales|revenue|turnover|ventes|umsatz|ventas",
    "conversions?|orders|units|signups|bookings|profit|bought|converted|churn(ed)?|recovered",
)
_SPEND = "spend|spent|cost|costs|budget|investment"
_FOLLOWS = "visits?|visitors|traffic|sessions|leads|drives|footfall|enquiries"
_SETTING = (
    "holidays?|hldy|seas|season|seasonal|seasonality|weekday|weekend|events?|control|competitors?"
    "|trend|segment|age|sex|gender|income|past|previous"
)
_COUNTER = "year|yr|quarter|qtr|month|week|wk|day|period|prd|dayofyear|t|population"
_PERIOD = "date|(year)?(week|month)|wk|day|period|t"
_IDENTIFIER = "id|^index$|row|rownames|unnamed"
_CONDITION = "price|prices|temperature|temp|weather|rain|rainfall|cpi|unemployment|index"


def guess_roles(table: pd.DataFrame) -> dict[str, Any]:
    """Choices for `DriverSettings`, from the columns' names and contents."""
    sample = table.iloc[:: max(1, len(table) // 20_000)]
    distinct = {name: sample[name].nunique() for name in table.columns}
    varied = [name for name in table.columns if distinct[name] > 1 or table[name].nunique() > 1]
    numeric = [name for name in varied if table[name].dtype.kind in "biuf"]
    dates = [name for name in varied if table[name].dtype.kind == "M"]
    text = [name for name in varied if name not in (*numeric, *dates)]
    numbered = [name for name in numeric if says(name, _PERIOD) and _counts_up(table[name])]
    date, group = _date_and_group(table, dates or numbered, text)
    numeric = [name for name in numeric if name != date]

    spend = [name for name in numeric if says(name, _SPEND)]
    plain = [n for n in numeric if n not in spend and not says(n, f"{_SETTING}|per|{_IDENTIFIER}")]
    named = (name for pattern in _TARGETS for name in plain if says(name, pattern))
    target = next(named, None) or next(reversed(plain or numeric), None)
    exposure = [name for name in numeric if spend and quantity_named(name) == "exposure"]
    if not spend:
        candidates = sample[[name for name in plain if name != target]]
        spend, exposure = _twin_families(candidates)
        exposure += _lone_twins(candidates)

    def role(name: str) -> str | None:
        if name in (target, date, group, *dates, *exposure) or says(name, _IDENTIFIER):
            return None
        if name in text and distinct[name] > min(MOST_STATES, len(table) / 10):
            return None
        if name in spend:
            return "drivers"
        if says(name, _SETTING) or name in text:
            return "confounders"
        if sample[name].dropna().isin([0, 1]).all():
            return "confounders" if date else "drivers"
        if date and says(name, _COUNTER):
            return None
        if says(name, "|".join((_FOLLOWS, *_TARGETS[1:]))):
            return "non_confounders"
        is_steady = sample[name].min() > 0.5 * sample[name].median()
        return "confounders" if spend and is_steady and not says(name, _CONDITION) else "drivers"

    roles = {name: role(name) for name in varied}
    choices: dict[str, Any] = {"target": target, "date": date, "group": group}
    for wanted in ("drivers", "confounders", "non_confounders"):
        choices[wanted] = [name for name in varied if roles[name] == wanted][:MOST_DRIVERS]
    conditions = (name for name in choices["drivers"] if says(name, _CONDITION))
    return choices | {"kinds": dict.fromkeys(conditions, "condition")}


def _date_and_group(
    table: pd.DataFrame, dates: list[str], text: list[str]
) -> tuple[str | None, str | None]:
    """A date that tells the rows apart, alone or with a group that is seen on many dates."""
    for date in dates:
        dated = table[table[date].notna()]
        if dated[date].is_unique:
            return date, None
        for group in text:
            if (
                dated[group].nunique() <= len(dated) / 5
                and not dated.duplicated([date, group]).any()
            ):
                return date, group
    return None, None


def _counts_up(column: "pd.Series[Any]") -> bool:
    """Whether it could number periods: whole numbers, and too many to be weekdays or ratings."""
    return column.nunique() > 12 and not (column.dropna() % 1).any()


def _twin_families(numbers: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Spend and exposure, where two prefixes cover the same channels and their columns go together.

    Impressions far outnumber their cost, which tells the two apart.
    """
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for name in numbers.columns:
        prefix, *channel = words(name) or [""]
        families[prefix][" ".join(channel)] = name
    for first, second in permutations(families.values(), 2):
        if len(shared := [channel for channel in first if channel in second]) >= 3:
            spend, exposure = ([family[c] for c in shared] for family in (first, second))
            paid, seen = (numbers[names].set_axis(shared, axis=1) for names in (spend, exposure))
            if (seen.sum() / paid.sum()).median() > 10 and paid.corrwith(seen).median() > 0.5:
                return spend, exposure
    return [], []


def _lone_twins(numbers: pd.DataFrame) -> list[str]:
    """Exposures that nearly copy the one other column whose name starts as theirs does."""
    channels = defaultdict(list)
    for name in numbers.columns:
        channels[tuple(words(name)[:1])].append(name)
    return [
        seen
        for names in channels.values()
        if len(names) == 2
        for paid, seen in permutations(names)
        if quantity_named(seen) == "exposure" != quantity_named(paid)
        or numbers[seen].sum() > 100 * numbers[paid].sum() > 0
        if numbers[paid].corr(numbers[seen]) > 0.9
    ]
