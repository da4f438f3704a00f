"""What must hold for every network, whatever its weights."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from apportion.journeys.data.journeys import sums
from apportion.journeys.neural import NETWORKS, credit, encoders, model
from apportion.journeys.neural.inputs import SLOTS
from apportion.journeys.neural.settings import WITH_ATTENTION
from apportion.journeys.neural.trainer import draw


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
