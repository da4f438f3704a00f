"""What training leaves behind, and how it is kept: as a table of numbers, never as a pickle."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.names import in_order_of_names
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.journeys.hazard.moments import DATE
from apportion.journeys.neural.settings import NETWORK_TITLES, Kind, SequenceSettings

if TYPE_CHECKING:
    from apportion.journeys.neural.network import SequenceNetwork

PREFIX = "sequences-"
"""Of the names of weights."""
_VERSION, _BY_NAME = 3, 2
"""Raise the first when saved weights would mean something else. Projects may still hold weights of
version 2, which knew channels in the order of their names."""
_digests: "WeakKeyDictionary[Journeys, dict[bool, str]]" = WeakKeyDictionary()


class LearningCurve(NamedTuple):
    """The log loss after each round."""

    training: tuple[float, ...]
    validation: tuple[float, ...]
    kept: int
    """The round whose weights were kept, counting from 1."""


@dataclass(frozen=True, eq=False)
class Trained:
    scored: "SequenceNetwork"
    """It has not seen the held-out users. All scores come from it."""
    final: "SequenceNetwork"
    """The same, trained on with every user. All credit comes from it."""
    curve: LearningCurve
    seconds: float

    def as_table(self) -> pd.DataFrame:
        parts = {
            "scored": np.r_[self.scored.slope, self.scored.shift, self.scored.moves],
            "final": np.r_[self.final.slope, self.final.shift, self.final.moves],
            "training": np.array(self.curve.training),
            "validation": np.array(self.curve.validation),
            "record": np.array([self.curve.kept, self.seconds]),
        }
        names = np.repeat(list(parts), [len(values) for values in parts.values()])
        return pd.DataFrame(
            {"part": names, "value": np.concatenate([*parts.values()], dtype=float)}
        )

    @classmethod
    def from_table(cls, table: pd.DataFrame, untrained: "SequenceNetwork") -> "Trained":
        def network(values: Floats) -> "SequenceNetwork":
            moves = values[2:].astype(np.float32).reshape(untrained.moves.shape)
            return replace(untrained, slope=float(values[0]), shift=float(values[1]), moves=moves)

        try:
            values = np.asarray_chkfinite(table["value"], float)
            part = {name: values[rows] for name, rows in table.groupby("part").indices.items()}
            kept, seconds = part["record"]
            curve = LearningCurve(tuple(part["training"]), tuple(part["validation"]), int(kept))
            return cls(network(part["scored"]), network(part["final"]), curve, float(seconds))
        except (KeyError, ValueError) as error:
            title = NETWORK_TITLES[untrained.layout.kind]
            raise InputError(
                f"The saved weights of {title} are damaged. Train with another seed."
            ) from error


def weight_names(
    journeys: Journeys, settings: SequenceSettings, kept: Collection[str] = ()
) -> Mapping[Kind, str]:
    """Where each network's weights are among those `kept`, or will be.

    Other journeys or settings give other names.
    """
    by_name = go_by_name(journeys, kept)
    start, end = f"{PREFIX}{_BY_NAME if by_name else _VERSION}", _digest(journeys, by_name)
    choices = f"{settings.hidden_units}-{settings.most_rounds}-{settings.seed}"
    return {kind: f"{start}-{kind}-{choices}-{end}" for kind in settings.networks}


def why_outdated(
    prepared: PreparedJourneys, settings: SequenceSettings, kept: Collection[str]
) -> str:
    """Where networks were trained on the whole journeys of a log that calls for the hazard."""
    if prepared.timelines is None:
        return ""
    if set(kept).isdisjoint(weight_names(prepared.journeys, settings, kept).values()):
        return ""
    return (
        "The saved networks learned from whole journeys, but this log calls for a model of the "
        "hazard, so they have to be trained again."
    )


def go_by_name(journeys: Journeys, kept: Collection[str]) -> bool:
    """Whether these journeys have weights of version 2. New networks then go the same way."""
    old = [name for name in list(kept) if name.startswith(f"{PREFIX}{_BY_NAME}-")]
    return any(name.endswith(_digest(journeys, True)) for name in old)


def _digest(journeys: Journeys, by_name: bool) -> str:
    known = _digests.setdefault(journeys, {})
    if by_name not in known:
        journeys, traits = in_order_of_names(journeys) if by_name else journeys, journeys.traits
        names = journeys.channels, None if traits is None else traits.dtypes.map(str).to_dict()
        digest = hashlib.sha256(repr(names).encode())
        if traits is not None and DATE in traits:
            digest.update(b"2")  # The version of the baseline hazard, which whole journeys lack.
        paths = journeys.codes, journeys.offsets, journeys.conversions, journeys.nulls
        rows = None if traits is None else pd.util.hash_pandas_object(traits, index=False)
        for part in (*paths, journeys.ages, journeys.user, rows):
            digest.update(b"none" if part is None else np.ascontiguousarray(part).data)
        known[by_name] = digest.hexdigest()[:32]
    return known[by_name]
