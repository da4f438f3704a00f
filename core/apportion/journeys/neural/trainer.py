"""The one trainer: Adam on the posterior, with averaged weights and an early stop."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.neural import model
from apportion.journeys.neural.calibration import calibrated, platt_slope
from apportion.journeys.neural.inputs import SLOTS, Batch
from apportion.journeys.neural.network import SequenceNetwork
from apportion.journeys.neural.settings import NETWORK_TITLES, Kind, SequenceSettings
from apportion.journeys.neural.splits import UserSplits
from apportion.journeys.neural.trained import LearningCurve, Trained
from apportion.results import Progress

PATIENCE = 5
"""Rounds without a better validation loss."""
_RATE = 0.13
"""Of learning, in prior standard deviations."""
_ADAM = optax.scale_by_adam(b2=0.99)


class _State(NamedTuple):
    moves: Any
    average: Any
    adam: Any


@model.compiled
def _step(
    layout: model.WeightLayout,
    anchors: model.Anchors,
    state: _State,
    batch: Batch,
    outcomes: Array,
    pace: Array,
) -> tuple[_State, Array]:
    (conversions, people), (rate, averaging, prior_share) = outcomes, pace

    def loss(moves: Array) -> Array:
        log_odds = model.forward(layout, anchors, moves, batch).log_odds
        return jnp.sum(people * jax.nn.softplus(log_odds) - conversions * log_odds)

    misfit, slopes = jax.value_and_grad(loss)(state.moves)
    update, adam = _ADAM.update(slopes + prior_share * state.moves, state.adam)
    moves = state.moves - rate * update
    return _State(moves, state.average + averaging * (moves - state.average), adam), misfit


def draw(journeys: Journeys, touches: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Journeys with about this many touches, shuffled, and what one draw of each stands for.

    The rarer outcome teaches more, so it is drawn more often and counts for less each time.
    """
    odds = journeys.conversions.sum() / journeys.nulls.sum()
    interest = journeys.conversions * max(1, 0.5 / odds) + journeys.nulls * max(1, 0.5 * odds)
    expected = interest * touches / (interest @ np.maximum(journeys.lengths, 1))
    times = np.diff(np.floor(np.cumsum(expected) + rng.random()), prepend=0).astype(np.int64)
    drawn = rng.permutation(np.repeat(np.arange(len(journeys)), times))
    return drawn, np.divide(1, expected, out=np.zeros(len(expected)), where=expected > 0)


def rounds(
    network: SequenceNetwork,
    journeys: Journeys,
    rng: np.random.Generator,
    *,
    first: int = 0,
    tick: Callable[[], None] = lambda: None,
) -> Iterator[tuple[SequenceNetwork, float]]:
    """Without end: the network after one more round, and the round's log loss for each person."""
    source, blank = network.reader.source(journeys), np.zeros_like(network.moves)
    most_steps = int(np.clip(len(journeys.codes) / SLOTS / 3, 30, 300))
    adam = optax.ScaleByAdamState(np.zeros((), np.int32), blank, blank)
    # On the device from the start, so that the first step compiles the same code as the rest.
    state, taken = jax.device_put(_State(network.moves, network.moves, adam)), count(1)
    for number in count(first):
        steps = min(40 * (number + 1), most_steps)  # Early rounds change most, so they are short.
        drawn, stands_for = draw(journeys, steps * SLOTS, rng)
        outcomes = journeys.conversions * stands_for, journeys.weights * stands_for
        misfits = []
        for placed, step in zip(source.batches(drawn), taken, strict=False):
            tick()
            rate = _RATE * min(1, step / 5) / (1 + 1.5 * number) ** 0.5
            averaging = max(4 / (step + 3), 0.5 / steps)
            pace = np.array([rate, averaging, len(placed.journeys) / len(drawn)], np.float32)
            laid = np.stack([placed.at_ends(each) for each in outcomes])
            state, misfit = _step(network.layout, network.anchors, state, placed.batch, laid, pace)
            misfits.append(misfit)
        loss = np.sum(jax.device_get(misfits)) / outcomes[1][drawn].sum()
        yield replace(network, moves=np.asarray(state.average)), float(loss)


def train(
    kind: Kind,
    splits: UserSplits,
    settings: SequenceSettings,
    progress: Progress,
    watch: Callable[[LearningCurve], None],
) -> Trained:
    """Train until validation users are predicted no better; then go on a little with everyone."""
    started, rng = time.perf_counter(), np.random.default_rng(settings.seed)
    title = NETWORK_TITLES[kind]
    doing = 0.0, f"{title}: round 1"
    network = best = SequenceNetwork.untrained(kind, splits.reader, splits.training, settings)
    # Losses that differ by less than one unit of log likelihood are a tie, and the later wins.
    tie = max(1 / splits.validation.weights.sum(), 2e-5)
    curve, to_beat, improved = LearningCurve((), (), 0), np.inf, 0

    def tick() -> None:
        progress(*doing)

    training = rounds(network, splits.training, rng, tick=tick)
    for done, (network, loss) in enumerate(islice(training, settings.most_rounds), 1):
        unseen, lowest = network.loss(splits.validation), min(curve.validation, default=np.inf)
        if unseen < to_beat:
            to_beat, improved = unseen - tie / 2, done
        curve = LearningCurve((*curve.training, loss), (*curve.validation, unseen), curve.kept)
        if unseen < lowest + tie:
            best, curve = network, curve._replace(kept=done)
        watch(curve)
        doing = 0.8 * max(1 - 0.88**done, done / settings.most_rounds), f"{title}: round {done + 1}"
        if done - improved == PATIENCE:
            break
    doing = 0.8, f"{title}: finishing on all users"
    finishing = rounds(best, splits.everyone, rng, first=curve.kept, tick=tick)
    *_, (final, _) = islice(finishing, min(curve.kept // 2 + 1, 6))
    slope = platt_slope(best.log_odds(splits.validation), splits.validation)
    scored, final = (
        calibrated(best, slope, splits.fitted),
        calibrated(final, slope, splits.everyone),
    )
    return Trained(scored, final, curve, time.perf_counter() - started)
