"""The default learner, against simulated truth and against pgmpy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from scipy.signal import lfilter

from apportion.drivers import DriverSettings
from apportion.drivers.checks.against_smooth import against_smooth, lost_without
from apportion.drivers.model import PerRecord, Scaled
from apportion.drivers.model_choice import hold_contest
from apportion.drivers.network import fit as fit_module
from apportion.drivers.network import fit_network, written_out
from apportion.drivers.network.export import to_pgmpy
from apportion.drivers.records import prepare
from apportion.errors import InputError
from apportion.projects.sealing import sealed, unsealed

PUBLISHED = ["naive", "tree_augmented", "augmented_naive", "markov_blanket"]


def fitted(table, **settings):
    return fit_network(prepare(table, DriverSettings(target="y", model="network", **settings)))


def weekly_mean(table):
    week = np.arange(len(table))
    tv = lfilter([0.4], [1, -0.6], table["tv"])
    base = 500 + week / 2 + 80 * np.sin(2 * np.pi * week / 52.18)
    return base + 300 * tv / (tv + 100) + 0.5 * table["search"].to_numpy()


@pytest.fixture(scope="module")
def weeks():
    """Spend follows the season. TV carries over, and radio does nothing."""
    rng, season = np.random.default_rng(0), np.sin(2 * np.pi * np.arange(208) / 52.18)
    table = pd.DataFrame({"week": pd.date_range("2021-01-04", periods=208, freq="7D")})
    for name in ("tv", "search", "radio"):
        table[name] = (rng.normal(size=208) + season > 0) * rng.gamma(4, 30, 208)
    return table.assign(y=weekly_mean(table) + rng.normal(0, 8, 208))


WEEKLY = {"drivers": ("tv", "search", "radio"), "date": "week"}


@pytest.fixture(scope="module")
def dated(weeks):
    return fitted(weeks, **WEEKLY)


def test_carry_over_is_found_and_the_season_is_held(weeks, dated):
    truth = [
        (weekly_mean(weeks) - weekly_mean(weeks.assign(**{name: 0.0}))).mean()
        for name in WEEKLY["drivers"]
    ]
    found = lost_without(dated)
    lower, upper = found.interval(0.99)  # Three at once.
    assert np.abs(found.value - truth).sum() < 0.15 * sum(truth)
    assert ((lower <= truth) & (truth <= upper)).all()
    carry_over = dated.coded.timeline.carry_over
    assert list(carry_over) == ["tv"]
    assert carry_over["tv"][0] == pytest.approx(0.4, abs=0.08)


@pytest.mark.parametrize("learner", ["structured", "augmented_naive"])
def test_every_way_of_asking_gives_one_answer(weeks, learner):
    model = fitted(weeks, **WEEKLY, network={"learner": learner})
    table, late = model.records.table, np.arange(150, 208)
    more = 1.3 * table["tv"].to_numpy()
    scaled = model.predict([{"tv": Scaled(1.3)}])[0]
    assert model.expect([{"tv": Scaled(1.3)}]).value == pytest.approx([scaled.mean()])
    assert model.within(late).predict([{"tv": PerRecord(more)}])[0] == pytest.approx(scaled[late])
    answers = model.responder(table, late, draws_every=4, lasting=True)({"tv": more[None]})
    assert answers.shape == (101, 1, len(late))
    assert answers[0, 0] == pytest.approx(scaled[late])
    assert answers[1:].mean(axis=2).std() > 0
    saved = unsealed(sealed(model, "fit", weeks), "fit", weeks)
    assert saved.predict([{"tv": PerRecord(more)}])[0] == pytest.approx(scaled)


def test_without_its_time_the_base_is_flat(dated):
    flat = dated.without_time(["trend", "season"])
    assert np.ptp(flat.predict([dated.neutral])) == pytest.approx(0, abs=1e-6)
    assert np.ptp(dated.without_time(["season"]).predict([dated.neutral])) > 50


def test_a_forecast_holds_what_then_happens(weeks):
    model, later = fitted(weeks[:182], **WEEKLY), weeks[182:]
    lower, upper = model.simulate(later.drop(columns="y")).interval(0.9)
    assert later["y"].between(lower, upper).mean() > 0.75
    assert np.mean(upper - lower) < weeks["y"].std()


def test_a_neutral_level_takes_the_nearest_state(weeks):
    states = {"search": {"method": "manual", "cuts": [150]}}
    model = fitted(weeks, **WEEKLY, neutral={"search": 10}, states=states)
    assert model.neutral["search"] == 0
    assert fitted(weeks, **WEEKLY, neutral={"search": 900}).neutral["search"] == 900


def test_groups_of_unlike_size_share_one_curve():
    rng, size = np.random.default_rng(1), np.repeat([0.2, 1, 5], 200)
    spend = rng.gamma(2, 50, 600) * (rng.random(600) < 0.7)
    lift = size * 60 * spend / (spend + 100)
    table = pd.DataFrame({"region": size.astype(str), "tv": size * spend})
    table["y"] = lift + size * rng.normal(200, 4, 600)
    model = fitted(table, drivers=["tv"], group="region")
    for rows in np.split(np.arange(600), 3):
        assert lost_without(model.within(rows)).value == pytest.approx(lift[rows].mean(), rel=0.08)


@pytest.fixture(scope="module")
def pairs():
    """a and b go together and multiply each other; visits follow the target."""
    rng = np.random.default_rng(2)
    a = rng.integers(0, 4, 1500)
    b, c = (a + rng.integers(0, 3, 1500)) // 2, rng.integers(0, 5, 1500)
    y = 10 + 2 * a * b + c + rng.normal(0, 0.5, 1500)
    return pd.DataFrame({"y": y, "a": a, "b": b, "c": c, "visits": y + rng.normal(0, 2, 1500)})


ROLES = {"drivers": ("a", "b", "c"), "non_confounders": ("visits",)}


def test_a_pair_that_multiplies_gets_a_table(pairs):
    model = fitted(pairs, **ROLES)
    truth = [(2 * pairs.a * pairs.b).mean()] * 2 + [pairs.c.mean()]
    assert lost_without(model).value == pytest.approx(truth, rel=0.15)
    links = {"-".join(sorted(arc)) for arc in model.arcs}
    assert links == {"a-y", "b-y", "c-y", "a-b", "visits-y"}


def test_the_monitors_and_the_model_basis_agree_with_pgmpy(pairs):
    model = fitted(pairs, **ROLES)
    oracle = VariableElimination(to_pgmpy(model, safe_names=False))
    found, converged = model.monitor({"visits": 7, "c": 1})
    evidence = {"visits": model.states["visits"].labels[7], "c": "1"}
    assert converged
    for name in "yab":
        expected = oracle.query([name], evidence, show_progress=False).values
        assert found[name] == pytest.approx(expected, abs=1e-4)
    matched = model.monitor({"a": 2}, fixed="bc")[0]
    assert matched["b"] == pytest.approx(model.monitor({})[0]["b"], abs=1e-4)
    mean = model.expect([{"a": 2.0}], basis="model").value
    assert mean == pytest.approx([matched["y"] @ model.states["y"].values], rel=0.005)


def test_a_huge_table_is_written_as_hidden_sums(pairs, monkeypatch):
    model = fitted(pairs, **ROLES)
    monkeypatch.setattr(written_out, "MOST_WRITTEN_CELLS", 10)
    graph = to_pgmpy(model, safe_names=False)
    assert graph.check_model()
    assert len(graph.get_parents("y")) == 1
    chances = VariableElimination(graph).query(["y"], {"a": "2", "b": "1", "c": "3"}).values
    predicted = model.predict([{"a": 2.0, "b": 1.0, "c": 3.0}])[0, 0]
    assert chances @ model.states["y"].values == pytest.approx(predicted, rel=0.005)


def test_thirty_drivers_stay_small_and_a_sample_matches_them():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.gamma(2, 1, (1000, 30))).add_prefix("x")
    drivers = list(table)
    table["y"] = np.exp(0.1 * table.sum(axis=1) + rng.normal(0, 0.02, 1000))
    model = fitted(table, drivers=drivers)
    assert sum(family.chances.size for family in model.all_families()[1]) < 2_000_000
    scenarios = [{}, {"x0": model.neutral["x0"]}]
    data, matched = (np.diff(model.expect(scenarios, basis=b).rows) for b in ("data", "model"))
    assert matched == pytest.approx(data, rel=0.1)


@pytest.mark.parametrize("learner", PUBLISHED)
def test_a_published_learners_interval_reaches_the_truth(pairs, learner):
    model = fitted(pairs, drivers=("a", "b", "c"), network={"learner": learner})
    lower, upper = lost_without(model).interval(0.95)
    assert lower[2] < pairs.c.mean() < upper[2]
    assert len(model.expect([{}], basis="model").rows) == 401


def test_a_learner_that_is_far_from_the_smooth_model_says_so(weeks, dated):
    naive = fitted(weeks, **WEEKLY, network={"learner": "naive"})
    near, far = (against_smooth(model, model.records)[0] for model in (dated, naive))
    assert near.verdict == "pass"
    assert far.verdict != "pass"
    assert "tv" in far.seen


def test_the_rival_learns_carry_over_once_and_loses_to_the_smooth_model(dated, monkeypatch):
    searches, search = [], fit_module.with_carry_over
    monkeypatch.setattr(
        fit_module, "with_carry_over", lambda *given: searches.append(given) or search(*given)
    )
    records = dated.records
    settings = records.settings.model_copy(update={"model": "auto"})
    contest, _ = hold_contest(replace(records, settings=settings))
    assert (len(searches), contest.chosen) == (1, "smooth")
    assert len(contest.folds) > 1
    assert contest.error("smooth") < contest.error("network") < contest.error(None)


def test_the_structured_learner_obeys_arcs_or_says_why_not(pairs):
    arcs = {"required_arcs": [("c", "a")], "forbidden_arcs": [("b", "y")]}
    model = fitted(pairs, **ROLES, network=arcs)
    assert ("c", "a") in model.arcs
    assert model.left_out == ["b"]
    with pytest.raises(InputError, match="another learner"):
        fitted(pairs, **ROLES, network={"required_arcs": [("y", "a")]})
