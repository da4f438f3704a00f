import pandas as pd
import pytest

from apportion.impact import ShocksSettings, analyse_shocks
from apportion.samples.shocks import recommender_log


def test_a_shock_is_not_called_valid_for_want_of_direct_visits():
    made = recommender_log()
    unseen = made.table["product"].str.contains(r"[0-4]$")
    table = made.table.assign(**{"direct visits": made.table["direct visits"] * ~unseen})
    causal = analyse_shocks(table, ShocksSettings(**made.choices)).row(
        "(recommendations)", "causal_rate"
    )
    assert causal.lower < 0.03 < causal.upper < 0.033


def test_a_log_that_was_pasted_twice_in_part_gives_the_same_rates():
    made = recommender_log(60)
    once, twice = (
        analyse_shocks(table, ShocksSettings(**made.choices))
        for table in (made.table, pd.concat([made.table, made.table[500:700]]))
    )
    pd.testing.assert_frame_equal(once.table, twice.table)
    assert "200 exact repeats" in twice.checks[0].seen


def test_shocks_that_move_direct_visits_are_set_aside():
    made = recommender_log()
    result = analyse_shocks(
        made.table.sample(frac=1, random_state=0), ShocksSettings(**made.choices)
    )
    causal, plain = (
        result.row("(recommendations)", f"{each}_rate") for each in ("causal", "plain")
    )
    assert causal.lower < 0.03 < causal.upper < plain.lower / 2
    unscreened = analyse_shocks(made.table, ShocksSettings(**made.choices, screen=1e-300))
    assert unscreened.row("(recommendations)", "causal_rate").lower > 0.04


def test_amazons_causal_rate_is_below_its_plain_rate(shared, command):
    roles = {
        "--period": "date",
        "--product": "treatment_tseries_id",
        "--recommended": "outcome_tseries_id",
        "--visits": "treatment_val",
        "--referred": "outcome_val",
        "--direct": "aux_outcome_val",
    }
    file = shared / "data/splitdoor_amazon_sample.csv"
    found = command("shocks", file, *(part for pair in roles.items() for part in pair)).table
    plain, causal = (found.loc[f"{each}_rate", "estimate"].item() for each in ("plain", "causal"))
    assert plain == pytest.approx(0.01376, abs=5e-6)
    assert 0 < causal < plain
