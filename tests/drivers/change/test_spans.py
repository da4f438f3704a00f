"""Which records "a year earlier" means, for each kind of calendar."""

import numpy as np
import pandas as pd
import pytest

from apportion import ChangeSettings, DriverSettings
from apportion.drivers.change.by_period import grains_of
from apportion.drivers.change.spans import DatedRecords, compared_spans
from apportion.drivers.records import prepare


def records(times, **more):
    table = pd.DataFrame(np.random.default_rng(0).random((len(times), 2)), columns=["x", "y"])
    settings = DriverSettings(target="y", drivers=["x"], date="t", **more)
    return prepare(table.assign(t=times), settings)


def dates(step, count, start="2023-01-01"):
    return records(pd.date_range(start, periods=count, freq=step))


def labels(found, **choices):
    return [
        each.label for each in compared_spans(DatedRecords.of(found), ChangeSettings(**choices))
    ]


@pytest.mark.parametrize(
    ("step", "count", "period", "earlier"),
    [
        ("D", 1000, ("2025-02-01", "2025-02-28"), "2024-02-01 to 2024-02-29"),
        ("D", 1000, ("2024-02-01", "2024-02-29"), "2023-02-01 to 2023-02-28"),
        ("D", 1000, ("2024-02-01", "2024-02-28"), "2023-02-01 to 2023-02-28"),
        ("D", 1000, ("2024-02-29", "2024-02-29"), "2023-02-28"),
        ("D", 1000, ("2024-01-01", "2024-12-31"), "2023-01-01 to 2023-12-31"),
        ("7D", 157, ("2024-12-29", "2025-12-21"), "2023-12-31 to 2024-12-22"),
        ("ME", 36, ("2025-02-01", "2025-04-30"), "2024-02-29 to 2024-04-30"),
        ("QS", 20, ("2025-04-01", "2025-04-01"), "2024-04-01"),
    ],
)
def test_a_year_earlier(step, count, period, earlier):
    assert labels(dates(step, count), period_from=period[0], period_to=period[1])[0] == earlier


@pytest.mark.parametrize(
    ("weeks", "expected"),
    [
        (120, ["period 17 to 68", "period 69 to 120"]),
        (80, ["period 1 to 28", "period 53 to 80"]),
        (41, ["period 2 to 21", "period 22 to 41"]),
    ],
)
def test_by_default_as_much_of_the_last_year_is_compared_as_can_be(weeks, expected):
    assert labels(records(range(1, weeks + 1), period_length="week")) == expected


def test_one_end_of_the_other_period_gives_it_the_same_length():
    found, period = records(range(1, 121), period_length="week"), {"period_from": 111}
    assert labels(found, **period, versus_from=5)[0] == "period 5 to 14"
    assert labels(found, **period, versus_to=30)[0] == "period 21 to 30"
    assert labels(found, **period, versus="period-before")[0] == "period 101 to 110"


def test_the_grain_is_the_finest_that_reads_at_a_glance_and_no_finer_than_the_records():
    assert grains_of(dates("7D", 40)) == ["month", "quarter"]
    assert grains_of(dates("7D", 200))[0] == "year"
    assert grains_of(dates("QS", 20)) == ["year", "quarter"]
