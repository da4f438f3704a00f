"""What a column of numbers measures. That decides whether it adds up, and whose money it is."""

import re
from typing import Any, Literal, TypeAlias

import pandas as pd

from apportion.tables.kinds.names import says

Quantity: TypeAlias = Literal[
    "own_spend", "other_money", "exposure", "price", "rate", "yes_no", "amount"
]
"""A price stands for any level, such as an index or a temperature. An amount is all the rest."""

_SPEND = r"\w*spen[dt]s?|costs?|budgets?|invest\w*|coûts?|kosten|coste|ausgaben|dépenses?|gastos?"
_MONEY = "sales|revenues?|turnover|profits?|margins?|discounts?|refunds?|returns|tax(es)?|value"
_CURRENCY = re.compile(r"[$€£¥]|\b(USD|EUR|GBP)\b")
_OTHERS = "competitors?|competition|competitive|comp|rivals?|category|industry|of goods|cogs"
_EXPOSURE = "impressions?|impr|imps|clicks|reach|[gt]rps?|views"
_PRICE = (
    "prices?|prix|preis|precio|index|idx|cpi|score|temp|temperature|distribution|stores"
    "|position|sentiment|unemployment"
)
_RATE = (
    "rates?|ratio|share|avg|average|mean|ctr|cvr|cp[acmv]|aov|roas|roi|per|pct|percent|frequency"
)
_DIVIDED = re.compile(r"%|\w\.?\s*/\s*\w")
_COUNT = "conversions?|orders?|sales?|leads?|purchases?|signups?|units?|quantity"


def quantity_named(name: str) -> Quantity | None:
    """What the name alone says, if anything."""
    if says(name, _RATE) or _DIVIDED.search(name):
        return "rate"
    if says(name, _SPEND):
        return "other_money" if says(name, _OTHERS) else "own_spend"
    if says(name, _PRICE):
        return "price"
    if says(name, _MONEY):
        return "other_money"
    if _CURRENCY.search(name):
        return "other_money" if says(name, _OTHERS) else "own_spend"
    return "exposure" if says(name, _EXPOSURE) else None


def quantity_of(column: "pd.Series[Any]") -> Quantity:
    name = str(column.name)
    if column.dtype.kind == "b":
        return "yes_no"
    if named := quantity_named(name):
        return named
    is_flag = (column.min(), column.max()) == (0, 1) and not (column % 1).any()
    return "yes_no" if is_flag and not says(name, _COUNT) else "amount"


def adds_up(column: "pd.Series[Any]") -> bool:
    """Whether the values of several rows make a total, rather than an average."""
    return quantity_of(column) not in ("price", "rate", "yes_no")
