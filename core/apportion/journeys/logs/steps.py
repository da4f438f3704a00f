"""A touch packed into one number that sorts in the order of its journey.

From the top: the time, whether the row is a conversion, and the channel. Engines collect and sort
such numbers several times faster than records. The functions take Ibis columns and arrays alike.
"""

from typing import Any

from apportion.journeys.logs.cells import DAY

NO_CHANNEL = 2**13 - 1
_TIME_SHIFT = 14


def ticks_per_day(span: int) -> int:
    """Times are counted in microseconds, or more coarsely where the log spans decades."""
    return next(DAY // tick for tick in (1, 1000, 10**6) if span // tick < 2 ** (63 - _TIME_SHIFT))


def pack(time: Any, converted: Any, code: Any) -> Any:
    return time * 2**_TIME_SHIFT + converted * (NO_CHANNEL + 1) + (code ^ _shuffle(time))


def time_of(step: Any) -> Any:
    return step >> _TIME_SHIFT


def code_of(step: Any) -> Any:
    return (step & NO_CHANNEL) ^ _shuffle(time_of(step))


def _shuffle(time: Any) -> Any:
    """Touches at one instant are shuffled by that instant: the alphabet would favour some."""
    return (((time % 999_983 + 1) * 2_654_435_761) >> 19) & NO_CHANNEL
