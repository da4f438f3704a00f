"""The names that suggest a column's part in a driver analysis, as patterns for `says`."""

from apportion.tables.kinds.quantities import SALES, quantity_named
from apportion.tables.kinds.vocabulary import says

TARGETS = (
    "target|outcome|kpi|y",
    SALES,
    "conversions?|orders|units|signups|bookings|profit|bought|converted|churn(ed)?|recovered",
)
"""In order of preference."""
FOLLOWERS = "|".join(
    ("visits?|visitors|traffic|sessions|leads|drives|footfall|enquiries", *TARGETS[1:])
)
"""What the drivers cause."""
BACKGROUND = (
    "holidays?|hldy|seas|season|seasonal|seasonality|weekday|weekend|events?|control"
    "|trend|segment|age|sex|gender|income|past|previous"
)
"""What comes before the drivers."""
CREDITED = r"prices?|prix|\w*preise?|precios?|temp(erature)?|weather|rain(fall)?|cpi|index"
"""Steady levels whose contribution is usually wanted. Other steady levels are only held."""
COUNTERS = "year|yr|quarter|qtr|month|week|wk|day|period|prd|dayofyear|t|population"
"""What a date and a group already say."""
IDENTIFIERS = "id|^index$|row|rownames|unnamed"


def names_a_condition(name: str) -> bool:
    """Whether it is something that always has a level, as a price or the weather does."""
    quantity = quantity_named(name)
    return quantity == "price" or (
        quantity in (None, "rate")
        and says(name, "prices?|rain(fall)?|precipitation|sunshine|(interest|exchange) rates?")
    )
