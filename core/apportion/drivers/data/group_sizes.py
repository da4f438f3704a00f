"""How large each group of a panel is, and which amounts grow with that size."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.tables import as_numbers
from apportion.tables.kinds.quantities import MOST_REFUNDS
from apportion.wording import listing

_LEAST_SPREAD = 1.5
"""A judgement: among groups that are closer in size than this, a price can follow it by chance."""


def group_sizes(kept: pd.DataFrame, source: pd.DataFrame, settings: DriverSettings) -> Floats:
    """By the group's code: its mean of the size column, or else of the target."""
    if settings.group is None:
        if settings.size:
            raise InputError("A column of sizes needs a group column.", setting="size")
        return np.ones(1)
    groups = kept[settings.group]
    if settings.size is None:
        return kept[settings.target].abs().groupby(groups, observed=False).mean().to_numpy()
    given = as_numbers(source[settings.size]).iloc[kept.index].set_axis(kept.index)
    sizes = given.groupby(groups, observed=False).mean()
    if lacking := list(sizes.index[~(sizes > 0)]):
        raise InputError(
            f"“{settings.size}” must give each group a size above 0, and does not for "
            f"{listing(lacking)}.",
            setting="size",
        )
    return np.asarray(sizes, float)


def grows_with_size(values: Floats, groups: Ints, sizes: Floats) -> bool:
    """Whether the groups' means are more alike once divided by the groups' sizes."""
    if np.mean(values < 0) > MOST_REFUNDS or np.ptp(sizes) == 0:
        return False
    means = pd.DataFrame({"value": values, "size": sizes}).groupby(groups).mean()
    logs = np.log(means[(means > 0).all(axis=1)].to_numpy())
    return len(logs) > 1 and bool(np.var(logs[:, 0] - logs[:, 1]) < np.var(logs[:, 0]))


def sized_amounts(
    kept: pd.DataFrame, names: Iterable[str], groups: Ints, sizes: Floats
) -> dict[str, Floats]:
    """Each amount that grows with size: by the group's code, its mean against that of all."""
    if sizes.max() < _LEAST_SPREAD * sizes.min():
        return {}
    found = {}
    for name in names:
        values = kept[name].to_numpy(float)
        if grows_with_size(values, groups, sizes[groups]):
            means = (np.bincount(groups, values) / np.bincount(groups)).clip(0)
            found[name] = means / means[groups].mean()
    return found
