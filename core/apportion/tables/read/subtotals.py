"""Rows within a table that each add up a group of others: a region's, or a period's."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from apportion.tables.kinds.vocabulary import MAYBE_TOTAL, SURE_TOTAL
from apportion.tables.read.cells import Cells, distinct, flags

_ROUNDING = 1e-4
"""How far a printed total may be from the sum of its printed parts, as a share."""
_FEWEST_PARTS = 1.25
"""Rows to a total, on average. Labels that are about equally common are just categories."""
_MOST_LABELS = 8


def subtotals(labels: Cells, others: Sequence[Cells], amounts: np.ndarray) -> np.ndarray:
    """The rows called "North Total", "All" or nothing, if some amount shows that all are sums.

    `amounts` has a row for each column of numbers. Quick tests of all of them come first.
    """
    texts, places = distinct(labels)
    sure, named = (
        np.append(flags(pc.match_substring_regex(texts, pattern)), False)
        for pattern in (SURE_TOTAL, MAYBE_TOTAL)
    )
    named &= ~sure
    found = _closing_runs(named[places], ~(named | sure)[places], amounts)
    named |= np.append(flags(pc.equal(texts, "--")), True)  # The last place is the empty cell's.
    places = np.where(places < 0, len(texts), places).astype(np.intp)
    uses = np.bincount(places, minlength=len(named))
    sums = np.array([np.bincount(places, values, len(named)) for values in amounts])
    for label in np.flatnonzero(named)[:_MOST_LABELS]:
        own = np.arange(len(named)) == label
        # The other such labels may be totals too, or a campaign called "All Stars".
        for summed in (~(named | sure), ~(own | sure)):
            if uses @ summed < _FEWEST_PARTS * uses[label]:
                continue
            whole, printed = sums @ summed, sums[:, label]
            # Totals add up to the whole, or to twice that with a grand total among them.
            fit = (whole != 0) & (_is_close(whole, printed) | _is_close(2 * whole, printed))
            for values in amounts[fit]:
                rows, parts = own[places], summed[places]
                found |= rows & any(_are_sums(values, rows, parts, g) for g in _keys(others, rows))
    return found


def _closing_runs(named: np.ndarray, parts: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """A pivot table puts each subtotal right below its rows, or right above them."""
    for way in (1, -1):
        closing: np.ndarray = named[::way] & np.append(False, ~named[::way][:-1])
        if np.count_nonzero(closing) < 2:
            continue
        ordered, first = amounts[:, ::way], int(np.argmax(closing))
        fit = _is_close(ordered[:, :first] @ parts[::way][:first], ordered[:, first])
        for values in ordered[fit]:
            if _are_sums(values, closing, parts[::way], np.cumsum(named[::way]) - named[::way]):
                return closing[::way]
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
