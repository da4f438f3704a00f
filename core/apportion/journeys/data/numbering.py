"""Channels with equally many touches, told apart by where they stand and not by their names.

Splits, tie breaks and first weights follow the channels' codes, so a name must never decide one.
"""

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, random_keys

_ROUNDS = 3
"""Each tells channels apart by neighbours one path further off."""


def with_ties_settled(paths: Journeys, touches: Floats) -> Journeys:
    """Grouped paths, whose channels come busiest first and have these `touches`."""
    colour = _ranks(-touches)
    is_tied = np.bincount(colour)[colour] > 1
    if not is_tied.any():
        return paths
    some = paths.take(np.unique(paths.owner[is_tied[paths.codes]]))
    places = random_keys(int(some.lengths.max(initial=0)), seed=1)[some.position]
    value = some.nulls if some.value is None else some.value
    # Single precision hides the order in which rows were added up.
    outcomes = pd.DataFrame(np.column_stack([some.conversions, some.nulls, value]), dtype="float32")
    for _ in range(_ROUNDS):
        prints = pd.util.hash_pandas_object(outcomes, index=False).to_numpy().copy()
        np.add.at(prints, some.owner, random_keys(len(colour))[colour[some.codes]] * places)
        met = np.zeros(len(colour), np.uint64)
        np.add.at(met, some.codes, pd.util.hash_array(prints[some.owner] + places))
        colour = _ranks(colour * len(colour) + _ranks(met))
    # Channels that are still alike can swap names unnoticed, if their neighbours swap with them.
    codes = some.take(np.argsort(prints)).codes
    first_met = np.zeros(len(colour), np.int64)
    seen, first = np.unique(codes, return_index=True)
    first_met[seen] = first
    return paths.renumbered(np.lexsort((first_met, colour))).grouped()


def _ranks(values: np.ndarray) -> Ints:
    return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)
