import numpy as np
import pandas as pd
import pytest

from apportion.drivers.data.dates import dated_rows, tells_rows_apart
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.impact.timeline import timeline_of
from apportion.tables import as_dates, read_table

RETAIL = [
    f"{year}-W{week:02}"
    for year, weeks in ((2022, 52), (2023, 53), (2024, 52))
    for week in range(1, weeks + 1)
]


def rows_of(dates, length=None, target=None):
    random = np.random.default_rng(0)
    others = pd.DataFrame({"y": random.random(len(dates)) if target is None else target})
    settings = DriverSettings(target="y", drivers=["x"], date=dates.name)
    return dated_rows(dates, others, settings, length)


def read_times(times):
    text = "".join(f"{time:%Y-%m-%d %H:%M:%S %z},1\n" for time in times)
    return read_table(f"at,n\n{text}".encode()).table["at"]


def test_google_analytics_weeks_start_on_sunday_and_hold_new_years_day_in_week_1():
    days = pd.Series(pd.date_range("2020-01-01", "2029-03-01"))
    from_zero = days.dt.strftime("%U").astype(int)
    weeks = from_zero + 1 - from_zero.groupby(days.dt.year).transform("min")
    starts = as_dates((100 * days.dt.year + weeks).rename("Year + week"))
    assert starts.tolist() == days.dt.to_period("W-SAT").dt.start_time.tolist()


@pytest.mark.parametrize(
    "weeks", [RETAIL, [int(week.replace("-W", "")) for week in RETAIL], [f"FY{w}" for w in RETAIL]]
)
def test_a_retail_year_of_53_weeks_is_consecutive_weeks(weeks):
    assert set(as_dates(pd.Series(weeks, name="Week")).diff().dropna().dt.days) == {7}


def test_a_start_is_placed_on_the_retail_calendar_of_its_periods():
    timeline = timeline_of(pd.Series(RETAIL, name="week"))
    as_read = read_table(b"unit,start\na,2024-W10\n").table["start"]
    assert timeline.place(as_read)[0] == timeline.period_of("2024-W10") == RETAIL.index("2024-W10")


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Australia/Sydney"])
def test_times_keep_their_day_and_order_across_clock_changes(zone):
    times = pd.date_range("2025-03-01", "2025-11-15", freq="23min", tz=zone)
    read = read_times(times)
    assert read.dt.date.tolist() == list(times.date)
    assert read.is_monotonic_increasing
    assert read.is_unique
    assert (read != times.tz_localize(None)).sum() <= 6


def test_times_from_neighbouring_zones_are_put_on_one_clock():
    instants = pd.date_range("2025-01-01", periods=40, freq="20min", tz="UTC")
    mixed = [t.tz_convert("Europe/Paris") if n % 2 else t for n, t in enumerate(instants)]
    assert read_times(mixed).tolist() == list(instants.tz_localize(None))


@pytest.mark.parametrize(
    ("name", "label", "unit"),
    [
        ("when", "Week {}", "week"),
        ("when", "KW {}", "week"),
        ("when", "M{}", "month"),
        ("when", "Day_{}", "day"),
        ("Month", "{}", "month"),
        ("Quartal", "Period {}", "quarter"),
    ],
)
def test_drivers_and_cohorts_read_numbered_periods_alike(name, label, unit):
    column = pd.Series([label.format(number) for number in range(30, 0, -1)], name=name)
    rows = rows_of(column)
    assert (rows.numbering.calendar.unit, rows.guesses) == (unit, ())
    places = rows.numbering.calendar.periods(rows.table[name])
    assert places.tolist() == timeline_of(column).place(column).tolist() == list(range(29, -1, -1))


def test_the_length_of_bare_numbers_is_a_guess_that_can_be_overruled():
    numbers = pd.Series(range(1, 41), name="t")
    (guess,) = rows_of(numbers).guesses
    assert (guess.setting, guess.taken) == (("period_length",), "week")
    said = rows_of(numbers, "quarter")
    assert (said.numbering.calendar.unit, said.guesses) == ("quarter", ())


def test_the_same_period_twice_is_named_and_counted_once():
    weeks = pd.Series(pd.date_range("2024-01-01", periods=20, freq="7D"), name="week")
    places = [*range(20), 18, 19]
    twice = weeks[places].reset_index(drop=True)
    rows = rows_of(twice, target=places)
    assert rows.table["y"].tolist() == list(range(20))
    assert "2024-05-06 and 2024-05-13" in rows.checks[0].seen
    assert tells_rows_apart(pd.DataFrame({"week": twice, "y": places}), "week")
    assert not tells_rows_apart(pd.DataFrame({"week": twice, "y": range(22)}), "week")
    with pytest.raises(InputError, match="period 19, and they differ"):
        rows_of(pd.Series(places, name="week") + 1)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago"])
@pytest.mark.parametrize("with_offsets", [False, True])
def test_the_hour_that_comes_twice_is_named_and_the_rest_are_kept(zone, with_offsets):
    hours = pd.date_range("2025-10-20", periods=400, freq="h", tz=zone)
    column = read_times(hours) if with_offsets else pd.Series(hours.tz_localize(None), name="at")
    rows = rows_of(column)
    assert (len(rows.table), rows.table["at"].is_unique) == (398, True)
    assert [check.name for check in rows.checks] == ["Repeated hour"]


def test_an_hour_that_comes_twice_at_noon_is_no_clock_change():
    hours = pd.date_range("2025-10-20", periods=100, freq="h")
    assert rows_of(pd.Series([*hours, hours[36]], name="at")).checks == ()


def test_times_with_a_named_zone_keep_their_order_when_the_clocks_go_back():
    night = pd.date_range("2026-10-24 22:00", periods=15, freq="20min", tz="UTC")
    zoned = pd.Series([*night.tz_convert("Europe/Berlin"), pd.NaT], name="time")
    for times in (
        as_dates(zoned),
        read_table(zoned.to_frame().assign(n=1).to_parquet()).table["time"],
    ):
        assert (times.dropna().diff()[1:] > pd.Timedelta(0)).all()
        assert times[[0, 14]].astype(str).tolist() == ["2026-10-25 00:00:00", "2026-10-25 03:40:00"]
        assert pd.isna(times[15])
