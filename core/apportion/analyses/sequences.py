"""Credit for touches from sequence networks."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation, journeys
from apportion.analyses.navigation import WHICH_TOUCH, Page

if TYPE_CHECKING:
    from apportion.analyses._kept_networks import TrainedSettings
    from apportion.journeys.neural import SequenceResult


def _implementation() -> "Implementation[TrainedSettings, SequenceResult]":
    from apportion.analyses._kept_networks import TrainedSettings, from_weights
    from apportion.journeys.neural import SequenceResult
    from apportion.report.sequences import section

    return Implementation(
        TrainedSettings, from_weights, SequenceResult, section, takes_weights=True
    )


ANALYSIS = Analysis(
    key="sequences",
    title="Sequence networks",
    topic=WHICH_TOUCH,
    pages=(Page("sequences", "Sequence networks", "neurology"),),
    import_implementation=_implementation,
    builds_on=journeys.ANALYSIS,
)
