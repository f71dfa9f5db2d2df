"""Telling whoever started a fit how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

Callback = Callable[[str, float], None]


class _Span(NamedTuple):
    callback: Callback
    stage: str
    start: float
    length: float
    reached: list[float] | None  # The farthest share reported, which nested stages have in common.


_span: ContextVar[_Span | None] = ContextVar("span", default=None)


@contextmanager
def _within(span: _Span | None) -> Iterator[None]:
    token = _span.set(span)
    try:
        report(0.0)
        yield
    finally:
        _span.reset(token)


@contextmanager
def reporting(callback: Callback) -> Iterator[None]:
    """Have fits in this context call `callback(stage, share_done)` as they go.

    Parameters
    ----------
    callback : callable
        It is given the name of the current stage, and the share of the work done, from 0 to 1.

    Examples
    --------
    >>> from mifuzzy import FuzzyCMeans
    >>> shares = []
    >>> with reporting(lambda stage, share_done: shares.append(share_done)):
    ...     model = FuzzyCMeans(2).fit([[0], [1], [9], [10]])
    >>> shares[0]
    0.0
    """
    with _within(_Span(callback, "starting", 0.0, 1.0, None)):
        yield


@contextmanager
def stage(start: float, stop: float, name: str | None = None) -> Iterator[None]:
    """Mark the enclosed work as the part of the current work from `start` to `stop`."""
    span = _span.get()
    if span is not None:
        span = _Span(
            span.callback,
            name or span.stage,
            span.start + start * span.length,
            (stop - start) * span.length,
            span.reached or [0.0],
        )
    with _within(span):
        yield
        report(1.0)


def report(share_done: float) -> None:
    """Say how much of the current stage is done. Within a stage, progress never runs back."""
    if span := _span.get():
        reached = span.reached or [0.0]
        reached[0] = max(reached[0], span.start + share_done * span.length)
        span.callback(span.stage, reached[0])
