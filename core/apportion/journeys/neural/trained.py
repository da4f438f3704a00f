"""What training leaves behind, and how it is kept: as a table of numbers, never as a pickle."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.journeys.journeys import Journeys
from apportion.journeys.neural.settings import NETWORK_TITLES, Kind, SequenceSettings

if TYPE_CHECKING:
    from apportion.journeys.neural.network import Network

PREFIX = "sequences-2-"
"""Of the names of weights. Raise the number when saved weights would mean something else."""
_digests: "WeakKeyDictionary[Journeys, str]" = WeakKeyDictionary()


class Curve(NamedTuple):
    """The log loss after each round."""

    training: tuple[float, ...]
    validation: tuple[float, ...]
    kept: int
    """The round whose weights were kept, counting from 1."""


@dataclass(frozen=True, eq=False)
class Trained:
    scored: "Network"
    """It has not seen the held-out users. All scores come from it."""
    final: "Network"
    """The same, trained on with every user. All credit comes from it."""
    curve: Curve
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
    def from_table(cls, table: pd.DataFrame, untrained: "Network") -> "Trained":
        def network(values: Floats) -> "Network":
            moves = values[2:].astype(np.float32).reshape(untrained.moves.shape)
            return replace(untrained, slope=float(values[0]), shift=float(values[1]), moves=moves)

        try:
            values = np.asarray_chkfinite(table["value"], float)
            part = {name: values[rows] for name, rows in table.groupby("part").indices.items()}
            kept, seconds = part["record"]
            curve = Curve(tuple(part["training"]), tuple(part["validation"]), int(kept))
            return cls(network(part["scored"]), network(part["final"]), curve, float(seconds))
        except (KeyError, ValueError) as error:
            title = NETWORK_TITLES[untrained.layout.kind]
            raise InputError(
                f"The saved weights of {title} are damaged. Train with another seed."
            ) from error


def weight_names(journeys: Journeys, settings: SequenceSettings) -> Mapping[Kind, str]:
    """Where each network's weights are kept. Other journeys or settings give other names."""
    choices = f"{settings.hidden_units}-{settings.most_rounds}-{settings.seed}"
    return {kind: f"{PREFIX}{kind}-{choices}-{_digest(journeys)}" for kind in settings.networks}


def _digest(journeys: Journeys) -> str:
    if journeys not in _digests:
        traits = journeys.traits
        names = journeys.channels, None if traits is None else traits.dtypes.map(str).to_dict()
        digest = hashlib.sha256(repr(names).encode())
        paths = journeys.codes, journeys.offsets, journeys.conversions, journeys.nulls
        rows = None if traits is None else pd.util.hash_pandas_object(traits, index=False)
        for part in (*paths, journeys.ages, journeys.user, rows):
            digest.update(b"none" if part is None else np.ascontiguousarray(part).data)
        _digests[journeys] = digest.hexdigest()[:32]
    return _digests[journeys]
