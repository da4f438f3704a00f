"""What a column's name suggests of its part in a driver analysis."""

from collections.abc import Sequence

from apportion.tables.kinds.quantities import names_a_rival, quantity_named
from apportion.tables.kinds.vocabulary import (
    CONVERSIONS,
    PERIOD_WORDS,
    PRICE,
    RAIN,
    SALES,
    SPEND,
    VISITS,
    WEATHER,
    says,
)

_OUTCOMES = f"{CONVERSIONS}|profit|bought|converted|churn(ed)?|recovered"
_TARGETS = ("target|outcome|kpi|y", SALES, _OUTCOMES)
"""In order of preference."""
_FUNNEL = f"{VISITS}|visit|visitors|traffic|leads|drives|footfall|enquiries"
_BACKGROUND = (
    "holidays?|hldy|seas|season|seasonal|seasonality|weekday|weekend|events?|control"
    "|trend|segment|age|sex|gender|income|past|previous"
)


def target_among(names: Sequence[str]) -> str | None:
    """The best named, or else the last."""
    amounts = [name for name in names if quantity_named(name) != "price"]
    named = (name for pattern in _TARGETS for name in amounts if says(name, pattern))
    return next(named, None) or next(reversed(names), None)


def names_spend(name: str) -> bool:
    """Whether it says in words that it is the user's spend. A currency alone does not."""
    return quantity_named(name) == "own_spend" and says(name, SPEND)


def names_a_confounder(name: str) -> bool:
    """Whether it comes before the drivers, as a holiday or a competitor does."""
    return says(name, _BACKGROUND) or names_a_rival(name)


def names_a_mediator(name: str) -> bool:
    """Whether the drivers cause it, as they do visits."""
    return says(name, f"{_FUNNEL}|{SALES}|{_OUTCOMES}") and quantity_named(name) != "price"


def names_a_credited_level(name: str) -> bool:
    """Whether it is a steady level whose contribution is usually wanted, and is not only held."""
    return says(name, f"{PRICE}|{WEATHER}|{RAIN}|cpi|index")


def restates_date_or_group(name: str) -> bool:
    return says(name, "|".join((*PERIOD_WORDS, "yr|qtr|wk|period|prd|dayofyear|t|population")))
