"""polars' threads do not survive a fork: in the child, its next call would wait for ever."""

import os

from mifuzzy.errors import MifuzzyError

_users: list[int] = []  # The process that started the threads.


def claim_polars() -> None:
    """Note that this process uses polars, and refuse if it was forked from one that did."""
    if not _users:
        _users.append(os.getpid())
    if _users[0] != os.getpid():
        raise MifuzzyError(
            "Tables cannot be read or written in a process that was forked after its parent had "
            "done so. Read them in the parent and pass the bags, or start processes with "
            'multiprocessing.get_context("spawn").'
        )
