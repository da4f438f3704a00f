"""A randomised experiment."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import DID_IT_WORK, Page

if TYPE_CHECKING:
    from apportion.impact import ExperimentResult, ExperimentSettings


def _implementation() -> "Implementation[ExperimentSettings, ExperimentResult]":
    from apportion.impact import ExperimentResult, ExperimentSettings, analyse_experiment
    from apportion.report.experiment import section

    return Implementation(ExperimentSettings, analyse_experiment, ExperimentResult, section)


ANALYSIS = Analysis(
    key="experiment",
    title="Experiment",
    topic=DID_IT_WORK,
    pages=(Page("experiment", "Experiment", "science"),),
    import_implementation=_implementation,
)
