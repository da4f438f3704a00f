"""Each download adds up to its page, and each sentence is true of its table."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.settings import METHODS
from apportion.journeys.summary import disagreement
from apportion.report.journeys import top_paths
from apportion.samples.journeys import COLUMNS

DESCRIPTIVE = tuple(method for method in METHODS if method != "incremental")


def assert_adds_up(result, conversions, value):
    listed = result.by_journey()
    assert not listed.isna().any(axis=None)
    totals = pytest.approx([conversions, value])
    assert listed[["conversions", "value"]].sum().tolist() == totals
    assert top_paths(result).frame[["Conversions", "Value"]].sum().tolist() == totals
    for measure in (m + end for m in result.methods if m != "markov" for end in ("", "_value")):
        gaps = listed.groupby("channel")[measure].sum()
        gaps = gaps.sub(result.measure(measure)["estimate"], fill_value=0)
        assert gaps.abs().max() < 1e-6, measure


@given(
    st.lists(st.tuples(st.sampled_from("uvw"), st.sampled_from(["a", "b", None]), st.booleans())),
    st.sampled_from([None, 1.5]),
)
def test_a_log_with_untouched_and_stale_conversions_adds_up(rows, window):
    rows = [("x", "a", True), ("y", None, True), ("z", "b", False), *rows, ("z", None, True)]
    log = pd.DataFrame(rows, columns=["user", "channel", "converted"])
    log = log.assign(time=log.index, value=log["converted"] * (10.0 + log.index))
    more = {"value": "value", "look_back_days": window, "conversion_row": "touch"}
    result = analyse_journeys(log, JourneySettings(**COLUMNS, **more, methods=DESCRIPTIVE))
    assert_adds_up(result, log["converted"].sum(), log["value"].sum())
    assert ["y", 1, "(no touch)"] in result.by_journey().iloc[:, :3].to_numpy().tolist()


def test_many_paths_add_up_and_are_all_listed():
    rng = np.random.default_rng(0)
    paths = ["", *(">".join(rng.choice(list("abcd"), rng.integers(1, 7))) for _ in range(900))]
    table = pd.DataFrame({"path": paths, "won": rng.poisson(2, 901) + 1, "lost": 9})
    table["value"] = table["won"] * 12.5
    choices = {"path": "path", "conversions": "won", "non_conversions": "lost", "value": "value"}
    result = analyse_journeys(table, JourneySettings(**choices))
    assert_adds_up(result, table["won"].sum(), table["value"].sum())
    assert len(top_paths(result).frame) == len(set(paths)) > 200


@given(st.lists(st.text("abcd", min_size=1, max_size=5), min_size=1, max_size=8))
def test_the_methods_disagree_most_where_the_sentence_says(paths):
    table = pd.DataFrame({"path": list(map(">".join, paths)), "won": 3})
    result = analyse_journeys(table, JourneySettings(path="path", conversions="won"))
    shares = result.shares()
    gaps = {c: max(a - b for a in row for b in row) for c, row in shares.iterrows()}
    if named := re.match(r"The methods disagree most on (\w)", disagreement(result)):
        assert gaps[named[1]] == max(gaps.values())
    else:
        assert max(gaps.values()) < 0.02
