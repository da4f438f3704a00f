"""Signs of how a log was cut: by a filter on the length of journeys, or by conversions."""

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys

_BEYOND_CHANCE = 3.5
"""Standard errors, of a sign that is looked for in every log."""
_CROWD = 30
"""Where so many journeys have one length, some would have a touch fewer."""


def sign_of_filter(paths: Journeys) -> str:
    """That short journeys were left out: lengths start abruptly, and above one."""
    for who, people in (
        ("journey", paths.weights),
        ("journey without a conversion", paths.nulls),
        ("converting journey", paths.conversions),
    ):
        shortest = paths.lengths[people > 0].min(initial=paths.lengths.max())
        at_the_edge = people[paths.lengths == shortest].sum()
        # Where all have one length, it was set by a schedule and not by a filter.
        if shortest > 1 and _CROWD <= at_the_edge < people.sum():
            return f"No {who} has fewer than {shortest} touches"
    return ""


def sign_of_stopping(journeys: Journeys, last_touch: Floats | None = None) -> str:
    """That touches stopped because users converted. `last_touch` is each journey's date."""
    outcomes = _of_first_journeys(journeys)
    if _is_lower_for_converters(np.log(journeys.lengths), *outcomes):
        converters, others = (np.average(journeys.lengths, weights=each) for each in outcomes)
        seen = f"fewer touches than the rest ({converters:.1f} against {others:.1f})"
    elif last_touch is not None and _is_lower_for_converters(last_touch, *outcomes):
        seen = "their last touch at earlier dates than the rest"
    else:
        return ""
    return f"On average, converters have {seen}, as when touches stop at the conversion."


def _of_first_journeys(journeys: Journeys) -> tuple[Floats, Floats]:
    """Their conversions and nulls. A user's later journeys end later whatever happens."""
    is_first = journeys.user is None or np.diff(journeys.user, prepend=-1) != 0
    return journeys.conversions * is_first, journeys.nulls * is_first


def _is_lower_for_converters(values: Floats, conversions: Floats, nulls: Floats) -> bool:
    if not (conversions.any() and nulls.any()):
        return False
    gap = np.average(values, weights=nulls) - np.average(values, weights=conversions)
    spread = np.sqrt(np.cov(values, aweights=conversions + nulls, ddof=0))
    by_chance = _BEYOND_CHANCE * np.sqrt(1 / conversions.sum() + 1 / nulls.sum())
    # In a long log, a gap below a twentieth of the spread is clear and yet of no account.
    return bool(gap > spread * max(by_chance, 0.05) + 1e-9)
