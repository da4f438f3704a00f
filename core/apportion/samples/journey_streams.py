"""Simulated logs in which touches go on until the user converts, as ad servers write them.

A channel's effect is the expected conversions lost, by the log's end, when its touches do nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.samples.journeys import COLUMNS, SHOP, TIERS, JourneySimulation, SimulatedChannel
from apportion.samples.sample import Sample, Simulation

_STEPS_A_DAY = 8
"""Hazards are constant within a step."""


@dataclass(frozen=True)
class StreamWorld:
    """A channel's `push` is on the log hazard."""

    channels: Mapping[str, SimulatedChannel] = field(default_factory=SHOP.copy)
    days: int = 56
    hazard: float = 0.0025
    """A day, of a new customer with no touch."""
    touches_a_day: float = 0.22
    tier_selection: float = 0.45
    frequency_cap_days: float = 0.0
    """After a touch, its channel leaves the user alone for so long."""
    mean_stay_days: float = np.inf
    """Then the user leaves unseen, and neither meets a channel nor converts."""
    repeats: bool = False
    """Whether users go on after converting. A conversion uses up the touches before it."""
    adds_up: bool = False
    """Whether effects add to the hazard, and do not multiply it."""
    is_flagged: bool = False
    """Whether a conversion is written on the touch before it, and not on a row of its own."""
    converts_at_touches: bool = False
    """Whether users can convert only as they are touched, however often that is."""
    resolution: str = "s"


_ALIKE = {f"Campaign {letter}": SimulatedChannel(0.8, 2.0) for letter in "ABCD"}
_ALIKE_AND_STRONG = dict.fromkeys(_ALIKE, SimulatedChannel(8.0, 1.0))

STREAMS = {
    "stream": StreamWorld(),
    "frequency_caps": StreamWorld(frequency_cap_days=5, touches_a_day=0.4),
    "leaving": StreamWorld(mean_stay_days=14, hazard=0.005),
    "repeat_purchases": StreamWorld(repeats=True, hazard=0.005),
    "stream_dates": StreamWorld(resolution="D"),
    "most_convert": StreamWorld(hazard=0.02),
    "adding_up": StreamWorld(adds_up=True),
    "flagged": StreamWorld(is_flagged=True),
    "flagged_leaving": StreamWorld(is_flagged=True, mean_stay_days=14, hazard=0.005),
    "flagged_at_touches": StreamWorld(is_flagged=True, converts_at_touches=True, hazard=0.001),
    "alike_leaving": StreamWorld(_ALIKE, mean_stay_days=14, hazard=0.006),
    "alike_adding_up": StreamWorld(_ALIKE_AND_STRONG, adds_up=True, hazard=0.001),
}


def simulate_stream(
    world: str | StreamWorld = "stream", users: int = 20_000, seed: int = 0
) -> JourneySimulation:
    """A log of user, time, channel, tier, converted and revenue."""
    world = STREAMS[world] if isinstance(world, str) else world
    rng, names = np.random.default_rng(seed), list(world.channels)
    push, half_life, reach, chases = np.array(list(world.channels.values())).T
    tier, steps = rng.choice(3, users, p=[0.55, 0.3, 0.15]), world.days * _STEPS_A_DAY
    keenness = world.tier_selection * tier
    arrival = rng.integers(0, steps, users)
    departure = arrival + world.mean_stay_days * _STEPS_A_DAY * rng.exponential(size=users)
    mix = (reach * np.exp(np.outer(keenness, chases)) / reach.sum()).cumsum(axis=1)
    activity = rng.lognormal(-0.125, 0.5, users) * mix[:, -1] * world.touches_a_day / _STEPS_A_DAY
    # A row for the world as it is, and one for the world without each channel's effect.
    works = 1 - np.eye(len(names) + 1, len(names), -1)
    stocks = np.zeros((len(works) if world.repeats else 1, users, len(names)), np.float32)
    cumulative, free_from = np.zeros((len(works), users)), np.zeros((users, len(names)))
    is_logged, met, parts = np.ones(users, bool), np.zeros(0, np.int64), []
    fade = (0.5 ** (1 / _STEPS_A_DAY / half_life)).astype(np.float32)
    for step in range(steps):
        here = np.flatnonzero((arrival < step) & (step <= departure))
        pushes = (stocks[:, here] @ (works * push)[:, :, None].astype(np.float32))[..., 0]
        lift = np.maximum(1 + 1.5 * pushes, 0) if world.adds_up else np.exp(pushes)
        hazard = world.hazard / _STEPS_A_DAY * np.exp(keenness[here]) * lift
        if world.converts_at_touches:
            hazard *= np.isin(here, met) * _STEPS_A_DAY / world.touches_a_day
        cumulative[:, here] += hazard
        buys = rng.exponential(size=len(here)) < hazard
        buyers = here[buys[0] & is_logged[here]]
        met = np.append(
            here[rng.random(len(here)) < activity[here]], np.flatnonzero(arrival == step)
        )
        code = (rng.random((len(met), 1)) * mix[met, -1:] > mix[met]).sum(axis=1)
        is_free = free_from[met, code] <= step
        met, code = met[is_free], code[is_free]
        free_from[met, code] = step + world.frequency_cap_days * _STEPS_A_DAY
        if world.repeats:
            which, buyer = np.nonzero(buys)
            stocks[which, here[buyer]] = 0
        else:
            is_logged[buyers] = False
        stocks *= fade
        stocks[:, met, code] += np.sqrt(fade[code])
        parts.append((buyers, np.full(len(buyers), -1), step + rng.random(len(buyers))))
        shown = is_logged[met]
        parts.append((met[shown], code[shown], np.full(shown.sum(), step + 1.0)))
    expected = cumulative if world.repeats else -np.expm1(-cumulative)
    basket, truth = 60.0 + 20 * tier, {}
    for name, lost in zip(names, expected[0] - expected[1:], strict=True):
        truth[name, "incremental"] = float(lost.sum())
        truth[name, "incremental_value"] = float(lost @ basket)
    user, code, time = map(np.concatenate, zip(*parts, strict=True))
    table = _written(world, user, code, time + rng.random(users)[user])
    table["tier"] = pd.Categorical.from_codes(tier[user], pd.Index(TIERS))
    table["revenue"] = ((code < 0) * basket[user] * rng.gamma(4, 0.25, len(user))).round(2)
    table = flagged_on_touches(table) if world.is_flagged else table
    return JourneySimulation(table, COLUMNS | {"traits": ["tier"]}, truth, chance=expected[0])


def flagged_on_touches(log: pd.DataFrame) -> pd.DataFrame:
    """The touches alone, each with the conversion that comes next, if one does."""
    log, outcomes = log.sort_values("time", kind="stable"), ["converted", "revenue"]
    following = log.groupby("user")[outcomes].shift(-1, fill_value=0)
    return log.drop(columns=outcomes).join(following)[log["converted"] == 0]


def _written(world: StreamWorld, user: Ints, code: Ints, steps: Floats) -> pd.DataFrame:
    time = pd.Timestamp("2026-03-01") + pd.to_timedelta(steps / _STEPS_A_DAY, "D")
    return pd.DataFrame(
        {
            "user": user,
            "time": time.floor(world.resolution).as_unit("us"),
            "channel": pd.Categorical.from_codes(code, pd.Index(list(world.channels))),
            "converted": (code < 0).astype(int),
        }
    )


def _ad_server_log() -> Simulation:
    simulation = simulate_stream("stream", 25_000)
    return replace(simulation, choices={**simulation.choices, "value": "revenue"})


SAMPLES = (
    Sample(
        key="ad_server_log",
        title="Ad server log",
        story="25,000 users meet seven channels until they buy, and then the touches stop. So "
        "buyers have fewer touches than they would have had, and late arrivals have had less time.",
        analysis="journeys",
        page="pages/journey_credit.py",
        simulate=_ad_server_log,
    ),
)
