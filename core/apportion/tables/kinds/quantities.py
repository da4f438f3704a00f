"""What a column of numbers measures. That decides whether it adds up, and whose money it is."""

import re
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.tables.kinds.vocabulary import (
    AMOUNT,
    BID,
    CURRENCY_CODES,
    EXPOSURE,
    PERIOD_WORDS,
    PRICE,
    RAIN,
    RATE,
    SALES,
    SPEND,
    VISITS,
    WEATHER,
    says,
    words,
)

Quantity: TypeAlias = Literal[
    "own_spend", "other_money", "exposure", "price", "rate", "yes_no", "amount"
]
"""A price stands for any level, such as an index or a temperature. An amount is all the rest."""

MOST_REFUNDS = 0.05
"""The share of negative values that sales or spend may hold. A judgement: refunds are rare."""

_MONEY = (
    rf"{SALES}|profits?|margins?|income|gdp|gmv|value|refunds?|returns|tax(es)?|discounts?"
    r"|markdowns?|rebates?|coupons?|\w*rabatte?|remises?|descuentos?|cogs"
    rf"|price (cuts?|reductions?|adjustments?)|({PRICE}) (sub)?total\w*|(gesamt|total)preise?"
    rf"|((sub)?total|extended)( (?!unit)\w+){{0,2}} ({PRICE})"
)
_LEVEL = (
    rf"{PRICE}|msrp|rrp|(unit|item) costs?|costs? of living|\w*index|idx|[ií]ndice|cpi|inflation"
    rf"|unemployment|{WEATHER}|humidity|score|ratings?|nps|rank|position|sentiment"
    r"|confidence|distribution|acv|(?<!in )stores|store count|population|headcount"
    r"|inventory|stock level|balance"
)
_RATIO = (
    rf"{RATE}|ratio|share|\w*anteil|depth|frequency|sov|aov|arpu|cac|roas|roi|t?acos"
    "|(basket|cart|order) size"
)
_AVERAGE = (
    r"avg|average|mean|median|pct|percent(age)?|(share|ratio|rate) of|return on|moy(en(ne)?)?"
    r"|durchschn\w*|promedio|m[ée]dio|prozent|pourcentage|porcentaje|taux|tasa"
)
_COUNT = (
    "conv|conversions?|orders?|sale|leads?|purchases?|signups?|units?|quantity|qty|transactions?"
    "|installs?|sessions?|visits?|visitors?|users?|customers?|items?|pages?|results?|click|view"
)
_HEADCOUNTS = "subscribers|followers|fans|members"
_COUNTED = rf"({_COUNT}|{VISITS}|{_HEADCOUNTS}|count|sent|delivered|opened|newsletters?|traffic)$"
_STANDING = (
    rf"{_HEADCOUNTS}|[ma]rr|on hand|in stock|\w*bestand|cumul\w*|kumul\w*|acumul\w*|[mqy]td"
    "|to date|running total"
)
"""What stands at a date, and so includes the dates before it."""
_CHANGE = "new|net|gained|added|lost|churn(ed)?|change|growth|expansion|neue?|nouveaux|nuevos"
_ONLY_DESCRIBES = r"(?! (channel|comparisons?|sites?|app|count|promotions?|force|team)\b)"
"""Before these nouns a measure is an adjective: “Weather Channel”, “Sales promotion”."""
_MEASURES: dict[Quantity, str] = {
    "rate": _RATIO,
    "price": f"({_LEVEL}){_ONLY_DESCRIBES}",
    "own_spend": SPEND,
    "other_money": f"({_MONEY}){_ONLY_DESCRIBES}",
    "exposure": EXPOSURE,
}
_MEASURE = "|".join((SPEND, _MONEY, EXPOSURE, _COUNT))
WHOLE_MARKET = "category|industry"
_RIVALS = (
    r"(competitors?|competitive)(?! (keyword|term|conquest|campaign|exact|phrase|broad))"
    # The market's spend is on media at large. “Industry events cost” names an activity of ours.
    rf"|({WHOLE_MARKET})(?! (?!ad|media|marketing|total|tv)\w+ ({SPEND})\b)|competition|comp"
    r"|rivals?|total market|market(?= (ad )?spend)|(wettbewerb|mitbewerb|konkurr?en)\w*"
    r"|concurren\w*|competencia|competidor(es)?|concorren\w*"
)
_NOT_MEDIA = (
    r"of (goods|sales)|cogs|(shipping|delivery|freight|fulfil+ment|labou?r|staff|payroll|fuel"
    rf"|energy|materials?|operating|discounts?) ({SPEND})|(customer|consumer|household) spend\w*"
)
_CURRENCY = re.compile(rf"(?i)[$€£¥₹₩]|(?<![^\W_])({CURRENCY_CODES})\W*$")
_NO_DIVISION = re.compile(
    r"(?i)(/|(?<![a-z])(per|pro|par|por))[\s_]*"
    rf"({'|'.join(PERIOD_WORDS.values())}|period)"
    r"(?![a-z])|pay[\W_]*per[\W_]*(click|view)"
)
"""A spend per week is the amount of its row, and pay-per-click is a channel."""

_IN_MICROS = f"{SPEND}|{SALES}|{AMOUNT}|{PRICE}|{BID}|bid|earnings|fees?|charges?"
_MICROS = re.compile(
    r"(?:[ _.(\[]+(?i:(?:in[ _])?micros?)|(?<=[a-z])Micros?)"
    rf"(?i:[ _]?(?:currency|amount|dollars?|euros?|units?|{CURRENCY_CODES}))?[)\]]?$"
)


def quantity_named(name: str) -> Quantity | None:
    """What the name alone says, if anything."""
    name = _NO_DIVISION.sub(" ", name)
    if _is_ratio(name):
        return "rate"
    quantity = "own_spend" if _is_spend_on_something(name) else _last_measure(name)
    # A bid is a rate by itself, but names a channel in “CPC spend” and in “google / cpc”.
    if quantity is None and says(name, BID) and "/" not in name:
        return "rate"
    if quantity is None and _CURRENCY.search(name):
        quantity = "own_spend"
    if quantity == "own_spend" and says(name, f"{_RIVALS}|{_NOT_MEDIA}"):
        return "other_money"
    return quantity


def names_a_rival(name: str) -> bool:
    """Whether it is someone else's, whatever it measures: “Competitor GRPs”."""
    return says(name, _RIVALS)


def names_a_count(name: str) -> bool:
    """Whether its noun is people or what they did, as in “Website sessions” and “Emails sent”."""
    return says(name, _COUNTED)


def names_a_condition(name: str) -> bool:
    """Whether it is something that always has a level, as a price or the weather does."""
    quantity = quantity_named(name)
    conditions = f"({PRICE}|{RAIN}|sunshine|(interest|exchange) rates?){_ONLY_DESCRIBES}"
    return quantity == "price" or (quantity in (None, "rate") and says(name, conditions))


def quantity_of(column: "pd.Series[Any]") -> Quantity:
    """The name decides, unless the values rule it out or it says nothing."""
    name = str(column.name)
    if column.dtype.kind == "b":
        return "yes_no"
    named = quantity_named(name)
    if named not in (None, "other_money") or column.dtype.kind not in "iuf":
        return named or "amount"
    known = column.dropna().astype(float)
    if known.abs().max() <= 1 and (known % 1).any():
        # A discount of 0.15 is a fraction. Sales of 0.15 are in millions.
        return "rate" if says(name, "discounts?|margins?|markdowns?") else named or "amount"
    is_flag = (known.min(), known.max()) == (0, 1)
    return "yes_no" if is_flag and not says(name, f"{_COUNT}|{SALES}") else named or "amount"


def adds_up(column: "pd.Series[Any]") -> bool:
    """Whether the values of several rows make a total, rather than an average."""
    name = str(column.name)
    is_standing = says(name, _STANDING) and not says(name, _CHANGE)
    quantity = quantity_of(column)
    if is_standing and quantity != "own_spend":
        return False
    return quantity not in ("price", "rate", "yes_no")


def _is_spend_on_something(name: str) -> bool:
    """After a dash or a colon comes a campaign's name, in any words: “Spend - Target ROAS”."""
    first, *rest = re.split(r"\s[-–—|]\s|:\s", name)
    return _last_measure(first) == "own_spend" and len(words(" ".join(rest))) > 1


def _is_ratio(name: str) -> bool:
    # “Cost / conv.” divides one measure by another. “Facebook / Instagram spend” does not.
    above, _, below = name.partition("/")
    is_divided = says(" ".join(words(above)[-1:]), _MEASURE) and says(below, _MEASURE)
    has_percent = re.search(r"(?<![\d\s])\s*%|^\s*%", name)  # Not the campaign “20% off”.
    per = rf"per \w+|({_MEASURE}) (pro|par|por) \w+"
    return bool(is_divided or has_percent or says(name, f"{per}|{_AVERAGE}"))


def _last_measure(name: str) -> Quantity | None:
    """The last word that names a measure is the noun: “Sales price”, but “Full-price sales”."""
    text = " ".join(words(name))
    found = [
        (match.end(), -match.start(), quantity)
        for quantity, pattern in _MEASURES.items()
        for match in re.finditer(rf"\b({pattern})\b", text)
    ]
    kinds = [quantity for *_, quantity in sorted(found)]
    # A spend's name may go on to say what it bought: “Cost: Video views”, “Spend on sales”.
    if "own_spend" in kinds and kinds[-1] in ("exposure", "other_money"):
        return "own_spend"
    return kinds[-1] if kinds else None


def without_micros(name: str) -> str:
    """Money in millionths, such as cost_micros, by its name in whole units. time_micros stays."""
    found = _MICROS.search(name)
    return name[: found.start()] if found and says(name, _IN_MICROS) else name


def are_micros(name: str, values: Floats, beside: Iterable[str]) -> bool:
    """Whether a column that `without_micros` shortens holds millionths."""
    paid = np.abs(values[np.nan_to_num(values) != 0])
    if (paid % 1).any():
        return False
    if words(name[len(without_micros(name)) :]) != ["micro"]:
        return True
    # “Spend micro” may be on micro-influencers. Then it is smaller, or one of several sizes.
    has_sizes = any(says(other, "nano|macro|mega|influencers?") for other in beside)
    return bool(len(paid) and np.median(paid) >= 1e6 and not has_sizes)
