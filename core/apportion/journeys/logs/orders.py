"""One order written as several conversions: a row for each item, or a tag that fires again."""

from typing import Any

import ibis

from apportion.journeys.logs import engines
from apportion.journeys.logs.cells import UNITS
from apportion.results import Guess
from apportion.wording import count, listing

REFIRE_MINUTES = 5
"""Long enough to reload the page that thanks a buyer, and too short for most second orders."""
_OPTIONS = {"auto": "One conversion an order", "keep": "Each row is a conversion"}


def merge_orders(rows: Any) -> tuple[Any, Guess] | None:
    """The rows with one conversion an order. None where they have that already."""
    is_order = rows.converted.fill_null(False) & rows.user.notnull() & rows.time.notnull()
    items, has_value = rows.filter(is_order), "value" in rows.columns
    rest = {name: items[name].min() for name in rows.columns if name not in ("user", "time")}
    rest |= {"value": items.value.sum()} if has_value else {}
    orders = items.group_by("user", "time").aggregate(**rest, further=items.count() - 1)
    in_order = ibis.window(group_by="user", order_by="time")
    is_again = orders.time - orders.time.lag().over(in_order) <= REFIRE_MINUTES * UNITS["minutes"]
    if has_value:
        worth = orders.value.fill_null(0).round(6)
        is_again &= worth == worth.lag().over(in_order)
    orders = orders.mutate(is_again=is_again.fill_null(False))
    tally = orders.aggregate(items=orders.further.sum(), again=orders.count(where=orders.is_again))
    further, again = (int(n or 0) for n in engines.fetch(tally).to_pylist()[0].values())
    if not (further or again):
        return None
    seen = []
    if further:
        added = ", and their values were added to it" if has_value else ""
        seen.append(
            f"{count(further, 'row')} at the very time of the same user's conversion, which "
            f"were read as further items of that order{added}"
        )
    if again:
        seen.append(
            f"{count(again, 'conversion')} within {REFIRE_MINUTES} minutes of the same user's last"
            f"{' and of the same value' if has_value else ''}, which were left out as a tag "
            "that fired again"
        )
    merged = rows.filter(~is_order).union(orders.filter(~orders.is_again).select(*rows.columns))
    return merged, Guess(f"The log has {listing(seen)}.", ("order_rows",), "auto", _OPTIONS)
