"""Programmes that a unit began before it had enough history for a forecast.

They cannot be measured there, but they are part of the baseline from which its later ones can.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.impact.baselines.forecast import SHORTEST_HISTORY
from apportion.impact.panel.data import Panel
from apportion.results import Check


class Measurable(NamedTuple):
    panel: Panel
    starts: Ints
    """Units × programmes. One that is part of the baseline never starts."""
    early: Flags
    """Units × programmes."""


def measurable(panel: Panel, starts: Ints) -> Measurable:
    """Each unit's history runs from its last early programme to the first of the others."""
    periods, units = len(panel.timeline), np.arange(len(starts))
    known = np.pad(panel.seen.cumsum(axis=1, dtype=np.int16), ((0, 0), (1, 0)))
    history = np.take_along_axis(known, starts.clip(0), axis=1)
    early, spent = np.zeros(starts.shape, dtype=bool), np.zeros(len(starts), dtype=np.int16)
    for programme in np.argsort(starts, axis=1).T:
        before = history[units, programme]
        is_early = (before - spent < SHORTEST_HISTORY) & (before < known[:, -1])
        early[units, programme], spent = is_early, np.where(is_early, before, spent)
    later = np.where(early, periods, starts)
    # With no later programme a unit counts as untreated, if the early one ran on all its rows.
    used = (later.min(axis=1) < periods) | (spent == 0)
    starts = np.where(used[:, None], later, starts)
    values = np.where(used[:, None] & (known[:, 1:] <= spent[:, None]), np.nan, panel.values)
    return Measurable(replace(panel, values=values, start=starts.min(axis=1)), starts, early)


def early_text(early: Flags, names: list[str]) -> str:
    """For the headline."""
    where = [
        f"{name} in {wording.count(int(units), 'unit')}"
        for name, units in zip(names, early.sum(axis=0), strict=True)
        if units
    ]
    return f" That leaves out {wording.listing(where)}, begun too early to measure." * bool(where)


def early_checks(early: Flags, period: str) -> list[Check]:
    if not early.any():
        return []
    seen = (
        f"In {wording.count(int(early.any(axis=1).sum()), 'unit')}, a programme began without "
        f"{wording.count(SHORTEST_HISTORY, period)} of history. There it is part of the baseline, "
        "and later programmes are credited with what they add to it."
    )
    return [Check("Early start", "review", seen, "Add earlier data to measure it too.")]
