"""Logs with dates but no times, against the same users' logs with times."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from apportion.journeys import JourneySettings, analyse_journeys, prepare_journeys
from apportion.samples.journeys import COLUMNS, JourneyWorld, simulate_journeys

GOING_ON = JourneyWorld(base=-1.5, mean_gap_days=0.7, touches_after=3)


def by_date(log):
    return log.assign(time=log["time"].dt.floor("D"))


def with_own_rows(log):
    sales = log[log["converted"] == 1].assign(channel=None)
    return pd.concat([log.assign(converted=0), sales], ignore_index=True)


def converters(log, **more):
    return prepare_journeys(log, JourneySettings(**COLUMNS | more)).converters


@pytest.fixture(scope="module")
def timed():
    return simulate_journeys(GOING_ON, 8000).table


def test_incremental_credit_is_not_inflated_by_what_users_do_afterwards():
    simulation = simulate_journeys("dates_going_on", 40_000)
    result = analyse_journeys(simulation.table, JourneySettings(**COLUMNS, methods=["incremental"]))
    truth = pd.Series(simulation.effects)
    assert (result.shares()["incremental"] - truth / truth.sum()).abs().sum() / 2 < 0.07
    assert result.credit("incremental").sum() == pytest.approx(truth.sum(), rel=0.15)


@pytest.mark.parametrize("layout", [pd.DataFrame.copy, with_own_rows])
def test_the_touches_that_move_are_of_the_channels_that_follow_a_conversion(timed, layout):
    bought = timed["time"].where(timed["converted"] == 1).groupby(timed["user"]).transform("max")
    log = layout(timed.assign(channel=timed["channel"].mask(timed["time"] > bought, "Direct")))
    found, true = converters(by_date(log)), converters(log)
    assert len(found) == len(true)
    in_doubt = (timed["time"] > bought) & (timed["time"] < bought.dt.ceil("D"))
    assert abs(np.bincount(found.codes) - np.bincount(true.codes)).sum() < 0.25 * in_doubt.sum()


def test_nothing_moves_where_users_stop_at_converting():
    log = simulate_journeys(replace(GOING_ON, touches_after=0), 3000).table
    assert np.array_equal(converters(by_date(log)).lengths, converters(log).lengths)


def test_neither_the_order_of_rows_nor_the_route_through_the_engine_decides(timed):
    log = by_date(with_own_rows(timed))
    shuffled = log.sample(frac=1, random_state=0)
    assert converters(shuffled, traits=["tier"]).written() == converters(log).written()


def test_the_events_of_a_converting_visit_stay_together(timed):
    log = by_date(timed)
    events = pd.concat([log, log.assign(converted=0)], ignore_index=True)
    found, expected = (converters(each, repeats="visits") for each in (events, log))
    assert found.written() == expected.written()
    assert len(found.codes) == pytest.approx(len(converters(timed).codes), rel=0.2)


def test_a_conversion_with_only_a_date_does_not_precede_the_touches_of_its_day(timed):
    log = with_own_rows(timed)
    half = log.assign(time=log["time"].mask(log["converted"] == 1, by_date(log)["time"]))
    assert converters(half).written() == converters(by_date(log)).written()
