import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.checks.data import data_checks
from apportion.drivers.data.role_guesses import guess_roles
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
        (lambda t: pd.concat([t, t.assign(sales=t.sales + 1)]), "group column"),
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
    assert analyse_drivers(table, roles("idle")).evidence["idle"] == "No effect"
    table["sales"] += rng.normal(0, 400, 300)
    noisy = analyse_drivers(table.head(60), roles("idle"))
    assert noisy.evidence["idle"] == "The data cannot tell"
    assert check(noisy.checks, "Held-out fit").verdict != "pass"


def test_the_sentence_says_when_even_the_leader_may_do_nothing(table):
    assert "cannot tell" not in analyse_drivers(table, roles()).summary
    table["sales"] = np.random.default_rng(3).normal(100, 10, 300)
    assert "cannot tell" in analyse_drivers(table, roles()).summary


def test_a_thin_network_fails_the_placebo_and_the_parameter_count(table):
    table["sales"] = np.random.default_rng(3).normal(100, 10, 300)
    states = {name: {"count": 8} for name in ("sales", "tv", "web")}
    thin = roles(model="network", states=states, network={"learner": "augmented_naive"})
    checks = analyse_drivers(table.head(60), thin).checks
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
    roles = {role: names for role, names in sample.choices.items() if role != "costs"}
    assert {role: guess[role] for role in roles} == roles


def test_a_panels_group_is_guessed(table):
    panel = pd.concat([table.assign(region="North"), table.assign(region="South")])
    guess = guess_roles(panel)
    assert (guess["date"], guess["group"]) == ("date", "region")


def test_weather_is_a_condition_in_any_unit_and_steady_spend_is_not(table):
    rng = np.random.default_rng(1)
    season = np.sin(2 * np.pi * table["date"].dt.day_of_year / 365.25)
    celsius = 12 + 9 * season + rng.normal(0, 3, 300)
    steady = rng.normal(100, 25, 300) + 15 * season
    cases = [
        (celsius, {}, "condition"),
        (1.8 * celsius + 32, {"date": "date"}, "condition"),
        (steady, {"neutral": {"x": 100}}, "condition"),
        (steady, {"date": "date"}, "activity"),
        (np.r_[-80, steady[1:]], {"date": "date"}, "activity"),
    ]
    for values, choices, kind in cases:
        records = prepare(table.assign(x=values, sales=table.sales + values), roles("x", **choices))
        assert records.settings.kinds["x"] == kind


def test_a_driver_that_is_new_in_the_last_periods_does_not_spoil_the_trial(table):
    table["new"] = (table.index >= 270) * table["web"].to_numpy()[::-1] * 1000
    table["sales"] += table["new"] / 400
    result = analyse_drivers(table, roles("new", date="date"))
    assert result.contest.described == "the last 52 weeks before new began"
    assert result.contest.error("smooth") < 15


def test_a_trend_that_turns_late_does_not_hand_the_result_to_the_network(table):
    table["sales"] += np.minimum(table.index, 240) * 2 - 12 * (table.index - 240).to_numpy().clip(0)
    table["sales"] += np.minimum(table.index, 240) * 4
    assert analyse_drivers(table, roles(date="date")).contest.chosen == "smooth"


def test_numbered_periods_give_the_result_of_their_dates(table):
    by_date = analyse_drivers(table, roles(date="date"))
    numbered = analyse_drivers(table.assign(date=table.index + 1)[::-1], roles(date="date"))
    pd.testing.assert_frame_equal(numbered.table, by_date.table)
    assert "taken as weeks" in numbered.guesses[0].sentence
    assert numbered.per_record()["date"].tolist() == list(range(300, 0, -1))
    assert numbered.records.times.tolist() == list(range(1, 301))
    with pytest.raises(InputError, match="more than one row for period 1"):
        prepare(table.assign(date=table.index % 52 + 1), roles(date="date"))


@pytest.mark.parametrize(("cycle", "unit"), [(7, "day"), (12, "month")])
def test_a_cycle_gives_away_the_length_of_numbered_periods(table, cycle, unit):
    table = table.assign(date=table.index, sales=table.sales + 200 * (table.index % cycle == 3))
    assert prepare(table, roles(date="date")).calendar.unit == unit


def test_weekends_without_records_are_not_missing(table):
    table["date"] = pd.bdate_range("2020-01-01", periods=300)
    assert prepare(table, roles(date="date")).checks == ()
    assert "1 day " in prepare(table.drop(index=9), roles(date="date")).checks[0].seen


def test_uneven_dates_and_groups_of_one_are_refused_for_what_they_are(table):
    with pytest.raises(InputError, match="300 groups in 300 rows"):
        prepare(table.assign(customer=table.index), roles(group="customer"))
    table.loc[5, "date"] -= pd.Timedelta(days=5)
    with pytest.raises(InputError, match="unevenly spaced: 2020-02-05"):
        prepare(table, roles(date="date"))


@pytest.mark.parametrize(("column", "name"), [("tv", "Wild values"), ("sales", "Unusual records")])
def test_one_slip_of_the_keyboard_is_named_and_does_little_harm(table, column, name):
    truth = 2 * table["tv"].mean()
    table.loc[41, column] = 1e6
    result = analyse_drivers(table, roles())
    assert " 42" in check(result.checks, name).seen
    assert result.row("tv", "type1_data").estimate == pytest.approx(truth, rel=0.1)


def test_a_neutral_level_that_only_the_smallest_group_has_seen_is_an_extrapolation(table):
    regions = [table.assign(region=size, tv=(table["tv"] + 50) * size) for size in (1, 4, 9)]
    records = prepare(pd.concat(regions), roles(date="date", group="region"))
    neutral = check(data_checks(records), "Neutral levels")
    assert neutral.verdict == "review"
    assert "tv (50, in most groups)" in neutral.seen
    assert "web" not in neutral.seen
