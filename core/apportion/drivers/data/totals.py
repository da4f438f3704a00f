"""Columns that are sums of other columns."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.results import Check
from apportion.wording import listing

_ROUNDING = 0.01  # Of a spread, or of a weight of 1.
_MOST_ROWS = 2000  # An identity that holds in these holds in all.


def signs_of_parts(whole: Floats, parts: pd.DataFrame) -> "pd.Series[float]":
    """The signs of the columns that add up to `whole`, but for rounding. All are centred."""
    spreads = parts.std(ddof=0).to_numpy()
    weights = np.linalg.lstsq(parts.to_numpy() / spreads, whole)[0] / spreads
    signs = np.where(np.abs(np.abs(weights) - 1) < _ROUNDING, np.sign(weights), 0)
    is_exact = (whole - parts.to_numpy() @ signs).std() < _ROUNDING * whole.std()
    found: pd.Series[float] = pd.Series(signs, parts.columns)[(signs != 0) & is_exact]
    return found


def totals_among(table: pd.DataFrame) -> dict[str, list[str]]:
    """Each amount that is the sum of two or more of the others, with those parts."""
    sample = table.iloc[:: -(-len(table) // _MOST_ROWS)].select_dtypes("number").astype(float)
    sample = sample.dropna().loc[:, lambda rows: (rows.nunique() > 2) & (rows.mean() > 0)]
    if not 2 < sample.shape[1] < len(sample) or np.linalg.eigvalsh(sample.corr())[0] > _ROUNDING**2:
        return {}
    # From the smallest up, so that a total is made of parts and never of subtotals.
    centred, found = sample - sample.mean(), {}
    smaller: list[str] = []
    for name in sample.mean().sort_values(kind="stable").index:
        signs = signs_of_parts(centred[name].to_numpy(), centred[smaller]) if smaller[1:] else None
        if signs is not None and len(signs) > 1 and (signs > 0).all():
            found[name] = [part for part in table.columns if part in signs.index]
        else:
            smaller.append(name)
    return found


def total_checks(totals: Mapping[str, list[str]]) -> Iterator[Check]:
    for name, parts in totals.items():
        seen = f"“{name}” is the sum of {listing(parts, most=20)}, so it is left out."
        yield Check("Set aside", "review", seen, "To credit the total, leave out its parts.")
