"""The context in which work goes to a cluster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import joblib

from mifuzzy.bags import Bags
from mifuzzy.errors import MifuzzyError
from mifuzzy.runtime.delegation import delegating
from mifuzzy.runtime.shards import Shard, open_pass, placing

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def cluster(scheduler: "str | Client | Any", *, timeout: float = 30.0) -> Iterator["Client"]:
    """Run fits, predictions and joblib's folds and searches in this context on a Dask cluster.

    Workers read their own shards of data on disk, so they must see it under the same path. Results
    are those of a local run, whatever the number of workers, and whether or not one of them dies.

    Parameters
    ----------
    scheduler : str, Client or a Dask cluster
        An address such as ``"tcp://127.0.0.1:8786"``. A client that is passed in stays open.
    timeout : float, default 30
        Seconds to wait for the scheduler, and for a worker when there is none.

    Yields
    ------
    distributed.Client

    Examples
    --------
    >>> from distributed import LocalCluster
    >>> import mifuzzy as mf
    >>> private = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    >>> with LocalCluster(processes=False, **private) as local, mf.distributed.cluster(local):
    ...     model = mf.FuzzyCMeans(2).fit([[0], [1], [9], [10]])
    """
    try:
        from distributed import Client

        from mifuzzy.distributed.jobs import ClusterBackend
        from mifuzzy.distributed.remote import RemoteShards
        from mifuzzy.distributed.tasks import check_versions, worker_slots
    except ImportError:
        raise MifuzzyError('A cluster needs Dask: pip install "mifuzzy[dask]".') from None
    with ExitStack() as stack:
        client: Any = scheduler
        if not isinstance(scheduler, Client):
            client = stack.enter_context(_connect(scheduler, timeout))
        worker_slots(client, timeout)
        check_versions(client)
        stack.enter_context(client.as_current())
        stack.enter_context(joblib.parallel_config(ClusterBackend(client, timeout)))
        stack.enter_context(placing(partial(RemoteShards.place, client, timeout)))
        stack.enter_context(delegating(_over_parts))
        yield client


def _connect(scheduler: Any, timeout: float) -> "Client":
    from distributed import Client

    # Given no address, Dask would start a cluster of its own, open to the network.
    if not scheduler or not (isinstance(scheduler, str) or hasattr(scheduler, "scheduler_address")):
        raise MifuzzyError(
            f"Give a scheduler's address, such as 'tcp://127.0.0.1:8786', or a Dask client, "
            f"not {scheduler!r}."
        )
    try:
        return Client(scheduler, timeout=timeout)
    except (OSError, ValueError) as error:
        raise MifuzzyError(
            f"Cannot reach the Dask scheduler at {scheduler}: {error}. "
            "Give the address that `dask scheduler` printed."
        ) from None


def _over_parts(bags: Bags, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    return open_pass(bags, None).tracked(_on_bags, function, *arguments)


def _on_bags(shard: Shard, function: Callable[..., Any], *arguments: Any) -> Any:
    return function(shard.bags, *arguments)
