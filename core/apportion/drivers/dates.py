"""Whether a date column makes a series that the driver models can use."""

import pandas as pd

from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables.calendar import Calendar
from apportion.wording import count

MOST_PERIODS = 2_000_000


def check_dates(kept: pd.DataFrame, settings: DriverSettings, calendar: Calendar) -> list[Check]:
    dates = kept[str(settings.date)]
    groups = kept[settings.group].cat.codes.to_numpy() if settings.group else 0
    slots = pd.DataFrame({"group": groups, "period": calendar.periods(dates)})
    if (repeated := slots.duplicated().to_numpy()).any():
        within = f" within one “{settings.group}”" if settings.group else ""
        raise InputError(
            f"“{settings.date}” has more than one row for the {calendar.unit} of "
            f"{dates[repeated].min():%Y-%m-%d}{within}. Name a group column, such as the region "
            "(--group), roll the rows up to one a date, or leave the date out."
        )
    span = slots.groupby("group")["period"].agg(["min", "max"])
    missing = int((span["max"] - span["min"] + 1).sum()) - len(slots)
    if slots["period"].nunique() < 5:
        raise InputError(
            f"“{settings.date}” has under 5 dates. Make it a confounder or leave it out."
        )
    if missing > max(20 * len(slots), 1000) or span["max"].max() > MOST_PERIODS:
        raise InputError(
            f"“{settings.date}” runs from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}, mostly "
            "without records. Correct a stray date, roll the rows up, or leave the date out."
        )
    if not missing:
        return []
    seen = f"{count(missing, calendar.unit)} between the first and last date without a record."
    return [Check("Missing dates", "review", seen, "They count as unknown, not as zeros.")]
