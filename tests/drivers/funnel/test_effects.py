"""Total, direct and indirect effects, against simulations."""

import numpy as np
import pandas as pd
import pytest

from apportion import DriverSettings, LiftTest, analyse_returns, forecast
from apportion.drivers.funnel.checks import funnel_checks
from apportion.drivers.funnel.paths import held_answer
from apportion.drivers.measures.contributions import contributions
from apportion.drivers.model import Scaled
from apportion.drivers.model_choice import fit
from apportion.drivers.records import prepare
from apportion.report.funnel import flow_blocks
from apportion.samples.funnel import search_funnel
from apportion.samples.funnel_worlds import trials, visits


def fitted(made, model="smooth", **more):
    records = prepare(made.table, DriverSettings(**made.choices | more))
    return fit(records, model), records


def test_tv_gets_its_total_effect_where_holding_queries_makes_it_harmful(sample, result):
    returns = analyse_returns(result)
    for (item, measure), truth in sample.truth.items():
        if item in ("TV", "Search", "Social"):
            row = (returns if measure in returns.measures else result).row(item, measure)
            assert row.lower < truth < row.upper, row
            if measure != "marginal_roi":  # A slope is less sure than a height.
                assert row.estimate == pytest.approx(truth, rel=0.2), row
    assert held_answer(result.model, "TV") < -sample.truth["TV", "type1_data"]
    direct, indirect, total, on_all = (
        returns.row("TV", key).estimate
        for key in ("direct_roi", "indirect_roi", "roi", "roi_with_induced")
    )
    assert direct + indirect == pytest.approx(total)
    spend = sample.table["TV"].mean()
    induced = returns.row("TV", "induced_spend").estimate
    assert on_all * (spend + induced) == pytest.approx(total * spend)


@pytest.mark.parametrize("start", [None, "2025-01-01"])
def test_the_parts_add_up_and_nothing_counts_twice(result, start):
    found = result.within(start)
    direct, indirect, total = (
        found.measure(key)["estimate"] for key in ("direct_part", "indirect_part", "type1_data")
    )
    assert (direct + indirect).to_numpy() == pytest.approx(total.to_numpy())
    everything = found.contributions.factual - found.row("(base)", "base_data").estimate
    twice = -found.increments.overlap_within(["TV", "Search"])[0]
    assert twice == pytest.approx(indirect["TV"], rel=0.15)
    assert total.sum() - twice == pytest.approx(everything, rel=0.02)
    assert total.sum() + found.row("(overlap)", "overlap").estimate == pytest.approx(everything)
    assert found.contributions.final.value[:-1].sum() == pytest.approx(everything, rel=0.01)
    assert found.per_record()["TV: type1"].mean() == pytest.approx(total["TV"])

    flow = flow_blocks(found)[0].figure.data[0]
    names, link = np.array(flow.node.label), flow.link
    ribbons = dict(
        zip(zip(names[[*link.source]], names[[*link.target]], strict=True), link.value, strict=True)
    )
    weeks = len(found.records)
    assert ribbons["TV", "Queries"] == ribbons["Queries", "Search"] == weeks * indirect["TV"]
    arriving = sum(size for (_, end), size in ribbons.items() if end == "Sales")
    assert arriving == pytest.approx(weeks * (total.sum() - indirect["TV"]))


def test_doubt_about_the_queries_that_tv_brings_reaches_its_interval(result):
    """The target's own model takes the rest of the queries as known."""
    scenarios = [{}, {"TV": 0.0}]
    alone, total = (
        np.diff(model.expect(scenarios).rows).std()
        for model in (result.model.target_model, result.model)
    )
    assert total > 1.4 * alone


def test_a_scaled_follower_spends_what_it_is_told(result):
    model, spend = result.model, result.records.table["Search"].mean()
    follows, told = (
        model.moves({"TV": Scaled(1.5), **more}, rows=1)["Search"][0] / spend
        for more in ({}, {"Search": Scaled(1.2)})
    )
    assert 0.04 < follows < 0.15
    assert told == pytest.approx(0.2)


def test_a_forecast_reads_future_queries_as_the_fit_did(result):
    """The fitted weeks come again three years later, with the same carry-over from the tenth on."""
    table = result.records.table
    future = table.assign(Week=table["Week"] + np.timedelta64(156, "W"))[:40]
    expected = forecast(result, future).measure("expected")["estimate"].to_numpy()
    assert expected[10:] == pytest.approx(result.model.predict([{}])[0, 10:40], rel=0.02)


@pytest.mark.parametrize(
    ("made", "model"),
    [
        (lambda: visits(1, "non_confounders"), "smooth"),
        (lambda: visits(1, chain=True, multiplies=True), "smooth"),
        (lambda: visits(1, "drivers", regions=3), "smooth"),
        (lambda: trials(1, rows=2000), "smooth"),
        (lambda: trials(1, rows=2000), "network"),
        (lambda: visits(1, regions=3), "network"),
        (search_funnel, "network"),
    ],
)
def test_a_cause_carries_the_indirect_part(made, model):
    made = made()
    found = contributions(*fitted(made, model))
    total, direct = (made.truth["TV", measure] for measure in ("type1_data", "direct_part"))
    assert found.bases["data"].type1[0, 0] == pytest.approx(total, rel=0.2)
    assert found.paths.direct[0, 0] == pytest.approx(direct, abs=0.15 * total)
    assert found.paths.indirect[1:, 0].min() > 0


def test_a_lift_test_speaks_of_the_total_effect():
    made = search_funnel(1)
    weeks = made.table["Week"].between("2024-01-01", "2024-06-30")
    dark = made.table.assign(TV=made.table["TV"].where(~weeks, 0))
    lift = (made.expected(made.table) - made.expected(dark)).sum()
    test = LiftTest(
        driver="TV",
        start="2024-01-01",
        end="2024-06-30",
        spend_change=made.table["TV"][weeks].sum(),
        **{"lift": lift, "lower": 0.99 * lift, "upper": 1.01 * lift},
    )
    model, _ = fitted(made, lift_tests=[test])
    lost = -np.diff(model.expect([{}, {"TV": 0.0}]).value)[0]
    assert lost == pytest.approx(made.truth["TV", "type1_data"], rel=0.1)


def test_a_sign_of_demand_that_is_credited_as_a_driver_is_doubted(sample):
    drivers = [*sample.choices["drivers"], "Queries"]
    model, records = fitted(sample, drivers=drivers, confounders=[], feeds=[("TV", "Queries")])
    checks = funnel_checks(model, records, contributions(model, records).paths)
    assert [c.name for c in checks if c.verdict == "review"] == ["Stands for demand"]


def test_a_lift_test_of_a_national_feeder_leaves_the_fed_channel_its_part():
    """Each 1 on TV brings 1 by itself, and 0.4 of Search, which brings 3 for each 1."""
    rng, weeks, shares = np.random.default_rng(0), 60, {"North": 0.2, "East": 0.3, "West": 0.5}
    national = pd.DataFrame({"Week": pd.date_range("2024-01-01", periods=weeks, freq="7D")})
    national["TV"] = (rng.random(weeks) < 0.6) * rng.lognormal(8, 0.4, weeks)
    table = pd.DataFrame({"Region": list(shares)}).merge(national, how="cross")
    share, noise = table["Region"].map(shares), rng.normal(size=(2, len(table)))
    table["Search"] = share * (2000 + 0.4 * table["TV"] + 400 * noise[0])
    table["Sales"] = share * (80_000 + table["TV"] + 600 * noise[1]) + 3 * table["Search"]
    spent = national["TV"][:26].sum()
    test = LiftTest(
        driver="TV",
        start="2024-01-01",
        end="2024-06-30",
        spend_change=spent,
        groups=list(shares),
        **{"lift": 2.2 * spent, "lower": 2.19 * spent, "upper": 2.21 * spent},
    )
    roles = {"target": "Sales", "drivers": ["TV", "Search"], "date": "Week", "group": "Region"}
    settings = DriverSettings(**roles, feeds=[("TV", "Search")], lift_tests=[test])
    model = fit(prepare(table, settings), "smooth")
    total, direct = (
        -np.diff(model.expect([{}, {"TV": 0.0}], held=held).value)[0] * len(shares)
        for held in ([], ["Search"])
    )
    assert np.array([total, direct]) / national["TV"].mean() == pytest.approx([2.2, 1], rel=0.1)
