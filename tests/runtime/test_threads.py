import threading

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mifuzzy.runtime import threads
from mifuzzy.runtime.threads import map_in_order, on_this_thread, thread_count


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "_core_count", lambda: 8)


def blas_threads(_=None):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_only_large_work_takes_the_cores(monkeypatch):
    assert thread_count(None, threads.SMALL_WORK - 1) == 1
    assert [thread_count(n_jobs, np.inf) for n_jobs in (None, 3, -1, -2, -99)] == [8, 3, 8, 7, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert thread_count(None, np.inf) == 2


def test_pools_do_not_nest():
    def inner(_):
        return thread_count(4, np.inf), threading.current_thread() is threading.main_thread()

    assert set(map_in_order(inner, range(4), 2)) == {(1, False)}
    with on_this_thread():
        assert thread_count(4, np.inf) == 1
    assert thread_count(4, np.inf) == 4


def test_blas_is_held_to_one_thread_and_then_let_go():
    with threads.single_threaded_blas():  # This loads every BLAS that is used.
        if not blas_threads():
            pytest.skip("this BLAS has no control of its threads")
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        assert list(map_in_order(blas_threads, range(2), 2)) == [{1}, {1}]
        assert blas_threads() == before


def test_joblib_s_processes_keep_to_their_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        counts = joblib.Parallel(2)(joblib.delayed(thread_count)(None, np.inf) for _ in range(2))
    assert counts == [1, 1]
