"""Sending one task to a cluster, and waiting for it."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from mifuzzy import __version__
from mifuzzy.errors import MifuzzyError

_GONE = "The Dask scheduler has gone, or has dropped the work. See its log, and run again."


def worker_slots(client: Client, timeout: float) -> tuple[list[str], int]:
    """Return a worker's address for each thread, taking workers in turn, and their memory."""
    with _naming_failures(client):
        while not (workers := sorted(client.scheduler_info(n_workers=-1)["workers"].items())):
            _wait_for_a_worker(client, timeout)
    threads = sorted((turn, name) for name, each in workers for turn in range(each["nthreads"]))
    return [name for _, name in threads], sum(each["memory_limit"] or 0 for _, each in workers)


def check_versions(client: Client) -> None:
    """Refuse the workers that are there now, if any has another version of mifuzzy."""
    with _naming_failures(client):
        for outcome in client.run(_in_this_version(int), on_error="return").values():
            if isinstance(outcome, ImportError):  # A worker that has just died is no matter.
                raise outcome


def submit(
    client: Client, worker: str | None, function: Callable[..., Any], *arguments: Any
) -> Future:
    """Start a task, on `worker` if that is given and alive."""
    where = {} if worker is None else {"workers": [worker], "allow_other_workers": True}
    with _naming_failures(client), warnings.catch_warnings():
        # Data in memory goes inside the task on purpose: scattered, it would die with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_in_this_version(function), *arguments, pure=False, **where)


def result_of(task: Future, timeout: float) -> Any:
    """Wait for a task for as long as there is a worker to run it. Dask would wait for ever."""
    with _naming_failures(task.client):
        while not task.done():
            try:
                task.exception(timeout)
            except TimeoutError:
                _wait_for_a_worker(task.client, timeout)
        return task.result()


def _in_this_version(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function to check its worker first, since workers may join at any time."""
    packed, wanted = pickle.dumps(function), __version__

    def task(*arguments: Any) -> Any:  # Local, so that it travels whole to any worker.
        try:
            found = __import__("mifuzzy").__version__
        except ImportError:
            found = "none"
        if found != wanted:
            host = __import__("socket").gethostname()
            problem = f"A Dask worker on {host} needs mifuzzy {wanted}, but has {found}."
            raise ImportError(problem, name="mifuzzy")
        return pickle.loads(packed)(*arguments)

    return task


def _wait_for_a_worker(client: Client, timeout: float) -> None:
    try:
        client.wait_for_workers(1, timeout)
    except TimeoutError:
        raise MifuzzyError(
            f"The Dask scheduler has no workers. Start one: dask worker {client.scheduler.address}"
        ) from None


@contextmanager
def _naming_failures(client: Client) -> Iterator[None]:
    if client.status != "running":
        raise MifuzzyError(_GONE)
    try:
        yield
    except KilledWorker:
        raise MifuzzyError(
            "Several Dask workers in turn died on the same task, most likely for lack of memory. "
            "See their logs, and give each more memory or fewer threads."
        ) from None
    except (CommClosedError, FutureCancelledError) as error:
        raise MifuzzyError(_GONE) from error
    except Exception as error:
        if isinstance(error, ImportError) and error.name == "mifuzzy":
            raise MifuzzyError(f"{error} Install that version there, or stop the worker.") from None
        if client.status == "running":
            raise
        raise MifuzzyError(_GONE) from error  # Without a scheduler, Dask fails in many ways.
