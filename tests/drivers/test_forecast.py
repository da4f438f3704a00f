"""Forecasts against what a simulation then observes, and future rows as people give them."""

import numpy as np
import pandas as pd
import pytest

from apportion import DriverSettings, InputError, analyse_drivers, forecast, read_table
from apportion.drivers.forecast.future import future_rows, rows_to_fill
from apportion.drivers.records import prepare
from apportion.samples.mix_worlds import Mix, mix

PANEL = mix(1, Mix(periods=117, regions=4, channels=2, noise=0.05))
IS_LATER = PANEL.table["date"] > PANEL.table["date"].unique()[103]
FUTURE = PANEL.table[IS_LATER].drop(columns="sales").reset_index(drop=True)
FIRST = f"{FUTURE['date'].min():%Y-%m-%d}"


@pytest.fixture(scope="module")
def fitted():
    return analyse_drivers(PANEL.table[~IS_LATER], DriverSettings(**PANEL.roles, level=0.9))


def reviews(result):
    return {check.name: check.seen for check in result.checks if check.verdict != "pass"}


def test_a_panels_forecast_is_of_the_sum_and_its_interval_holds_the_noise(fitted):
    result = forecast(fitted, FUTURE)
    found = result.measure("expected")
    later = PANEL.table.assign(truth=PANEL.mean(PANEL.table))[IS_LATER].groupby("date")
    assert list(found.index) == [f"{date:%Y-%m-%d}" for date in later.groups]
    assert found["estimate"].to_numpy() == pytest.approx(later["truth"].sum(), rel=0.05)
    observed = later["sales"].sum().to_numpy()
    assert ((found["lower"] <= observed) & (observed <= found["upper"])).sum() >= 10
    noise = 0.05 * later["truth"].agg(np.linalg.norm).mean()
    assert 0.9 < (found["upper"] - found["lower"]).mean() / (2 * 1.645 * noise) < 2
    assert not reviews(result)


def test_order_spelling_and_spare_columns_change_nothing(fitted):
    messy = FUTURE.sample(frac=1, random_state=0).assign(sales=np.nan, note="plan")
    messy["region"] = messy["region"].str.lower() + " "
    messy = messy.rename(columns=str.upper).iloc[:, ::-1]
    expected = forecast(fitted, FUTURE).table
    pd.testing.assert_frame_equal(forecast(fitted, messy).table, expected)
    window = fitted.within(None, PANEL.table["date"][50].date())
    pd.testing.assert_frame_equal(forecast(window, FUTURE).table, expected)


@pytest.mark.parametrize(
    ("future", "message"),
    [
        (FUTURE.drop(columns=["price", "channel_2"]), "lack “channel_2” and “price”"),
        (FUTURE.replace({"region": {"R1": "Atlantis"}}), "“region” has “Atlantis”"),
        (FUTURE.assign(date=FUTURE["date"] - pd.Timedelta(weeks=1)), "must come after"),
        (FUTURE.assign(date=FUTURE["date"] + pd.Timedelta(days=6)), f"next week is {FIRST}"),
        (FUTURE.assign(date=FUTURE["date"] + pd.Timedelta(weeks=5200)), "a stray date"),
        (FUTURE.assign(date=FUTURE.index + 1), "holds numbers, but the records have dates"),
        (pd.concat([FUTURE, FUTURE[:1]]), f"{FIRST} more than once within one “region”"),
        (FUTURE.assign(price=FUTURE["price"].shift(2)), "“price” in 2 rows"),
        (FUTURE.assign(price="dear"), "In the future rows: .*price"),
        (FUTURE[:0], "no future rows"),
    ],
)
def test_refusals_name_the_cause(fitted, future, message):
    with pytest.raises(InputError, match=message):
        forecast(fitted, future)


def test_gaps_absent_groups_and_unseen_values_are_named(fitted):
    dates = FUTURE["date"].unique()
    future = FUTURE[(FUTURE["date"] > dates[1]) & (FUTURE["region"] != "R2")]
    seen = reviews(forecast(fitted, future.assign(price=2000)))
    assert f"2 weeks: {FIRST} to {dates[1]:%Y-%m-%d}" in seen["Gaps"]
    assert "R2 (11 dates)" in seen["Groups"]
    assert "price is 2,000" in seen["Within the records"]


def test_the_rows_to_fill_in_are_the_next_quarters(fitted):
    blank = rows_to_fill(fitted.records)
    rows = future_rows(fitted.records, blank.fillna(1))
    assert set(zip(rows["date"], rows["region"], strict=True)) == set(
        zip(FUTURE["date"], FUTURE["region"], strict=True)
    )


@pytest.mark.parametrize(
    "periods", [pd.date_range("2020-01-31", periods=40, freq="ME"), range(1, 41)]
)
def test_months_go_on_by_date_or_by_number(periods):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"month": periods, "tv": rng.random(40), "sales": rng.random(40)})
    records = prepare(table[:36], DriverSettings(target="sales", drivers=["tv"], date="month"))
    dates = future_rows(records, table[36:])["month"]
    assert list(records.calendar.periods(dates)) == [36, 37, 38, 39]
    assert list(records.as_written(dates)) == list(periods[36:])


def test_the_command_reads_a_future_file_saved_in_another_way(command, tmp_path, fitted):
    text = FUTURE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    (file := tmp_path / "plan.csv").write_text(f"Media plan\n\n{text}", encoding="utf-16")
    roles = "--target sales --driver channel_1 --driver channel_2 --confounder price --level 0.9"
    roles += " --neutral channel_1=0 --neutral channel_2=0 --group region"
    call = ("forecast", PANEL.table[~IS_LATER], *roles.split(), "--future", file)
    done = command(*call, "--date", "date", "--report", tmp_path / "report.html")
    expected = forecast(fitted, FUTURE).measure("expected")
    pd.testing.assert_frame_equal(
        done.table.loc["expected"], expected, rtol=0.02, check_index_type=False
    )
    assert "[pass] Backtest" in done.err
    assert "Forecast by date" in (tmp_path / "report.html").read_text(encoding="utf-8")
    undated = command(*call)
    assert (undated.status, "(Option: --date)" in undated.err) == (2, True)


def test_a_category_is_found_though_its_only_future_value_reads_as_no():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"week": range(1, 31), "promo": ["No", "Small", "Large"] * 10})
    settings = DriverSettings(target="sales", drivers=["promo"], date="week")
    records = prepare(table.assign(sales=rng.random(30)), settings)
    future = read_table(b"week,promo\n31,No\n32,No").table
    assert list(future_rows(records, future)["promo"]) == ["No", "No"]
