"""What all five networks share: how touches and traits go in, and how log odds come out.

log odds = base(traits) + gain(base) × saturation(push), where push sums the touches' effects.
At a moment the odds are the hazard, and a baseline in the moment's clocks is added.
"""

import os
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from apportion.arrays import Floats
from apportion.journeys.incremental.clocks import leaving_shapes
from apportion.journeys.neural.encoders import ENCODERS, Prior, Priors, Weights, matrix, zeros
from apportion.journeys.neural.inputs import AGE_QUANTILES, GAP_QUANTILES, Batch, Reader
from apportion.journeys.neural.settings import WITH_ATTENTION, Kind

_TRAIT_UNITS = 8
_FADES = len(AGE_QUANTILES) + 1
_TIMINGS = _FADES + len(GAP_QUANTILES)


_QUICK_COMPILING: dict[str, int] = {"xla_backend_optimization_level": 1}
"""These halve the time to compile, and networks this small run no slower for it."""
if jax.__version_info__ <= (0, 10, 2):  # The last for Python 3.11. JAX 0.12 refuses the first.
    _QUICK_COMPILING |= {
        "xla_cpu_use_fusion_emitters": False,
        "xla_cpu_parallel_codegen_split_count": os.cpu_count() or 1,
    }
compiled = partial(jax.jit, static_argnums=0, compiler_options=_QUICK_COMPILING)


class WeightLayout(NamedTuple):
    """All that compiled code depends on."""

    kind: Kind
    shapes: tuple[tuple[str, tuple[int, ...]], ...]


class Anchors(NamedTuple):
    """Weights are `start + spread × moves`, and moves have a standard normal prior."""

    start: Array
    spread: Array
    fade_rates: Array
    gap_spans: Array
    usual_odds: Array
    walks: Array
    """Columns of the clocks × independent ways for the baseline to move."""
    leaving: Array
    """The same, for the ways in which it falls as silent users leave."""


class Output(NamedTuple):
    log_odds: Array
    """Of the journey that each slot belongs to."""
    attention: Array


def design(
    kind: Kind, units: int, reader: Reader, usual_odds: float, seed: int
) -> tuple[WeightLayout, Anchors]:
    rng, channels = np.random.default_rng(seed), len(reader.places)
    trait_spreads = np.minimum(np.diag(np.linalg.inv(reader.traits.precision)) ** 0.5, 1.0)
    # At first each unit sees the touch through one stretch of age or of gap, or as if timeless.
    timing = np.eye(_TIMINGS + _TRAIT_UNITS)[:, np.arange(units) % _TIMINGS]
    timing[:, -3 * units // 8 :] = np.eye(len(timing))[:, [_FADES - 1]]
    priors: Priors = {
        "base": Prior(np.zeros(len(trait_spreads)), trait_spreads),
        "traits": Prior(rng.normal(0, 0.2, (len(trait_spreads), _TRAIT_UNITS)), 0.3),
        "traits out": zeros(_TRAIT_UNITS, spread=0.3),
        "size": zeros(channels, spread=0.5),
        "shared size": zeros(1, spread=0.3),
        "fade": zeros(channels, _FADES, spread=0.7),
        "shared fade": zeros(_FADES, spread=1.5),
        "wear": zeros(channels, 1, spread=0.2),
        "shared wear": zeros(1, spread=1.0),
        "channel": Prior(rng.normal(0, 0.7, (channels, units)), 0.3),
        "shared channel": Prior(rng.normal(0, 0.3, units), 0.3),
        "timing": Prior(timing, 0.25),
        "read": zeros(units, spread=0.25 * (32 / units) ** 0.5),
        "link": Prior(np.array([0.3, 0.0]), np.array([0.4, 0.08])),
    } | ENCODERS[kind].priors(rng, units)
    if kind in WITH_ATTENTION:
        priors |= _attention_priors(rng, units)
    walks, leaving = _baseline_shapes(reader)
    if reader.clocks.traits:
        # Moments show every age of a touch, so each channel can have its own speed of fading.
        priors["fade"] = zeros(channels, _FADES, spread=2.0)
        priors["shared fade"] = zeros(_FADES, spread=0.7)
        priors["walks"] = zeros(walks.shape[1], spread=1.0)
        # Squared, so that the baseline can only fall, and does so only where the data insist.
        priors["leaving"] = Prior(np.full(leaving.shape[1], 0.03), 0.3)
    starts = [start.ravel() for start, _ in priors.values()]
    spreads = [np.broadcast_to(spread, start.shape).ravel() for start, spread in priors.values()]
    spans = reader.fade_rates, reader.gap_spans
    anchors = np.concatenate(starts), np.concatenate(spreads), *spans, usual_odds, walks, leaving
    return (
        WeightLayout(kind, tuple((name, start.shape) for name, (start, _) in priors.items())),
        Anchors(*(jax.device_put(np.asarray(each, np.float32)) for each in anchors)),
    )


def _baseline_shapes(reader: Reader) -> tuple[Floats, Floats]:
    """Incremental's priors on the clocks. The intercept is left to the traits."""
    walks = np.linalg.cholesky(np.linalg.inv(reader.clocks.precision))[:, 1:]
    if reader.fall_in_pace is None:
        return walks, np.zeros((len(walks), 0))
    shapes = leaving_shapes(reader.fall_in_pace).T
    leaving = np.zeros((len(walks), shapes.shape[1]))
    leaving[reader.clocks.silence_columns] = shapes
    return walks, leaving


def _attention_priors(rng: np.random.Generator, units: int) -> Priors:
    """Attention starts by following the size of each touch's own effect, through one key.

    Started level, it stays level: the states can carry every effect without it.
    """
    keys, query = matrix(rng, units + 1, units), zeros(units, spread=0.2 * (32 / units) ** 0.5)
    keys.start[:, 0], keys.start[-1, 0], query.start[0] = 0, 1.5, 2.5
    return {"attention": keys, "attention bias": zeros(units, spread=0.3), "attention query": query}


def weights_of(layout: WeightLayout, anchors: Anchors, moves: Array) -> Weights:
    cuts = np.cumsum([np.prod(shape) for _, shape in layout.shapes])[:-1]
    parts = jnp.split(anchors.start + anchors.spread * moves, cuts)
    return {name: p.reshape(shape) for (name, shape), p in zip(layout.shapes, parts, strict=True)}


def forward(layout: WeightLayout, anchors: Anchors, moves: Array, batch: Batch) -> Output:
    weights = weights_of(layout, anchors, moves)
    of_user = batch.traits @ jnp.column_stack([weights["base"], weights["traits"]])
    traits = jnp.tanh(of_user[..., 1:])
    propensity = of_user[..., 0] + traits @ weights["traits out"]

    freshness = jnp.exp(-batch.age[..., None] * anchors.fade_rates)
    closeness = 1 / (1 + (batch.gap[..., None] / anchors.gap_spans) ** 2)
    # A touch's own effect is a size that fades with age and wears out with repeats. The encoder
    # adds the rest of what depends on other touches.
    sizes, wears, identities = (
        weights[name] + weights[f"shared {name}"] for name in ("size", "wear", "channel")
    )
    fades = sizes[:, None] * jax.nn.softmax(weights["fade"] + weights["shared fade"])
    of_touch = (
        _rows(jnp.hstack([fades, wears, identities]), batch.channel) * batch.presence[..., None]
    )
    own, wear, identity = jnp.split(of_touch, [_FADES, _FADES + 1], -1)
    lasting = jnp.concatenate([closeness, traits], axis=-1) * freshness[..., -1:]
    context = jnp.concatenate([freshness, lasting], axis=-1) @ weights["timing"]
    states = ENCODERS[layout.kind].encode(weights, identity * context, batch)
    alone = (own * freshness).sum(axis=-1) * jnp.exp(-wear[..., 0] * jnp.log1p(batch.repeats))
    encoded, is_moment = states @ weights["read"], "walks" in weights

    attention = jnp.ones_like(alone)
    if layout.kind in WITH_ATTENTION:
        # The softmax's mean of the states, times its total, so that two touches outweigh one.
        seen = jnp.concatenate([states, jnp.sqrt(alone**2 + 1e-4)[..., None]], axis=-1)
        keys = jnp.tanh(seen @ weights["attention"] + weights["attention bias"])
        attention = jnp.exp(keys @ weights["attention query"] - 1)
    # At a moment most effects are faint and long, and attention would cut them short.
    effects = alone + attention * encoded if is_moment else attention * (alone + encoded)
    push = ((batch.end[:, None] == batch.end) * effects).sum(axis=1)
    bend, damping = weights["link"]
    bent = push + bend * (3 * jnp.tanh(push / 3) - push)
    log_odds = anchors.usual_odds + propensity + jnp.exp(-damping * propensity) * bent
    if is_moment:
        baseline = anchors.walks @ weights["walks"] + anchors.leaving @ weights["leaving"] ** 2
        log_odds += batch.clocks @ baseline
    return Output(log_odds, attention)


def _rows(table: Array, rows: Array) -> Array:
    """From a short table by a product, whose gradient compiles and runs sooner than a look-up's."""
    return table[rows] if len(table) > 64 else jax.nn.one_hot(rows, len(table)) @ table


predict = compiled(forward)


@compiled
def presence_slopes(
    layout: WeightLayout, anchors: Anchors, moves: Array, batch: Batch
) -> tuple[Array, Array]:
    """The log odds, and their slopes in how present each touch is."""

    def total(presence: Array) -> tuple[Array, Array]:
        log_odds = forward(layout, anchors, moves, batch._replace(presence=presence)).log_odds
        is_end = batch.end == np.arange(batch.end.size).reshape(batch.end.shape)
        return (log_odds * is_end).sum(), log_odds

    slopes, log_odds = jax.grad(total, has_aux=True)(batch.presence)
    return log_odds, slopes
