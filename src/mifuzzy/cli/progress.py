"""Showing long work: a bar in a terminal, and a few plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any

from mifuzzy.cli.terminal import say
from mifuzzy.runtime.progress import reporting

_SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BEFORE_BAR = 1.0


@contextmanager
def showing_progress(title: str, at_once: bool = True) -> Iterator[None]:
    """Show how far the work in this context has come, and the time that it still needs.

    Without `at_once`, work that ends soon shows nothing.
    """
    with ExitStack() as stack:
        display = _Display(title, stack)
        if at_once:
            display.begin()
        with reporting(display.update):
            yield


class _Display:
    def __init__(self, title: str, stack: ExitStack) -> None:
        self._title, self._stack = title, stack
        self._start = self._last_line = time.monotonic()
        self._unbegun = threading.Lock()
        self._bar: Any = None

    def begin(self) -> None:
        if not self._unbegun.acquire(blocking=False):
            return
        if (bar := _bar(self._title) if sys.stderr.isatty() else None) is None:
            say(f"{self._title}...")
        else:
            self._bar = self._stack.enter_context(bar)

    def update(self, stage: str, share_done: float) -> None:
        now = time.monotonic()
        if now - self._start >= _SECONDS_BEFORE_BAR and share_done < 1:
            self.begin()
        stage = self._title.lower() if stage == "starting" else stage
        if self._bar is not None:
            doing = stage[:1].upper() + stage[1:]
            self._bar.update(self._bar.task_ids[0], completed=share_done, description=doing)
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            seconds = share_done and int((now - self._start) * (1 - share_done) / share_done) + 1
            left = f", about {timedelta(seconds=seconds)} left" if seconds else ""
            say(f"  {share_done:4.0%} {stage}{left}")


def _bar(title: str) -> Any:
    """Return a bar with one task, or None if the terminal cannot redraw a line."""
    from rich import progress
    from rich.console import Console

    if not (console := Console(stderr=True)).is_interactive:
        return None
    bar = progress.Progress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
    )
    bar.add_task(title, total=1.0)
    return bar


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say once that Numba is compiling. Loading from its cache raises no such event."""
    from numba.core import event

    unsaid = threading.Lock()

    class Notice(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if unsaid.acquire(blocking=False):
                say(
                    "Compiling for this machine. It takes a few seconds, and later runs skip it if "
                    "a cache folder is writable (NUMBA_CACHE_DIR)."
                )

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
