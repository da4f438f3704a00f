"""One contest of all five networks: what must hold for each, and its credit against the truth.

Every test of that contest is in this file, so that only one of the suite's workers trains it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from sklearn.metrics import average_precision_score, roc_auc_score

from apportion.journeys.data.journeys import sums
from apportion.journeys.neural import (
    NETWORKS,
    SequenceSettings,
    analyse_sequences,
    credit,
    encoders,
    model,
)
from apportion.journeys.neural.comparison import lead
from apportion.journeys.neural.inputs import SLOTS
from apportion.journeys.neural.settings import WITH_ATTENTION
from apportion.journeys.neural.trainer import draw
from apportion.report.sequences import section


@pytest.fixture(scope="module")
def source(simulation, analyse):
    return analyse(simulation.table, value="revenue", costs={"Email": 4000})


@pytest.fixture(scope="module")
def contest(source):
    return analyse_sequences(source, SequenceSettings(most_rounds=6))


@pytest.fixture(params=NETWORKS)
def network(request, contest):
    return contest.entrants[request.param].trained.final


@pytest.fixture
def some(contest):
    return contest.held_out.take(np.arange(900))


def test_padding_and_packing_never_change_a_prediction(network, some):
    packed = network.predict(some)
    order = np.random.default_rng(0).permutation(len(some))
    assert network.predict(some.take(order)) == pytest.approx(packed[order], rel=1e-4)
    for row in [*range(8), some.lengths.argmax()]:
        assert network.predict(some.take(np.array([row]))) == pytest.approx(packed[row], rel=1e-4)


def test_wider_rows_change_no_prediction(contest, some):
    network = contest.entrants["transformer"].trained.final
    wider = replace(network, reader=replace(network.reader, width=64))
    assert wider.predict(some) == pytest.approx(network.predict(some), rel=1e-4)


def test_a_prediction_reads_neither_outcome_nor_value(network, some):
    flipped = replace(some, conversions=some.nulls, nulls=some.conversions, value=None)
    assert np.array_equal(network.predict(flipped), network.predict(some))


def test_order_and_gaps_reach_the_prediction(network, some):
    backwards = np.repeat(some.offsets[1:] - 1, some.lengths) - some.position
    for changed in (replace(some, codes=some.codes[backwards]), replace(some, ages=some.ages * 3)):
        assert np.abs(network.predict(changed) - network.predict(some)).max() > 0.01


def test_the_base_is_the_prediction_for_no_touch(network, some):
    bare = some.without(*range(len(some.channels)))
    assert network.base_chance(some) == pytest.approx(network.predict(bare), rel=1e-5)


@pytest.mark.parametrize("kind", [kind for kind in NETWORKS if kind not in WITH_ATTENTION])
def test_integrated_gradients_add_up_to_the_change_in_prediction(contest, some, kind):
    network = contest.entrants[kind].trained.final
    found = sums(some.owner, network.integrated_gradients(some), len(some))
    assert found == pytest.approx(network.predict(some) - network.base_chance(some), abs=1e-3)


@pytest.mark.parametrize("kind", WITH_ATTENTION)
def test_attention_adds_up_and_favours_touches_that_matter(contest, some, kind):
    attention = contest.entrants[kind].trained.final.attention(some)
    assert sums(some.owner, attention) == pytest.approx(1)
    assert attention.min() > 0
    favour = attention * some.lengths[some.owner]
    search, direct = (some.codes == some.channels.index(c) for c in ("Paid search", "Direct"))
    assert favour[search].mean() > 1.3 * favour[direct].mean()


@pytest.mark.parametrize("gap", [0.0, 0.01, 1.0, 100.0])
def test_the_ode_state_follows_an_exact_solver_across_a_gap(contest, gap):
    network = contest.entrants["ode_lstm"].trained.final
    weights = model.weights_of(network.layout, network.anchors, network.moves)
    start = np.random.default_rng(0).uniform(-0.5, 0.5, 32).astype(np.float32)
    duration = float(encoders.flow_time(gap))
    exact = solve_ivp(lambda _, h: encoders.flow(weights, h), (0, duration), start, rtol=1e-6)
    found, end = np.asarray(encoders.integrate(weights, start, duration)), exact.y[:, -1]
    assert np.linalg.norm(found - end) <= 0.05 * np.linalg.norm(end - start)
    assert (gap == 0) == np.array_equal(found, start)


def test_the_ode_network_uses_its_flow(contest, some):
    network = contest.entrants["ode_lstm"].trained.final
    marks = model.weights_of(
        network.layout, network.anchors._replace(start=0, spread=1.0), np.arange(len(network.moves))
    )
    moves = network.moves.copy()
    moves[np.asarray(marks["leak"], int)] += 5
    change = np.abs(replace(network, moves=moves).predict(some) - network.predict(some))
    assert change[some.lengths == 1].max() == 0
    assert change[some.lengths > 1].max() > 1e-3


def test_removal_credit_is_the_loss_when_a_channel_is_deleted(network, some):
    before = network.predict(some).sum()
    lost = [before - network.predict(some.without(c)).sum() for c in range(len(some.channels))]
    found = credit.credit_channels(network, some, None).removal
    assert found.estimate == pytest.approx(lost, abs=1e-3)


def test_sampled_removal_credit_is_close_to_the_exact(contest, source, monkeypatch):
    entrant = contest.entrants["lstm"]
    monkeypatch.setattr(credit, "REMOVAL_TOUCHES", 150_000)
    network = entrant.trained.final
    sampled = credit.credit_channels(network, network.reader.readable(source.journeys), None)
    assert sampled.is_sampled
    assert not entrant.credit.is_sampled
    exact = entrant.credit.removal.estimate
    assert np.abs(sampled.removal.estimate - exact).sum() < 0.04 * exact.sum()


def test_packing_places_every_touch_once_and_wastes_little(contest):
    journeys, reader = contest.held_out, contest.entrants["lstm"].trained.final.reader
    touches = np.array([placed.touches for placed in reader.batches(journeys)])
    assert np.array_equal(np.sort(touches[touches >= 0]), np.arange(len(journeys.codes)))
    assert len(journeys.codes) > 0.8 * len(touches) * SLOTS


def test_drawing_converters_more_often_leaves_totals_unbiased(source):
    journeys = source.journeys.grouped()
    drawn, stands_for = draw(journeys, 50_000, np.random.default_rng(0))
    for people in (journeys.conversions, journeys.nulls):
        assert (people * stands_for)[drawn].sum() == pytest.approx(people.sum(), rel=0.03)


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_network_nears_the_true_chances_and_credit(contest, simulation, source, kind):
    held_out, chance = contest.held_out, contest.entrants[kind].chance
    users = source.prepared.details["user"].astype(int).set_axis(source.journeys.user)
    true_chance = simulation.chance[users[held_out.user]]
    auc = roc_auc_score(held_out.conversions, chance)
    assert contest.row(kind, "auc").estimate == pytest.approx(auc)
    assert contest.row(kind, "pr_auc").estimate == pytest.approx(
        average_precision_score(held_out.conversions, chance)
    )
    assert auc > roc_auc_score(held_out.conversions, true_chance) - 0.01
    for fifth in np.array_split(np.argsort(chance), 5):
        assert chance[fifth].mean() == pytest.approx(true_chance[fifth].mean(), rel=0.15)
    truth, shares = pd.Series(simulation.effects), contest.shares()
    wrong = shares.sub(truth / truth.sum(), axis=0).abs().sum() / 2
    assert wrong[kind] < 0.12 < 0.25 < wrong["last_touch"]
    assert contest.credits[kind].sum() == pytest.approx(truth.sum(), rel=0.2)


def test_intervals_hold_the_truth_and_narrow_with_more_users(
    contest, simulation, source, small, analyse, monkeypatch
):
    truth = pd.Series(simulation.effects)
    credit = pd.concat([contest.measure(kind).assign(truth=truth) for kind in NETWORKS])
    assert credit["truth"].between(credit["lower"], credit["upper"]).mean() >= 0.8
    # What chance adds follows the root of the users. A network's distance from the peak does not.
    monkeypatch.setattr(
        "apportion.journeys.neural.credit.step_to_peak", lambda _, matrix, *rest: 0 * matrix[0]
    )
    brief = SequenceSettings(networks=("lstm",), most_rounds=2)
    whole, tenth = (analyse_sequences(each, brief) for each in (source, analyse(small)))
    many, few = (each.measure("lstm").eval("upper - lower").mean() for each in (whole, tenth))
    assert many / few == pytest.approx(10**0.5, rel=0.3)


def test_channels_that_follow_keen_users_are_not_credited_with_them(contest):
    followers = contest.shares().loc[["Retargeting", "Direct"]].sum()
    assert followers[list(NETWORKS)].max() < 0.1 < 0.3 < followers["last_touch"]


def test_every_ranking_is_judged_and_networks_beat_a_random_order(contest):
    aure = contest.measure("aure")["estimate"]
    assert {"incremental", "markov", "shapley", "last_touch", "lstm_gradients"} <= set(aure.index)
    assert aure[list(NETWORKS)].min() > max(aure["random_order"], aure["last_touch"]) + 0.02
    assert np.ptp([curve.fall[-1] for curve in contest.curves.values()]) < 1e-9


def test_it_says_so_when_no_network_beats_the_plain_model(contest):
    assert "No network does clearly better" in contest.summary
    verdicts = {check.name: check.verdict for check in contest.checks}
    assert verdicts["Against the plain model"] == "review"
    assert "Single touches" not in verdicts


def test_the_table_holds_each_credit_on_its_own_scale(contest, source, simulation):
    total = source.journeys.conversions.sum()
    assert contest.measure("ode_lstm_attention")["estimate"].sum() == pytest.approx(total)
    base = contest.row("(base)", "tcn_base").estimate
    assert contest.measure("tcn_gradients")["estimate"].sum() + base == pytest.approx(total)
    value = contest.row("Email", "lstm_value").estimate
    assert contest.measures["lstm_roi"].title == "LSTM ROI"
    assert value == pytest.approx(simulation.truth["Email", "incremental_value"], rel=0.35)
    assert contest.measure("lstm_roi")["estimate"].to_dict() == {"Email": value / 4000}


def test_a_touch_is_credited_with_what_its_deletion_loses(contest, source):
    row = int(np.flatnonzero(source.journeys.lengths == 4)[0])
    journey, network = source.journeys.take(np.array([row])), contest.entrants["tcn"].trained.final
    without = [network.predict(journey.keep_touches(np.arange(4) != k))[0] for k in range(4)]
    table = contest.by_touch("tcn", [row])
    assert table["removal"].to_numpy() == pytest.approx(table["chance"] - without, abs=1e-6)


def test_the_report_has_one_leaderboard_and_light_charts(contest):
    board, *rest = section(contest).blocks
    assert board.frame["AUC"].count() == board.frame["Seconds"].count() == 6
    assert board.frame["AURE"].count() == 10
    assert max(len(block.figure.to_json()) for block in rest if hasattr(block, "figure")) < 60_000


def test_a_paired_lead_has_the_spread_of_repeated_samples(contest):
    held_out, rng = contest.held_out, np.random.default_rng(0)
    ours = contest.entrants["lstm"].chance
    theirs = np.round(ours * rng.lognormal(0, 0.5, len(ours)), 2)

    def difference(rows):
        aucs = [roc_auc_score(held_out.conversions[rows], each[rows]) for each in (ours, theirs)]
        return aucs[0] - aucs[1]

    found, everyone = lead(held_out, ours, theirs), np.arange(len(ours))
    assert found.size == pytest.approx(difference(everyone))
    resampled = [difference(rng.choice(everyone, len(everyone))) for _ in range(80)]
    assert found.error == pytest.approx(np.std(resampled), rel=0.25)
