"""Answers by group, against a simulation whose truth is known in every region."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from apportion import (
    BudgetSettings,
    DriverSettings,
    InputError,
    ReturnsSettings,
    analyse_budget,
    analyse_drivers,
    analyse_returns,
    next_test,
)
from apportion.cli import main
from apportion.drivers import analysis
from apportion.drivers.measures.by_group import expect_in_groups
from apportion.drivers.model import Scaled
from apportion.drivers.records import prepare
from apportion.drivers.smooth import fit_smooth
from apportion.drivers.smooth.inference import candidate_terms
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.report.plan import section
from apportion.samples.regions import regional_mix

SAMPLE = regional_mix()
SETTINGS = DriverSettings(**SAMPLE.choices)
REGIONS = list(SAMPLE.table["Region"].unique())
CELLS = [f"{name} @ {region}" for name in SETTINGS.drivers for region in REGIONS]


def changed(**choices):
    return DriverSettings(**SAMPLE.choices | choices)


def truth(measure, items):
    return pd.Series({item: SAMPLE.truth[item, measure] for item in items})


@pytest.fixture(scope="module")
def fitted():
    return analyse_drivers(SAMPLE.table, changed(by_group=True))


@pytest.fixture(scope="module")
def returns(fitted):
    return analyse_returns(fitted)


def test_each_region_gets_its_own_roi_with_an_interval(returns):
    found, true = returns.measure("roi").loc[CELLS], truth("roi", CELLS)
    national = truth("roi", SETTINGS.drivers).repeat(len(REGIONS)).to_numpy()
    assert (found["estimate"] - true).abs().mean() < 0.6 * (true - national).abs().mean()
    assert true.between(found["lower"], found["upper"]).mean() >= 0.85


@pytest.mark.parametrize("start", [None, "2025-03-03"])
def test_the_groups_add_up_to_the_whole(fitted, start):
    returns = analyse_returns(fitted.within(start))
    for measure in ("type1_data", "spend_now"):
        found = returns.measure(measure)["estimate"]
        by_driver = found[CELLS].to_numpy().reshape(-1, len(REGIONS)).mean(axis=1)
        assert by_driver == pytest.approx(found[list(SETTINGS.drivers)].to_numpy())


def test_only_one_group_gives_its_cells_without_a_refit(fitted, returns, monkeypatch):
    monkeypatch.delattr(analysis, "hold_contest")
    alone = analyse_returns(fitted.within(only=[" lakes"], by_group=False))
    assert alone.summary.startswith("For the records in Lakes:")
    assert set(alone.drivers.per_record()["group"]) == {"Lakes"}
    for name in SETTINGS.drivers:
        for measure in ("spend_now", "type1_data", "roi", "marginal_roi"):
            cell = returns.row(f"{name} @ Lakes", measure)
            assert alone.row(name, measure).estimate == pytest.approx(cell.estimate, rel=0.005)
        share = fitted.row(f"{name} @ Lakes", "final_share").estimate
        assert alone.drivers.row(name, "final_share").estimate == pytest.approx(share)


def test_a_group_s_curve_is_on_the_scale_of_its_own_spend(fitted):
    curve = fitted.within(only=["Islands"], by_group=False).curve("Social")
    spent = SAMPLE.table.loc[SAMPLE.table["Region"] == "Islands", "Social"]
    assert curve.levels[-1] == pytest.approx(spent.max())
    at_the_mean = np.interp(spent.mean(), curve.levels, curve.change.value)
    assert at_the_mean == pytest.approx(SAMPLE.truth["Social @ Islands", "type1_data"], rel=0.4)


@pytest.mark.parametrize("link", ["sum", "product"])
def test_groups_asked_at_once_answer_as_when_asked_in_turn(link):
    records = prepare(SAMPLE.table, changed(lift_tests=[]))
    model = fit_smooth(records, quick=True, form=ModelForm(link, sized=True))
    scenarios = [{}, {"Search": 0.0}, {"TV": Scaled(1.3), "Social": 0.0}]
    together = expect_in_groups(model, records, scenarios)
    in_turn = np.array([model.within(at).expect(scenarios).rows for at in records.groups.values()])
    assert together[:, 0] == pytest.approx(in_turn[:, 0])
    spreads = [(each[:, 1:, 1:] - each[:, 1:, :1]).std(axis=1) for each in (together, in_turn)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.1)


def test_a_funnel_s_groups_add_up_to_its_total_effects():
    table = SAMPLE.table[SAMPLE.table["Region"].isin(["North", "West"])]
    table = table.assign(Search=table["Search"] + table["Social"] / 2)
    drivers, feeds = ["Social", "Search"], [("Social", "Search")]
    settings = changed(drivers=drivers, feeds=feeds, lift_tests=[], by_group=True)
    lost = analyse_drivers(table, settings).measure("type1_data")["estimate"]
    assert lost[["Social @ North", "Social @ West"]].mean() == pytest.approx(lost["Social"])


def test_a_panel_too_large_for_a_joint_fit_still_tells_its_groups_apart(monkeypatch):
    monkeypatch.setattr(candidate_terms, "_MOST_LOCAL_COEFFICIENTS", 0)
    records = prepare(SAMPLE.table, changed(lift_tests=[]))
    model = fit_smooth(records, form=ModelForm("sum", sized=True))
    worth = expect_in_groups(model, records, [{}, {"TV": 0.0}])
    true = truth("type1_data", [f"TV @ {region}" for region in records.groups]).to_numpy()
    lost = worth[..., 0] - worth[..., 1]
    assert np.corrcoef(lost[:, 0] / records.sizes, true / records.sizes)[0, 1] > 0.9
    lower, upper = np.quantile(lost[:, 1:], [0.025, 0.975], axis=1)
    assert np.mean((lower <= true) & (true <= upper)) >= 0.7


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"only": ["Atlantis"]}, "“Region” has no “Atlantis”. It has Capital"),
        (
            {"group": None, "date": None, "size": None, "by_group": True, "lift_tests": []},
            "need a group column",
        ),
        ({"group": None, "date": None}, "sizes needs a group column"),
    ],
)
def test_a_selection_that_cannot_be_made_is_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        analyse_drivers(SAMPLE.table, changed(**choices))


def test_national_spend_is_counted_once_and_shared_by_population(returns):
    weekly = SAMPLE.table.groupby("Week")["TV"].first().mean()
    people = SAMPLE.table.groupby("Region")["Population"].first()
    assert returns.row("TV", "spend_now").estimate * len(REGIONS) == pytest.approx(weekly)
    north = returns.row("TV @ North", "spend_now").estimate
    assert north == pytest.approx(weekly * people["North"] / people.sum())
    assert returns.row("TV", "roi").estimate == pytest.approx(SAMPLE.truth["TV", "roi"], rel=0.15)
    assert [guess.setting for guess in returns.guesses] == [("national", "TV")]


def test_what_counts_as_national():
    def money(table, **choices):
        records = prepare(table, changed(**choices))
        return records.unit_costs["TV"] * records.table["TV"].sum()

    table, once = SAMPLE.table, SAMPLE.table.groupby("Week")["TV"].first().sum()
    assert money(table, national={"TV": False}) == pytest.approx(once * len(REGIONS))
    opens_late = (table["Region"] == "Capital") & (table["Week"] < "2024-09-01")
    assert money(table[~opens_late].sample(frac=1, random_state=0)) == pytest.approx(once)
    # Regional impressions, whose national invoice stands in every row.
    seen = table.assign(Invoice=table["TV"], TV=table["TV"] * table["Population"] / 1e5)
    assert money(seen, costs={"TV": "Invoice"}) == pytest.approx(once)
    assert money(table, costs={"TV": 3}) == pytest.approx(3 * once)
    assert "Search" not in prepare(table, SETTINGS).national


def test_a_neutral_level_follows_each_group_s_size():
    rng, people = np.random.default_rng(0), SAMPLE.table["Population"].to_numpy()
    rate = rng.uniform(0.01, 0.02, len(people))
    table = SAMPLE.table.assign(Emails=people * rate, Price=rng.uniform(9, 11, len(people)))
    table["Sales"] += table["Emails"]
    drivers = [*SETTINGS.drivers, "Emails", "Price"]
    records = prepare(table, changed(drivers=drivers, kinds={"Emails": "activity"}, lift_tests=[]))
    assert "Price" not in records.sized
    model = fit_smooth(records, quick=True, form=ModelForm("sum", sized=True))
    for region in ("Capital", "Islands"):
        part, own = model.within(records.groups[region]), table[table["Region"] == region]
        assert part.neutral["Emails"] == pytest.approx(own["Emails"].min(), rel=0.08)
        now, neutral = part.expect([{}, {"Emails": part.neutral["Emails"]}]).value
        assert now - neutral == pytest.approx(own["Emails"].mean() - own["Emails"].min(), rel=0.25)


def test_a_column_of_values_counts_where_each_contribution_fell(fitted, returns):
    margins = np.where(SAMPLE.table["Region"] == "North", 0.5, 0.2)
    source = SAMPLE.table.assign(Margin=margins)
    valued = analyse_returns(replace(fitted, source=source), ReturnsSettings(value_column="margin"))
    plain, rois = returns.measure("roi")["estimate"], valued.measure("roi")["estimate"]
    assert rois["TV @ North"] == pytest.approx(0.5 * plain["TV @ North"])
    assert rois["TV @ West"] == pytest.approx(0.2 * plain["TV @ West"])
    spends = valued.measure("spend_now")["estimate"][[f"TV @ {region}" for region in REGIONS]]
    assert rois["TV"] == pytest.approx(np.average(rois[spends.index], weights=spends))
    assert valued.group_values["North"] == pytest.approx(0.5)
    negative = replace(fitted, source=source.assign(Margin=margins - 0.3))
    with pytest.raises(InputError, match="negative in some records"):
        analyse_returns(negative, ReturnsSettings(value_column="Margin"))


def test_the_report_has_the_groups_and_the_next_test(fitted):
    plan = analyse_budget(fitted.within(only=["North", "West", "East"], by_group=False))
    blocks = {block.title: block for block in section(plan).blocks}
    assert list(blocks["ROI in each Region"].frame["Group"].unique()) == ["North", "West", "East"]
    assert blocks["Which channel to test next"].frame["Driver"][0] == next_test(plan).channel
    assert "Contributions by Region" in fitted.charts()
    locked = analyse_budget(plan.returns.drivers, BudgetSettings(locked=["TV", "Social"]))
    assert set(next_test(locked).table["item"]) == {"Search", "Leaflets"}


def test_the_command_selects_groups_and_places_a_test(tmp_path, capsys):
    few = SAMPLE.table[SAMPLE.table["Region"].isin(["North", "West", "East", "Coast"])]
    few.to_csv(file := tmp_path / "regions.csv", index=False)
    test = SAMPLE.choices["lift_tests"][0]
    roles = "--target Sales --spend Search --spend Social --date Week --group Region --format csv"
    chosen = "--size Population --by-group --only West --only East"
    tested = ["--lift-test", *map(str, list(test.values())[:7]), "--lift-group", "north"]
    command = ["contributions", str(file), *roles.split(), *chosen.split(), *tested]
    assert main([*command, "--lift-group", "West"]) == 0
    out, err = capsys.readouterr()
    assert "Search @ West,type1_data" in out
    assert "@ North" not in out
    assert "[pass] Lift test of Search" in err
    assert main([*command, "--lift-group", "Atlantis"]) == 2
    assert "--lift-group" in capsys.readouterr().err
