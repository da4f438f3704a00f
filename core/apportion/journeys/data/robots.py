"""Robots: users with far more touches than any person. One of them can flatten Markov credit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apportion.journeys.data.prepared import Remarks
from apportion.results import Check
from apportion.tables.screening import robots_guess
from apportion.wording import listing

ALWAYS_HUMAN = 100
_KEENEST = 500
"""Touches. A keen customer can have a few hundred, but not where nobody else has twenty."""
_CROWD = 10
"""So many busy users show that people can be that busy."""
_LEAP = 10
"""A robot is this many times as busy as they are."""
_WIDE_LEAP, _FEWEST_PEOPLE = 25, 100
"""Below `_KEENEST` it takes this many times, and so many people to show what is usual."""


def most_human_touches(touches: NDArray[Any], people: NDArray[Any]) -> float:
    """The limit rises for as long as a crowd follows it, so a long tail of people stays whole."""
    order = np.argsort(touches, kind="stable")
    touches, up_to = touches[order], np.cumsum(people[order])
    limit, typical = 0.0, touches[np.searchsorted(up_to, up_to[-1] / 2)]
    least = ALWAYS_HUMAN if up_to[-1] >= _FEWEST_PEOPLE else _KEENEST
    while (raised := max(least, min(_KEENEST, _WIDE_LEAP * typical), _LEAP * typical)) > limit:
        limit = float(raised)
        humans = up_to[np.searchsorted(touches, limit, "right") - 1]
        typical = touches[np.searchsorted(up_to, humans - _CROWD, "right")]
    return limit


def set_aside(robots: Sequence[str], busiest_human: str, conversions: float) -> Remarks:
    """Each of `robots` names one, with its size."""
    sentence = (
        f"Set aside as {'robots' if len(robots) > 1 else 'a robot'}, with {conversions:,.0f} "
        f"of the conversions: {listing(robots)}. No other has more than {busiest_human}."
    )
    return Remarks(
        (Check("Robots", "review", sentence, "If they are people, count them.", "robots"),),
        (robots_guess(sentence),),
    )
