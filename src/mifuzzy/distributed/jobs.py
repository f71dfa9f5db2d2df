"""Joblib's jobs, such as folds and searches, as tasks on a cluster.

Joblib's own backend for Dask scatters arguments, so it fails when a worker that holds one dies.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future as Outcome
from typing import Any

import cloudpickle
from distributed import Client, Future
from joblib import ParallelBackendBase

from mifuzzy.distributed import tasks
from mifuzzy.runtime.threads import on_this_thread


class ClusterBackend(ParallelBackendBase):
    """Runs each job on one thread of a worker."""

    default_n_jobs = -1
    supports_retrieve_callback = True

    def __init__(self, client: Client, timeout: float) -> None:
        super().__init__()
        self._client, self._timeout = client, timeout
        self._running: set[Future] = set()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """Take the whole cluster, unless the caller wants its jobs in turn, to spread each out."""
        if n_jobs == 1:
            return 1
        return max(2, len(tasks.worker_slots(self._client, self._timeout)[0]))  # 1 would mean here.

    def submit(self, func: Callable[[], Any], callback: Callable[[Outcome], None]) -> Outcome:
        outcome: Outcome = Outcome()
        outcome.add_done_callback(callback)
        threading.Thread(target=self._see_through, args=(func, outcome), daemon=True).start()
        return outcome

    def retrieve_result_callback(self, outcome: Outcome) -> Any:
        return outcome.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        if self._client.status == "running":
            self._client.cancel(list(self._running))

    def _see_through(self, job: Callable[[], Any], outcome: Outcome) -> None:
        """Report any failure as the outcome: joblib would never hear of one that was raised."""
        try:
            result = self._run(job)
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)

    def _run(self, job: Callable[[], Any]) -> Any:
        task = tasks.submit(self._client, None, _call, cloudpickle.dumps(job))
        self._running.add(task)
        try:
            return tasks.result_of(task, self._timeout)
        finally:
            self._running.discard(task)


def _call(job: bytes) -> Any:
    with on_this_thread():
        return cloudpickle.loads(job)()
