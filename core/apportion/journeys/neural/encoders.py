"""The five ways of reading a journey. Each turns a vector a touch into a state a touch.

A journey of empty touches, which are zero vectors, has states of zero. No data show a journey
without touches, so this is what ties the prediction for one to the rest.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from apportion.arrays import Floats
from apportion.journeys.neural.inputs import Batch
from apportion.journeys.neural.settings import Kind

Weights: TypeAlias = dict[str, Array]
DILATIONS = (1, 2, 4, 8, 16)
HEADS = 2
_WAVES = np.array([2.0, 4.0, 8.0, 16.0], np.float32)


class Prior(NamedTuple):
    """Where some weights start, and how far from there they are expected to end."""

    start: Floats
    spread: float | Floats


Priors: TypeAlias = dict[str, Prior]


class SequenceEncoder(NamedTuple):
    priors: Callable[[np.random.Generator, int], Priors]
    encode: Callable[[Weights, Array, Batch], Array]


def matrix(rng: np.random.Generator, inputs: int, outputs: int, gain: float = 1.0) -> Prior:
    return Prior(rng.normal(0, gain * inputs**-0.5, (inputs, outputs)), 0.5 * inputs**-0.5)


def zeros(*shape: int, spread: float) -> Prior:
    return Prior(np.zeros(shape), spread)


def _lstm_priors(rng: np.random.Generator, units: int) -> Priors:
    return {
        "input": matrix(rng, units, 4 * units, 1.5),
        "recurrent": matrix(rng, units, 4 * units),
        # Input, forget and output gates. Units start with memories from short to long.
        "gates": Prior(np.r_[np.zeros(units), np.linspace(1, 5, units), np.zeros(units)], 0.3),
    }


def _lstm(weights: Weights, touches: Array, batch: Batch) -> Array:
    """After Hochreiter and Schmidhuber (1997); with a flow, after Lechner and Hasani (2020)."""

    def step(
        state: tuple[Array, Array], slot: tuple[Array, ...]
    ) -> tuple[tuple[Array, ...], Array]:
        drive, continues, duration = slot
        hidden, cell = (part * continues for part in state)
        if "flow" in weights:
            hidden = integrate(weights, hidden, duration)
        keep, forget, show, news = jnp.split(drive + hidden @ weights["recurrent"], 4, axis=-1)
        cell = _sigmoid(forget) * cell + _sigmoid(keep) * jnp.tanh(news)
        hidden = _sigmoid(show) * jnp.tanh(cell)
        return (hidden, cell), hidden

    blank = jnp.zeros_like(touches[0])
    drives = touches @ weights["input"] + jnp.pad(weights["gates"], (0, blank.shape[1]))
    continues = (batch.position > 0)[..., None].astype(touches.dtype)
    durations = continues * flow_time(batch.gap)[..., None]
    # Redoing a step on the way back costs no more than storing its parts, and compiles sooner.
    redone = jax.checkpoint(step, prevent_cse=False)
    states: Array = jax.lax.scan(redone, (blank, blank), (drives, continues, durations))[1]
    return states


def _sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * jnp.tanh(0.5 * values)


def _ode_priors(rng: np.random.Generator, units: int) -> Priors:
    flow = {"flow": matrix(rng, units, units, 0.7), "leak": zeros(units, spread=0.7)}
    return _lstm_priors(rng, units) | flow


def flow_time(gap: Array) -> Array:
    """The flow's clock, which slows as a gap wears on, so that minutes and months both count."""
    return jnp.log1p(jnp.log1p(10 * gap) / 2) / 2


def flow(weights: Weights, hidden: Array) -> Array:
    """How the hidden state changes between touches."""
    return jnp.tanh(hidden @ weights["flow"]) - _sigmoid(weights["leak"]) * hidden


def integrate(weights: Weights, hidden: Array, duration: Array) -> Array:
    """One classical Runge-Kutta step, which the slowing clock keeps short."""
    first = flow(weights, hidden)
    second = flow(weights, hidden + duration / 2 * first)
    third = flow(weights, hidden + duration / 2 * second)
    fourth = flow(weights, hidden + duration * third)
    return hidden + duration / 6 * (first + 2 * (second + third) + fourth)


def _tcn_priors(rng: np.random.Generator, units: int) -> Priors:
    priors = {f"filter {reach}": matrix(rng, 2 * units, units, 0.5) for reach in DILATIONS}
    return priors | {
        "shifts": Prior(rng.normal(0, 0.5, (len(DILATIONS), units)), 0.3),
        # At 1, doubling dilations add up all earlier touches, however far back each one lies.
        "carry": Prior(np.ones((len(DILATIONS), units)), 0.2),
        "gate": matrix(rng, 2 * units, 2 * units, 2.0),
    }


def _tcn(weights: Weights, touches: Array, batch: Batch) -> Array:
    """Causal, dilated and residual, after Bai, Kolter and Koltun (2018), with a gated output."""
    states = touches
    for layer, reach in enumerate(DILATIONS):
        earlier = jnp.roll(states, reach, axis=0) * (batch.position >= reach)[..., None]
        mixed = jnp.concatenate([states, earlier], axis=-1) @ weights[f"filter {reach}"]
        states += weights["carry"][layer] * earlier + 0.3 * _bent(mixed, weights["shifts"][layer])
    seen = jnp.concatenate([touches, jnp.tanh(states - touches)], axis=-1)
    news, gate = jnp.split(seen @ weights["gate"], 2, axis=-1)
    return jnp.tanh(news) * _sigmoid(gate)


def _bent(values: Array, shift: Array) -> Array:
    """An activation with a bias that still takes zero to zero."""
    return jnp.tanh(values + shift) - jnp.tanh(shift)


def _transformer_priors(rng: np.random.Generator, units: int) -> Priors:
    return {
        "query key value": matrix(rng, units, 3 * units),
        "time": matrix(rng, 2 * len(_WAVES), 2 * units, 0.5),
        "order": zeros(HEADS, 1, 1, spread=1.0),
        "merge": matrix(rng, units, units),
        "widen": matrix(rng, units, 2 * units),
        "shift": Prior(rng.normal(0, 0.5, 2 * units), 0.3),
        "narrow": matrix(rng, 2 * units, units),
    }


def _transformer(weights: Weights, touches: Array, batch: Batch) -> Array:
    """One block of Vaswani and others (2017). Queries and keys carry waves of the touch's age."""
    states, (steps, rows, units) = touches.swapaxes(0, 1), touches.shape
    angles = flow_time(batch.age.T)[..., None] * _WAVES
    time = jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1) @ weights["time"]
    parts = states @ weights["query key value"] + jnp.pad(time, ((0, 0), (0, 0), (0, units)))
    query, key, value = parts.reshape(rows, steps, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
    # One head starts by looking back and the other by looking ahead.
    leaning = weights["order"] + np.resize([2.0, -2.0], (HEADS, 1, 1))
    scores = query @ key.swapaxes(2, 3) * (units // HEADS) ** -0.5
    scores += leaning * np.sign(np.subtract.outer(np.arange(steps), np.arange(steps)))
    same_journey = batch.end.T[:, None, :, None] == batch.end.T[:, None, None, :]
    # The 1 lets a touch attend to nothing, so that what it gathers grows with what is there.
    odds = jnp.exp(jnp.minimum(scores - 2, 30)) * same_journey
    gathered = (odds @ value) / (1 + odds.sum(axis=-1, keepdims=True))
    states += gathered.swapaxes(1, 2).reshape(states.shape) @ weights["merge"]
    states += _bent(states @ weights["widen"], weights["shift"]) @ weights["narrow"]
    return 0.5 * jnp.swapaxes(states, 0, 1)


ENCODERS: dict[Kind, SequenceEncoder] = {
    "lstm": SequenceEncoder(_lstm_priors, _lstm),
    "attention_lstm": SequenceEncoder(_lstm_priors, _lstm),
    "tcn": SequenceEncoder(_tcn_priors, _tcn),
    "ode_lstm": SequenceEncoder(_ode_priors, _lstm),
    "transformer": SequenceEncoder(_transformer_priors, _transformer),
}
