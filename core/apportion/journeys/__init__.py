"""Which touch earned a conversion: rules, Markov, Shapley and incremental credit."""

from apportion.journeys.analysis import analyse_journeys, prepare_journeys
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.logs.sources import LogFile
from apportion.journeys.result import JourneyResult
from apportion.journeys.settings import HoldoutTest, JourneySettings

__all__ = [
    "HoldoutTest",
    "JourneyResult",
    "JourneySettings",
    "Journeys",
    "LogFile",
    "analyse_journeys",
    "prepare_journeys",
]
