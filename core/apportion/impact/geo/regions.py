"""A table's regions: laid out by period, and found by name."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Flags
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.geo.settings import RegionSettings
from apportion.impact.panel.data import LongTable
from apportion.results import Check
from apportion.tables.columns import quoted


def by_region(table: pd.DataFrame, settings: RegionSettings, *others: str | None) -> LongTable:
    roles = settings.region, settings.period, settings.metric
    columns.require_one_role_each(table, [*roles, *others])
    return LongTable(table, *roles, settings.gaps, settings.blanks, settings.dated_by)


def region_names(units: Iterable[object]) -> "pd.Index[str]":
    return pd.Index([columns.label_text(unit) for unit in units])


def named(regions: "pd.Index[str]", names: Sequence[str], setting: str) -> Flags:
    """Spaces and letter case count only where two regions differ by nothing else."""
    found = np.zeros(len(regions), dtype=bool)
    plain = regions.map(columns.plain_label)
    for name in names:
        matches = regions == name if name in regions else plain == columns.plain_label(name)
        if not matches.any():
            raise InputError(
                f"There is no region “{name}” among {quoted(regions)}.", setting=setting
            )
        found |= matches
    return found


def require_apart(regions: "pd.Index[str]", both: Flags, roles: str, setting: str) -> None:
    if both.any():
        raise InputError(f"{quoted(regions[both])} cannot be both {roles}.", setting=setting)


def left_out_checks(regions: "pd.Index[str]") -> list[Check]:
    seen = f"Left out {quoted(regions)}, as chosen."
    return [Check("Regions", "pass", seen)] if len(regions) else []
