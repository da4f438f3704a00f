"""Repeated rows and robots are not customers."""

import numpy as np
import pandas as pd
import pytest

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.data.robots import most_human_touches
from apportion.journeys.logs import screening
from apportion.samples.journeys import COLUMNS

METHODS = ("linear", "markov")


def analyse(log, **more):
    return analyse_journeys(log, JourneySettings(**COLUMNS, methods=METHODS, **more))


def said(result):
    return {guess.setting[0]: guess.sentence for guess in result.guesses}


def robot(log, touches, name="crawler", converts_every=10**9):
    count = np.arange(touches)
    channel = np.random.default_rng(0).choice([*log["channel"].unique(), "Sitemap"], touches)
    time = log["time"].min() + pd.to_timedelta(count * 7, "s")
    converted = ((count + 1) % converts_every == 0).astype(int)
    return pd.DataFrame({"user": name, "time": time, "channel": channel, "converted": converted})


@pytest.mark.parametrize("more", [{"value": "revenue", "traits": ["tier"]}, {"sample_rows": 1000}])
def test_exports_that_overlap_give_what_one_export_does(small_log, more, monkeypatch):
    monkeypatch.setattr(screening, "_HASHED_ROWS", 2000)
    again = small_log[small_log["time"] > small_log["time"].median()]
    doubled = pd.concat([small_log, again, again.head(9).assign(channel=again["channel"] + " ")])
    found, clean = analyse(doubled, **more), analyse(small_log, **more)
    pd.testing.assert_frame_equal(found.table, clean.table)
    assert f"{len(again) + 9:,} rows" in said(found)["identical_rows"]
    assert not clean.guesses
    kept = analyse(doubled, identical_rows="keep", conversion_row="touch")
    assert kept.prepared.conversions == doubled["converted"].sum()


@pytest.mark.parametrize("more", [{"traits": ["tier"]}, {"sample_rows": 2000}])
def test_the_items_of_an_order_are_one_conversion_worth_their_sum(small_log, more):
    sales, rest = (small_log[small_log["converted"] == flag] for flag in (1, 0))
    share = np.where(np.arange(len(sales)) % 4, 0.25, 0.5)  # Some orders have two at one price.
    items = [sales.assign(revenue=sales["revenue"] * part) for part in (share, 1 - share)]
    found = analyse(pd.concat([rest, *items]), value="revenue", **more)
    pd.testing.assert_frame_equal(found.table, analyse(small_log, value="revenue", **more).table)
    assert f"{len(sales)} rows" in said(found)["order_rows"]
    kept = analyse(pd.concat([rest, *items]), value="revenue", order_rows="keep")
    assert kept.prepared.conversions == 2 * len(sales)


def test_identical_conversions_alone_count_once_and_can_be_read_as_items(small_log):
    twice = pd.concat([small_log, small_log[small_log["converted"] == 1]])
    once, items = (analyse(twice, value="revenue", order_rows=way) for way in ("auto", "items"))
    assert "items at one price" in said(once)["order_rows"]
    assert once.prepared.conversions == items.prepared.conversions == small_log["converted"].sum()
    assert 2 * once.prepared.value == pytest.approx(items.prepared.value)


@pytest.mark.parametrize("more", [{}, {"value": "revenue"}])
def test_a_tag_that_fires_again_is_no_conversion_but_a_later_order_is(small_log, more):
    sales = small_log[small_log["converted"] == 1]

    def later(*seconds):
        again = [sales.assign(time=sales["time"] + pd.Timedelta(seconds=s)) for s in seconds]
        return analyse(pd.concat([small_log, *again]), **more)

    pd.testing.assert_frame_equal(later(2, 90).table, analyse(small_log, **more).table)
    assert later(3600).prepared.conversions == 2 * len(sales)


@pytest.mark.parametrize("name", ["guest", "Anonymous", "00000000-0000-0000-0000-000000000000"])
def test_an_id_that_stands_for_nobody_is_not_one_user(small_log, name):
    is_unknown = small_log["user"].str.endswith("77")
    found = analyse(small_log.assign(user=small_log["user"].mask(is_unknown, name)))
    pd.testing.assert_frame_equal(found.table, analyse(small_log[~is_unknown]).table)


@pytest.mark.parametrize("kind", [int, float, str])
def test_user_0_is_a_person_unless_it_gathers_the_unknown(small_log, kind):
    number = pd.factorize(small_log["user"])[0]
    found = analyse(small_log.assign(user=number.astype(kind)))
    assert found.journeys.lengths.sum() == len(small_log)
    assert not found.guesses
    gathered = analyse(small_log.assign(user=np.where(number < 300, 0, number).astype(kind)))
    assert "user “0”" in said(gathered)["robots"]


def test_with_dates_alone_two_visits_count_but_a_copied_export_does_not(small_log):
    dated = small_log.assign(time=small_log["time"].dt.floor("D"))
    honest = analyse(dated)
    assert honest.journeys.lengths.sum() == len(dated)
    assert "every row counts" in said(honest)["identical_rows"]
    copied = analyse(pd.concat([dated, dated.head(1200)]))
    assert copied.prepared.conversions == dated["converted"].sum()


@pytest.mark.parametrize(("touches", "every"), [(1000, 10**9), (100_000, 10**9), (1000, 10)])
def test_a_robot_is_named_and_changes_no_credit(small_log, touches, every):
    log = pd.concat([small_log, robot(small_log, touches, converts_every=every)])
    found = analyse(log)
    pd.testing.assert_frame_equal(found.table, analyse(small_log).table)
    assert f"user “crawler” ({touches:,} rows)" in said(found)["robots"]
    assert f"with {touches // every} of the conversions" in said(found)["robots"]


def test_robots_can_be_counted_and_a_check_then_says_what_they_do(small_log):
    found = analyse(pd.concat([small_log, robot(small_log, 1000)]), robots="keep")
    assert found.journeys.lengths.max() == 1000
    assert "Long journey" in [check.name for check in found.checks]


@pytest.mark.parametrize(
    ("people", "robots"),
    [
        (np.random.default_rng(0).geometric(0.25, 1000), [600, 1500, 4000, *[1000] * 40]),
        (np.random.default_rng(0).lognormal(2, 1.5, 100_000), [200_000]),
        (np.random.default_rng(0).integers(1000, 3000, 20), []),
        ([2, 3, 400], []),
        (np.random.default_rng(0).integers(1, 5, 900), [120, 450]),
        ([*np.random.default_rng(0).geometric(0.2, 5000), 400], []),
    ],
)
def test_the_limit_parts_robots_from_a_long_tail_of_people(people, robots):
    touches = np.concatenate([people, robots])
    limit = most_human_touches(touches, np.ones(len(touches)))
    assert touches[touches > limit].tolist() == robots


def test_in_a_table_of_paths_400_touches_are_a_person_and_4000_are_not():
    settings = JourneySettings(path="path", conversions="won", methods=METHODS)
    honest = pd.DataFrame({"path": ["a > b", "b", " > ".join("ab" * 200)], "won": [30, 20, 2]})
    expected = analyse_journeys(honest, settings)
    assert expected.credit("markov").sum() == pytest.approx(52)
    crawled = pd.concat([honest, pd.DataFrame({"path": [" > ".join("ac" * 2000)], "won": 1})])
    found = analyse_journeys(crawled, settings)
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert "row 4 (4,000 touches)" in said(found)["robots"]
