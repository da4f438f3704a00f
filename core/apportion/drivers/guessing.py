"""First guesses at the roles of a table's columns, for the user to confirm."""

import re
from typing import Any

import pandas as pd

from apportion.drivers.settings import MOST_DRIVERS, MOST_STATES

# Each is a set of whole words in a column's name. Targets come in order of preference.
_TARGETS = (
    "target|outcome|kpi|y",
    "sales|revenue|turnover|ventes|umsatz|ventas",
    "conversions?|orders|units|signups|bookings|profit|bought|converted|churn(ed)?|recovered",
)
_SPEND = "spend|spent|cost|costs|budget|investment"
_EXPOSURE = "impressions?|impr|imps?|clicks?|reach|grps?|views"
_FOLLOWS = "visits?|visitors|traffic|sessions|leads|drives|footfall|enquiries"
_SETTING = (
    "holidays?|hldy|seas|season|seasonal|seasonality|weekday|weekend|events?|control|competitors?"
    "|trend|segment|age|sex|gender|income|past|previous"
)
_COUNTER = "year|yr|quarter|qtr|month|week|wk|day|period|prd|dayofyear|t|population"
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
    date, group = _date_and_group(table, dates, text)

    plain = [name for name in numeric if not _says(name, f"{_SETTING}|{_SPEND}|per|{_IDENTIFIER}")]
    named = (name for words in _TARGETS for name in plain if _says(name, words))
    target = next(named, None) or next(reversed(plain or numeric), None)
    has_spend = any(_says(name, _SPEND) for name in numeric)

    def role(name: str) -> str | None:
        if name in (target, group, *dates) or _says(name, _IDENTIFIER):
            return None
        if name in text and distinct[name] > min(MOST_STATES, len(table) / 10):
            return None
        if _says(name, _SPEND):
            return "drivers"
        if _says(name, _SETTING) or name in text:
            return "confounders"
        if sample[name].dropna().isin([0, 1]).all():
            return "confounders" if date else "drivers"
        if (date and _says(name, _COUNTER)) or (has_spend and _says(name, _EXPOSURE)):
            return None
        if _says(name, "|".join((_FOLLOWS, *_TARGETS[1:]))):
            return "non_confounders"
        return "drivers"

    roles = {name: role(name) for name in varied}
    choices: dict[str, Any] = {"target": target, "date": date, "group": group}
    for wanted in ("drivers", "confounders", "non_confounders"):
        choices[wanted] = [name for name in varied if roles[name] == wanted][:MOST_DRIVERS]
    conditions = (name for name in choices["drivers"] if _says(name, _CONDITION))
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


def _words(name: str) -> str:
    return re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def _says(name: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", _words(name)))
