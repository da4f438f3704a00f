"""Each driver's return, and a better split of the budget."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from apportion.analyses import Analysis, Implementation, drivers
from apportion.analyses.navigation import WHERE_TO_SPEND, Page

if TYPE_CHECKING:
    from apportion.drivers import DriverResult
    from apportion.drivers.budget import (
        BudgetResult,
        BudgetSettings,
        ReturnsResult,
        ReturnsSettings,
    )


def returns_settings(choices: Mapping[str, Any]) -> "ReturnsSettings":
    """Only costs and value matter here, so a plan that cannot be met never stands in the way."""
    from apportion.drivers.budget import ReturnsSettings

    return ReturnsSettings.parse(
        {name: choices[name] for name in ReturnsSettings.model_fields if name in choices}
    )


def returns_for(fitted: "DriverResult", choices: Mapping[str, Any]) -> "ReturnsResult":
    from apportion.drivers.budget import analyse_returns

    return analyse_returns(fitted, returns_settings(choices))


def _implementation() -> "Implementation[BudgetSettings, BudgetResult]":
    from apportion.drivers.budget import BudgetResult, BudgetSettings, ReturnsResult, analyse_budget
    from apportion.drivers.budget.next_test import NextTestResult
    from apportion.report import next_test, triangulation
    from apportion.report.budget import returns_section
    from apportion.report.plan import section
    from apportion.triangulation import TriangulationResult

    return Implementation(
        BudgetSettings,
        analyse_budget,
        BudgetResult,
        section,
        part_section=lambda fitted, choices: returns_section(
            returns_for(fitted, choices), returns_settings(choices)
        ),
        other_sections={
            ReturnsResult: lambda found: returns_section(found, returns_settings({})),
            NextTestResult: next_test.section,
            TriangulationResult: triangulation.section,
        },
    )


ANALYSIS = Analysis(
    key="budget",
    title="Where the money should go",
    topic=WHERE_TO_SPEND,
    pages=(
        Page(
            "returns",
            "ROI",
            "payments",
            "budget",
            ("costs", "fixed_spend", "value", "value_column", "roi_priors"),
        ),
        Page("budget", "Budget", "savings"),
        Page("calibration", "Lift tests", "adjust", leads_to="budget", settings=("lift_tests",)),
    ),
    import_implementation=_implementation,
    builds_on=drivers.ANALYSIS,
)
