from apportion.analyses import Analysis, drivers
from apportion.drivers.budget import BudgetSettings, analyse_budget
from apportion.report.budget import section

ANALYSIS = Analysis(
    "budget",
    "Where the money should go",
    "pages/budget.py",
    BudgetSettings,
    analyse_budget,
    section,
    builds_on=drivers.ANALYSIS,
    pages=dict.fromkeys(("costs", "fixed_spend", "value"), "pages/returns.py"),
)
