import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.errors import InputError
from apportion.tables import FileSteps, Recipe, prepare

DAY = FileSteps(date="day")


def daily(first, last, freq="D", **columns):
    return pd.DataFrame({"day": pd.date_range(first, last, freq=freq), **columns})


def steps(**changes):
    return FileSteps(date="day", **changes)


@given(st.integers(0, 10**6), st.sampled_from([("week", "W"), ("month", "MS"), ("quarter", "QS")]))
def test_a_roll_up_by_campaign_agrees_with_pandas_in_any_row_order(seed, period):
    random = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-10") + pd.to_timedelta(random.integers(0, 400, 600), "D")
    export = pd.DataFrame(
        {"day": days, "ad": random.choice(["a", "21"], 600), "cost": random.random(600)}
    )
    recipe = Recipe(files=[steps(campaign="ad", gaps="zero")], period=period[0], keep_partial=True)
    table = prepare([export], recipe).table
    expected = export.pivot_table("cost", "day", "ad", "sum").resample(period[1]).sum()
    np.testing.assert_allclose(table[["21", "a"]], expected)
    pd.testing.assert_frame_equal(prepare([export[::-1]], recipe).table, table)


def test_amounts_add_up_prices_average_and_partial_weeks_are_left_out():
    table = daily("2025-01-01", "2025-01-21", sales=10, unit_price=2.0, season="winter")
    prepared = prepare([table], Recipe(files=[DAY], period="week"))
    mondays = list(pd.date_range("2025-01-06", periods=2, freq="7D"))
    assert prepared.table.to_numpy().tolist() == [[day, 70, 2, "winter"] for day in mondays]
    assert "Left out the week from 2024-12-30 and 2025-01-20" in prepared.steps[0].did
    kept = Recipe(files=[DAY], period="week", week_start="Sunday", keep_partial=True)
    assert prepare([table], kept).table["sales"].tolist() == [40, 70, 70, 30]


def test_a_gap_in_sales_is_never_zero_unasked():
    table = daily("2025-01-06", "2025-01-19", sales=1.0).drop(index=2)
    unknown = prepare([table], Recipe(files=[DAY], period="week")).table
    np.testing.assert_array_equal(unknown["sales"], [np.nan, 7])
    zero = prepare([table], Recipe(files=[steps(gaps="zero")], period="week")).table
    assert zero["sales"].tolist() == [6, 7]


@pytest.mark.parametrize(("gaps", "first"), [("zero", np.nan), ("always-zero", 0)])
def test_before_a_file_begins(gaps, first):
    files = [daily("2025-01-01", "2025-01-03", sales=5), daily("2025-01-02", "2025-01-03", ads=1)]
    table = prepare(files, Recipe(files=[DAY, steps(gaps=gaps)])).table
    np.testing.assert_array_equal(table["ads"], [first, 1, 1])


def test_daily_spend_is_rolled_up_to_the_weeks_of_weekly_sales():
    sales = daily("2025-01-05", "2025-01-19", "7D", sales=[1, 2, 3])
    spend = daily("2024-12-30", "2025-01-25", spend=np.arange(27))
    assert prepare([sales, spend]).table["spend"].tolist() == [63, 112, 161]
    ending = prepare([sales, spend], Recipe(files=[steps(dated_by="end"), DAY])).table
    assert ending["spend"].tolist() == [21, 70, 119]


def test_a_week_in_two_months_is_shared_out_by_days():
    weekly = daily("2024-12-30", "2025-03-03", "7D", sales=7)
    assert prepare([weekly], Recipe(period="month")).table["sales"].tolist() == [31, 28]


def test_month_ends_and_month_starts_join():
    files = [daily("2025-01", "2025-04", "ME", a=[2, 3, 4]), daily("2025-01", "2025-03", "MS", a=5)]
    table = prepare(files, Recipe(files=[steps(label="x"), steps(label="y")])).table
    assert table.drop(columns="day").to_dict("list") == {"x a": [2, 3, 4], "y a": [5, 5, 5]}


def test_numbers_with_a_stray_word_are_not_rolled_up_as_text():
    table = daily("2025-01-06", "2025-01-19", sales=2, visits=["5"] * 13 + ["about 5"])
    prepared = prepare([table], Recipe(period="week"))
    assert "visits" not in prepared.table
    assert "Left out “visits”" in prepared.steps[0].did


def test_groups_keep_their_rows():
    sales = pd.concat([daily("2025-01-06", "2025-01-19", geo=g, sales=n) for g, n in ("N2", "S3")])
    sales["sales"] = sales["sales"].astype(int)
    files = [sales, daily("2025-01-06", "2025-01-19", tv=10)]
    table = prepare(files, Recipe(files=[steps(group="geo"), DAY], period="week")).table
    assert table.iloc[:, 1:].to_numpy().tolist() == [["N", 14, 70], ["S", 21, 70]] * 2


def test_months_in_separate_files_are_stacked():
    files = [daily("2025-01-27", "2025-01-31", sales=2), daily("2025-02-01", "2025-02-09", sales=2)]
    assert prepare(files, Recipe(period="week")).table["sales"].tolist() == [14, 14]


def test_a_date_range_alone_changes_nothing_else():
    table = daily("2025-01-01", "2025-01-05", name="x", n=range(5)).iloc[[0, 1, 1, 2, 4]]
    table["name"] = list("abcde")
    prepared = prepare([table], Recipe(start="2025-01-02", end="2025-01-03"))
    assert prepared.table["n"].tolist() == [1, 1, 2]
    assert "1 later row" in prepared.steps[0].did


@pytest.mark.parametrize(
    ("other", "recipe", "cause"),
    [
        (daily("2025-01-05", "2025-03-01", "7D", b=2), {}, "do not line up"),
        (daily("2020-01-01", "2020-03-01", b=2), {}, "no week in common"),
        (daily("2025-01-01", "2025-03-01", b=2), {"period": "day"}, "cannot be split"),
        (daily("2025-01-01", "2025-03-01", b=2), {"start": "2030-01-01"}, "No row lies"),
        (pd.DataFrame({"b": [1, 2]}), {}, "Choose the date column of file 2"),
    ],
)
def test_files_that_do_not_fit_together_are_refused(other, recipe, cause):
    with pytest.raises(InputError, match=cause):
        prepare([daily("2025-01-06", "2025-03-01", "7D", a=2), other], Recipe(**recipe))
