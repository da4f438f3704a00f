from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from apportion.errors import DoesNotApplyError, InputError
from apportion.journeys import JourneySettings, analyse_journeys, prepare_journeys
from apportion.journeys.attribution import shapley as coalitions
from apportion.journeys.patterns import Audience
from apportion.journeys.settings import METHODS

DESCRIPTIVE = tuple(method for method in METHODS if method != "incremental")
COLUMNS = {"path": "path", "conversions": "won", "non_conversions": "lost"}


def table_of(rows):
    return pd.DataFrame(rows, columns=["path", "won", "lost"])


def analyse(table, **more):
    table = table if isinstance(table, pd.DataFrame) else table_of(table)
    return analyse_journeys(table, JourneySettings(**COLUMNS | {"methods": DESCRIPTIVE} | more))


def credit(result, method):
    return result.measure(method)["estimate"].to_dict()


def random_rows(count, channels, longest=6, seed=0):
    rng = np.random.default_rng(seed)
    paths = [rng.integers(0, channels, rng.integers(1, longest)) for _ in range(count)]
    return [
        (">".join(f"c{c}" for c in p), rng.poisson(1 + (0 in p)), rng.poisson(6)) for p in paths
    ]


@pytest.mark.parametrize(
    ("method", "more", "expected"),
    [
        ("first_touch", {}, [12, 0, 0, 2]),
        ("last_touch", {}, [0, 0, 0, 14]),
        ("last_non_direct", {}, [0, 0, 12, 2]),
        ("linear", {}, [3, 3, 3, 5]),
        ("u_shaped", {}, [6, 0, 0, 8]),
        ("u_shaped", {"middle_share": 0.2}, [4.8, 1.2, 1.2, 6.8]),
        ("time_decay", {"half_life": 1}, [0.8, 1.6, 3.2, 8.4]),
        ("shapley", {}, [3, 3, 3, 5]),
    ],
)
def test_each_rule_on_a_worked_example(method, more, expected):
    result = analyse([("a > b > c > Direct", 12, 0), ("Direct", 2, 0)], **more)
    assert result.measure(method)["estimate"].tolist() == pytest.approx(expected)


def test_shapley_is_the_mean_over_all_orders_of_joining():
    rates = {"a": 0.1, "b": 0.2, "c": 0.05, "ab": 0.4, "ac": 0.08, "bc": 0.3, "abc": 0.5, "": 0}
    expected = dict.fromkeys("abc", 0.0)
    for met in filter(None, rates):
        orders = list(permutations(met))
        for order in orders:
            for place, channel in enumerate(order):
                before, after = ("".join(sorted(order[:k])) for k in (place, place + 1))
                expected[channel] += 1e8 * (rates[after] - rates[before]) / len(orders)
    rows = [(">".join(met), 1e8 * rate, 1e8 * (1 - rate)) for met, rate in rates.items() if met]
    assert credit(analyse(rows), "shapley") == pytest.approx(expected, rel=1e-5)


def test_sampled_shapley_is_within_its_stated_error_of_the_exact_one(monkeypatch):
    paths = analyse(random_rows(400, 14, longest=14), methods=("linear",)).prepared.paths
    exact = coalitions.shapley_credit(paths)
    monkeypatch.setattr(coalitions, "_WORK", 1)
    sampled = coalitions.shapley_credit(paths)
    gap = abs(sampled.credit.conversions.estimate - exact.credit.conversions.estimate)
    assert not exact.sampling_error.any()
    assert 0 < gap.max() < 4 * sampled.sampling_error.max()


def test_intervals_match_the_spread_over_reruns():
    rng, table = np.random.default_rng(0), table_of(random_rows(300, 3))
    methods = ("linear", "shapley")

    def rerun():
        won = rng.poisson(1 + 2 * table["path"].str.contains("c0"))
        drawn = table.assign(won=won, lost=rng.poisson(9, 300), worth=rng.gamma(2 * won, 20))
        return analyse(drawn, methods=methods, value="worth", level=0.6827).table

    reruns = [rerun() for _ in range(150)]
    stated = np.mean([each["upper"] - each["estimate"] for each in reruns], axis=0)
    assert stated == pytest.approx(np.std([each["estimate"] for each in reruns], axis=0), rel=0.3)


def test_grouped_or_one_a_row_and_any_row_order_give_one_result():
    grouped = table_of(random_rows(150, 4))
    single = pd.DataFrame(
        [(p, int(i < won)) for p, won, lost in grouped.to_numpy() for i in range(won + lost)],
        columns=["path", "won"],
    ).sample(frac=1, random_state=0)
    result = analyse(grouped, methods=METHODS, value="won")
    other = analyse(single, methods=METHODS, value="won", non_conversions=None)
    pd.testing.assert_frame_equal(result.table, other.table)
    for method in METHODS:
        assert result.credit(f"{method}_value") == pytest.approx(result.credit(method))


def test_awkward_paths_keep_their_names_and_their_totals():
    names = ["start", "null", "NA", "21", "a#b", "(direct) / (none)", "<b>x</b>", "=1+1", "3 × 4"]
    rows = [(" > ".join(names), 3, 9), ("", 2, 1), (None, 1, 0), ("once", 0, 1)]
    result = analyse([*rows, (" > ".join(["NA", "21"] * 200), 1, 0)], order=2)
    assert set(result.journeys.channels) == {*names, "once"}
    for method in DESCRIPTIVE:
        assert sum(credit(result, method).values()) == pytest.approx(7)
        assert credit(result, method)["(no touch)"] == 3
    assert result.credit("markov").min() >= 0


def test_steps_lists_spellings_runs_and_groups_all_lead_to_the_same_paths():
    def written(table, **more):
        settings = JourneySettings(conversions="won", **more)
        return sorted(prepare_journeys(table.assign(won=2), settings).paths.written())

    expected = ["a > a > b", "b"]
    for cells in (
        ["a>A > b", " b"],
        ["a -> a -> b", "b"],
        ["a > a > b\0", "b"],
        ["a × 2 → b", "b"],
        ["[a, a, b]", "[b]"],
        ['["a × 2","b"]', "['b']"],
        [["a", "a", "b"], ["b"]],
    ):
        assert [p.lower() for p in written(pd.DataFrame({"p": cells}), path="p")] == expected
    steps = pd.DataFrame({"1": ["a", None], "2": ["a", "b"], "3": ["b", ""]})
    assert written(steps, steps=("1", "2", "3")) == expected
    table = pd.DataFrame({"p": ["x > y > b", "b"]})
    assert written(table, path="p", groups={"x": "a", "Y": "a"}) == expected
    assert written(table, path="p", groups={"x": "y"}, repeats="collapse") == ["b", "y > b"]


def test_the_order_is_raised_only_where_the_past_matters():
    rng = np.random.default_rng(0)
    paths = [">".join(rng.choice(list("abc"), rng.geometric(0.4))) for _ in range(8000)]
    for rates, order in ((0.2, 1), ([0.1 + 0.6 * p.endswith("a>b") for p in paths], 2)):
        won = rng.random(len(paths)) < rates
        result = analyse(zip(paths, won, ~won, strict=True), methods=("markov",))
        assert result.order == order


def test_returns_divide_by_the_cost_of_the_whole_group():
    table = table_of([("x", 2, 0), ("y", 2, 0), ("z", 2, 0)]).assign(worth=50)
    result = analyse(table, value="worth", groups={"x": "g", "y": "g"}, costs={"x": 10, "y": 15})
    assert credit(result, "linear_roi") == {"g": 4}


def test_overlap_and_visitors():
    audience = Audience(analyse([("a > b > a", 3, 7), ("a", 1, 29), ("c", 1, 9)]).journeys)
    assert audience.overlap(np.arange(3)).loc["a"].tolist() == [1, 0.25, 0]
    assert audience.visitors().loc["b"].tolist() == [10, 0.3, 0.05, 1]


def test_incremental_steps_aside_for_converters_only():
    assert "incremental" not in analyse([("a > b", 50, 0)], methods=METHODS).methods
    with pytest.raises(DoesNotApplyError, match="converters only"):
        analyse([("a > b", 50, 0)], methods=("incremental",))


@pytest.mark.parametrize(
    ("rows", "more", "cause"),
    [
        ([("a", -1, 0)], {}, "below zero"),
        ([("a", "many", 0)], {}, "not a number"),
        ([("a", 0, 3)], {}, "nothing to credit"),
        ([("a", 0, 0)], {}, "nothing to credit"),
        ([("", 1, 3)], {}, "Every path is empty"),
        ([], {}, "no rows"),
        ([("a, b", 1, 3), ("b", 1, 3)], {}, "“,” seems to stand between touches"),
        ([("a", 1, 3)], {"costs": {"b": 1}}, "no such channel"),
        ([("a", 1, 3)], {"groups": {"b": "a"}}, "no channel “b”"),
        ([(f"c{i}", 1, 0) for i in range(5001)], {}, "the most is 5,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause(rows, more, cause):
    with pytest.raises(InputError, match=cause):
        analyse(rows, **more)
