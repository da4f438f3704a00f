"""Rows that are not customers: those of robots, and copies of other rows."""

from contextlib import ExitStack
from math import ceil
from typing import Any

import numpy as np

from apportion.journeys.data import robots
from apportion.journeys.data.prepared import Remarks
from apportion.journeys.logs import engines
from apportion.journeys.logs.census import Census
from apportion.journeys.logs.rows import shards
from apportion.journeys.settings import JourneySettings
from apportion.results import Check, Guess
from apportion.wording import count

_HASHED_ROWS = 25_000_000
"""At a time. Each copy of their hashes takes 200 MB."""
_USER_BITS, _TIME_BITS = 26, 36
"""Of a row's hash. Of clean logs with 100 million rows, about one in 200 is then suspected."""
_OPTIONS = {"once": "Count them once", "keep": "Count every row"}
_ITEM_OPTIONS = {"auto": "Count them once", "items": "Add their values to the order"}


def screen(
    rows: Any, census: Census, settings: JourneySettings, held: ExitStack
) -> tuple[Any, Remarks]:
    """The rows that count, which stay on the engine for as long as `held`."""
    may_have_robots, may_have_copies = _suspicions(rows, census)
    remarks = Remarks()
    if may_have_robots and settings.robots == "set_aside":
        rows, remarks = _without_robots(rows, held)
    if may_have_copies and settings.identical_rows != "keep":
        rows, more = _without_copies(rows, census, settings, held)
        remarks = remarks.joined(more)
    return rows, remarks


def _suspicions(rows: Any, census: Census) -> tuple[bool, bool]:
    """Whether a user may have many rows, and whether one may have two at one time.

    Sorting a hash of each row clears a clean log several times faster than the exact queries.
    """
    if rows.get_backend().name != "duckdb":
        return True, True
    many = twice = False
    for shard in shards(rows.filter(_is_used(rows)), ceil(census.rows / _HASHED_ROWS)):
        user, time = (column.hash() for column in (shard.user, shard.time))
        key = ((user >> 24) & (2**_USER_BITS - 1)) * 2**_TIME_BITS + (time & (2**_TIME_BITS - 1))
        keys = np.sort(engines.fetch(shard.select(key=key))["key"].to_numpy())
        twice |= bool((keys[1:] == keys[:-1]).any())
        keys >>= _TIME_BITS
        if (keys[robots.ALWAYS_HUMAN :] == keys[: -robots.ALWAYS_HUMAN]).any():
            people = np.bincount(np.diff(np.flatnonzero(np.diff(keys, prepend=-1, append=-1))))
            # Half the limit, as users who share a hash may have raised it.
            many |= len(people) > robots.most_human_touches(np.arange(len(people)), people) / 2
    return many, twice


def _without_robots(rows: Any, held: ExitStack) -> tuple[Any, Remarks]:
    used = rows.filter(_is_used(rows))
    users = used.group_by("user").aggregate(rows=used.count(), won=used.count(where=used.converted))
    sizes = engines.fetch(users.group_by("rows").aggregate(users=users.count())).to_pandas()
    limit = robots.most_human_touches(sizes["rows"].to_numpy(), sizes["users"].to_numpy())
    if sizes["rows"].max() <= limit:
        return rows, Remarks()
    found = held.enter_context(engines.kept(rows.get_backend(), users.filter(users.rows > limit)))
    named = engines.fetch(found).to_pandas().sort_values(["rows", "user"], ascending=[False, True])
    return rows.anti_join(found, "user"), robots.set_aside(
        [f"user “{user}” ({size:,} rows)" for user, size in named[["user", "rows"]].to_numpy()],
        count(sizes["rows"][sizes["rows"] <= limit].max(), "row"),
        named["won"].sum(),
    )


def _without_copies(
    rows: Any, census: Census, settings: JourneySettings, held: ExitStack
) -> tuple[Any, Remarks]:
    used = rows.filter(_is_used(rows))
    label = used.label.fill_null("").strip()
    event = {
        "spelled": label if settings.keep_case else label.lower(),
        "won": used.converted.fill_null(False),
        **({"worth": used.value.fill_null(0)} if settings.value else {}),
    }
    rest = {name: used[name].min() for name in rows.columns if name not in ("user", "time")}
    query = used.group_by("user", "time", **event).aggregate(**rest, copies=used.count() - 1)
    distinct = held.enter_context(engines.kept(rows.get_backend(), query))
    tally = distinct.aggregate(
        copies=distinct.copies.sum(),
        users=distinct.user.nunique(where=distinct.copies > 0),
        copied_conversions=distinct.copies.sum(where=distinct.won).fill_null(0),
        conversions=distinct.count(where=distinct.won),
        converters=distinct.user.nunique(where=distinct.won),
    )
    found = {name: int(value) for name, value in engines.fetch(tally).to_pylist()[0].items()}
    if not found["copies"]:
        return rows, Remarks()
    only_orders = bool(settings.value) and found["copies"] == found["copied_conversions"]
    may_be_items = only_orders and census.has_instants and settings.identical_rows == "auto"
    if may_be_items and (settings.order_rows == "items" or _lists_items(distinct)):
        return rows, Remarks()
    once = settings.identical_rows == "once" or census.has_instants or _are_copies(found)
    sentence = (
        f"The same user, {'time' if census.has_instants else 'date'} and event come again in "
        f"{count(found['copies'], 'row')} of {count(found['users'], 'user')}, with "
        f"{count(found['copied_conversions'], 'conversion')}. "
    )
    if not once:
        sentence += "People can come twice in a day, so every row counts."
        return rows, Remarks((), (Guess(sentence, ("identical_rows",), "keep", _OPTIONS),))
    sentence += "These repeats were left out."
    advice = "If they really happened twice, count every row."
    guesses = (Guess(sentence, ("identical_rows",), "once", _OPTIONS),)
    if may_be_items:
        sentence += " No touch repeats, so they are a tag that fired twice, or items at one price."
        guesses = (Guess(sentence, ("order_rows",), "auto", _ITEM_OPTIONS),)
    return distinct.select(*rows.columns).union(rows.filter(~_is_used(rows))), Remarks(
        (Check("Identical rows", "review", sentence, advice, "identical_rows"),),
        guesses if settings.identical_rows == "auto" else (),
    )


def _lists_items(distinct: Any) -> bool:
    """Whether orders with rows of different values outnumber those with identical rows."""
    won = distinct.filter(distinct.won)
    orders = won.group_by("user", "time").aggregate(prices=won.count(), copies=won.copies.sum())
    lead = (orders.prices > 1).cast("int32") - (orders.copies > 0).cast("int32")
    return bool(engines.fetch(orders.aggregate(lead=lead.sum()))["lead"][0].as_py() > 0)


def _are_copies(found: dict[str, int]) -> bool:
    """With dates alone: real customers convert again on other days more than on the same one."""
    again_later = found["conversions"] - found["converters"]
    chance = min(4, found["conversions"] / 10)  # A few double orders prove nothing.
    return found["copied_conversions"] > max(again_later, chance)


def _is_used(rows: Any) -> Any:
    return rows.user.notnull() & rows.time.notnull()
