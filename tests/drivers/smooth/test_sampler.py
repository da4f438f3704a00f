"""The Gibbs sampler, against NumPyro's NUTS on the same log density, written out afresh."""

import os
from itertools import product

import numpy as np
import pandas as pd
import pytest

from apportion.drivers.records import prepare
from apportion.drivers.settings import DriverSettings
from apportion.drivers.smooth.inference.collapsed_likelihood import CollapsedLikelihood
from apportion.drivers.smooth.inference.gibbs import sample
from apportion.drivers.smooth.inference.model_selection import FitEffort, searched_forms
from apportion.drivers.smooth.inference.shape_basis import proposal_for
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.results import no_progress
from apportion.stats.diagnostics import diagnose

if not os.environ.get("CI"):
    pytest.importorskip("numpyro")

import jax
import jax.numpy as jnp
import numpyro
from numpyro import distributions

WEEKS = 60
STATES = np.array(list(product([0, 1, -1], repeat=3)))
"""Each driver does nothing, helps or harms."""


@pytest.fixture(scope="module")
def mode():
    """A clear channel, one that is always on, and an unpaid driver that the data hardly show."""
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=WEEKS, freq="7D")})
    table["tv"] = rng.gamma(4, 10, WEEKS) * (rng.random(WEEKS) < 0.5)
    table["search"] = rng.gamma(9, 2, WEEKS)
    table["emails"] = rng.gamma(2, 1, WEEKS)
    carried = np.convolve(table["tv"], 0.6 * 0.4 ** np.arange(9))[:WEEKS]
    table["sales"] = 900 + 120 * np.tanh(carried / 40) + 3 * table["search"]
    table["sales"] += rng.normal(0, 18, WEEKS)
    roles = {"target": "sales", "drivers": ("tv", "search", "emails"), "date": "date"}
    records = prepare(table, DriverSettings(**roles, costs={"tv": 1, "search": 1}))
    form, effort = ModelForm("sum", sized=False), FitEffort(10, 0.1, 0, 0, averages=False)
    search = searched_forms(records, [form], no_progress, effort)[form]
    extra = [term for term in search.state.terms if term.variables and term.is_optional]
    search.state = search.state.without(extra)
    search.run(1, 0.1)
    return search


def by_gibbs(search, candidates, shapes):
    state = search.state
    proposals = {
        term.variables[0]: proposal_for(
            state, term.variables[0], search.covariance[at, at], candidates, shapes
        )
        for term, at in state.places.items()
        if term.kind == "latents"
    }
    collapsed = CollapsedLikelihood.of(state, {j: p.shapes for j, p in proposals.items()})
    return sample(collapsed, proposals, 400, 900, 24, np.random.default_rng(0)).effects


@pytest.fixture(scope="module")
def by_nuts(mode):
    """Effects in each draw and state, and each state's chance. Noise and variances are given."""
    state = mode.state
    problem, (_, features) = state.problem, next(state.chunks())
    variables, unit = problem.encoder.variables, problem.link.unit
    others = [term for term in state.terms if not term.variables]
    design = unit * state.design(features, others)
    sizes = np.concatenate([np.full(len(features.of(t)), state.variances[t]) for t in others])
    apart = np.abs(np.subtract.outer(np.arange(WEEKS), np.arange(WEEKS)))
    noise = state.noise.variance * np.outer(state.spreads, state.spreads)
    covariance = noise * state.noise.correlation**apart + design.T * sizes @ design
    whiten = np.linalg.inv(np.linalg.cholesky(covariance + unit**2 * problem.level_variance))
    fitted = features.total([t for t in state.terms if t.kind == "curve"], state.coefficients)
    fitted = unit * fitted + np.concatenate([state.coefficients[t] for t in others]) @ design
    target = problem.target - state.mean + fitted + unit * state.levels[0]
    paid = np.array([bool(variable.cost) for variable in variables])
    usual_roi = 0.2 * 2 / 4 * problem.target.mean() / sum(variable.cost for variable in variables)

    def curve(j, decay, delay, far, steep):
        adstock, windows = variables[j].response.adstock, features.window(j)
        mean_lag = adstock.pace * (jax.scipy.special.ndtr(-decay) ** -0.5 - 1)
        past = np.arange(adstock.lags) - 2.5 * adstock.pace * jnp.maximum(delay - 1, 0)
        weights = jax.nn.softmax(
            jnp.log(mean_lag / (1 + mean_lag)) * jnp.maximum(past, -1.5 * past)
        )
        level = windows @ weights / (weights @ adstock.lag_products @ weights) + 1e-9
        half = jnp.exp(0.5 * far + 0.05 * far**3)
        bend, spread = (0.25, 0.22) if paid[j] else (0.4, 0.17)
        slope = (1 + bend / (1 + (half / 2.5) ** 2)) * jnp.exp(spread * steep + 0.016 * steep**3)
        heights = jax.nn.sigmoid(slope * jnp.log(level / half))
        if paid[j]:
            return heights / heights.mean() * variables[j].cost
        return heights * (1 + half**slope) * unit

    def model():
        normal, student = distributions.Normal(), distributions.StudentT(8)
        idle, scale, centre, spread = numpyro.sample("shared", normal.expand([4]))
        adstocks = numpyro.sample("adstocks", normal.expand([3, 2]))
        saturations = 0.6**0.5 * numpyro.sample("usual", normal.expand([2]))
        saturations += 0.4**0.5 * numpyro.sample("own", normal.expand([3, 2]))
        curves = jnp.stack([curve(j, *adstocks[j], *saturations[j]) for j in range(3)])

        errors = numpyro.sample("errors", student.expand([3]))
        rois = usual_roi * jnp.exp(0.85 * centre + 0.6 * jnp.exp(0.45 * spread) * errors)
        scale = problem.effect_prior.usual_size * jnp.sqrt(-jax.scipy.special.log_ndtr(-scale))
        effects = STATES * jnp.where(paid, rois, scale * jnp.abs(errors))
        nothing, helps = (
            jax.nn.sigmoid(np.where(paid, -2.8, -1.6) + idle),
            np.where(paid, 0.98, 0.95),
        )
        acts = (1 - nothing) * np.where(STATES > 0, helps, 1 - helps)
        by_state = jnp.log(jnp.where(STATES == 0, nothing, acts)).sum(axis=1)
        by_state -= (((target - effects @ curves) @ whiten.T) ** 2).sum(axis=1) / 2
        numpyro.factor("records", jax.nn.logsumexp(by_state))
        numpyro.deterministic("effects", effects)
        numpyro.deterministic("chances", jax.nn.softmax(by_state))

    start = numpyro.infer.init_to_median(num_samples=99)
    nuts = numpyro.infer.NUTS(model, max_tree_depth=5, init_strategy=start)
    mcmc = numpyro.infer.MCMC(nuts, num_warmup=300, num_samples=2000, progress_bar=False)
    mcmc.run(jax.random.key(0))
    return [np.asarray(mcmc.get_samples()[name], float) for name in ("effects", "chances")]


@pytest.mark.parametrize(
    ("shapes", "candidates", "tolerance"),
    [(60, 4096, 0.15), (FitEffort._field_defaults["shapes"], 1024, 0.3)],
    ids=["nearly exact curves", "as it is used"],
)
def test_the_gibbs_sampler_draws_the_posterior_that_nuts_draws(
    mode, by_nuts, shapes, candidates, tolerance
):
    """The tolerance is in posterior standard deviations."""
    chains = by_gibbs(mode, candidates, shapes)
    assert diagnose(chains).r_hat.max() < 1.02
    ours = chains.reshape(-1, 3)
    effects, chances = by_nuts

    def expected(values):
        return (values * chances[..., None]).sum(axis=1).mean(axis=0)

    mean = expected(effects)
    spread = np.sqrt(expected((effects - mean) ** 2))
    assert (np.abs(ours.mean(axis=0) - mean) < tolerance * spread).all()
    assert (ours == 0).mean(axis=0) == pytest.approx(expected(effects == 0), abs=0.05)
    for share in (0.05, 0.5, 0.95):
        marks = np.quantile(ours, share, axis=0)
        assert (ours <= marks).mean(axis=0) == pytest.approx(
            expected(effects <= marks), abs=tolerance / 3
        )
