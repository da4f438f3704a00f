"""The step from touches to journeys, and the aggregates of journeys. Both engines run these."""

from math import log
from typing import Any

import ibis
import pyarrow as pa

from apportion.journeys.logs.cells import DAY
from apportion.journeys.logs.census import Census, has_user
from apportion.journeys.settings import MOST_CHANNELS, JourneySettings

_PRIME = 1_000_003


def journeys_query(rows: Any, census: Census, settings: JourneySettings) -> Any:
    """A row a journey: user, number, path, times, converted, end, value and traits."""
    touches = _numbered(_coded(rows, census), settings)
    if settings.look_back_days:
        journey = ibis.window(group_by=[touches.user, touches.number])
        latest = touches.code.notnull().ifelse(touches.time, None).max().over(journey)
        is_recent = latest - touches.time <= _window(settings)
        touches = touches.mutate(code=is_recent.ifelse(touches.code, None))
    is_touch = touches.code.notnull()
    more = {name: touches[name].max(where=touches.is_first) for name in _traits(rows)}
    if settings.value:
        more["value"] = touches.value.sum(where=touches.converted).fill_null(0.0)
    # Spark cannot collect in order, so each code travels with its place and is sorted afterwards.
    journeys = touches.group_by("user", "number").aggregate(
        path=(touches.place * MOST_CHANNELS + touches.code).collect(where=is_touch),
        times=touches.time.collect(where=is_touch),
        converted=touches.converted.cast("int32").max(),
        end=touches.time.max(),
        **more,
    )
    journeys = journeys.filter(journeys.path.length() > 0)
    return journeys.mutate(
        user=journeys.user.cast("string"),
        path=journeys.path.sort().map(lambda step: (step % MOST_CHANNELS).cast("int16")),
        times=journeys.times.sort(),
    )


def sample_query(journeys: Any, fraction: float) -> Any:
    """The journeys of the same users on every engine."""
    return journeys.filter(journeys.user.hexdigest("md5") < f"{int(fraction * 16**8):08x}")


def paths_query(journeys: Any, settings: JourneySettings) -> Any:
    """Journeys by path and by how many leading touches are too old for the rules."""
    keys = {"path": journeys.path}
    if settings.look_back_days:
        keys["stale"] = journeys.times.length() - _creditable_times(journeys, settings).length()
    value = {"value": journeys.value.sum()} if settings.value else {}
    return journeys.group_by(**keys).aggregate(
        converted=journeys.converted.sum(), journeys=journeys.count(), **value
    )


def time_decay_query(journeys: Any, settings: JourneySettings) -> Any:
    """By channel, the time decay rule's credit and the sum of its squares."""
    converters = journeys.filter(journeys.converted == 1)
    touches = converters.mutate(code=converters.path).unnest("code", offset="place")
    time, latest = touches.times[touches.place], touches.times[touches.times.length() - 1]
    weight = ((time - latest).cast("float64") / (settings.half_life * DAY) * log(2)).exp()
    touches = touches.mutate(weight=weight, value=touches.value if settings.value else 1.0)
    if settings.look_back_days:
        touches = touches.filter(touches.end - touches.times[touches.place] <= _window(settings))
    met = touches.group_by("user", "number", "code").aggregate(
        weight=touches.weight.sum(), value=touches.value.max()
    )
    met = met.mutate(share=met.weight / met.weight.sum().over(group_by=[met.user, met.number]))
    return met.group_by("code").aggregate(
        conversions=met.share.sum(),
        conversions_variance=(met.share**2).sum(),
        value=(met.share * met.value).sum(),
        value_variance=((met.share * met.value) ** 2).sum(),
    )


def _coded(rows: Any, census: Census) -> Any:
    """The rows that are touches, conversions or both."""
    rows = rows.filter(has_user(rows), rows.time.notnull())
    rows = rows.mutate(
        user=rows.user.strip() if rows.user.type().is_string() else rows.user,
        time=rows.time - census.start,
        label=rows.label.fill_null(""),
        converted=rows.converted.fill_null(False),
    )
    codes = ibis.memtable(pa.Table.from_pandas(census.codes))
    kept = [name for name in rows.columns if name not in ("label", "misread")]
    coded = rows.left_join(codes, ["label", "converted"]).select(*kept, "code")
    return coded.filter(coded.code.notnull() | coded.converted)


def _numbered(rows: Any, settings: JourneySettings) -> Any:
    """Each row with its place among its user's, and the number of its journey."""
    # Touches at one instant are shuffled by that instant: the alphabet would favour some channels.
    shuffle = (rows.time % 999_983 * 618_033 + 314_159) % (_PRIME - 1) + 1
    tie = shuffle * (rows.code.fill_null(-1) + 1) % _PRIME + rows.converted.cast("int64") * _PRIME
    rows = rows.mutate(tie=tie.cast("int32"))
    order = ["time", "tie", *(["value"] if settings.value else []), *_traits(rows)]
    so_far = ibis.window(group_by="user", order_by=order, preceding=None, following=0)
    in_order = ibis.window(group_by="user", order_by=order)
    converted, code = rows.converted.cast("int32"), rows.code
    if settings.repeats == "collapse":
        is_repeated = (code.lead().over(in_order) == code).fill_null(False) & ~rows.converted
        code = is_repeated.ifelse(None, code)
    first = {"is_first": rows.converted.lag().over(in_order).fill_null(True)}
    return rows.mutate(
        code=code,
        place=ibis.row_number().over(in_order),
        number=(converted.sum().over(so_far) - converted + 1).cast("int32"),
        **(first if settings.traits else {}),
    )


def _creditable_times(journeys: Any, settings: JourneySettings) -> Any:
    return journeys.times.filter(lambda time: journeys.end - time <= _window(settings))


def _window(settings: JourneySettings) -> int:
    return round(min(settings.look_back_days or 0, 1e6) * DAY)


def _traits(rows: Any) -> list[str]:
    return [name for name in rows.columns if name.startswith("trait_")]
