"""What the networks are fitted to: whole journeys, or the moments at risk in them."""

from weakref import WeakKeyDictionary

from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.journeys.data.timelines import Timelines
from apportion.journeys.hazard.moments import Moments, sample_moments

_moments: "WeakKeyDictionary[Timelines, Moments]" = WeakKeyDictionary()


def moments_of(prepared: PreparedJourneys) -> Moments | None:
    """Where the model is of the hazard. A page asks on every drawing, so they are kept."""
    if prepared.timelines is None:
        return None
    if prepared.timelines not in _moments:
        _moments[prepared.timelines] = sample_moments(prepared.timelines)
    return _moments[prepared.timelines]


def rows_of(prepared: PreparedJourneys) -> Journeys:
    moments = moments_of(prepared)
    return moments.rows if moments else prepared.journeys
