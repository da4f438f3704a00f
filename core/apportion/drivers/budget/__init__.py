"""From contributions to decisions: ROI, a budget plan, what-ifs and projections."""

from apportion.drivers.budget.actuals import ActualsResult, against_actual
from apportion.drivers.budget.earlier import start_from
from apportion.drivers.budget.plan import BudgetResult, analyse_budget
from apportion.drivers.budget.projection import Projection, projection_of
from apportion.drivers.budget.roi import ReturnsResult, analyse_returns
from apportion.drivers.budget.settings import BudgetSettings, ReturnsSettings, SpendLimit
from apportion.drivers.budget.what_if import WhatIfResult, what_if

__all__ = [
    "ActualsResult",
    "BudgetResult",
    "BudgetSettings",
    "Projection",
    "ReturnsResult",
    "ReturnsSettings",
    "SpendLimit",
    "WhatIfResult",
    "against_actual",
    "analyse_budget",
    "analyse_returns",
    "projection_of",
    "start_from",
    "what_if",
]
