import arviz
import numpy as np
import pytest
from scipy.signal import lfilter

from apportion.stats.diagnostics import diagnose, sampler_check


def chains(memory, apart=0.0, count=8, length=400):
    rng = np.random.default_rng(0)
    walks = lfilter([1], [1, -memory], rng.normal(size=(count, 200 + length)))[:, 200:]
    return np.exp(0.3 * walks + apart * np.arange(count)[:, None])


@pytest.mark.parametrize(("memory", "apart"), [(0, 0), (0.7, 0), (0.9, 0), (0.5, 0.1)])
def test_diagnostics_agree_with_arviz(memory, apart):
    draws = chains(memory, apart)
    (r_hat,), (size,) = diagnose(draws[..., None])
    assert r_hat == pytest.approx(float(arviz.rhat(draws, method="z_scale")), rel=1e-6)
    assert size == pytest.approx(float(arviz.ess(draws, method="bulk")), rel=0.05)


@pytest.mark.parametrize(("apart", "verdict"), [(0, "pass"), (0.09, "review"), (1, "fail")])
def test_chains_that_disagree_are_named(apart, verdict):
    short = {"count": 8, "length": 40}
    draws = np.stack([chains(0, **short), chains(0, apart, **short), np.ones((8, 40))], axis=-1)
    check = sampler_check(diagnose(draws), ["TV", "Radio", "Idle"], "Add data.")
    assert check.verdict == verdict
    assert ("(Radio)" in check.seen) == (verdict != "pass")
