"""Rows within a table that each add up a group of others: a region's, or a period's."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pyarrow.compute as pc

from apportion.tables.cells import Cells, distinct, flags
from apportion.tables.kinds.total_labels import MAYBE_TOTAL, SURE_TOTAL

_ROUNDING = 1e-4
"""How far a printed total may be from the sum of its printed parts, as a share."""
_MOST_LABELS = 8


def subtotals(labels: Cells, others: Sequence[Cells], amounts: Sequence[np.ndarray]) -> np.ndarray:
    """The rows called "North Total", "All" or nothing, if some amount shows that all are sums."""
    texts, places = distinct(labels)
    is_sure, is_named = (
        np.append(flags(pc.match_substring_regex(texts, pattern)), False)[places]
        for pattern in (SURE_TOTAL, MAYBE_TOTAL)
    )
    is_named &= ~is_sure
    found = _closing_runs(is_named, ~(is_named | is_sure), amounts)
    is_named |= flags(pc.equal(labels, "--").fill_null(True))
    for label in np.unique(places[is_named])[:_MOST_LABELS]:
        rows = places == label
        # The other such labels may be totals too, or a campaign called "All Stars".
        for parts, values in product((~(is_named | is_sure), ~(rows | is_sure)), amounts):
            whole = values @ parts
            if whole and _is_close(values @ rows / whole, np.array([1, 2])).any():
                # They add up to the whole, or to twice that with a grand total among them.
                found |= rows & any(_are_sums(values, rows, parts, g) for g in _keys(others, rows))
    return found


def _closing_runs(
    named: np.ndarray, parts: np.ndarray, amounts: Sequence[np.ndarray]
) -> np.ndarray:
    """A pivot table puts each subtotal right below its rows, or right above them."""
    for way in (1, -1) if np.count_nonzero(named) > 1 else ():
        runs = (np.cumsum(named[::way]) - named[::way])[::way]
        closing: np.ndarray = named & np.append(False, ~named[::way][:-1])[::way]
        if any(_are_sums(values, closing, parts, runs) for values in amounts):
            return closing
    return np.zeros(len(named), bool)


def _keys(columns: Sequence[Cells], rows: np.ndarray) -> Iterator[np.ndarray]:
    """Groups by each column whose values the rows share with others, and by those together."""
    together = np.zeros(len(rows), np.int64)
    for column in columns:
        places = distinct(column)[1].astype(np.int64) + 1
        given = places[rows & (places > 0)]
        if len(given) and np.isin(given, places[~rows]).all():
            together = np.unique(together * (places.max() + 1) + places, return_inverse=True)[1]
            yield from (places, together)


def _are_sums(values: np.ndarray, rows: np.ndarray, parts: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each of the rows is the sum of its group's parts, or of all, and not by chance."""
    own = values * parts
    sums, terms = (np.bincount(groups, each)[groups[rows]] for each in (own, own != 0))
    fits, is_grand = _is_close(sums, values[rows]), _is_close(own.sum(), values[rows])
    return bool((fits | is_grand).all() and np.count_nonzero(fits & (terms > 1)) > 1)


def _is_close(total: np.ndarray, printed: np.ndarray) -> np.ndarray:
    return np.asarray(np.isclose(total, printed, rtol=_ROUNDING, atol=0))
