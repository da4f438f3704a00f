"""Each paid driver's ROI beside its prior, and period by period. In the target's unit."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.drivers.model import DriverModel, Estimates, lost_in
from apportion.drivers.records import Records
from apportion.drivers.settings import Level
from apportion.drivers.window import stretches

# Judgements. Data that narrow the prior to 0.7 of its width have as much say as the prior itself.
_HARDLY_NARROWED = 0.7
_HARDLY_SHIFTED = 0.25  # Of the prior's width.
_WIDTH = (0.1, 0.5, 0.9)  # Short of the tails, which a few hundred draws do not fix.
_ONE_SIDED = 0.25  # Below this, spend above and below the neutral level mostly cancels out.


class Update(NamedTuple):
    """Draws of one ROI, before and after the driver's own records had their say."""

    prior: Floats
    posterior: Floats

    @property
    def hardly_moved(self) -> bool:
        (low, middle, high), after = (np.quantile(draws, _WIDTH) for draws in self)
        is_as_wide = after[2] - after[0] > _HARDLY_NARROWED * (high - low)
        return bool(is_as_wide and abs(after[1] - middle) < _HARDLY_SHIFTED * (high - low))


def roi_draws(model: DriverModel, records: Records, source: pd.DataFrame) -> Estimates:
    """Type 1 over the spend above the neutral level, in the order of `records.unit_costs`."""
    spends = np.array([_spend(model, records, source, name) for name in records.unit_costs])
    return Estimates(_lost(model, records, model.neutral) / np.where(spends > 0, spends, np.nan))


def spends_above_neutral(model: DriverModel, records: Records, source: pd.DataFrame) -> Floats:
    """Per record, for every driver. NaN for one without a cost, or without an ROI."""
    spends = np.full(len(records.settings.drivers), np.nan)
    for j, name in enumerate(records.settings.drivers):
        if name in records.unit_costs and name not in model.left_out:
            departures = records.table[name] - float(model.neutral[name])
            if departures.mean() >= _ONE_SIDED * departures.abs().mean():
                spends[j] = np.nan_to_num(_spend(model, records, source, name))
    return spends


def updates(model: DriverModel, records: Records) -> dict[str, Update]:
    """The prior is on the ROI of all of a spend, whatever its neutral level."""
    if not model.roi_priors:
        return {}
    lost = _lost(model, records, dict.fromkeys(records.unit_costs, 0.0))[1:]
    return {
        name: Update(model.roi_priors[name], draws / (price * records.table[name].mean()))
        for (name, price), draws in zip(records.unit_costs.items(), lost.T, strict=True)
        if name in model.roi_priors
    }


def roi_by_period(
    model: DriverModel, records: Records, source: pd.DataFrame
) -> dict[str, Estimates]:
    return {
        label: roi_draws(model.within(positions), records.subset(positions), source)
        for label, positions in stretches(records)
    }


def _lost(model: DriverModel, records: Records, levels: Mapping[str, Level]) -> Floats:
    """What goes with each paid driver at its level."""
    drivers = records.settings.drivers
    lost = lost_in(model, ({n: levels.get(n, model.neutral[n])} for n in drivers))
    lost = with_unknown_splits(lost, records)
    return lost[:, [drivers.index(name) for name in records.unit_costs]]


def _spend(model: DriverModel, records: Records, source: pd.DataFrame, name: str) -> float:
    above = float(records.table[name].mean()) - float(model.neutral[name])
    return records.unit_cost(name, source) * above
