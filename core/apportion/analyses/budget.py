from collections.abc import Mapping
from typing import Any

from apportion.analyses import Analysis, drivers
from apportion.drivers import DriverResult
from apportion.drivers.budget import (
    BudgetSettings,
    ReturnsResult,
    ReturnsSettings,
    analyse_budget,
    analyse_returns,
)
from apportion.report.budget import returns_section, section


def returns_settings(choices: Mapping[str, Any]) -> ReturnsSettings:
    """Only costs and value matter here, so a plan that cannot be met never stands in the way."""
    return ReturnsSettings.parse(
        {name: choices[name] for name in ReturnsSettings.model_fields if name in choices}
    )


def returns_for(fitted: DriverResult, choices: Mapping[str, Any]) -> ReturnsResult:
    return analyse_returns(fitted, returns_settings(choices))


ANALYSIS = Analysis(
    "budget",
    "Where the money should go",
    "pages/budget.py",
    BudgetSettings,
    analyse_budget,
    section,
    builds_on=drivers.ANALYSIS,
    pages=dict.fromkeys(("costs", "fixed_spend", "value"), "pages/returns.py"),
    part_section=lambda fitted, choices: returns_section(
        returns_for(fitted, choices), returns_settings(choices)
    ),
)
