"""Which model a log calls for: one of whole journeys, or one of the hazard at each moment."""

from typing import Literal, NamedTuple

import numpy as np

from apportion.journeys.data.timelines import Timelines
from apportion.journeys.hazard.signs import sign_of_filter, sign_of_stopping
from apportion.journeys.settings import JourneySettings
from apportion.results import Check
from apportion.wording import percent

_LEAST_QUIET_RATE = 0.25
"""Of the rate over all the time at risk. With less, conversions belong to visits."""
_HAZARD = (
    "The model is of the hazard: the chance of converting at each moment, given the touches "
    "before it. Users who have not converted are watched until the log ends."
)
_WHOLE = "The model is of each whole journey's chance of converting."


class ModelChoice(NamedTuple):
    kind: Literal["hazard", "whole_journey"]
    reason: str
    """What the data show, and the model that follows."""
    is_timed: bool = False
    """Whether conversions have times of their own."""

    @property
    def check(self) -> Check:
        return Check("Model", "pass", self.reason)


FOR_PATHS = ModelChoice(
    "whole_journey",
    f"Paths have no times. {_WHOLE} Credit then compares paths with a channel and without it. "
    "That is what the channel caused only if converting did not cut the paths short.",
)


def choose_model(timelines: Timelines, settings: JourneySettings) -> ModelChoice:
    """The hazard, where conversions have times of their own or cut their journeys short."""
    journeys, (is_timed, seen) = timelines.journeys, _own_times(timelines)
    is_hazard = is_timed
    # A filter on length leaves the same signs, and no model mends it.
    if not (is_timed or sign_of_filter(journeys)):
        sign = sign_of_stopping(journeys, timelines.last_touch)
        is_hazard, seen = bool(sign), f"{seen} {sign}".strip()
    if settings.model != "auto":
        is_hazard, seen = settings.model == "hazard", f"{seen} You chose the model."
    if not is_hazard:
        return ModelChoice("whole_journey", f"{seen} {_WHOLE}")
    return ModelChoice("hazard", f"{seen} {_HAZARD}", is_timed)


def _own_times(timelines: Timelines) -> tuple[bool, str]:
    """Whether conversions come at times of their own and not with a touch, and what shows it."""
    waits = timelines.waits[~np.isnan(timelines.waits)]
    if not waits.any():
        return False, "Every conversion has the time of its last touch."
    visit, stretches = timelines.visit, timelines.stretches
    between = float((waits > visit).mean())
    quiet_time = np.maximum(stretches - max(visit, timelines.resolution), 0).sum() / stretches.sum()
    if between > _LEAST_QUIET_RATE * quiet_time:
        return True, f"{percent(between)} of conversions come well after the touch before them."
    return False, f"{percent(1 - between)} of conversions come with a touch or just after it."
