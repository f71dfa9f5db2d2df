"""Letting something above the engine, such as a cluster, evaluate bags where they are."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from mifuzzy.bags import Bags
from mifuzzy.runtime.threads import SMALL_WORK

# Called with `(bags, function, *arguments)`, it gives `function(part, *arguments)` for each part.
Delegate = Callable[..., Iterable[Any]]

_delegate: ContextVar[Delegate | None] = ContextVar("delegate", default=None)


@contextmanager
def delegating(delegate: Delegate) -> Iterator[None]:
    """Have systems hand large inputs to `delegate`, in this context."""
    token = _delegate.set(delegate)
    try:
        yield
    finally:
        _delegate.reset(token)


def delegate_for(bags: Bags, work_per_instance: float) -> Delegate | None:
    """Return the delegate, if there is one and the bags are worth the journey."""
    worthwhile = bags.streams or bags.n_instances * work_per_instance >= SMALL_WORK
    return _delegate.get() if worthwhile else None
