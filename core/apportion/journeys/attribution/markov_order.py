"""Choosing the order of the Markov chain on held-out journeys."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys, sums
from apportion.stats import markov

HIGHEST_TRIED = 4
MOST_TOUCHES = 1_000_000
MOST_WORK = 3_000_000
"""States × channels, past which solving an order would take longer than all other methods."""
_BACKING = (3.0, 30.0, 500.0)
"""How many visits' worth of the order below a state's own counts are mixed with."""


class OrderChoice(NamedTuple):
    order: int
    highest_tried: int


def choose_order(paths: Journeys) -> OrderChoice:
    """Go up an order while that predicts held-out steps better, by two standard errors."""
    paths = next(paths.in_batches(MOST_TOUCHES))  # Grouped paths lie in random order.
    scored = np.array(paths.draw_counts(0.3))
    fitted = np.array([paths.conversions, paths.nulls]) - scored
    outcomes = len(paths.channels) + 2
    moving, ending = np.full(outcomes, 1 / outcomes), np.full((2, 1), 1 / outcomes)
    best = np.zeros(0)
    for order, (states, moves) in enumerate(pairwise(markov.levels(paths)), start=1):
        if order > 1 and len(states.channel) * len(paths.channels) > MOST_WORK:
            return OrderChoice(order - 1, order - 1)
        chain = markov.Chain(paths, states, moves)
        shorter_move = moves.channel + 1 if order == 1 else moves.shorter
        backing = moving[shorter_move], ending[:, states.shorter]
        trials = [_predict(chain, fitted, *backing, weight) for weight in _BACKING]
        fits = [
            np.log(ends[:, chain.last_states]) + chain.by_path @ np.log(m) for m, ends in trials
        ]
        pick = int(np.argmax([np.sum(scored * fit) for fit in fits]))
        if order > 1:
            gain = fits[pick] - best
            if np.sum(scored * gain) <= 2 * np.sqrt(np.sum(scored * gain**2)):
                return OrderChoice(order - 1, order)
        if order == HIGHEST_TRIED:
            break
        (moving, ending), best = trials[pick], fits[pick]
    return OrderChoice(HIGHEST_TRIED, HIGHEST_TRIED)


def _predict(
    chain: markov.Chain, counts: Floats, moving: Floats, ending: Floats, weight: float
) -> tuple[Floats, Floats]:
    """The chance of each move, and of each state's two endings."""
    made = chain.made(counts.sum(axis=0))
    ended = np.array([chain.ended(each) for each in counts])
    visits = sums(chain.moves.source, made, ended.shape[1]) + ended.sum(axis=0) + weight
    return (made + weight * moving) / visits[chain.moves.source], (ended + weight * ending) / visits
