"""Apportion: what caused this result, and how much of it?

>>> import apportion
>>> from apportion.samples.survey import satisfaction
>>> settings = apportion.SurveySettings(outcome="Satisfaction", drivers=["Days active"])
>>> apportion.analyse_survey(satisfaction().table, settings).claim
'descriptive'

Each name is imported at its first use, so that importing the package takes no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apportion.drivers import DriverSettings as DriverSettings
    from apportion.drivers import LiftTest as LiftTest
    from apportion.drivers import NetworkOptions as NetworkOptions
    from apportion.drivers import StateOptions as StateOptions
    from apportion.drivers import analyse_drivers as analyse_drivers
    from apportion.drivers.budget import BudgetSettings as BudgetSettings
    from apportion.drivers.budget import ReturnsSettings as ReturnsSettings
    from apportion.drivers.budget import SpendLimit as SpendLimit
    from apportion.drivers.budget import against_actual as against_actual
    from apportion.drivers.budget import analyse_budget as analyse_budget
    from apportion.drivers.budget import analyse_returns as analyse_returns
    from apportion.drivers.budget import start_from as start_from
    from apportion.drivers.budget import what_if as what_if
    from apportion.drivers.budget.next_test import next_test as next_test
    from apportion.drivers.change import ChangeSettings as ChangeSettings
    from apportion.drivers.change import analyse_change as analyse_change
    from apportion.drivers.change import by_period as by_period
    from apportion.drivers.change import compare_refresh as compare_refresh
    from apportion.drivers.forecast import forecast as forecast
    from apportion.drivers.network.given_structure import with_structure as with_structure
    from apportion.errors import InputError as InputError
    from apportion.impact import AssignmentSettings as AssignmentSettings
    from apportion.impact import CohortSettings as CohortSettings
    from apportion.impact import ExperimentSettings as ExperimentSettings
    from apportion.impact import GeoDesignSettings as GeoDesignSettings
    from apportion.impact import GeoTestSettings as GeoTestSettings
    from apportion.impact import InstrumentSettings as InstrumentSettings
    from apportion.impact import ProgrammesSettings as ProgrammesSettings
    from apportion.impact import SampleSizeSettings as SampleSizeSettings
    from apportion.impact import ShocksSettings as ShocksSettings
    from apportion.impact import SurveySettings as SurveySettings
    from apportion.impact import analyse_cohort as analyse_cohort
    from apportion.impact import analyse_experiment as analyse_experiment
    from apportion.impact import analyse_geo_design as analyse_geo_design
    from apportion.impact import analyse_geo_test as analyse_geo_test
    from apportion.impact import analyse_instrument as analyse_instrument
    from apportion.impact import analyse_programmes as analyse_programmes
    from apportion.impact import analyse_shocks as analyse_shocks
    from apportion.impact import analyse_survey as analyse_survey
    from apportion.impact import assign_arms as assign_arms
    from apportion.impact import sample_size as sample_size
    from apportion.journeys import HoldoutTest as HoldoutTest
    from apportion.journeys import JourneySettings as JourneySettings
    from apportion.journeys import analyse_journeys as analyse_journeys
    from apportion.journeys.neural import SequenceSettings as SequenceSettings
    from apportion.journeys.neural import analyse_sequences as analyse_sequences
    from apportion.projects import Project as Project
    from apportion.results import Result as Result
    from apportion.tables import ReadOptions as ReadOptions
    from apportion.tables import read_table as read_table
    from apportion.triangulation import TriangulationSettings as TriangulationSettings
    from apportion.triangulation import triangulate as triangulate

    __version__: str

_NAMES_IN = {
    "drivers": ["DriverSettings", "LiftTest", "NetworkOptions", "StateOptions", "analyse_drivers"],
    "drivers.budget": [
        "BudgetSettings",
        "ReturnsSettings",
        "SpendLimit",
        "against_actual",
        "analyse_budget",
        "analyse_returns",
        "start_from",
        "what_if",
    ],
    "drivers.budget.next_test": ["next_test"],
    "drivers.change": ["ChangeSettings", "analyse_change", "by_period", "compare_refresh"],
    "drivers.forecast": ["forecast"],
    "drivers.network.given_structure": ["with_structure"],
    "errors": ["InputError"],
    "impact": [
        "AssignmentSettings",
        "CohortSettings",
        "ExperimentSettings",
        "GeoDesignSettings",
        "GeoTestSettings",
        "InstrumentSettings",
        "ProgrammesSettings",
        "SampleSizeSettings",
        "ShocksSettings",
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
    ],
    "journeys": ["HoldoutTest", "JourneySettings", "analyse_journeys"],
    "journeys.neural": ["SequenceSettings", "analyse_sequences"],
    "projects": ["Project"],
    "results": ["Result"],
    "tables": ["ReadOptions", "read_table"],
    "triangulation": ["TriangulationSettings", "triangulate"],
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names}

if not TYPE_CHECKING:  # So that a type checker still refuses a misspelt name.
    __all__ = ["__version__", *_MODULE_OF]

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in _MODULE_OF:
            return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
