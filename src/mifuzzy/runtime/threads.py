"""The one policy for threads: small jobs stay put, large ones share a pool, none nest."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from mifuzzy.errors import MifuzzyError

# Arithmetic operations below which handing work to a pool costs more than it saves.
SMALL_WORK = 20_000_000

_this_thread = threading.local()
_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit: Any = None


def thread_count(n_jobs: int | None, work: float) -> int:
    """Return how many threads a job of about `work` arithmetic operations should use.

    `n_jobs` of None means every core, or `OMP_NUM_THREADS` where joblib, Dask or the user set
    it. Negative values count back from the number of cores, as in scikit-learn.
    """
    if n_jobs == 0:
        raise MifuzzyError("n_jobs cannot be 0: give a number of threads, or leave it unset.")
    if work < SMALL_WORK or getattr(_this_thread, "in_pool", False):
        return 1
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(1, _core_count() + 1 + n_jobs)
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(allowed), _core_count())) if allowed.isdigit() else _core_count()


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, so that sums do not depend on `n_threads`."""
    if n_threads <= 1:
        yield from map(function, items)
        return
    with single_threaded_blas():
        yield from _pool(n_threads).map(function, items)


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Use no other thread, as befits a task to which something else has allotted one."""
    before, _this_thread.in_pool = getattr(_this_thread, "in_pool", False), True
    try:
        with single_threaded_blas():
            yield
    finally:
        _this_thread.in_pool = before


@contextmanager
def single_threaded_blas(numpy_only: bool = False) -> Iterator[None]:
    """Keep BLAS on the calling thread. The limit is per process, so its users are counted.

    Compiled code calls SciPy's own BLAS, which is loaded to be limited too, unless `numpy_only`.
    """
    global _blas_users, _blas_limit
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit = _blas_controller(numpy_only).limit(limits=1, user_api="blas")
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.restore_original_limits()


@cache
def _core_count() -> int:
    from joblib import cpu_count  # It honours affinity and container quotas.

    return int(cpu_count())


@cache
def _blas_controller(numpy_only: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    if not numpy_only:
        import scipy.linalg  # noqa: F401
    return ThreadpoolController()


@cache
def _pool(n_threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(
        n_threads, "mifuzzy", initializer=lambda: setattr(_this_thread, "in_pool", True)
    )


def _forget_threads() -> None:
    global _blas_lock
    _blas_lock = threading.Lock()
    _pool.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)  # A child inherits no running threads.
