"""How much each driver contributed, from the worth v(S) of keeping the drivers S factual."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, TypeAlias

import numpy as np

from apportion.arrays import Flags, Floats
from apportion.drivers.funnel.paths import EffectPaths
from apportion.drivers.measures.interval_widening import with_unknown_splits, with_unseen_synergy
from apportion.drivers.model import BASES, Basis, DriverModel, Estimates, Scenario
from apportion.drivers.records import Records
from apportion.stats import shapley

ContributionKind: TypeAlias = Literal["mean", "type1", "type2"]

NEAR_ZERO = 0.1
"""Shares do not apply where the mean target is under this fraction of its typical size."""
_SHAPLEY_PREDICTIONS = 30_000_000  # Coalitions times records; chosen for speed.


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The contributions on one basis, in the target's unit. Rows are draws, or records."""

    factual: Floats
    base: Floats
    type1: Floats
    type2: Floats

    @classmethod
    def of(cls, worth: Floats) -> "Decomposition":
        """From the worth of `main_coalitions`, one a column."""
        factual, base = worth[:, :1], worth[:, 1:2]
        without, alone = np.hsplit(worth[:, 2:], 2)
        return cls(factual, base, factual - without, alone - base)

    def raw(self, kind: ContributionKind) -> Floats:
        return {"type1": self.type1, "type2": self.type2, "mean": (self.type1 + self.type2) / 2}[
            kind
        ]

    def scale(self, kind: ContributionKind) -> Floats:
        """The factor that makes contributions fit between the base and the factual mean."""
        parts, room = self.raw(kind), self.factual - self.base
        claimed = parts.sum(axis=1, keepdims=True)
        # The estimate decides for all its draws, or the interval would mix two definitions.
        if (parts[0] < -1e-9 * np.abs(parts[0]).sum()).any():
            return np.ones_like(room)
        too_much = (claimed > room) & (room > 0)
        return np.where(too_much, room / np.where(too_much, claimed, 1), 1.0)

    def normalized(self, kind: ContributionKind = "mean") -> Floats:
        return self.raw(kind) * self.scale(kind)


@dataclass(frozen=True, eq=False)
class Contributions:
    """Columns follow the drivers, or their `pairs`; rows are as in `Estimates`."""

    bases: dict[Basis, Decomposition]
    pairs: list[tuple[str, str]]
    synergy: dict[Basis, Floats]
    shapley: Floats
    shapley_error: float
    """The largest standard error from sampling orders, or 0 where the values are exact."""
    shares_apply: bool
    paths: EffectPaths | None = None
    """The direct and indirect parts of Type 1, where variables feed each other."""

    @property
    def factual(self) -> float:
        """v(N): the mean prediction, which shares are fractions of."""
        return float(self.bases["data"].factual[0, 0])

    @property
    def final(self) -> Estimates:
        """Final contributions in the target's unit, with the final base last."""
        data, model = self.bases["data"], self.bases["model"]
        to_data = data.factual / model.factual if self.shares_apply else 1.0
        parts = (data.normalized() + model.normalized() * to_data) / 2
        return Estimates(np.hstack([parts, data.factual - parts.sum(axis=1, keepdims=True)]))

    @property
    def final_shares(self) -> Estimates:
        whole = self.bases["data"].factual if self.shares_apply else np.nan
        return Estimates(self.final.rows / whole)

    @property
    def mean_synergy(self) -> Estimates:
        return Estimates((self.synergy["data"] + self.synergy["model"]) / 2)


def keeping(model: DriverModel, factual: Collection[str]) -> Scenario:
    """The scenario in which every other driver is neutral."""
    return {name: level for name, level in model.neutral.items() if name not in factual}


def contributions(
    model: DriverModel, records: Records, all_dates: tuple[DriverModel, Records] | None = None
) -> Contributions:
    """For a window, `all_dates` has the model and the records of its groups over all dates."""
    drivers, evidence = records.settings.drivers, all_dates or (model, records)
    places = np.array(list(combinations(range(len(drivers)), 2)), int).reshape(-1, 2)
    pairs = [(drivers[first], drivers[second]) for first, second in places]
    main = main_coalitions(drivers)
    scenarios = [keeping(model, kept) for kept in (*main, *pairs)]

    def on(basis: Basis) -> tuple[Decomposition, Floats]:
        worth = model.expect(scenarios, basis=basis).rows
        parts = Decomposition.of(worth[:, : len(main)])
        joint = worth[:, len(main) :] - parts.base - parts.type2[:, places].sum(axis=2)
        # Drivers that simply add leave only rounding error, which must not rank as synergy.
        joint = np.where(np.abs(joint) > 1e-11 * np.abs(worth).max(), joint, 0.0)
        type1, type2 = (with_unknown_splits(part, records) for part in (parts.type1, parts.type2))
        parts = replace(parts, type1=type1, type2=type2)
        return parts, with_unseen_synergy(joint, *evidence, places, records)

    distinct = {basis: on(basis) for basis in model.bases}
    bases: dict[Basis, Decomposition] = {}
    synergy: dict[Basis, Floats] = {}
    for basis in BASES:
        bases[basis], synergy[basis] = distinct.get(basis, distinct["data"])
    values, error = _shapley(model, records)
    values = with_unknown_splits(values, records)
    shares_apply = abs(bases["data"].factual[0, 0]) > NEAR_ZERO * np.abs(records.target).mean()
    paths = EffectPaths.of(model, bases["data"].type1)
    return Contributions(bases, pairs, synergy, values, error, bool(shares_apply), paths)


def main_coalitions(drivers: Sequence[str]) -> list[set[str]]:
    """Everybody, nobody, all but each driver, and each driver alone."""
    everybody = set(drivers)
    return [everybody, set(), *(everybody - {d} for d in drivers), *({d} for d in drivers)]


def _shapley(model: DriverModel, records: Records) -> tuple[Floats, float]:
    # Players in order of content, so that sampled orders do not depend on the user's order.
    drivers = records.settings.drivers
    players = np.array([name for name in records.ranked if name in drivers], object)

    def game(coalitions: Flags) -> Floats:
        return model.expect([keeping(model, set(players[kept])) for kept in coalitions]).rows

    affordable = int(np.clip(_SHAPLEY_PREDICTIONS // len(records), 128, 1024))
    values, error = shapley.solve(game, len(players), most_coalitions=affordable)
    return values[:, [list(players).index(name) for name in drivers]], float(error[0].max())
