import numpy as np
import pandas as pd
import pytest

from apportion.impact import ProgrammesSettings, analyse_programmes
from apportion.report import programmes as blocks
from apportion.samples.cohort import Market
from apportion.samples.programmes import NAMES, overlapping

NOISELESS = Market(noise=0, shocks=0, season=0)


def analyse(made, table=None, **more):
    settings = ProgrammesSettings.parse({**made.choices, **more})
    return analyse_programmes(made.table if table is None else table, settings)


def test_without_noise_shapley_gives_each_effect_and_half_the_synergy():
    made = overlapping(200, synergy=4, market=NOISELESS)
    result = analyse(made)
    for key, truth in made.truth.items():
        assert result.row(*key).estimate == pytest.approx(truth, abs=5)


def test_both_splits_and_the_drawn_layers_add_up_to_the_area(command):
    made = overlapping(300)
    options = [part for name in NAMES for part in ("--programme", name)]
    roles = ("--unit", "customer", "--period", "month", "--metric", "usage")
    found = command("programmes", made.table, *roles, *options).table["estimate"]
    area = found["total_impact"].item()
    assert [found["shapley"].sum(), found["markov"].sum()] == pytest.approx([area, area])
    result = analyse(made)
    drawn = result.layers.mul(result.curves["units"], axis=0).sum()
    assert drawn.to_dict() == pytest.approx(found["shapley"].to_dict())
    assert result.units["gain"].sum() == pytest.approx(area)
    assert result.reach["one_at_a_time"].sum() > 1.2 * area


def test_the_order_of_rows_and_programmes_changes_nothing():
    made = overlapping(200)
    shuffled = analyse(made, made.table.sample(frac=1, random_state=0), programmes=NAMES[::-1])
    tables = [
        r.table.set_index(["item", "measure"]).sort_index() for r in (analyse(made), shuffled)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_the_overlap_table_counts_units():
    made = overlapping(200)
    joined = made.table.drop_duplicates("customer")[list(NAMES)].notna()
    result = analyse(made)
    trained = joined[joined["Training"]]
    assert result.overlap.loc["Training"].tolist() == pytest.approx(trained.mean().tolist())
    assert result.reach["in_any_other"]["Training"] == pytest.approx(
        (trained.sum(axis=1) > 1).mean()
    )
    assert "not safe" in result.checks[0].next_step


def test_programmes_that_never_meet_are_safe_alone_and_both_methods_agree():
    made = overlapping(200, (6.0, 0.0, 0.0), market=NOISELESS)
    first_half = made.table["customer"] < "C00100"
    start = made.table["Training"]
    table = made.table.assign(A=start.where(first_half), B=start.mask(first_half))
    result = analyse(made, table, programmes=["A", "B"])
    assert result.checks[0].verdict == "pass"
    parts = [result.measure(measure)["estimate"].to_numpy() for measure in ("shapley", "markov")]
    np.testing.assert_allclose(*parts, rtol=1e-4)


def test_twin_programmes_share_evenly_and_are_flagged():
    made = overlapping(200)
    table = made.table.assign(Twin=made.table["Training"], Empty=None)
    result = analyse(made, table, programmes=["Training", "Twin", "Empty"])
    for measure in ("shapley", "markov"):
        training, twin, empty = result.measure(measure)["estimate"]
        assert (training, empty) == pytest.approx((twin, 0))
    assert {"Separation", "Reach"} <= {check.name for check in result.checks}


def test_a_start_in_period_zero_is_not_a_no():
    unit, period = np.repeat(np.arange(60), 16), np.tile(np.arange(-10, 6), 60)
    table = pd.DataFrame({"unit": unit, "period": period, "usage": unit + 0.5 * period})
    for name, members, effect in (("A", unit % 2 == 0, 3), ("B", unit % 3 == 0, 1)):
        table[name] = np.where(members, 0, np.nan)
        table["usage"] += effect * (members & (period >= 0))
    roles = {"unit": "unit", "period": "period", "metric": "usage", "programmes": ["A", "B"]}
    found = analyse_programmes(table, ProgrammesSettings.parse(roles)).measure("shapley")
    assert found["estimate"].to_dict() == pytest.approx({"A": 3 * 30 * 6, "B": 20 * 6}, rel=0.01)


@pytest.mark.parametrize("early", ["2022-06-01", "2023-01-01", "2023-04-01"])
def test_a_programme_begun_too_early_to_measure_does_not_hide_the_later_ones(early):
    made = overlapping(300, market=NOISELESS)
    table = made.table
    veterans = table["customer"] < "C00100"
    table["Newsletter"] = table["Newsletter"].mask(veterans, pd.Timestamp(early))
    table["usage"] += 20 * (veterans & (table["month"] >= early))
    result = analyse(made)
    for key, truth in made.truth.items():
        assert result.row(*key).estimate == pytest.approx(truth, abs=10)
    assert "leaves out Newsletter in 100 units" in result.summary
    assert result.units["gain"].sum() == pytest.approx(result.table["estimate"].iloc[-1])
    cells, gain = result.combinations.to_numpy().T
    assert cells @ gain == pytest.approx(result.table["estimate"].iloc[-1])


def test_a_programme_that_all_have_always_had_leaves_the_untreated_as_witnesses():
    made = overlapping(200)
    table = made.table.assign(Support=pd.Timestamp("2020-01-01"))
    found = analyse(made, table, programmes=[*NAMES, "Support"]).measure("shapley")
    pd.testing.assert_frame_equal(found.drop("Support"), analyse(made).measure("shapley"))


@pytest.mark.parametrize("seed", range(4))
def test_every_table_adds_up_to_the_headline_however_untidy_the_panel(seed):
    made, rng = overlapping(120, seed=seed), np.random.default_rng(seed)
    early = made.table["customer"].isin(rng.choice(made.table["customer"].unique(), 20))
    made.table.loc[early, NAMES[seed % 3]] = made.table["month"][seed]
    rows = made.table.sample(frac=0.9, random_state=seed)
    result = analyse(made, pd.concat([rows, rows[:50]]))
    split, sets, units = (
        t(result).frame for t in (blocks.split, blocks.combinations, blocks.units)
    )
    totals = [
        *split[["Shapley", "Markov"]].sum(),
        sets["Unit periods"] @ sets["Mean gain"],
        units["Gain"].sum(),
        units["Actual"].sum() - units["Baseline"].sum(),
    ]
    assert totals == pytest.approx([result.row("(all programmes)", "total_impact").estimate] * 5)
