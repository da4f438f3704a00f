"""A touch packed into one number that sorts in the order of its journey.

From the top: the time, whether the row is a conversion, a lot that breaks ties, and the channel.
Engines collect and sort such numbers several times faster than records.
"""

from typing import Any

from apportion.journeys.logs import engines
from apportion.journeys.logs.cells import DAY, UNITS
from apportion.journeys.logs.census import Census

_LOT_BITS = 8
_WORD = 2**31 - 1


class Steps:
    """`time_of` and `code_of` take Ibis columns and arrays alike."""

    def __init__(self, census: Census) -> None:
        self.no_channel, self._start = len(census.channels), census.start
        self._code_bits = self.no_channel.bit_length()
        self._time_shift = self._code_bits + _LOT_BITS + 1
        span, room = census.end - census.start, 2 ** (63 - self._time_shift)
        self._tick = next(10**n for n in range(8) if span // 10**n < room)
        self.day = DAY // self._tick
        """In ticks: microseconds, or coarser ones where a long log has many channels."""

    def pack(self, rows: Any) -> Any:
        time, code = rows.time - self._start, rows.code.fill_null(self.no_channel)
        ticks = time if self._tick == 1 else (time // self._tick).cast("int64")
        order = (ticks * 2 + rows.converted.cast("int64")) * 2**_LOT_BITS + _lot(rows, time, code)
        return order * 2**self._code_bits + code

    def time_of(self, step: Any) -> Any:
        return step >> self._time_shift

    def code_of(self, step: Any) -> Any:
        return step & (2**self._code_bits - 1)


def _lot(rows: Any, time: Any, code: Any) -> Any:
    """Touches at one instant draw lots, the same on every engine: the alphabet would favour some.

    A precise instant is seed enough. A round one, such as a date, is shared by many users.
    """
    is_round = rows.time % UNITS["minutes"] == 0
    seed = time % 999_983 + is_round.ifelse(engines.digest(rows.user.cast("string")), 0)
    mixed = (seed * 2_654_435_761 + (code + 1) * 1_103_515_245) & _WORD
    mixed = (mixed * mixed >> 15) & _WORD
    return (mixed * mixed >> 23) & (2**_LOT_BITS - 1)
