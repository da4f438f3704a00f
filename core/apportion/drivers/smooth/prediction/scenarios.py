"""Scenarios as weighted sums of a few standard settings, so that their parts can be cached."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, TypeAlias

from apportion.drivers.model import KNOTS_TO_ONE, Averaging, PerRecord, Scaled, Scenario
from apportion.drivers.settings import Level
from apportion.drivers.smooth.model.variables import Variable
from apportion.errors import InputError

Intervention: TypeAlias = (
    tuple[Literal["factor", "level", "average"], float] | tuple[Literal["values"], PerRecord]
)
"""The level of a category is its code."""
Blend: TypeAlias = tuple[tuple[Intervention, float], ...]

FACTUAL: Intervention = ("factor", 1.0)


def blends_of(
    scenario: Scenario, variables: Mapping[str, tuple[int, Variable]]
) -> dict[int, Blend]:
    """The variables that change, in order. A factor between knots is a cubic blend of four."""
    blends: dict[int, Blend] = {}
    for name, change in scenario.items():
        if name not in variables:
            raise InputError(f"“{name}” is neither a driver nor a confounder of this model.")
        j, variable = variables[name]
        if isinstance(change, Averaging):
            blends[j] = ((("average", change.level), 1.0),)
        elif isinstance(change, PerRecord):
            blends[j] = ((("values", change), 1.0),)
        elif not isinstance(change, Scaled):
            blends[j] = ((("level", _number(change, variable)), 1.0),)
        elif variable.categories is not None:
            raise InputError(f"“{name}” holds categories, which cannot be scaled.")
        elif change.factor != 1:
            blends[j] = _blend(float(change.factor))
    return dict(sorted(blends.items()))


def is_scaled(blends: Mapping[int, Blend]) -> bool:
    return any(kind == "factor" for blend in blends.values() for (kind, _), _ in blend)


def _number(level: Level, variable: Variable) -> float:
    if variable.categories is None:
        return float(level)
    if str(level) not in variable.categories:
        raise InputError(f"“{variable.name}” is never “{level}” in the fitted records.")
    return float(variable.categories.tolist().index(str(level)))


@lru_cache(4096)
def _blend(factor: float) -> Blend:
    if factor == 0:
        return ((("level", 0.0), 1.0),)
    position = math.sqrt(abs(factor)) * KNOTS_TO_ONE
    if factor < 0 or position < 2 or position.is_integer():
        return ((("factor", factor), 1.0),)
    knot = int(position)
    t = position - knot
    weights = (
        -t * (t - 1) * (t - 2) / 6,
        (t + 1) * (t - 1) * (t - 2) / 2,
        -(t + 1) * t * (t - 2) / 2,
        (t + 1) * t * (t - 1) / 6,
    )
    return tuple(
        (("factor", (k / KNOTS_TO_ONE) ** 2), weight) for k, weight in enumerate(weights, knot - 1)
    )
