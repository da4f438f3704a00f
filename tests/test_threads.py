import threading

import pytest
from scipy.linalg import cholesky
from threadpoolctl import threadpool_info, threadpool_limits

from apportion import Project, analyses
from apportion.impact.geo import synthetic_control
from apportion.samples.geo import regional_history, regional_test
from apportion.threads import each_of, one_thread


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_limit_holds_until_the_last_of_two_overlapping_fits_ends():
    first, second = one_thread(), one_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_shared_work_comes_back_in_order_and_starts_no_threads_of_its_own():
    def work(number):
        inner = set(each_of(lambda _: threading.get_ident(), range(4), in_parallel=True))
        return number, inner == {threading.get_ident()}

    assert list(each_of(work, range(5), in_parallel=True)) == [(n, True) for n in range(5)]


@pytest.mark.parametrize(
    ("key", "simulate"), [("geo_test", regional_test), ("geo_design", regional_history)]
)
def test_a_synthetic_control_is_fitted_on_one_thread(key, simulate, monkeypatch):
    seen = set()

    def watched(*given, **named):
        if not seen:  # Once, as each look scans the loaded libraries.
            seen.update(threads())
        return cholesky(*given, **named)

    monkeypatch.setattr(synthetic_control, "cholesky", watched)
    simulation, project = simulate(), Project()
    project.load(key, simulation.table)
    project.choices[key] = dict(simulation.choices)
    with threadpool_limits(2, "blas"):
        project.result(analyses.load(key))
    assert seen == {1}
