"""Did a treatment work? Experiments, cohorts, overlapping programmes, instruments and surveys."""

from apportion.impact.cohort import CohortResult, analyse_cohort
from apportion.impact.experiments.analysis import ExperimentResult, analyse_experiment
from apportion.impact.experiments.planning import assign_arms, sample_size
from apportion.impact.experiments.settings import (
    AssignmentSettings,
    ExperimentSettings,
    SampleSizeSettings,
)
from apportion.impact.instrument import InstrumentResult, analyse_instrument
from apportion.impact.programmes import ProgrammesResult, analyse_programmes
from apportion.impact.settings import (
    CohortSettings,
    InstrumentSettings,
    ProgrammesSettings,
    ShocksSettings,
)
from apportion.impact.shocks import ShocksResult, analyse_shocks
from apportion.impact.survey import SurveyResult, analyse_survey
from apportion.impact.survey_settings import SurveySettings

__all__ = [
    "AssignmentSettings",
    "CohortResult",
    "CohortSettings",
    "ExperimentResult",
    "ExperimentSettings",
    "InstrumentResult",
    "InstrumentSettings",
    "ProgrammesResult",
    "ProgrammesSettings",
    "SampleSizeSettings",
    "ShocksResult",
    "ShocksSettings",
    "SurveyResult",
    "SurveySettings",
    "analyse_cohort",
    "analyse_experiment",
    "analyse_instrument",
    "analyse_programmes",
    "analyse_shocks",
    "analyse_survey",
    "assign_arms",
    "sample_size",
]
