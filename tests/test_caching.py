from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from apportion.caching import cached_property


def test_two_objects_work_out_their_values_at_the_same_time_and_once():
    both = Barrier(2, timeout=10)

    class Fit:
        @cached_property
        def answer(self):
            return both.wait()

    fits = [Fit(), Fit()]
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda fit: fit.answer, fits))
    assert sorted(answers) == [0, 1]
    assert [fit.answer for fit in fits] == answers
