"""Each record's contributions, which average to the figures for the whole table."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.measures.contributions import (
    ContributionKind,
    Contributions,
    Decomposition,
    keeping,
    main_coalitions,
)
from apportion.drivers.measures.increments import OVERLAP
from apportion.drivers.model import DriverModel
from apportion.drivers.records import BASE, Records

Layer: TypeAlias = ContributionKind | Literal["final"]
_COLUMN_NAMES: dict[Layer, str] = {
    "final": "final",
    "mean": "normalized mean",
    "type1": "normalized type1",
    "type2": "normalized type2",
}


@dataclass(frozen=True, eq=False)
class Layers:
    each: Decomposition
    """A row a record, before any normalizing."""
    whole: Contributions

    @classmethod
    def of(cls, model: DriverModel, records: Records, whole: Contributions) -> "Layers":
        scenarios = [keeping(model, kept) for kept in main_coalitions(records.settings.drivers)]
        each = Decomposition.of(model.predict(scenarios).T)
        # Copies, for a view would keep the predictions of every scenario alive.
        return cls(
            Decomposition(each.factual.copy(), each.base.copy(), each.type1, each.type2), whole
        )

    @property
    def prediction(self) -> Floats:
        return self.each.factual[:, 0]

    def parts(self, layer: Layer) -> Floats:
        """Records × (the base, and then each driver). A row adds up to its prediction."""
        if layer == "final":
            drivers = _averaging(self._normalized("mean"), self.whole.final.value[:-1])
        else:
            drivers = self._normalized(layer)
        return np.column_stack([self.prediction - drivers.sum(axis=1), drivers])

    def _normalized(self, kind: ContributionKind) -> Floats:
        scaled: Floats = self.each.raw(kind) * self.whole.bases["data"].scale(kind)[0]
        return scaled


def per_record(layers: Layers, records: Records) -> pd.DataFrame:
    """In the order of the user's table. `row` counts its rows from 1."""
    settings, table, prediction = records.settings, records.table, layers.prediction
    order = np.argsort(table.index)
    columns = {"row": table.index.to_numpy() + 1}
    if settings.group:
        columns["group"] = table[settings.group].to_numpy()
    if settings.date:
        columns["date"] = records.times.to_numpy()
    actual = records.target
    columns |= {"actual": actual, "prediction": prediction, "residual": actual - prediction}
    has_shares = layers.whole.shares_apply & (np.abs(prediction) > 1e-3 * np.abs(actual).mean())
    whole = np.where(has_shares, prediction, np.nan)[order]
    columns = {name: values[order] for name, values in columns.items()}
    for layer, title in _COLUMN_NAMES.items():
        parts = dict(zip((BASE, *settings.drivers), layers.parts(layer).T[:, order], strict=True))
        columns |= {f"{name}: {title}": part for name, part in parts.items()}
        columns |= {f"{name}: {title} share": part / whole for name, part in parts.items()}
    for kind, raw in (("type1", layers.each.type1), ("type2", layers.each.type2)):
        named = zip(settings.drivers, raw.T[:, order], strict=True)
        columns |= {f"{name}: {kind}": part for name, part in named}
    base = layers.each.base[:, 0]
    columns[f"{OVERLAP}: type1"] = (prediction - base - layers.each.type1.sum(axis=1))[order]
    columns[f"{BASE}: type1"] = base[order]
    return pd.DataFrame(columns, copy=False)


def _averaging(parts: Floats, means: Floats) -> Floats:
    """The parts, moved so that they have these means.

    The network's model basis has no records of its own. Each record takes a share of the difference
    by the size of its part, so one in which a driver did nothing still gets nothing.
    """
    sizes = np.abs(parts)
    usual = sizes.mean(axis=0)
    weights = np.divide(sizes, usual, out=np.ones_like(sizes), where=usual > 0)
    moved: Floats = parts + weights * (means - parts.mean(axis=0))
    return moved
