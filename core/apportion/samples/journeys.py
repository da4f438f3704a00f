"""Simulated touch logs, with each user's true chance of converting and each channel's true effect.

A channel's effect is the expected conversions lost when its touches are deleted and the rest stay.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.samples.sample import Sample, Simulation

COLUMNS = {"user": "user", "time": "time", "channel": "channel", "converted": "converted"}
TIERS = ("New", "Returning", "Loyal")


class SimulatedChannel(NamedTuple):
    push: float
    """What one fresh touch adds to the log odds of converting."""
    half_life: float
    """In days."""
    reach: float = 1.0
    chases: float = 0.0
    """How much more often it meets those who are keen already."""


SHOP = {
    "Paid search": SimulatedChannel(0.85, 2.5, 1.2),
    "Organic search": SimulatedChannel(0.55, 4.0, 1.1),
    "Email": SimulatedChannel(0.6, 1.5, 0.9),
    "Paid social": SimulatedChannel(0.35, 6.0, 1.2),
    "Online video": SimulatedChannel(0.25, 12.0, 0.9),
    "Retargeting": SimulatedChannel(0.05, 1.0, 0.9, chases=0.9),
    "Direct": SimulatedChannel(0.0, 1.0, 1.0, chases=0.8),
}


def _exponential(half_lives: Floats) -> Floats:
    return np.asarray(0.5**half_lives)


def _logistic(base: Floats, push: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-base - push)))


def _saturating(base: Floats, push: Floats) -> Floats:
    return _logistic(base, 2.5 * -np.expm1(-push / 1.8))


def _independent_chances(base: Floats, push: Floats) -> Floats:
    return np.asarray(1 - (1 - _logistic(base, 0 * push)) * np.exp(-0.12 * push))


@dataclass(frozen=True)
class JourneyWorld:
    """The rules by which touches come about and lead to conversions."""

    channels: Mapping[str, SimulatedChannel] = field(default_factory=SHOP.copy)
    base: float = -3.0
    mean_touches: float = 3.6
    mean_gap_days: float = 1.5
    fade: Callable[[Floats], Floats] = _exponential
    """What is left of a push after so many half-lives."""
    respond: Callable[[Floats, Floats], Floats] = _logistic
    wear_out: float = 1.0
    """Each repeat of a channel has this fraction of the push of the one before."""
    primes: tuple[str, str, float] | None = None
    """The second channel pushes this much harder after the first."""
    tier_selection: float = 0.0
    """What each step up in `tier` adds to keenness, which is on the log odds."""
    score_selection: float = 0.0
    """The same for the numeric trait `score`, which acts along a curve."""
    touches_after: float = 0.0
    """How many more a converter has, on average. They lead to nothing."""
    resolution: str = "s"
    """Of the log's times, as pandas names it."""


def _many_channels(count: int) -> dict[str, SimulatedChannel]:
    rng = np.random.default_rng(count)
    pushes = rng.gamma(2, 0.2, count) * (rng.random(count) < 0.8)
    lives = rng.lognormal(1.2, 0.5, count)
    return {
        f"Source {k:03}": SimulatedChannel(pushes[k], lives[k], 1 / (k + 3)) for k in range(count)
    }


WORLDS = {
    "fading": JourneyWorld(),
    "ordered": JourneyWorld(primes=("Online video", "Paid search", 1.0)),
    "intent": JourneyWorld(base=-3.4, tier_selection=1.0),
    "numeric_trait": JourneyWorld(score_selection=0.9),
    "wear_out": JourneyWorld(wear_out=0.35, mean_touches=6),
    "harmful": JourneyWorld(SHOP | {"Pop-up": SimulatedChannel(-0.6, 5.0)}),
    "saturating": JourneyWorld(respond=_saturating, mean_touches=7),
    "independent_chances": JourneyWorld(respond=_independent_chances),
    "long_memory": JourneyWorld(fade=lambda half_lives: 1 / (1 + half_lives)),
    "window": JourneyWorld(fade=lambda half_lives: (half_lives < 1.5).astype(float)),
    "timeless": JourneyWorld(fade=lambda half_lives: np.full_like(half_lives, 0.6)),
    "minutes": JourneyWorld(
        {name: c._replace(half_life=c.half_life / 500) for name, c in SHOP.items()},
        mean_gap_days=0.003,
    ),
    "rare": JourneyWorld(
        SHOP
        | {"Podcast": SimulatedChannel(1.2, 8.0, 0.04), "Print": SimulatedChannel(0.0, 8.0, 0.02)}
    ),
    "no_effect": JourneyWorld(
        {n: c._replace(push=0.0) for n, c in SHOP.items()}, tier_selection=1.0
    ),
    "500_channels": JourneyWorld(_many_channels(500)),
    "shop": JourneyWorld(
        base=-3.5, tier_selection=0.9, wear_out=0.8, primes=("Online video", "Paid search", 0.6)
    ),
    "dates": JourneyWorld(resolution="D"),
    "dates_going_on": JourneyWorld(resolution="D", touches_after=3),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class JourneySimulation(Simulation):
    """`truth` holds each channel's `incremental` and `incremental_value`."""

    chance: Floats
    """The true chance of converting of users 0, 1, 2 and so on, in their first journey."""

    @property
    def effects(self) -> dict[str, float]:
        return {item: v for (item, measure), v in self.truth.items() if measure == "incremental"}


def simulate_journeys(
    world: str | JourneyWorld = "shop", users: int = 20_000, seed: int = 0
) -> JourneySimulation:
    """A log of user, time, channel, tier, score, converted (on the last touch) and revenue."""
    world = WORLDS[world] if isinstance(world, str) else world
    rng = np.random.default_rng(seed)
    names = list(world.channels)
    push, half_life, reach, chases = np.array(list(world.channels.values())).T
    tier, score = rng.choice(3, users, p=[0.55, 0.3, 0.15]), rng.normal(size=users).round(2)
    keenness: Floats = (
        world.score_selection * np.logaddexp(0, 2 * score) / 2 + world.tier_selection * tier
    )
    lengths = 1 + rng.negative_binomial(1.2, 1.2 / (0.2 + world.mean_touches), users)
    user, ends = np.repeat(np.arange(users), lengths), np.cumsum(lengths) - 1
    code = _draw_channels(rng, reach, chases, keenness.round(1)[user])
    clock = np.cumsum(_gaps(rng, world, len(user)))
    seconds_left = clock[ends][user] - clock
    fresh = world.fade(seconds_left / 86400 / half_life[code])
    repeats = pd.Series(code).groupby(user * len(names) + code).cumcount().to_numpy()
    pushes = push[code] * fresh * world.wear_out**repeats

    def chance_with(kept: Flags) -> Floats:
        total = np.bincount(user, pushes * kept, users).astype(float)
        if world.primes:
            first, second = (kept & (code == names.index(name)) for name in world.primes[:2])
            primed = pd.Series(first).groupby(user).cummax().to_numpy()
            total = total + world.primes[2] * np.bincount(user, fresh * (primed & second), users)
        return world.respond(world.base + keenness, total)

    chance = chance_with(np.ones(len(user), bool))
    converted = np.zeros(len(user), int)
    converted[ends] = rng.random(users) < chance
    basket = 60.0 + 20 * tier
    last_seconds = rng.integers(0, 90 * 86400, users)[user]
    table = pd.DataFrame(
        {
            "user": user,
            "time": pd.Timestamp("2026-03-01") + pd.to_timedelta(last_seconds - seconds_left, "s"),
            "channel": pd.Categorical.from_codes(code, pd.Index(names)),
            "tier": pd.Categorical.from_codes(tier[user], pd.Index(TIERS)),
            "score": score[user],
            "converted": converted,
            "revenue": (converted * (basket * rng.gamma(4, 0.25, users))[user]).round(2),
        }
    )
    if world.touches_after:
        table = pd.concat([table, _going_on(table, world, rng)], ignore_index=True)
    table["time"] = table["time"].dt.floor(world.resolution)
    truth = {}
    for k, name in enumerate(names):
        lost = chance - chance_with(code != k)
        truth[name, "incremental"] = float(lost.sum())
        truth[name, "incremental_value"] = float(lost @ basket)
    return JourneySimulation(table, COLUMNS | {"traits": ["tier", "score"]}, truth, chance=chance)


def _going_on(table: pd.DataFrame, world: JourneyWorld, rng: np.random.Generator) -> pd.DataFrame:
    sales = table[table["converted"] == 1]
    counts = rng.geometric(1 / (1 + world.touches_after), len(sales)) - 1
    after = sales.loc[sales.index.repeat(counts)]
    seconds = pd.Series(_gaps(rng, world, len(after)), after.index).groupby(level=0).cumsum()
    return after.assign(
        time=after["time"] + pd.to_timedelta(seconds, "s"),
        channel=table["channel"].array.take(rng.integers(0, len(table), len(after))),
        converted=0,
        revenue=0.0,
    )


def _gaps(rng: np.random.Generator, world: JourneyWorld, count: int) -> Floats:
    """In seconds."""
    return np.ceil(rng.gamma(0.8, world.mean_gap_days * 86400 / 0.8, count))


def _draw_channels(rng: np.random.Generator, reach: Floats, chases: Floats, keen: Floats) -> Ints:
    code = np.zeros(len(keen), np.int64)
    for level in np.unique(keen):
        exposure, touches = reach * np.exp(chases * level), keen == level
        code[touches] = rng.choice(len(reach), touches.sum(), p=exposure / exposure.sum())
    return code


def _online_shop() -> Simulation:
    simulation = simulate_journeys("shop", 40_000)
    costs = {"Paid search": 42e3, "Email": 4e3, "Paid social": 26e3, "Online video": 24e3}
    more = {"traits": ["tier"], "value": "revenue", "costs": costs | {"Retargeting": 21e3}}
    return replace(simulation, table=simulation.table.drop(columns="score"), choices=COLUMNS | more)


SAMPLES = (
    Sample(
        key="online_shop",
        title="Online shop",
        story="40,000 shoppers and seven channels. Retargeting and direct visits follow loyal "
        "customers who would have bought anyway, so the usual rules reward them for being there.",
        analysis="journeys",
        page="pages/journey_credit.py",
        simulate=_online_shop,
    ),
)
