"""Did a treatment work? Experiments, geo tests, cohorts, programmes, instruments and surveys."""

from apportion.impact.cohort.analysis import CohortResult, analyse_cohort
from apportion.impact.cohort.settings import CohortSettings
from apportion.impact.experiment.analysis import ExperimentResult, analyse_experiment
from apportion.impact.experiment.planning import assign_arms, sample_size
from apportion.impact.experiment.settings import (
    AssignmentSettings,
    ExperimentSettings,
    SampleSizeSettings,
)
from apportion.impact.geo.design import GeoDesignResult, analyse_geo_design
from apportion.impact.geo.readout import GeoTestResult, analyse_geo_test
from apportion.impact.geo.settings import GeoDesignSettings, GeoTestSettings
from apportion.impact.instrument.analysis import InstrumentResult, analyse_instrument
from apportion.impact.instrument.settings import InstrumentSettings
from apportion.impact.programmes.analysis import ProgrammesResult, analyse_programmes
from apportion.impact.programmes.settings import ProgrammesSettings
from apportion.impact.shocks.analysis import ShocksResult, analyse_shocks
from apportion.impact.shocks.settings import ShocksSettings
from apportion.impact.survey.analysis import SurveyResult, analyse_survey
from apportion.impact.survey.settings import SurveySettings

__all__ = [
    "AssignmentSettings",
    "CohortResult",
    "CohortSettings",
    "ExperimentResult",
    "ExperimentSettings",
    "GeoDesignResult",
    "GeoDesignSettings",
    "GeoTestResult",
    "GeoTestSettings",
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
    "analyse_geo_design",
    "analyse_geo_test",
    "analyse_instrument",
    "analyse_programmes",
    "analyse_shocks",
    "analyse_survey",
    "assign_arms",
    "sample_size",
]
