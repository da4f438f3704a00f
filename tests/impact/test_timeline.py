import numpy as np
import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.impact.timeline import timeline_of

MONTHS = pd.date_range("2023-11-01", periods=6, freq="MS")


@pytest.mark.parametrize(
    "periods",
    [
        MONTHS,
        MONTHS + pd.offsets.MonthEnd(0),
        MONTHS.strftime("%Y-%m"),
        MONTHS.strftime("%Y%m").astype(int),
        MONTHS.strftime("%Y%m%d").astype(int),
        (MONTHS - pd.Timestamp("1899-12-30")).days,
        np.round(2023 + np.arange(10, 16) / 12, 2),
        [202350, 202351, 202352, 202401, 202402, 202403],
        pd.date_range("2023-03-31", periods=6, freq="QE"),
        range(2019, 2025),
        [f"Week {week}" for week in range(8, 14)],
        range(-10, 20, 5),
    ],
)
def test_periods_are_counted_alike_however_they_are_written(periods):
    with_a_gap = pd.Series(periods).drop(3)
    timeline = timeline_of(with_a_gap)
    assert len(timeline) == 6
    assert timeline.place(with_a_gap).tolist() == [0, 1, 2, 4, 5]
    assert timeline.place(with_a_gap[-1:]).tolist() == [5]


def test_a_stray_date_is_refused():
    days = pd.Series(
        [*pd.date_range("2024-01-01", periods=9), pd.Timestamp("1924-01-10")], name="day"
    )
    with pytest.raises(InputError, match="stray date"):
        timeline_of(days)


def test_a_bad_period_is_named_by_its_row_in_the_table():
    with pytest.raises(InputError, match="Row 6 "):
        timeline_of(pd.Series(["2024-01-01"] * 5 + ["soon"], name="day"))


@pytest.mark.parametrize(
    ("name", "dates", "days"),
    [
        ("week", ["2025-03-03", "2025-03-10", "2025-03-17"], ("2025-03-10", "2025-03-23")),
        ("week ending", ["2025-03-09", "2025-03-16", "2025-03-23"], ("2025-03-10", "2025-03-23")),
        ("quarter", ["2024-03-31", "2024-06-30", "2024-09-30"], ("2024-04-01", "2024-09-30")),
        ("month", ["2024-01-01", "2024-02-01", "2024-03-01"], ("2024-02-01", "2024-03-31")),
    ],
)
def test_periods_cover_the_same_days_however_they_are_dated(name, dates, days):
    timeline = timeline_of(pd.Series(pd.to_datetime(dates), name=name))
    assert tuple(map(str, timeline.days_of(1, 2))) == days
    assert [timeline.period_of(day) for day in days] == [1, 2]
