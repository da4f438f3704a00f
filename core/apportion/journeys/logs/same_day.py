"""Touches that share a conversion's date, in a log that does not say which came first.

To count them all as before it would show the models what users did afterwards. The day after and
the day before tell how many came after, and of which channels, and so many are drawn at random.
Hours, minutes or weeks are treated like days.
"""

from typing import Any, NamedTuple

import ibis
import numpy as np
import pyarrow as pa

from apportion.arrays import Floats
from apportion.journeys.logs import engines
from apportion.journeys.logs.cells import UNITS
from apportion.journeys.logs.census import Census
from apportion.journeys.logs.rows import coded
from apportion.journeys.settings import JourneySettings
from apportion.results import Check
from apportion.wording import number, percent

FEWEST_LATER = 20
"""Touches on the day after a conversion, below which users are taken to stop at converting."""
_DRAWS = 2**14


class LateTouches(NamedTuple):
    chances: Floats
    """For each channel, that a touch on a conversion's day came after it."""
    needs_visit: bool
    """Whether conversions in rows of their own come in a visit, which is then before them."""
    moves_together: bool
    """Whether a channel's rows on one day are one touch."""
    check: Check


def measure(rows: Any, census: Census, settings: JourneySettings) -> LateTouches | None:
    """None where times are fine enough to order the touches, or users stop at converting."""
    step = _step(rows, census)
    if step is None:
        return None
    codes = engines.upload(rows.get_backend(), pa.Table.from_pandas(census.codes))
    rows = coded(rows, codes, settings).select("user", "time", "code", "converted")
    days = (
        rows.filter(rows.converted)
        .group_by(who=rows.user, day=rows.time)
        .aggregate(is_own_row=rows.code.count() == 0)
    )
    touches = rows.filter(~rows.converted)
    touches = touches.distinct() if settings.merges_repeats else touches
    # Months, and days on which the clocks change, are not all one length.
    is_near = [touches.user == days.who, (touches.time - days.day).abs() <= 1.4 * step]
    near = touches.join(days, is_near)
    near = near.select("who", "day", "is_own_row", "code", side=(near.time - near.day).sign())
    among = near.code.count().over(group_by=["who", "day", "side"])
    near = near.mutate(visit=near.is_own_row.cast("int32") / among)
    query = near.group_by("side", "code").aggregate(touches=near.count(), visits=near.visit.sum())
    found = engines.fetch(query).to_pandas().astype({"side": int, "code": int})
    counts = np.zeros((2, 3, len(census.channels)))
    counts[:, found["side"] + 1, found["code"]] = found[["touches", "visits"]].T
    (before, same, after), visits = counts[0], counts[1, 1].round(6)
    if after.sum() < FEWEST_LATER:
        return None
    own_rows = engines.fetch(days.aggregate(days=days.count(where=days.is_own_row)))["days"]
    needs_visit = bool(visits.sum() > own_rows[0].as_py() / 2)
    free = same - needs_visit * visits
    if free.sum() < 1:
        return None
    late = np.minimum(free.sum() * after / (before + after).sum(), free)
    check = Check(
        "Going on after converting",
        "review",
        f"{number(same.sum())} touches share their time with a conversion, and users go on after "
        f"converting. Judged by the times on either side, {percent(late.sum() / same.sum())} of "
        "them came after it. So many were drawn at random, and start the next journey.",
        "Use finer times if you have them.",
    )
    return LateTouches(
        late / np.where(free > 0, free, 1), needs_visit, settings.merges_repeats, check
    )


def with_late(rows: Any, late: LateTouches, start: int, carried: list[str]) -> Any:
    """Coded rows that hold their channel's `chance`, with `is_late` drawn alike on every engine."""
    repeat = ibis.row_number().over(
        group_by=["user", "time", "code", "converted"], order_by=["code", *carried]
    )
    rows = rows.mutate(repeat=0 if late.moves_together else repeat)
    parts = (rows.user, rows.time - start, rows.code + 1, rows.repeat)
    seed = [part.cast("string") for part in parts]
    rows = rows.mutate(draw=engines.digest(seed[0].concat(*(" " + part for part in seed[1:]))))
    day = ibis.window(group_by=["user", "time"])
    is_late = ~rows.converted & (rows.converted.cast("int32").max().over(day) == 1)
    is_late &= rows.draw % _DRAWS < rows.chance * _DRAWS
    if late.needs_visit:
        # The visit is a converting touch if there is one, and else the touch that draws lowest.
        claim = rows.code.isnull().ifelse(None, rows.converted.ifelse(-1, rows.draw))
        is_late &= claim != claim.min().over(day)
    return rows.mutate(is_late=is_late.fill_null(False))


def _step(rows: Any, census: Census) -> float | None:
    """The usual gap between one of the log's times and the next, where they are round."""
    if census.start % UNITS["minutes"] or census.end % UNITS["minutes"]:
        return None
    times = np.sort(engines.fetch(rows.select("time").distinct())["time"].drop_null().to_numpy())
    step = float(np.median(np.diff(times))) if len(times) > 1 else 0
    return step if step >= UNITS["minutes"] else None
