import numpy as np
import pandas as pd
import pytest

from apportion import Project, analyses
from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import BudgetSettings, analyse_budget, analyse_returns, start_from
from apportion.drivers.change import by_period
from apportion.drivers.data.role_guesses import guess_roles
from apportion.drivers.records import prepare
from apportion.errors import InputError
from apportion.samples.budget import unequal_budgets


@pytest.fixture(scope="module")
def sample():
    return unequal_budgets()


@pytest.fixture(scope="module")
def mix(sample):
    return analyse_drivers(sample.table, DriverSettings(**sample.choices))


def weeks(seed=0, rows=120, base=5000):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"Week": pd.date_range("2023-01-02", periods=rows, freq="7D")})
    for name, usual in (("TV", 300), ("Search", 150)):
        table[name] = np.round(usual * rng.lognormal(0, 0.5, rows) * (rng.random(rows) < 0.7))
    return table.assign(Sales=base + 2 * table.TV + 3 * table.Search + rng.normal(0, 100, rows))


def roles(*more, **choices):
    return DriverSettings(target="Sales", drivers=["TV", "Search", *more], **choices)


def check(result, name):
    (found,) = (check for check in result.checks if check.name == name)
    return found


def test_only_what_is_clearly_money_is_paid_until_returns_are_asked_for():
    table = weeks().assign(**{"Radio spend": lambda t: 50 + t.TV[::-1].to_numpy()})
    records = prepare(table, roles("Radio spend"))
    assert (records.unit_costs, records.neutral["Radio spend"]) == ({"Radio spend": 1}, 0)
    assert [guess.setting for guess in records.guesses] == [("costs", "Radio spend")]
    assert len(prepare(table, roles("Radio spend", plain_names_are_money=True)).unit_costs) == 3
    priced = prepare(table, roles(costs={"TV": "Radio spend", "Search": 0.5})).unit_costs
    assert priced == pytest.approx(
        {"TV": table["Radio spend"].sum() / table.TV.sum(), "Search": 0.5}
    )


def test_a_tables_own_prefixes_tell_spend_from_counts():
    table = weeks()
    for seed, channel in enumerate(("a", "b", "c")):
        table[f"xq_{channel}"] = weeks(seed + 1).TV
        table[f"zr_{channel}"] = 80 * table[f"xq_{channel}"] + weeks(seed + 5).TV
    table["zr_mail"] = weeks(9).TV
    settings = roles("xq_a", "zr_b", "zr_mail", plain_names_are_money=True)
    assert set(prepare(table, settings).unit_costs) == {"TV", "Search", "xq_a", "zr_b"}
    assert set(prepare(table, roles("xq_a")).unit_costs) == {"xq_a"}


def test_returns_rest_on_a_fit_that_had_their_costs_by_every_route(command):
    table = weeks()
    unpaid, paid = (analyse_drivers(table, roles(costs=c)) for c in ({}, {"TV": "TV", "Search": 2}))
    returns = analyse_returns(unpaid, BudgetSettings(costs={"Search": 2}))
    pd.testing.assert_frame_equal(returns.drivers.table, paid.table)
    assert analyse_returns(unpaid, BudgetSettings(costs={"Search": 2})).drivers is returns.drivers
    assert analyse_returns(paid).drivers is paid

    options = ("--target", "Sales", "--spend", "TV", "--driver", "Search", "--price", "Search=2")
    for name in ("contributions", "budget"):
        found = command(name, table, *options).table["estimate"]["type1_data"]
        assert found["Search"] == pytest.approx(paid.row("Search", "type1_data").estimate)

    project = Project("Stored with its costs in the budget")
    project.load("drivers", table)
    project.choices |= {"drivers": roles().model_dump(), "budget": {"costs": paid.asked.costs}}
    drivers, budget = (project.result(analyses.load(key)) for key in ("drivers", "budget"))
    assert budget.returns.drivers is drivers
    assert drivers.row("TV", "type1_data") == pytest.approx(paid.row("TV", "type1_data"))


def test_small_channels_rest_on_the_prior_and_the_plan_says_so(sample, mix):
    plan = analyse_budget(mix)
    for name in sample.choices["drivers"]:
        roi = plan.row(name, "roi")
        assert roi.lower < sample.truth[name, "roi"] < roi.upper
        assert roi.estimate < 5
    unmoved = {name for name, update in mix.roi_updates.items() if update.hardly_moved}
    assert unmoved == {"Podcast spend", "Leaflet spend"}
    assert "Leaflet spend" in check(plan, "Prior and data").seen
    assert {mix.evidence[name] for name in unmoved} <= {"The data cannot tell", "Raises it"}
    assert "hardly show the ROI of" in plan.returns.summary
    assert "99%" not in check(plan, "Chance of a gain").seen
    for name in ("Neutral levels", "Media share", "Plausible ROI"):
        assert check(mix, name).verdict == "pass"


def test_a_channel_that_wears_out_is_shown_year_by_year(sample, mix):
    assert "Social spend" in check(mix, "Changing effects").seen
    table, rois = sample.table, by_period(mix, "year").measure("period_roi")["estimate"]
    lost = sample.expected(table) - sample.expected(table.assign(**{"Social spend": 0}))
    for year in table.Week.dt.year.unique():
        rows = table.Week.dt.year == year
        truth = lost[rows].sum() / table["Social spend"][rows].sum()
        assert rois[f"Social spend in {year}"] == pytest.approx(truth, abs=0.8)
    assert {"ROI before and after the data", "ROI over time"} <= set(analyse_returns(mix).charts())


@pytest.mark.parametrize("model", ["smooth", "network"])
def test_windows_add_up_to_the_whole_and_say_what_today_is(model):
    table = weeks()
    table.loc[table.Week >= "2024-06-01", "Search"] = 0
    whole = analyse_drivers(table, roles(date="Week", model=model, plain_names_are_money=True))
    ends = DriverSettings.parse(
        roles(window_from="2024-06-01", window_to="2024-06-02").model_dump()
    )
    early, late = whole.within(None, ends.window_to), whole.within(ends.window_from, None)
    parts = sum(
        len(part.records) * part.measure("type1_data")["estimate"] for part in (early, late)
    )
    assert list(parts) == pytest.approx(list(120 * whole.measure("type1_data")["estimate"]))
    assert late.summary.startswith("For the records from 2024-06-03 to 2025-04-14")
    assert len(late.per_record()) == 46
    plan = analyse_budget(late)
    assert plan.total == pytest.approx(table.TV[-46:].mean())
    assert "2024-06-03" in plan.summary
    assert late.charts()
    assert plan.charts()


def test_a_project_answers_another_window_without_another_fit():
    project, drivers = Project("Windows"), analyses.load("drivers")
    project.load("drivers", weeks().assign(Week=range(1, 121)))
    project.choices["drivers"] = roles(date="Week", model="network").model_dump()
    whole = project.result(drivers)
    project.choices["drivers"]["window_from"] = 101
    assert project.result(drivers).whole is whole
    assert project.result(drivers).window == "from period 101 to 120"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--date Week --country Narnia", "Narnia"),
        ("--country US", "real dates"),
        ("--from 2024-01-01", "date column"),
        ("--date Week --from 2031-01-01", "run from 2023-01-02"),
        ("--date Week --from 12", "as a date"),
        ("--date Week --from 2024-02-01 --to 2024-01-01", "before it starts"),
        ("--roi-prior TV=3:1", "higher number"),
        ("--roi-prior TV=1:", "upper end"),
        ("--roi-prior Search=1:2", "for drivers"),
        ("--driver Search --free Search --roi-prior Search=1:2", "with a cost"),
    ],
)
def test_options_that_cannot_be_met_are_refused_with_the_cause(command, options, message):
    done = command("contributions", weeks(), "--target", "Sales", "--spend", "TV", *options.split())
    assert done.status == 2
    assert message in done.err


def test_a_range_is_typed_as_roi_is_shown_and_holds_where_the_data_are_silent(command):
    table = weeks().assign(Leaflets=np.random.default_rng(1).uniform(0, 0.2, 120))
    spends = ("--spend", "TV", "--spend", "Search", "--spend", "Leaflets", "--level", "0.9")
    prior = ("--value", "10", "--roi-prior", "Leaflets=40:90")
    roi = command("budget", table, "--target", "Sales", *spends, *prior).table.loc[
        "roi", "Leaflets"
    ]
    assert (roi.lower, roi.upper) == pytest.approx((40, 90), rel=0.15)


def test_a_rare_return_fails_unless_the_data_clearly_show_it():
    table = weeks(base=500)
    table["Pins"] = np.random.default_rng(1).uniform(-1, 2, 120).clip(0)
    settings = roles("Pins", costs={name: name for name in ("TV", "Search", "Pins")})
    clear = analyse_drivers(table.assign(Sales=table.Sales + 260 * table.Pins), settings)
    assert clear.row("Pins", "type1_data").estimate == pytest.approx(260 * table.Pins.mean(), 0.15)
    assert [check(clear, n).verdict for n in ("Plausible ROI", "Media share")] == ["review"] * 2
    shaky = analyse_drivers(table.assign(Sales=table.Sales + 70 * table.Pins), settings)
    assert check(shaky, "Plausible ROI").verdict == "fail"


def test_an_earlier_fit_gives_ranges_and_its_records_never_count_twice(command, tmp_path):
    table, settings = weeks(), roles(date="Week", plain_names_are_money=True)
    project = Project("Last year")
    project.load("drivers", table[:60])
    project.choices["drivers"] = settings.model_dump(mode="json")
    earlier = project.result(analyses.load("drivers"))
    apart, overlapping = (start_from(earlier, table[start:], settings) for start in (60, 15))
    (low, high), (wide_low, wide_high) = (s.roi_priors["TV"] for s in (apart, overlapping))
    assert 1.5 < low < 2.05 < 1.05 * high < 2.7
    assert np.log(wide_high / wide_low) == pytest.approx(2 * np.log(high / low), rel=0.01)
    assert start_from(earlier, weeks(seed=1), settings).started_from.shared == 0
    with pytest.raises(InputError, match="count twice"):
        start_from(earlier, table.assign(Sales=1.01 * table.Sales), settings)

    project.save(path := tmp_path / "earlier.apportion")
    options = ("--target", "Sales", "--date", "Week", "--driver", "TV", "--driver", "Search")
    done = command("contributions", table[15:], *options, "--start-from", str(path))
    assert "45 of its 60 records are in this table too" in done.err


def test_a_total_beside_its_parts_is_left_out():
    table = weeks().assign(**{"Total spend": lambda t: t.TV + t.Search})
    assert guess_roles(table)["drivers"] == ["TV", "Search"]
    drivers = analyse_drivers(table, roles("Total spend", model="network"))
    assert "sum of TV and Search" in check(drivers, "Set aside").seen
    for costs in ({}, {"Total spend": "Total spend"}):
        plan = analyse_budget(drivers, BudgetSettings(costs=costs))
        assert plan.total == pytest.approx(table["Total spend"].mean())


def test_spend_that_clearly_lowers_the_target_is_held_until_its_owner_is_known():
    table = weeks().assign(**{"Pepsi spend": weeks(1).TV})
    table["Sales"] -= table["Pepsi spend"]
    drivers, today = analyse_drivers(table, roles("Pepsi spend")), table["Pepsi spend"].mean()
    plan = analyse_budget(drivers)
    assert plan.planned["Pepsi spend"] == pytest.approx(today)
    assert any("whose money" in guess.sentence for guess in plan.guesses)
    ours = analyse_budget(drivers, BudgetSettings(costs={"Pepsi spend": "Pepsi spend"}))
    assert ours.planned["Pepsi spend"] < 0.6 * today


def test_a_price_with_frequent_deep_discounts_is_a_condition_in_any_language():
    rng = np.random.default_rng(2)
    table = weeks().assign(Kaina=np.where(rng.random(120) < 0.25, rng.uniform(3, 5, 120), 10))
    table["Sales"] -= 150 * table.Kaina
    assert prepare(table, roles("Kaina")).neutral["Kaina"] == 10
