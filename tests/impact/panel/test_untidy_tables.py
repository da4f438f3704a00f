"""Panels as people really keep them: pilots, missing rows, blanks and repeats."""

import argparse

import numpy as np
import pandas as pd
import pytest

from apportion.commands._impact import named_number
from apportion.errors import InputError
from apportion.impact import CohortSettings, analyse_cohort
from apportion.samples.cohort import launch

ROLES = {"unit": "shop", "period": "week", "metric": "sales"}
OPTIONS = ("--unit", "shop", "--period", "week", "--metric", "sales")


def analyse(table, roles=ROLES, **more):
    return analyse_cohort(table, CohortSettings.parse({**roles, **more}))


def impact(result):
    return result.row("(treatment)", "impact")


def said(result, name):
    return " ".join(check.seen for check in result.checks if check.name == name)


def long(values, **by_shop):
    shop, week = np.nonzero(~np.isnan(values))
    table = pd.DataFrame({"shop": shop, "week": week + 1, "sales": values[shop, week]})
    return table.assign(**{name: np.asarray(each)[shop] for name, each in by_shop.items()})


@pytest.fixture
def shops():
    """Every fourth of 48 shops gains 30 from week 19."""
    rng, chosen = np.random.default_rng(0), np.arange(48) % 4 == 0
    values = rng.normal(400, 30, (48, 1)) + np.arange(26) + rng.normal(0, 5, (48, 26))
    values[chosen, 18:] += 30
    return long(values, began=19 * chosen)


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("pilot", "Yes", "No"),
        ("Treated", 1, 0),
        ("Teilnahme", "ja", "nein"),
        ("group", "Test", "Control"),
        ("layout", "New", "control"),
        ("in pilot", "x", None),
    ],
)
def test_a_mark_and_one_start_give_what_each_units_date_gives(shops, name, yes, no):
    table = shops.assign(**{name: [yes if b else no for b in shops["began"]]}).drop(columns="began")
    expected = analyse(shops, treated_at="began")
    assert 27 < impact(expected).lower < 30 < impact(expected).upper
    told, unasked = analyse(table, treated_at=name, start=19), analyse(table, start=19)
    for result in (told, unasked):
        pd.testing.assert_frame_equal(result.table, expected.table)
    assert not told.guesses
    assert "12 of 48" in unasked.guesses[0].sentence
    with pytest.raises(InputError, match="Give the start") as refusal:
        analyse(table, treated_at=name)
    assert refusal.value.setting == "start"


def grouped(shops, name, *labels):
    """The first label is that of the treated, and the others take turns."""
    others = np.array(labels[1:])[shops["shop"] % (len(labels) - 1)]
    return shops.assign(**{name: np.where(shops["began"], labels[0], others)}).drop(columns="began")


@pytest.mark.parametrize(
    "column",
    [
        ("is_control", 0, 1),
        ("Holdout", None, "x"),
        ("Kontrollgruppe", "nein", "ja"),
        ("Non-pilot store", False, True),
        ("group", "Test", "Control", "Rest of chain"),
        ("group", "Pilot", "Control 1", "Control 2"),
    ],
)
def test_the_treated_are_found_by_a_mark_of_the_others_or_among_several_groups(shops, column):
    table, expected = grouped(shops, *column), analyse(shops, treated_at="began")
    for chosen in (column[0], None):
        found = analyse(table, treated_at=chosen, start=19)
        pd.testing.assert_frame_equal(found.table, expected.table)
        assert " 12 " in found.guesses[0].sentence


@pytest.mark.parametrize(
    "column", [("grupa", "remont", "bez zmian"), ("grupa", "C", "A", "B"), ("vertailu", 0, 1)]
)
def test_groups_whose_names_do_not_say_are_asked_about(shops, column, command):
    table, (name, treated, *_) = grouped(shops, *column), column
    call = ("cohort", table, *OPTIONS, "--start", 19)
    assert f"“{name}” may mark" in command(*call).err
    assert "--treated-group" in command(*call, "--treated-at", name).err
    found = command(*call, "--treated-at", name, "--treated-group", treated)
    assert found.table.loc["impact", "estimate"].item() == pytest.approx(30, abs=2)


def test_a_treatment_may_be_called_control_and_regions_may_gain_unequally(shops):
    table = grouped(shops, "rent control", 1, 0)
    assert impact(analyse(table, treated_at="rent control", start=19)).lower > 27
    table = grouped(shops, "region", "North", "South", "West")
    table["sales"] += 30 * (table["week"] >= 19)
    assert impact(analyse(table, start=19)).estimate == pytest.approx(37.5, abs=2)


@pytest.mark.parametrize(("name", "edge"), [("Week ending", None), ("tydzień", "end")])
def test_the_week_that_ended_before_the_launch_is_not_treated(shops, name, edge):
    mondays = pd.date_range("2025-01-06", periods=26, freq="7D")
    table = shops.assign(began=pd.Series(mondays[18], shops.index).where(shops["began"] > 0))
    expected = analyse(table.assign(week=mondays[shops["week"] - 1]), treated_at="began")
    assert not expected.guesses
    table[name] = mondays[table.pop("week") - 1] + pd.Timedelta(days=6)
    marked = table.assign(began=table["began"].notna())
    for each, start in ((table, None), (marked, "2025-05-12")):
        found = analyse(each, period=name, treated_at="began", start=start, dated_by=edge)
        pd.testing.assert_frame_equal(found.table, expected.table)
    assert analyse(table, period=name, treated_at="began").guesses[0].setting == ("dated_by",)


def test_a_pilot_is_found_by_the_command_and_beside_a_column_of_before_and_after(shops, command):
    table = shops.assign(pilot=shops["began"] > 0, post=shops["week"] >= 19).drop(columns="began")
    for timing in (("--start", 19), ("--treated-at", "post")):
        found, all_ = (
            command("cohort", table, *OPTIONS, *timing, *more)
            .table.loc["impact", "estimate"]
            .item()
            for more in ((), ("--all-treated",))
        )
        assert (found, all_) == pytest.approx((30, 30 / 4), abs=2)


def test_a_mark_of_any_name_is_asked_about_if_its_units_alone_moved(shops):
    table = shops.assign(urban=shops["shop"] % 3 == 0, kiosk=shops["began"] > 0)
    with pytest.raises(InputError, match=r"^“kiosk” may mark"):
        analyse(table, start=19)
    (guess,) = analyse(table.drop(columns="kiosk"), start=19).guesses
    assert (guess.taken, list(guess.options)) == (None, [None, "urban"])


def test_one_start_is_refused_where_the_units_own_dates_say_otherwise(shops):
    with pytest.raises(InputError, match="already says when"):
        analyse(shops, treated_at="began", start=17)


def test_the_headline_says_whom_it_covers(shops):
    opened = shops["shop"].map({0: 17, 1: 24, 4: 17}).fillna(1)
    result = analyse(shops[shops["week"] >= opened], treated_at="began")
    assert result.summary.endswith("That covers 10 of the 12 treated units.")
    assert "“0” and “4”" in said(result, "History")
    assert "trend: “1”." in said(result, "Untreated units")


def test_rows_that_repeat_exactly_are_named_and_count_once(shops):
    twice = pd.concat([shops, shops[30:90]], ignore_index=True)
    result = analyse(twice, treated_at="began")
    pd.testing.assert_frame_equal(result.table, analyse(shops, treated_at="began").table)
    assert "60 exact repeats" in said(result, "Repeats")
    assert "row 1,249, for “1” in 5" in said(result, "Repeats")


def test_two_sales_of_one_amount_are_not_a_repeat(shops, command):
    twice = pd.concat([shops, shops[:1]]).assign(invoice=[f"N{n}" for n in range(len(shops) + 1)])
    refused = command("cohort", twice, *OPTIONS, "--treated-at", "began")
    assert refused.status == 2
    assert "differ in “invoice”" in refused.err


def purchases(kind):
    """Of 2,000 shops, every other one gains 1 a week from week 13. Zeros are NaN."""
    rng, began = np.random.default_rng(0), np.resize([0, 13], 2000)
    on = np.outer(began > 0, np.arange(1, 19) >= 13)
    if kind == "counts":
        values = 1.0 * rng.poisson(2.5 + on)
    else:
        sizes = rng.gamma(9, 5 / 9, on.shape) if kind == "amounts" else 5.0
        values = sizes * (rng.random(on.shape) < 0.4 + 0.2 * on)
    return np.where(values > 0, values, np.nan), began


@pytest.mark.parametrize("kind", ["amounts", "one price", "counts"])
def test_a_table_of_sales_has_its_zeros_put_back(kind):
    values, began = purchases(kind)
    result = analyse(long(values, began=began), treated_at="began")
    assert 0.5 < impact(result).lower < 1 < impact(result).upper
    assert [(guess.setting, guess.taken) for guess in result.guesses] == [(("gaps",), "zero")]


def test_the_guess_at_gaps_can_be_overruled_and_names_its_option(command):
    values, began = purchases("amounts")
    call = ("cohort", long(values, began=began), *OPTIONS, "--treated-at", "began")
    overruled = command(*call, "--gaps", "unknown")
    assert overruled.table.loc["impact", "estimate"].item() == pytest.approx(0, abs=0.3)
    assert "[fail] Missing rows" in overruled.err
    assert "--gaps" in overruled.err


@pytest.mark.parametrize("lost", [0.01, 0.2])
def test_rows_lost_from_steady_sales_are_not_zeros(shops, lost):
    result = analyse(shops.sample(frac=1 - lost, random_state=0), treated_at="began")
    assert impact(result).estimate == pytest.approx(30, abs=2)
    assert result.guesses[0].taken == "unknown"


@pytest.mark.parametrize(("lost", "meaning"), [(0.15, "unknown"), ([0.02, 0.3], "zero")])
def test_gaps_far_from_zero_are_zeros_only_if_some_units_have_more_of_them(lost, meaning):
    rng = np.random.default_rng(0)
    values = (100 * rng.lognormal(0, 0.25, (60, 26))).round()
    values[rng.random(values.shape) < np.resize(lost, (60, 1))] = np.nan
    result = analyse(long(values, began=19 * (np.arange(60) < 20)), treated_at="began")
    assert result.guesses[0].taken == meaning


def test_gaps_are_unknown_in_an_average_and_in_a_table_that_lists_zeros():
    values, began = purchases("amounts")
    table = long(values[:200], began=began[:200])
    average = analyse(table.rename(columns={"sales": "AOV"}), metric="AOV", treated_at="began")
    table.loc[::50, "sales"] = 0
    for result in (average, analyse(table, treated_at="began")):
        assert not result.guesses
        assert "count as unknown" in said(result, "Missing rows")


def test_a_flag_that_is_seen_only_with_a_sale_cannot_date_the_start():
    values, began = purchases("amounts")
    table = long(values, began=began)
    table["began"] = (table["began"] > 0) & (table["week"] >= 13)
    with pytest.raises(InputError, match="start with a sale"):
        analyse(table, treated_at="began")


def test_many_blank_sales_are_asked_about():
    values, began = purchases("amounts")
    zeros = long(np.nan_to_num(values[:200]), began=began[:200])
    blanks = zeros.replace({"sales": {0: np.nan}})
    with pytest.raises(InputError, match="never zero") as refusal:
        analyse(blanks, treated_at="began")
    assert refusal.value.setting == "blanks"
    found = analyse(blanks, treated_at="began", blanks="zero")
    pd.testing.assert_frame_equal(found.table, analyse(zeros, treated_at="began").table)


@pytest.mark.parametrize("controls", [["South"], ["South", "East", "West"]])
def test_blanks_in_a_control_do_not_move_the_impact_even_on_a_peak(controls):
    made = launch()
    table, peaks = made.table, [40, 41, 120, 139]
    table.loc[peaks, ["North", "South", "East", "West"]] += [1000, 800, 1300, 600]
    whole = analyse(table, made.choices, controls=controls)
    table.loc[peaks, "South"] = np.nan
    result = analyse(table, made.choices, controls=controls)
    assert impact(result).estimate == pytest.approx(impact(whole).estimate, abs=4)
    assert "“South”" in said(result, "Control series")
    assert ("26 of the 28 treated days" in result.summary) == (len(controls) == 1)


def test_a_control_that_stops_at_the_treatment_is_named_and_left_out():
    made = launch()
    made.table.loc[112:, "West"] = np.nan
    result = analyse(made.table, made.choices)
    without = analyse(made.table, made.choices, controls=["South", "East"])
    pd.testing.assert_frame_equal(result.table, without.table)
    assert "Left out “West”" in said(result, "Control series")


def test_a_named_number_may_hold_an_equals_sign_and_be_written_as_in_a_file():
    given = ["a=b=$45,000", "1.200,50", "x=1=50%"]
    assert list(map(named_number, given)) == [("a=b", 45_000), ("", 1200.5), ("x=1", 0.5)]
    with pytest.raises(argparse.ArgumentTypeError, match="“lots” is not a number"):
        named_number("a=lots")
