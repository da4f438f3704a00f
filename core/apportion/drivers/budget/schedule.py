"""A schedule with what is expected of it, as it is handed on and later set against the records."""

import numpy as np
import pandas as pd

from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.spending import Spending
from apportion.drivers.budget.supplied import TOTAL
from apportion.drivers.records import Records


def expected_column(records: Records) -> str:
    return f"Expected {records.settings.target}"


def computed_columns(reference: Reference) -> tuple[str, str]:
    """Those of a calendar that follow from its spends."""
    return f"{TOTAL} of all channels", expected_column(reference.records)


def calendar_of_spending(spending: Spending) -> pd.DataFrame:
    """The schedule, with each record's total spend and expected outcome."""
    schedule, order = spending.schedule, np.argsort(spending.reference.dates, kind="stable")
    total, expected = computed_columns(spending.reference)
    sums = schedule[list(spending.amounts)].sum(axis=1)
    return schedule.join(pd.DataFrame({total: sums, expected: spending.expected_by_record[order]}))
