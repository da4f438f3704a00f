from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.drivers import StateOptions
from apportion.drivers.network import optimal_cuts
from apportion.drivers.network.states import discretize, read_cuts
from apportion.errors import InputError

METHODS = ["optimal", "equal_frequency", "equal_width", "tree"]


def squared_error(values, states):
    return ((values - states.values[states.codes(values)]) ** 2).sum()


@given(st.lists(st.integers(1, 40), min_size=6, max_size=14), st.integers(2, 4))
def test_optimal_states_match_an_exhaustive_search(numbers, count):
    values = np.sort(np.array(numbers, float))
    places = np.flatnonzero(np.diff(values)) + 1
    best = min(
        sum(part.var() * len(part) for part in np.split(values, cuts))
        for cuts in combinations(places, min(count - 1, len(places)))
    )
    found = discretize(values, StateOptions(count=count))
    assert squared_error(values, found) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("shape", ["normal", "lognormal", "exponential"])
def test_zooming_in_loses_nothing_to_the_full_search(shape, monkeypatch):
    values = getattr(np.random.default_rng(0), shape)(size=1500)
    zoomed = squared_error(values, discretize(values, StateOptions(count=8)))
    monkeypatch.setattr(optimal_cuts, "EXACT_UP_TO", 2000)
    assert zoomed == pytest.approx(squared_error(values, discretize(values, StateOptions(count=8))))


def test_optimal_states_of_a_normal_are_lloyd_and_maxs():
    values = np.random.default_rng(1).normal(size=400_000)
    states = discretize(values, StateOptions(count=4))
    assert states.cuts == pytest.approx([-0.9816, 0, 0.9816], abs=0.02)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [None, 2, 12])
def test_zero_stands_alone_and_no_other_state_is_small(method, count):
    rng = np.random.default_rng(2)
    values = rng.lognormal(0, 1.5, 2000) - 0.2
    values[:5] = 0
    states = discretize(values, StateOptions(method=method, count=count), np.log(values + 1))
    codes = states.codes(values)
    sizes = np.bincount(codes)
    assert sizes[states.zero] == 5
    assert np.delete(sizes, states.zero).min() >= 20
    assert len(sizes) <= max(count or 10, 3)  # Below zero, zero, and above it.
    assert states.values == pytest.approx(np.bincount(codes, values) / sizes)
    assert (np.diff(states.values) > 0).all()


def test_each_method_cuts_where_it_should():
    values = np.arange(1.0, 101) ** 2

    def cut(target=None, **options):
        return discretize(values, StateOptions(**options), target)

    assert np.bincount(cut(method="equal_frequency", count=4).codes(values)).tolist() == [25] * 4
    assert cut(method="equal_width", count=3).cuts == pytest.approx([3334, 6667])
    assert cut(1.0 * (values > 400), method="tree", count=2).cuts == pytest.approx([420.5])
    assert cut(method="manual", cuts=(900, 100, 1e9)).cuts.tolist() == [100, 900]


def test_more_records_earn_more_states():
    rng = np.random.default_rng(3)
    counts = [len(discretize(rng.normal(size=n), StateOptions()).values) for n in (50, 1000, 10**5)]
    assert counts[0] < counts[1] < counts[2] == 10


@pytest.mark.parametrize(
    ("text", "cuts"),
    [
        ("2,000 4,000", [2000, 4000]),
        ("250.5, 100,  $1,000", [100, 250.5, 1000]),
        ("1.000 2.500,5", [1000, 2500.5]),
        ("2 000; 4 000,5", [2000, 4000.5]),
        ("−3 0.5", [-3, 0.5]),
        (" ", []),
    ],
)
def test_cuts_are_read_as_a_files_numbers(text, cuts):
    assert read_cuts(text) == cuts


@pytest.mark.parametrize("text", ["2, six", "2 000 4 000", "1,2,3", "nan", "1 " * 100])
def test_cuts_that_are_not_plainly_numbers_are_refused(text):
    with pytest.raises(InputError):
        read_cuts(text)


@pytest.mark.parametrize("method", [*METHODS, "manual"])
@pytest.mark.parametrize("lowest", [-1, -6, -15])
def test_no_state_reaches_across_the_state_of_zero(method, lowest):
    values = np.r_[lowest, 0, np.random.default_rng(4).integers(lowest + 1, 20, 300)].astype(float)
    states = discretize(values, StateOptions(method=method, count=4, cuts=(5,)), values)
    assert len(states.values) <= 4
    assert states.values[states.zero] == 0
    assert (np.diff(states.codes(np.sort(values))) >= 0).all()
