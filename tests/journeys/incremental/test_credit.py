import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from apportion.journeys import JourneySettings, analyse_journeys, prepare_journeys, scores
from apportion.report.journeys import headline, section
from apportion.samples.journeys import JourneyWorld, simulate_journeys


def analyse(simulation, **more):
    settings = JourneySettings(**dict(simulation.choices) | {"methods": ("incremental",)} | more)
    return analyse_journeys(simulation.table, settings)


def misattributed(result, method, effects):
    true = pd.Series(effects)
    return (result.shares()[method] - true / true.abs().sum()).abs().sum() / 2


@pytest.fixture(scope="module")
def shop():
    simulation = simulate_journeys("shop", 40_000, seed=1)
    methods = ("incremental", "last_touch", "markov")
    return simulation, analyse(simulation, methods=methods, value="revenue", level=0.99)


def test_incremental_finds_the_truth_where_presence_misleads(shop):
    simulation, result = shop
    assert misattributed(result, "incremental", simulation.effects) < 0.08
    assert misattributed(result, "markov", simulation.effects) > 0.25
    rows = [(result.row(*key), true) for key, true in simulation.truth.items()]
    assert sum(row.lower <= true <= row.upper for row, true in rows) >= len(rows) - 2
    assert result.row("incremental", "auc").estimate > 0.68
    assert result.measures["markov_value"].unit == "money"


def test_credit_is_what_the_model_loses_when_the_touches_are_really_deleted(shop):
    result = shop[1]
    journeys, predict = result.journeys, result.incremental.predict
    whole = predict(journeys).sum()
    lost = [whole - predict(journeys.without(code)).sum() for code in range(7)]
    assert result.credit("incremental") == pytest.approx(lost, abs=1e-6)
    assert result.by_journey()["incremental"].sum() == pytest.approx(sum(lost))
    assert whole == pytest.approx(journeys.conversions.sum(), rel=0.005)


def test_the_report_names_the_channel_that_the_rules_flatter(shop):
    found = section(shop[1])
    assert "Direct" in found.findings[0] or "Retargeting" in found.findings[0]
    claims = {share.method: share.claim for share in found.channels}
    assert claims == {
        "Incremental": "assumed",
        "Markov": "descriptive",
        "Last touch": "descriptive",
    }


def test_the_headline_chart_leaves_out_only_its_own_smallest_channels():
    rows = [(f"c{k}", 20 - k, 0) for k in range(16)] + [("c0 > closer", 30, 0)]
    settings = JourneySettings(path="p", conversions="won", methods=("first_touch", "last_touch"))
    table = pd.DataFrame(rows, columns=["p", "won", "lost"])
    drawn = headline(analyse_journeys(table, settings)).figure.layout.yaxis.ticktext
    assert drawn == tuple(f"c{k}" for k in range(15))


def test_a_trait_with_a_level_for_each_user_tells_the_model_nothing():
    simulation = simulate_journeys(JourneyWorld(base=-2, touches_after=3), 3000)
    simulation.table["cookie"] = simulation.table["user"].astype(str).radd("c")
    without, with_it = (
        analyse(simulation, traits=t).credit("incremental") for t in ([], ["cookie"])
    )
    assert with_it.sum() == pytest.approx(without.sum(), rel=0.1)


def test_a_harmful_channel_is_found_on_any_time_scale():
    simulation = simulate_journeys("harmful", 15_000)
    in_days = analyse(simulation)
    seconds = (simulation.table["time"] - pd.Timestamp("2020-01-01")).dt.total_seconds()
    simulation.table["time"] = seconds / 60
    assert in_days.row("Pop-up", "incremental").upper < 0
    in_minutes = analyse(simulation, time_unit="seconds")
    assert in_minutes.credit("incremental") == pytest.approx(in_days.credit("incremental"), abs=15)


def test_channels_that_do_nothing_get_no_clear_credit():
    result = analyse(simulate_journeys("no_effect", 20_000))
    assert result.summary.startswith("No channel clearly adds")
    assert section(result).channels == ()


def test_a_sample_is_scaled_to_the_whole_log(shop):
    result = analyse(shop[0], sample_rows=60_000)
    assert len(result.journeys) < 20_000
    whole = sum(shop[0].effects.values())
    assert result.credit("incremental").sum() == pytest.approx(whole, rel=0.3)


def test_a_checkout_step_fails_a_check():
    rows = [("a > checkout", 80, 30), ("b > checkout", 60, 30), ("a", 0, 500), ("b > a", 0, 400)]
    settings = JourneySettings(path="p", conversions="won", non_conversions="lost")
    result = analyse_journeys(pd.DataFrame(rows, columns=["p", "won", "lost"]), settings)
    assert any(check.verdict == "fail" and "checkout" in check.seen for check in result.checks)


def test_no_user_is_both_fitted_and_scored():
    simulation = simulate_journeys(users=2000)
    log = simulation.table.assign(user=simulation.table["user"] % 500)
    journeys = prepare_journeys(log, JourneySettings(**simulation.choices)).journeys
    fitted, scored = journeys.split()
    assert not set(fitted.user) & set(scored.user)
    assert len(fitted) + len(scored) == len(journeys) > 500


def test_scores_match_scikit_learn_and_a_worked_removal_curve(shop):
    journeys = shop[1].journeys.take(np.arange(3000))
    chance = journeys.lengths / 100
    ranked = scores.ranking(journeys, chance)
    assert ranked.auc == pytest.approx(roc_auc_score(journeys.conversions, chance))
    assert ranked.pr_auc == pytest.approx(average_precision_score(journeys.conversions, chance))
    touches = np.bincount(journeys.codes)
    curve = scores.removal_curve(lambda some: some.lengths / 100, journeys, touches)
    assert curve.aure == pytest.approx(np.mean(np.sort(touches)[::-1].cumsum() / touches.sum()))
