"""The currency or unit that a file gives a column, in its cells, its heading or another column."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from apportion.tables.kinds.exports import currency_column
from apportion.tables.kinds.quantities import quantity_named
from apportion.tables.kinds.vocabulary import AMOUNT, CURRENCY, SALES, says

_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
# Other codes in lower case are words too, as “aud” is audio, so they count only in brackets.
_IN_A_HEADING = re.compile(
    rf"(?<![^\W\d_])[kKmMT]?({CURRENCY}|usd|eur|gbp|chf|jpy|(?<=[(\[])(?i:{CURRENCY})(?=[)\]]))"
    r"(?:[kKmM]|bn)?(?![^\W\d_])|([$€£¥₹])"
)
_SCALES = {
    "thousand": r"k|thousands?|tsd|tausend|milliers|miles|['’]?000s?|t(?=€|eur)",
    "million": r"m|mm|mn|mio|mln|million(s|en)?|millones",
    "billion": r"bn|mrd|billions?",
}
_MEASURED_IN = re.compile(
    r"(?i)[(\[](?:in )?(units|pieces|pcs|cases|orders|kg|t|tonnes|tons|l|litres|liters|hl|[kmg]wh"
    r"|hours|minutes|days|[gt]rps?|°[cf]|stück|cents)[)\]]"
)


class FileUnits(NamedTuple):
    by_column: Mapping[str, str]
    currency: str = ""
    """The one that a column of currencies holds throughout."""


def is_currency(unit: str) -> bool:
    """Whether it is a currency's sign or code alone. “thousand €” is a unit in words."""
    is_sign = len(unit) == 1 and unicodedata.category(unit) == "Sc"
    return is_sign or bool(re.fullmatch(CURRENCY, unit))


def file_units(tables: Iterable[pd.DataFrame], in_cells: Mapping[str, str]) -> FileUnits:
    """`in_cells` has the currency that the reader saw in each column's cells or their format."""
    tables = list(tables)
    named = {
        _SIGNS.get(code := str(value).strip().upper(), code)
        for table in tables
        if (column := currency_column(table))
        for value in table[column].dropna().unique()
    }
    currency = min(named) if len(named) == 1 and is_currency(min(named)) else ""
    units = {}
    for table in tables:
        for name, values in table.select_dtypes("number").items():
            stated = currency if currency and _holds_money(str(name), values) else ""
            units[str(name)] = _unit(str(name), in_cells.get(str(name), stated))
    return FileUnits({name: unit for name, unit in units.items() if unit}, currency)


def is_spend(name: str) -> bool:
    return quantity_named(name) == "own_spend"


def _holds_money(name: str, column: "pd.Series[float]") -> bool:
    """“Sales” in whole numbers may be a count."""
    is_takings = says(name, f"{SALES}|{AMOUNT}") and not says(name, "units?|volume|count")
    return is_spend(name) or (
        is_takings and (not says(name, "sales") or bool((column % 1 > 0).any()))
    )


def _unit(heading: str, in_cells: str) -> str:
    codes = {(code or sign) for code, sign in _IN_A_HEADING.findall(heading)}
    codes = {code.upper() if len(code) == 3 else code for code in codes}
    if len({_SIGNS.get(code, code) for code in codes}) > 1:  # An exchange rate.
        return ""
    if measured := _MEASURED_IN.search(heading):
        return measured[1]
    if not (currency := min(codes, default=in_cells)):
        return ""
    rest = re.sub(rf"(?i)(?<=t)(?=€|eur)|(?<!t){re.escape(currency)}", " ", heading)
    scales = (
        scale
        for scale, pattern in _SCALES.items()
        for text in (rest, heading)
        if re.search(rf"(?i)(?<![^\W_])({pattern})(?=€|eur|[\W_]|$)", text)
    )
    return f"{next(scales, '')} {_SIGNS.get(currency, currency)}".strip()
