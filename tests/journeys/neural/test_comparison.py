"""One network at a time: what it learns, what it never sees, and what is said about it."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from apportion.errors import DoesNotApplyError, InputError
from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.data.names import in_order_of_names
from apportion.journeys.neural import SequenceSettings, analyse_sequences, train_networks
from apportion.journeys.neural.network import SequenceNetwork
from apportion.journeys.neural.splits import UserSplits
from apportion.journeys.neural.trained import Trained, weight_names
from apportion.journeys.neural.trainer import PATIENCE
from apportion.report.sequences import credit_table, section, shaded_journey
from apportion.samples.journeys import WORLDS, simulate_journeys

LSTM = SequenceSettings(networks=("lstm",))
BRIEF = SequenceSettings(networks=("lstm",), most_rounds=2)


def check(result, name):
    return next(check for check in result.checks if check.name == name)


def with_outcomes(log, outcomes):
    is_last = log["user"] != log["user"].shift(-1)
    return log.assign(converted=(is_last & outcomes[log["user"]]).astype(int))


@pytest.fixture(scope="module")
def first(small, analyse):
    return analyse_sequences(analyse(small), BRIEF)


def test_a_network_sees_repeats_wear_out(analyse):
    simulation = simulate_journeys("wear_out", 20_000)
    source = analyse(simulation.table)
    result = analyse_sequences(source, SequenceSettings(networks=("lstm",), most_rounds=4))
    true_chance = simulation.chance[source.prepared.details["user"].astype(int)]
    chance = result.entrants["lstm"].trained.final.predict(source.journeys)
    assert np.corrcoef(chance, true_chance)[0, 1] > 0.93


def test_touches_too_far_back_get_no_credit_and_a_check_says_so(small, analyse):
    busy = small.head(40).assign(user=9999, converted=0)
    source = analyse(pd.concat([small, busy]))
    result = analyse_sequences(source, BRIEF)
    row = int(source.journeys.lengths.argmax())
    assert (result.by_touch("lstm", [row])["gradients"] != 0).tolist() == [False] * 8 + [True] * 32
    assert "last 32 touches" in check(result, "Long journeys").seen
    assert "the last 16 of its 40" in shaded_journey(result, row).caption


def test_the_two_downloads_join_and_add_up_to_the_page(small, analyse):
    log = small.assign(user=small["user"] % 1500).astype({"channel": object})
    log.loc[log.index[log["converted"] == 1][::4], "channel"] = None
    result = analyse_sequences(analyse(log, model="whole_journey"), BRIEF)
    journeys, touches = result.by_journey(), result.by_touch("lstm")
    keys = ["user", "journey", "channel"]
    touched = journeys[journeys["converted"] & (journeys["channel"] != "(no touch)")]
    assert touched["journey"].max() > 1
    assert set(map(tuple, touches[keys].to_numpy())) == set(map(tuple, touched[keys].to_numpy()))
    once = touches.drop_duplicates(keys, keep=False).merge(journeys, on=keys)
    assert once["removal"].to_numpy() == pytest.approx(once["lstm"], abs=1e-6)
    page = credit_table(result).frame.set_index("Channel")[["LSTM", "Last touch"]].fillna(0)
    totals = journeys.groupby("channel")[["lstm", "last_touch"]].sum()
    assert totals.to_numpy() == pytest.approx(page.sort_index().to_numpy(), abs=1e-4)


def test_other_names_for_the_channels_give_the_same_network(small, analyse, first):
    renamed = small.assign(channel=small["channel"].astype(str).str[::-1])
    other = analyse_sequences(analyse(renamed), BRIEF)
    assert first.credits["lstm"].tolist() == other.credits["lstm"].tolist()


def test_weights_that_know_channels_by_name_still_fit_their_channels(first):
    source = first.source
    by_name = in_order_of_names(source.journeys)
    assert by_name.channels != source.journeys.channels
    ((name, weights),) = train_networks(by_name, BRIEF)
    kept = {name.replace("sequences-3", "sequences-2"): weights}
    found = analyse_sequences(source, BRIEF, weights=kept)
    assert found.weights.keys() == kept.keys()
    splits = UserSplits.of(by_name)
    untrained = SequenceNetwork.untrained("lstm", splits.reader, splits.training, BRIEF)
    expected = Trained.from_table(weights, untrained).final.predict(by_name)
    assert found.entrants["lstm"].trained.final.predict(source.journeys) == pytest.approx(expected)


def test_noise_has_no_signal_and_training_stops_early(simulation, analyse):
    outcomes = np.random.default_rng(0).random(40_000) < 0.1
    result = analyse_sequences(analyse(with_outcomes(simulation.table, outcomes)), LSTM)
    assert result.row("lstm", "auc").estimate == pytest.approx(0.5, abs=0.03)
    assert result.summary.startswith("There is no signal")
    assert check(result, "Signal").verdict == "fail"
    assert len(result.entrants["lstm"].trained.curve.validation) < 3 * PATIENCE
    assert not section(result).channels


def test_traits_alone_are_no_signal_in_the_touches(analyse):
    log = simulate_journeys("no_effect", 10_000).table
    result = analyse_sequences(analyse(log), BRIEF)
    assert result.row("lstm", "auc").estimate > 0.6
    assert "all of it from users' traits" in result.summary


def test_single_touches_cannot_show_what_a_touch_adds(small, analyse):
    result = analyse_sequences(analyse(small.drop_duplicates("user", keep="last")), BRIEF)
    assert check(result, "Single touches").verdict == "fail"


def test_a_network_beats_the_plain_model_where_gaps_decide(simulation, analyse):
    log = simulation.table[simulation.table["user"] < 15_000]
    gaps = log.groupby("user")["time"].diff()
    has_burst = (gaps < pd.Timedelta(hours=4)).groupby(log["user"]).any().to_numpy()
    outcomes = np.random.default_rng(0).random(15_000) < np.where(has_burst, 0.3, 0.05)
    settings = SequenceSettings(networks=("ode_lstm",), most_rounds=4)
    result = analyse_sequences(analyse(with_outcomes(log, outcomes)), settings)
    assert result.row("ode_lstm", "auc_over_incremental").lower > 0
    assert "predicts held-out users better" in result.summary


def test_nothing_known_only_after_a_conversion_reaches_training(small, analyse):
    """Purchases get rows of their own, at two delays; in one log they also change the tier."""

    def weights(delay, **after):
        bought = small[small["converted"] == 1]
        purchases = bought.assign(time=bought["time"] + pd.Timedelta(delay), channel=None, **after)
        log = pd.concat([small.assign(converted=0), purchases], ignore_index=True)
        ((_, table),) = train_networks(analyse(log, model="whole_journey").journeys, BRIEF)
        return table[table["part"] != "record"]

    pd.testing.assert_frame_equal(weights("1s"), weights("9D", tier="Loyal"))


def test_held_out_outcomes_never_reach_the_scored_weights(first):
    journeys = first.source.journeys
    is_held_out = np.isin(journeys.user, UserSplits.of(journeys).held_out.user)
    flipped = np.where(is_held_out, journeys.nulls, journeys.conversions)
    other = dict(train_networks(replace(journeys, conversions=flipped, nulls=1 - flipped), BRIEF))
    tables = [
        table.groupby("part")["value"].agg(list)
        for table in (*first.weights.values(), *other.values())
    ]
    assert tables[0]["scored"] == tables[1]["scored"]
    assert tables[0]["final"] != tables[1]["final"]


def test_no_user_is_in_two_splits(small, analyse):
    splits = UserSplits.of(analyse(small.assign(user=small["user"] // 3)).journeys)
    parts = [set(part.user) for part in (splits.training, splits.validation, splits.held_out)]
    assert len(splits.training) > len(parts[0])
    assert sum(map(len, parts)) == len(set.union(*parts))


def test_the_seed_alone_decides_the_result(small, analyse, first):
    table = first.table
    shuffled = analyse(small.sample(frac=1, random_state=0).iloc[:, ::-1])
    pd.testing.assert_frame_equal(analyse_sequences(shuffled, BRIEF).table, table)
    other = analyse_sequences(shuffled, BRIEF.model_copy(update={"seed": 1}))
    assert not other.table.equals(table)


def test_saved_weights_give_the_same_result_without_training(first, monkeypatch):
    source = first.source
    ((name, table),) = first.weights.items()
    saved = pd.read_parquet(io.BytesIO(table.to_parquet()))
    monkeypatch.setattr("apportion.journeys.neural.trainer.train", None)
    again = analyse_sequences(source, BRIEF, weights={name: saved})
    pd.testing.assert_frame_equal(again.table, first.table)
    with pytest.raises(InputError, match="damaged"):
        analyse_sequences(source, BRIEF, weights={name: saved.iloc[1:]})


def test_other_data_or_settings_never_share_a_name_for_their_weights(small, analyse):
    def name(log, settings=BRIEF, **more):
        return weight_names(analyse(log, **more).journeys, settings)["lstm"]

    earlier, row = small.copy(), small.index[small["user"].duplicated(keep="last")][0]
    earlier.loc[row, "time"] -= pd.Timedelta("1s")
    others = [
        name(earlier),
        name(small, traits=[]),
        name(small, look_back_days=2),
        name(small, LSTM),
    ]
    assert len({name(small), *others}) == 5
    assert name(small, half_life=3) == name(small)


def test_grouped_paths_use_positions_and_say_so():
    paths = ["a", "b", "a > b", "b > a", "b > b", "a > c", "c"]
    rates = np.array([0.2, 0.05, 0.2, 0.2, 0.05, 0.2, 0.05])
    people = np.array([900_000, 400_000, 30_000, 20_000, 5000, 2000, 1000])
    table = pd.DataFrame({"path": paths, "yes": people * rates, "no": people * (1 - rates)})
    settings = JourneySettings(path="path", conversions="yes", non_conversions="no")
    result = analyse_sequences(analyse_journeys(table.round(), settings), LSTM)
    assert "use positions" in check(result, "Times").seen
    network = result.entrants["lstm"].trained.final
    journeys = result.source.journeys
    assert network.predict(journeys) == pytest.approx(
        journeys.conversions / journeys.weights, abs=0.01
    )
    assert "age_days" not in result.by_touch("lstm")


@pytest.mark.parametrize(("converters", "cause"), [(4000, "converters only"), (30, "There are 30")])
def test_it_does_not_apply_without_enough_of_both_outcomes(small, analyse, converters, cause):
    source = analyse(with_outcomes(small, np.arange(4000) < converters))
    with pytest.raises(DoesNotApplyError, match=f"does not apply.*{cause}"):
        analyse_sequences(source, LSTM)


def test_the_command_credits_channels_and_scores_the_network(command, small, tmp_path):
    columns = "--user user --time time --channel channel --converted converted --trait tier"
    saving = "--by-journey", tmp_path / "credit.csv"
    run = command("journeys", small, *columns.split(), "--method", "tcn", *saving)
    assert run.status == 0
    by_channel = pd.read_csv(saving[1]).groupby("channel")["tcn"].sum().to_dict()
    assert by_channel == pytest.approx(run.table.loc["tcn", "estimate"].to_dict())
    assert set(run.table.loc["tcn"].index) == set(WORLDS["shop"].channels)
    assert all((measure, "tcn") in run.table.index for measure in ("auc", "pr_auc", "aure"))


def test_jax_is_not_imported_until_it_is_needed():
    code = "import sys, apportion.analyses.sequences; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
