import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.data_checks import data_checks
from apportion.drivers.guessing import guess_roles
from apportion.drivers.records import prepare
from apportion.errors import InputError
from apportion.samples.drivers import marketing_mix, simpsons_paradox


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    tv, web = rng.uniform(-20, 100, (2, 300)).clip(0)
    sales = 500 + 2 * tv + web + rng.normal(0, 10, 300)
    dates = pd.date_range("2020-01-06", periods=300, freq="7D")
    return pd.DataFrame({"date": dates, "tv": tv, "web": web, "sales": sales})


def roles(*more, **choices):
    return DriverSettings.parse({"target": "sales", "drivers": ["tv", "web", *more]} | choices)


def check(checks, name):
    return next(found for found in checks if found.name == name)


def test_a_sound_table_passes_every_check(table):
    result = analyse_drivers(table, roles())
    assert {found.verdict for found in result.checks} == {"pass"}
    assert result.contest.chosen == "smooth"


def test_drivers_that_do_not_vary_are_set_aside(table):
    table = table.assign(off=0, flat=7.0, once=np.r_[5, np.zeros(299)])
    records = prepare(table, roles("off", "flat", "once"))
    assert records.settings.drivers == ("tv", "web")
    assert "off, flat and once" in check(records.checks, "Set aside").seen


def test_blanks_are_counted_only_in_used_columns(table):
    table["notes"] = np.nan
    table.loc[[3, 4], "tv"] = np.nan
    records = prepare(table.drop(index=10), roles(date="date"))
    assert len(records) == 297
    assert "2 of 299 rows" in check(records.checks, "Blanks").seen
    assert "3 weeks" in check(records.checks, "Missing dates").seen


@pytest.mark.parametrize(("step", "unit"), [("MS", "month"), ("ME", "month"), ("QS", "quarter")])
def test_calendar_months_are_a_regular_series(table, step, unit):
    table["date"] = pd.date_range("1950-01-01", periods=300, freq=step)
    records = prepare(table, roles(date="date"))
    assert (records.calendar.unit, records.checks) == (unit, ())
    assert records.periods.tolist() == list(range(300))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.head(12), "at least 18 rows are needed"),
        (lambda t: pd.concat([t, t]), "group column"),
        (lambda t: t.assign(sales=1), "never changes"),
        (lambda t: t.assign(tv=[*map(str, t.tv[:-1]), "soon"]), "soon"),
        (lambda t: t.assign(tv=np.inf), "finite"),
        (lambda t: t.assign(tv=t.date), "holds dates"),
        (lambda t: t.assign(tv=[f"shop {n}" for n in range(300)]), "300 categories"),
        (lambda t: t.drop(columns="web"), "no column “web”"),
    ],
)
def test_a_table_that_cannot_be_analysed_is_told_why(table, spoil, message):
    with pytest.raises(InputError, match=message):
        prepare(spoil(table), roles(date="date"))


def test_a_column_that_contains_the_target_is_flagged_before_fitting(table):
    table["shops"] = (table["sales"] * np.random.default_rng(1).random(300)).round(2)
    table["online"] = (table["sales"] - table["shops"]).round(2)
    leak = check(data_checks(prepare(table, roles("shops", "online"))), "Target leak")
    assert leak.verdict == "fail"
    assert "shops and online" in leak.seen


def test_copies_get_their_joint_effect(table):
    table["tv views"] = 1000 * table["tv"] * np.random.default_rng(1).normal(1, 0.01, 300)
    found = check(analyse_drivers(table, roles("tv views")).checks, "Drivers that copy each other")
    assert found.verdict == "review"
    joint = float(found.seen.split("joint effect is ")[1].split()[0])
    assert joint == pytest.approx(2 * table["tv"].mean(), rel=0.05)


def test_a_neutral_outside_the_data_is_an_extrapolation_and_can_sink_the_base(table):
    table["tv"] += 400
    table["sales"] -= 450
    result = analyse_drivers(table, roles(neutral={"tv": 0}))
    assert "extrapolation" in check(result.checks, "Neutral levels").seen
    assert check(result.checks, "Base").verdict == "fail"


def test_no_effect_is_told_from_too_little_data(table):
    rng = np.random.default_rng(2)
    table["idle"] = rng.uniform(-20, 100, 300).clip(0)
    assert analyse_drivers(table, roles("idle")).readings["idle"] == "No effect"
    table["sales"] += rng.normal(0, 400, 300)
    noisy = analyse_drivers(table.head(60), roles("idle"))
    assert noisy.readings["idle"] == "The data cannot tell"
    assert check(noisy.checks, "Held-out fit").verdict != "pass"


def test_a_thin_network_fails_the_placebo_and_the_parameter_count(table):
    table["sales"] = np.random.default_rng(3).normal(100, 10, 300)
    states = {name: {"count": 8} for name in ("sales", "tv", "web")}
    checks = analyse_drivers(table.head(60), roles(model="network", states=states)).checks
    assert check(checks, "Records per parameter").verdict == "fail"
    assert check(checks, "Placebo driver").verdict != "pass"


def test_drivers_that_need_each_other_are_flagged(table):
    table["sales"] = 100 + table["tv"] * table["web"] / 10
    assert check(analyse_drivers(table, roles()).checks, "Type 1 and Type 2").verdict == "review"


def test_auto_takes_the_network_where_only_it_can_see_the_pattern():
    rng = np.random.default_rng(4)
    table = pd.DataFrame(rng.integers(0, 2, (2000, 3)), columns=["tv", "web", "mail"])
    table["sales"] = 10 + 5 * (table.sum(axis=1) % 2) + rng.normal(0, 0.5, 2000)
    result = analyse_drivers(
        table, roles("mail", network={"required_arcs": [("tv", "web"), ("mail", "web")]})
    )
    assert result.model.name == "network"


def test_default_neutral_levels(table):
    rng = np.random.default_rng(5)
    table["a"], table["b"] = rng.normal(10, 0.5, 300), rng.normal(0, 8, 300)
    table["c"] = rng.choice(["plain", "gold"], 300, p=[0.8, 0.2])
    table["sales"] -= 40 * table["a"]
    expected = {"tv": 0, "web": 0, "a": table["a"].median(), "b": table["b"].median(), "c": "plain"}
    assert prepare(table, roles("a", "b", "c")).neutral == expected
    chosen = prepare(table, roles("a", "c", kinds={"a": "activity"}, neutral={"C ": "GOLD"}))
    assert (chosen.neutral["a"], chosen.neutral["c"]) == (table["a"].min(), "gold")


@pytest.mark.parametrize("sample", [marketing_mix(days=400), simpsons_paradox()])
def test_roles_are_guessed(sample):
    guess = guess_roles(sample.table)
    assert {role: guess[role] for role in sample.choices} == sample.choices


def test_a_panels_group_is_guessed(table):
    panel = pd.concat([table.assign(region="North"), table.assign(region="South")])
    guess = guess_roles(panel)
    assert (guess["date"], guess["group"]) == ("date", "region")
