from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.stats import markov

ROWS = st.lists(
    st.tuples(st.lists(st.integers(0, 3), max_size=6), st.integers(0, 5), st.integers(0, 5)),
    min_size=1,
    max_size=12,
)


def paths_of(rows, channels=4, value=None):
    steps, conversions, nulls = zip(*rows, strict=True)
    return markov.Paths(
        channels=tuple(map(str, range(channels))),
        codes=np.array([code for path in steps for code in path], np.int64),
        offsets=np.cumsum([0, *map(len, steps)]),
        conversions=np.array(conversions, float),
        nulls=np.array(nulls, float),
        value=value,
    )


def conversions_by_definition(rows, order, removed):
    """Build the chain state by state, send a channel's states to null, and solve it afresh."""
    moves = Counter()
    for path, conversions, nulls in rows:
        states = [tuple(path[max(0, end - order) : end]) for end in range(len(path) + 1)]
        if path and conversions + nulls:
            for move in pairwise(states):
                moves[move] += conversions + nulls
            moves[states[-1], "conversion"] += conversions
            moves[states[-1], "null"] += nulls
    place = {state: i for i, state in enumerate(dict.fromkeys([(), *(a for a, _ in moves)]))}
    visits, system, converts = Counter(), np.eye(len(place)), np.zeros(len(place))
    for (source, _), weight in moves.items():
        visits[source] += weight
    for (source, target), weight in moves.items():
        if removed not in source and target == "conversion":
            converts[place[source]] += weight / visits[source]
        elif removed not in source and target != "null":
            system[place[source], place[target]] -= weight / visits[source]
    return visits[()] * np.linalg.solve(system, converts)[0]


@given(ROWS, st.integers(1, 4))
def test_removal_effects_match_the_definition(rows, order):
    whole = conversions_by_definition(rows, order, None)
    left = np.array([conversions_by_definition(rows, order, code) for code in range(4)])
    found = markov.attribute(paths_of(rows), order)
    assert found.removal_effects * whole == pytest.approx(whole - left, abs=1e-9)
    assert found.conversions.sum() == pytest.approx(whole)


@pytest.mark.parametrize("long_path", [[], list(np.random.default_rng(1).integers(0, 12, 400))])
def test_a_chain_too_large_to_invert_is_still_exact(long_path):
    rng = np.random.default_rng(0)
    rows = [(list(rng.integers(0, 12, rng.integers(1, 7))), i % 2, 1) for i in range(700)]
    rows.append((long_path, 1, 0))
    chain = markov.fit(paths_of(rows, 12), 3)
    assert len(chain.visits) > 800
    whole = conversions_by_definition(rows, 3, None)
    for code, effect in enumerate(markov.solve(chain)[0].removal_effects[:2]):
        assert effect == pytest.approx(1 - conversions_by_definition(rows, 3, code) / whole, 1e-9)


def test_value_follows_the_conversions_that_carry_it():
    paths = paths_of([([0], 10, 5), ([1], 10, 5)], 2, value=np.array([900.0, 100.0]))
    found = markov.attribute(paths)
    assert found.conversions == pytest.approx([10, 10])
    assert found.value == pytest.approx([900, 100])


def test_standard_errors_match_the_spread_over_reruns():
    rng = np.random.default_rng(0)
    steps = [list(rng.integers(0, 4, rng.integers(1, 6))) for _ in range(400)]

    def rerun():
        return paths_of([(s, rng.poisson(1 + 3 * (0 in s)), rng.poisson(9)) for s in steps])

    spread = np.std([markov.attribute(rerun(), 2) for _ in range(150)], axis=0)
    assert np.array(markov.solve(markov.fit(rerun(), 2))[1]) == pytest.approx(spread, rel=0.25)
