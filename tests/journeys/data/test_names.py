"""What channels and columns are called decides nothing, but for first guesses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.journeys import JourneySettings, analyse_journeys, prepare_journeys
from apportion.samples.journeys import COLUMNS
from apportion.tables.kinds.journey_roles import candidates, is_direct

PATHS = {"path": "path", "conversions": "won", "non_conversions": "lost"}


def assert_same_numbers(table, renamed, names, **choices):
    one, other = (
        analyse_journeys(each, JourneySettings(**choices, direct=direct))
        for each, direct in ((table, ["Direct"]), (renamed, [names["Direct"]]))
    )
    assert one.order == other.order
    assert "incremental" in one.methods
    found = one.table.assign(item=one.table["item"].map(lambda item: names.get(item, item)))
    tables = (each.set_index(["measure", "item"]).sort_index() for each in (found, other.table))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_other_names_give_exactly_the_same_numbers_by_every_method(small_log, short_chains):
    log = small_log.assign(time=small_log["time"].dt.floor("D"))
    log.loc[[10, 500, 900, 1400], "channel"] = ["Print", "Radio", "Cinema", "Posters"]
    channels = sorted(log["channel"].unique())
    names = dict(zip(channels, channels[::-1], strict=True))
    renamed = log.assign(channel=log["channel"].map(names))
    assert_same_numbers(log, renamed, names, **COLUMNS)

    def as_paths(table):
        paths = table.groupby("user").agg(path=("channel", " > ".join), won=("converted", "max"))
        return paths.assign(lost=1 - paths["won"])

    assert_same_numbers(as_paths(log), as_paths(renamed), names, **PATHS)


@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 5), min_size=1, max_size=3), st.integers(0, 2)),
        min_size=1,
        max_size=6,
    ),
    st.permutations("abcdef"),
)
def test_paths_are_coded_alike_under_any_names_however_many_channels_tie(rows, names):
    def coded(names):
        table = pd.DataFrame(
            [(">".join(names[c] for c in path), won, 2 - won) for path, won in rows],
            columns=["path", "won", "lost"],
        )
        paths = prepare_journeys(table, JourneySettings(**PATHS)).paths
        return np.concatenate([paths.codes, paths.offsets, paths.conversions]).tolist()

    assert coded(names) == coded("abcdef")


@pytest.mark.parametrize("direct", ["Direct", "(direct) / (none)", "Direkt", "Accès direct"])
def test_direct_stays_direct_under_its_groups_name(direct):
    table = pd.DataFrame({"path": [f"Search > {direct}", direct], "won": [7, 2], "lost": 0})
    choices = PATHS | {"methods": ["last_non_direct"], "groups": {direct: "Typed in"}}
    found = analyse_journeys(table, JourneySettings(**choices))
    assert found.measure("last_non_direct")["estimate"].to_dict() == {"Search": 7, "Typed in": 2}
    (guess,) = found.guesses
    other = next(option for option in guess.options if option != guess.taken)
    assert analyse_journeys(table, JourneySettings(**choices, direct=other)).table.estimate[1] == 9


def test_direct_is_known_by_other_tools_names_and_is_asked_for_where_none_is_known():
    assert all(map(is_direct, ["Typed/Bookmarked", "Direktzugriff", "Tráfico directo", "Diretto"]))
    table = pd.DataFrame({"path": ["Search > Own accord"], "won": 7, "lost": 0})
    settings = JourneySettings(**PATHS, methods=["last_non_direct"])
    (guess,) = analyse_journeys(table, settings).guesses
    assert ("Own accord",) in guess.options


def test_direct_mail_is_not_direct():
    assert not any(map(is_direct, ["Direct mail", "Directory", "Redirect", "google / (none)"]))


@pytest.mark.parametrize(
    ("decoy", "values", "outcome"),
    [
        ("previous_orders", [0, 2, 2, 5], "converted"),
        ("orders", [0, 2, 2, 5], "purchase"),
        ("has_purchased_before", [0, 1, 1, 0], "is_order"),
        ("PriorConversions", [0, 1, 1, 0], "bought"),
        ("conversion_probability", [0, 1, 1, 0], "Kauf"),
        ("order_id", [11, 12, 13, 14], "outcome"),
    ],
)
def test_the_conversion_column_is_the_outcome_and_not_the_users_history(decoy, values, outcome):
    table = pd.DataFrame({decoy: values, outcome: [0, 0, 1, 0]})
    assert candidates(table, "converted")[0] == outcome
    assert candidates(table.iloc[:, ::-1], "converted")[0] == outcome
