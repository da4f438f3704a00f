"""Incremental credit on logs that stop at the conversion, against the simulated truth."""

import numpy as np
import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.journeys import HoldoutTest, JourneySettings, analyse_journeys
from apportion.journeys.data.prepared import ChannelEstimates
from apportion.journeys.holdouts import calibrated
from apportion.journeys.incremental.decay import effect_decay
from apportion.journeys.plausibility import implausible_credit
from apportion.report.journeys import headline, section
from apportion.samples.journey_streams import StreamWorld, simulate_stream
from apportion.samples.journeys import COLUMNS, SimulatedChannel

CHANNELS = {
    "Brief": SimulatedChannel(1.2, 1.0),
    "Lasting": SimulatedChannel(0.6, 8.0),
    "Idle": SimulatedChannel(0.0, 1.0, chases=1.0),
}


def analyse(log, **more):
    choices = {"traits": ["tier"], "methods": ["incremental"], "level": 0.99} | more
    return analyse_journeys(log, JourneySettings(**COLUMNS, **choices))


def assert_holds_the_truth(result, simulation, measures=("incremental",)):
    for (channel, measure), true in simulation.truth.items():
        if measure in measures:
            row = result.row(channel, measure)
            assert row.lower <= true <= row.upper


@pytest.fixture(scope="module")
def simulation():
    return simulate_stream(StreamWorld(CHANNELS, hazard=0.005), 10_000, seed=100)


@pytest.fixture(scope="module")
def result(simulation):
    return analyse(simulation.table, value="revenue")


def test_credit_and_half_lives_hold_the_truth_and_the_download_adds_up(simulation, result):
    assert_holds_the_truth(result, simulation, ("incremental", "incremental_value"))
    total = sum(simulation.effects.values())
    assert result.credit("incremental").sum() == pytest.approx(total, rel=0.2)
    assert {check.verdict for check in result.checks} == {"pass"}
    half_lives = result.measure("effect_half_life")
    assert set(half_lives.index) == {"Brief", "Lasting"}
    for name, found in half_lives["estimate"].items():
        assert 0.5 < found / CHANNELS[name].half_life < 2
    listed = result.by_journey()
    assert listed["converted"].all()
    for measure in ("incremental", "incremental_value"):
        by_channel = listed.groupby("channel")[measure].sum()[list(result.journeys.channels)]
        assert by_channel.to_numpy() == pytest.approx(result.credit(measure))
    assert "How long each effect lasts" in [block.title for block in section(result).blocks]


def test_a_half_life_is_where_the_drawn_curve_is_at_half_of_its_peak(result):
    for name, listed in result.measure("effect_half_life")["estimate"].items():
        decay = effect_decay(result.incremental, result.journeys.channels.index(name))
        left = np.interp(listed, decay.ages, decay.curve) / decay.curve.max()
        assert left == pytest.approx(0.5, abs=0.06)


def test_dates_with_a_window_and_merged_runs_add_up_and_a_filter_is_named(short_chains):
    log = simulate_stream(StreamWorld(CHANNELS, hazard=0.02, resolution="D"), 1500, seed=100).table
    log = log[(1 - log["converted"]).groupby(log["user"]).transform("sum") >= 3]
    result = analyse(log, value="revenue", look_back_days=3, repeats="collapse")
    assert result.by_journey()["incremental"].sum() == pytest.approx(
        result.credit("incremental").sum()
    )
    assert any("filtered by journey length" in check.seen for check in analyse(log).checks)


def test_users_who_leave_unseen_do_not_make_every_touch_look_good():
    simulation = simulate_stream(StreamWorld(CHANNELS, hazard=0.01, mean_stay_days=10), 12_000, 100)
    assert_holds_the_truth(analyse(simulation.table), simulation)


def test_a_holdout_test_moves_its_channel_by_its_precision_and_no_other(simulation, result):
    before, code = result.incremental_fit, result.journeys.channels.index("Brief")
    estimate, error = (each[code] for each in before.credit.conversions)
    touches = (simulation.table["channel"] == "Brief").sum()

    def tested(lift, its_error, share=1.0, channel=" brief"):
        lift, lower, upper = share * (lift + 1.96 * its_error * np.array([0, -1, 1]))
        test = HoldoutTest(
            channel=channel, lift=lift, lower=lower, upper=upper, touches=share * touches
        )
        settings = result.settings.model_copy(update={"holdouts": (test,)})
        credit, base, (check,) = calibrated(
            "It", before.credit, before.base, result.prepared, settings
        )
        return before.moved_to(credit, base, result.prepared), check.verdict

    fit, verdict = tested(estimate + error, error, share=0.1)
    found = [each[code] for each in fit.credit.conversions]
    assert found == pytest.approx([estimate + error / 2, error / 2**0.5], rel=1e-3)
    assert verdict == "pass"
    fit, verdict = tested(0, error)
    assert abs(fit.credit.conversions.estimate[code]) < error / 4
    assert verdict == "review"
    assert fit.by_exposure["_value"].sum() == pytest.approx(fit.credit.value.estimate.sum())
    others = [np.delete(each.credit.value.estimate, code) for each in (fit, before)]
    np.testing.assert_array_equal(*others)
    with pytest.raises(InputError, match="count of touches"):
        tested(1e6, 1)
    with pytest.raises(InputError, match="no channel “Radio”"):
        tested(0, 1, channel="Radio")


def test_credit_from_journeys_filtered_by_length_is_never_the_headline():
    log = simulate_stream(StreamWorld(CHANNELS, hazard=0.01), 3000, seed=100).table
    touches = log[log["converted"] == 0].sort_values("time")
    users = touches.astype({"channel": str}).groupby("user")["channel"].agg(" > ".join).to_frame()
    users["won"] = log.groupby("user")["converted"].max()
    users = users[(users["won"] == 1) | (users["channel"].str.count(">") >= 3)]
    settings = JourneySettings(path="channel", conversions="won", methods=["incremental"])
    result = analyse_journeys(users, settings)
    (check,) = [check for check in result.checks if check.name == "Believable credit"]
    assert check.verdict == "fail"
    assert "filtered by journey length" in check.seen
    assert (result.claim, headline(result).title) == ("descriptive", "Markov credit")
    assert "cannot be believed" in result.summary
    assert "Incremental" not in {share.method for share in section(result).channels}


@pytest.mark.parametrize("at_touches", [False, True])
def test_conversions_that_are_flagged_on_touches_and_stop_them_get_the_true_credit(at_touches):
    hazard = 0.002 if at_touches else 0.005
    world = StreamWorld(CHANNELS, hazard=hazard, is_flagged=True, converts_at_touches=at_touches)
    simulation = simulate_stream(world, 8000, seed=100)
    result = analyse(simulation.table, value="revenue")
    assert result.prepared.timelines.converts_at_touches == at_touches
    assert "touches stop at the conversion" in result.prepared.model.reason
    assert_holds_the_truth(result, simulation)
    total = sum(simulation.effects.values())
    assert result.credit("incremental").sum() == pytest.approx(total, rel=0.25)
    assert result.by_journey()["incremental"].sum() == pytest.approx(
        result.credit("incremental").sum()
    )


def test_whole_journeys_that_were_cut_short_are_named(simulation, short_chains):
    checks = analyse(simulation.table, model="whole_journey").checks
    assert any("touches stop at the conversion" in c.seen and c.verdict != "pass" for c in checks)


def test_more_cannot_be_lost_than_exists_but_one_channel_may_do_harm(result):
    def doubt(*shares):
        estimate = result.prepared.conversions * np.array(shares)
        return implausible_credit("It", ChannelEstimates(estimate, np.ones(3)), result.prepared)

    assert "at stake" in doubt(1.1, 0, 0).seen
    assert "2 of the 3 channels harmful" in doubt(0.3, -0.1, -0.1).seen
    assert doubt(0.7, 0.6, -0.1) is None


@pytest.mark.parametrize("world", ["alike_leaving", "alike_adding_up"])
def test_campaigns_that_are_alike_keep_their_credit(world, short_chains):
    simulation = simulate_stream(world, 8000, seed=100)
    result = analyse(simulation.table)
    total = sum(simulation.effects.values())
    assert result.credit("incremental").sum() == pytest.approx(total, rel=0.25)
    doubts = {check.name for check in result.checks if check.verdict != "pass"}
    assert ("After any touch" in doubts) == (world == "alike_leaving")


def test_a_sharp_lift_after_every_touch_is_credited_though_touches_come_in_bursts():
    """On this seed, a chain whose link is free strays, and finds half of the credit."""
    rng, users = np.random.default_rng(3), 20_000
    user = np.repeat(np.arange(users), 1 + rng.poisson(2, users))
    day = rng.uniform(0, 40, users)[user] + rng.uniform(0, 10, len(user))
    channel = rng.choice(list("ABCD"), len(user))
    touches = pd.DataFrame({"user": user, "day": day, "channel": channel, "won": False})
    caused = touches.sample(frac=0.03, random_state=3)
    caused["day"] += rng.exponential(1, len(caused))
    anyway = pd.DataFrame({"user": rng.choice(users, 666), "day": rng.uniform(0, 52, 666)})
    log = pd.concat([touches, pd.concat([caused, anyway]).assign(channel=None, won=True)])
    log["time"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(log["day"], unit="D")
    columns = {"user": "user", "time": "time", "channel": "channel", "converted": "won"}
    result = analyse_journeys(log, JourneySettings(**columns, methods=["incremental"]))
    assert result.credit("incremental").sum() == pytest.approx(len(caused), rel=0.2)
    assert result.incremental.has_converged
