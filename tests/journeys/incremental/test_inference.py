"""The sampler against NumPyro, and what the user is told when fitting goes wrong."""

from itertools import count, product

import numpy as np
import pytest
from scipy.special import softmax

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.incremental import fitting
from apportion.journeys.incremental.priors import SIZES, SPREADS, EffectFamily
from apportion.journeys.incremental.sampler import sample_effects
from apportion.samples.journeys import simulate_journeys
from support.optional import require_jax

SHAPES, SHAPE_CHANCES = np.array([[1.0, 0.3], [1.0, 1.0]]), np.array([0.7, 0.3])
SIZE_CHANCES = np.array([0.3, 0.1, 0.2, 0.15, 0.02, 0.08, 0.08, 0.05, 0.02])
CURVATURE = 12 * 0.5 ** np.abs(np.subtract.outer(np.arange(4), np.arange(4)))
SCORE = CURVATURE @ np.array([0.7, 0.3, -0.2, -0.3])


def numpyro_draws(draws):
    """Two effects, by NUTS. Their shapes and sizes are summed out, and then drawn."""
    import jax
    from numpyro.infer import MCMC, NUTS

    kinds = np.array(list(product(range(len(SHAPES)), range(len(SIZES)))))
    shape, size = kinds[list(product(range(len(kinds)), repeat=2))].transpose(2, 0, 1)
    log_prior = np.log(SHAPE_CHANCES[shape] * SIZE_CHANCES[size]).sum(axis=1)

    def mixture(normals):
        amounts = (SIZES[size] + SPREADS[size] * normals) * (size > 0)
        effects = (amounts[..., None] * SHAPES[shape]).reshape(-1, 4)
        return effects, log_prior + effects @ SCORE - (effects @ CURVATURE * effects).sum(1) / 2

    def potential(normals):
        return normals @ normals / 2 - jax.nn.logsumexp(mixture(normals)[1])

    nuts = MCMC(NUTS(potential_fn=potential), num_warmup=300, num_samples=draws, progress_bar=False)
    nuts.run(jax.random.key(0), init_params=jax.numpy.zeros(2))
    rng, mixtures = np.random.default_rng(0), map(mixture, np.asarray(nuts.get_samples()))
    return np.vstack([rng.choice(effects, 20, p=softmax(masses)) for effects, masses in mixtures])


@pytest.fixture(scope="module")
def theirs():
    require_jax()
    return numpyro_draws(3000)


@pytest.mark.parametrize("collapsed", [[[0, 2], []], [[0], [2]], [[], [0, 2]]])
def test_the_sampler_agrees_with_numpyro_on_the_same_density(theirs, collapsed):
    # So firm a prior holds the shares of shapes and sizes still, as NumPyro's are.
    families = [
        EffectFamily(starts, SHAPES, (SHAPE_CHANCES,), SIZE_CHANCES, 1e9, 1e9, is_collapsed)
        for starts, is_collapsed in zip(collapsed, (True, False), strict=True)
        if starts
    ]
    ours = sample_effects(families, CURVATURE, SCORE, 6000, None)[0]
    spread = theirs.std(axis=0)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.08 * spread).all()
    assert ours.std(axis=0) == pytest.approx(spread, rel=0.06)
    assert (ours == 0).mean(axis=0) == pytest.approx((theirs == 0).mean(axis=0), abs=0.03)
    assert np.corrcoef(ours.T) == pytest.approx(np.corrcoef(theirs.T), abs=0.06)


def sampling_check(world="fading", users=1000):
    simulation = simulate_journeys(world, users, seed=106)
    settings = JourneySettings(**simulation.choices, methods=("incremental",))
    checks = analyse_journeys(simulation.table, settings).checks
    return next(check for check in checks if check.name == "Sampling")


def test_a_sound_fit_reports_its_diagnostics_where_effects_can_trade_places():
    check = sampling_check("saturating", 20_000)
    assert check.verdict == "pass"
    assert "R-hat" in check.seen


def test_a_chain_that_drifts_fails(monkeypatch, short_chains):
    runs = count()

    def drifting(*arguments):
        draws, state = sample_effects(*arguments)
        drift = next(runs) + np.linspace(0, 1, len(draws))[:, None] if len(draws) > 100 else 0
        return draws + drift / 10, state

    monkeypatch.setattr(fitting, "sample_effects", drifting)
    check = sampling_check()
    assert check.verdict == "fail"
    assert "R-hat" in check.seen


def test_failed_steps_are_not_taken_and_do_not_count_as_converged(monkeypatch):
    ever_worse, posterior, starts = count(0, -1e4), fitting._posterior, []

    def recorded(model, *arguments):
        starts.append(model.mean)
        return posterior(model, *arguments)

    monkeypatch.setattr(fitting, "_log_likelihood", lambda *_: next(ever_worse))
    monkeypatch.setattr(fitting, "_posterior", recorded)
    check = sampling_check()
    np.testing.assert_array_equal(starts[0], starts[fitting.MOST_STEPS - 1])
    assert check.verdict == "fail"
    assert "did not converge" in check.seen
