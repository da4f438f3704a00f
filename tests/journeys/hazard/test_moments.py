"""The choice of model, the moments at risk, and the step from hazards to conversions lost."""

import numpy as np
import pandas as pd
import pytest

from apportion.journeys import JourneySettings, prepare_journeys
from apportion.journeys.hazard.loss import conversions_lost
from apportion.journeys.hazard.moments import DATE, SILENCE, sample_moments
from apportion.journeys.hazard.pace import SILENCES, fall_in_pace
from apportion.samples.journey_streams import flagged_on_touches, simulate_stream
from apportion.samples.journeys import COLUMNS, SHOP, simulate_journeys


def prepared(log, **more):
    return prepare_journeys(log, JourneySettings(**COLUMNS, **more))


@pytest.fixture(scope="module")
def stream():
    return simulate_stream("stream", 2000, seed=100).table


def test_the_data_choose_the_model(stream):
    assert prepared(stream).model.kind == "hazard"
    assert prepared(stream.assign(time=stream["time"].dt.floor("D"))).model.kind == "hazard"
    assert prepared(stream, model="whole_journey").timelines is None
    flagged = simulate_journeys(users=2000).table
    assert prepared(flagged).model.kind == "whole_journey"
    assert prepared(flagged, model="hazard").timelines.converts_at_touches
    sales = flagged[flagged["converted"] == 1]
    sales = sales.assign(channel=None, time=sales["time"] + pd.Timedelta(minutes=20))
    in_the_visit = prepared(pd.concat([flagged.assign(converted=0), sales])).model
    assert in_the_visit.kind == "whole_journey"
    assert "just after" in in_the_visit.reason


@pytest.mark.parametrize("world", ["most_convert", "leaving", "stream_dates"])
def test_drawn_waits_are_as_long_as_those_that_the_log_left_out(world):
    log = simulate_stream(world, 10_000, seed=100).table
    true, drawn = (prepared(each).timelines.waits for each in (log, flagged_on_touches(log)))
    quantiles = 0.5, 0.9
    assert np.nanquantile(drawn, quantiles) == pytest.approx(np.nanquantile(true, quantiles), 0.35)


@pytest.mark.parametrize("more", [{}, {"look_back_days": 4}, {"repeats": "collapse"}])
def test_a_moment_holds_the_touches_before_it_and_no_others(stream, more):
    found = prepared(stream, **more)
    moments = sample_moments(found.timelines)
    rows, days = moments.rows, (stream["time"] - stream["time"].min()) / pd.Timedelta(days=1)
    for row in range(0, len(rows), 400):
        now = rows.traits[DATE][row] * found.timelines.visit
        user = int(found.details["user"][moments.journey[row]])
        met = stream.assign(age=now - days).query(f"user == {user} and age >= 0 and converted == 0")
        met = met[met["age"] <= more.get("look_back_days", np.inf)].sort_values("time")
        if "repeats" in more:
            met = met[met["channel"] != met["channel"].shift(-1)]
        one = rows.take(np.array([row]))
        assert [rows.channels[code] for code in one.codes] == met["channel"].tolist()
        assert one.ages == pytest.approx(met["age"].to_numpy(), abs=1e-6)


def test_weights_stand_for_the_time_at_risk_up_to_the_end_of_the_log(stream):
    stray = stream.head(1).assign(user=-1, time=pd.Timestamp("2099-01-01"))
    timelines = prepared(pd.concat([stream, stray])).timelines
    rows = sample_moments(timelines).rows
    log = stream.sort_values(["user", "time"])
    following = log.groupby("user")["time"].shift(-1).fillna(log["time"].max())
    gaps = ((following - log["time"]) / pd.Timedelta(days=1))[log["converted"] == 0]
    is_recent = rows.traits[SILENCE] * timelines.visit < 2
    share = np.average(is_recent, weights=rows.nulls)
    assert share == pytest.approx(gaps.clip(upper=2).sum() / gaps.sum(), abs=0.01)
    assert rows.conversions.sum() == stream["converted"].sum()


@pytest.mark.parametrize("world", ["stream", "stream_dates", "most_convert", "repeat_purchases"])
def test_the_true_hazard_loses_the_true_conversions(world):
    simulation = simulate_stream(world, 8000, seed=100)
    moments = sample_moments(prepared(simulation.table, traits=["tier"]).timelines)
    rows = moments.rows
    push, half_life = np.array([SHOP[name][:2] for name in rows.channels]).T
    pushes = push[rows.codes] * 0.5 ** (rows.ages / half_life[rows.codes])
    tier = rows.traits["tier"].map({"new": 0, "returning": 1, "loyal": 2}).to_numpy(float)
    odds = np.exp(np.bincount(rows.owner, pushes) + 0.45 * tier)
    odds *= rows.conversions.sum() / (odds @ rows.nulls)
    without = odds[rows.exposures.journey] * np.exp(-np.bincount(rows.exposures.of_touch, pushes))
    true = [simulation.effects[name] for name in rows.channels]
    assert conversions_lost(moments, odds, without).conversions == pytest.approx(true, rel=0.1)


@pytest.mark.parametrize("world", ["stream", "frequency_caps"])
def test_neither_slow_users_nor_caps_pass_for_leaving(world):
    timelines = prepared(simulate_stream(world, 10_000, seed=100).table).timelines
    assert np.interp(14 / timelines.visit, SILENCES, fall_in_pace(timelines)) > -0.15


def test_touches_dry_up_as_the_chance_that_a_silent_user_is_still_there():
    pace, stay, days = 0.3, 10, np.array([5, 10, 15])
    rng, users = np.random.default_rng(0), 20_000
    since = np.cumsum(rng.exponential(1 / pace, (users, 30)) * (np.arange(30) > 0), axis=1)
    day = rng.uniform(0, 60, (users, 1)) + since
    is_seen = (since < rng.exponential(stay, (users, 1))) & (day < 60)
    log = pd.DataFrame({"user": np.nonzero(is_seen)[0], "channel": "Ad", "converted": 0})
    log["time"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(day[is_seen], "D")
    sales = log.drop_duplicates("user", keep="last").head(50).assign(channel=None, converted=1)
    sales["time"] += pd.Timedelta(days=1)
    log = pd.concat([log, sales[sales["time"] < log["time"].max()]])
    timelines = prepared(log, model="hazard").timelines
    ends, leaves = pace + 1 / stay, 1 / (1 + pace * stay)
    still_there = 1 / (1 - leaves + leaves * np.exp(ends * days))
    found = np.interp(days / timelines.visit, SILENCES, fall_in_pace(timelines))
    assert found == pytest.approx(np.log(still_there), rel=0.2)
