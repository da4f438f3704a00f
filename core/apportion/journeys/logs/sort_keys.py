"""A touch packed into one number that sorts in the order of its journey.

From the top: the time; whether the row comes before a conversion at that time, is one, or comes
after it; a random number that breaks ties; and the channel.
Engines collect and sort such numbers several times faster than records.
"""

from typing import Any

from apportion.journeys.logs import engines
from apportion.journeys.logs.cells import DAY, UNITS
from apportion.journeys.logs.census import Census

_TIE_BITS = 8
_WORD = 2**31 - 1


class SortKeys:
    """`time_of` and `code_of` take Ibis columns and arrays alike."""

    def __init__(self, census: Census) -> None:
        self.no_channel, self.start = len(census.channels), census.start
        self._code_bits = self.no_channel.bit_length()
        self._time_shift = self._code_bits + _TIE_BITS + 2
        span, room = census.end - census.start, 2 ** (63 - self._time_shift)
        self._tick = next(10**n for n in range(8) if span // 10**n < room)
        self.day = DAY // self._tick
        """In ticks: microseconds, or coarser ones where a long log has many channels."""

    def packed(self, rows: Any) -> Any:
        """Coded rows that say whether each `is_late`, with their `step`."""
        rows = _with_tie_breaks(rows, self.start)
        rows = rows.mutate(code=rows.code.fill_null(self.no_channel))
        time = rows.time - self.start
        ticks = time if self._tick == 1 else (time // self._tick).cast("int64")
        place = rows.is_late.ifelse(2, rows.converted.cast("int64"))
        order = (ticks * 4 + place) * 2**_TIE_BITS + rows.tie_break
        return rows.mutate(step=order * 2**self._code_bits + rows.code)

    def time_of(self, step: Any) -> Any:
        return step >> self._time_shift

    def code_of(self, step: Any) -> Any:
        return step & (2**self._code_bits - 1)


def _with_tie_breaks(rows: Any, start: int) -> Any:
    """Ties are broken at random, alike on every engine: a fixed order would favour some channels.

    A precise instant is seed enough. A round one, such as a date, is shared by many users.
    """
    is_round = rows.time % UNITS["minutes"] == 0
    own = is_round.ifelse(engines.digest(rows.user.cast("string")), 0)
    seed = (rows.time - start) % 999_983 + own
    # Each round is a column, as the engines would work out a repeated expression again.
    rows = rows.mutate(
        tie_break=(seed * 2_654_435_761 + (rows.code + 1).fill_null(0) * 1_103_515_245) & _WORD
    )
    rows = rows.mutate(tie_break=(rows.tie_break * rows.tie_break >> 15) & _WORD)
    return rows.mutate(tie_break=(rows.tie_break * rows.tie_break >> 23) & (2**_TIE_BITS - 1))
