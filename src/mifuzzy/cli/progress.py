"""Showing long work: a bar in a terminal, and a few plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from numba.core import event
from rich import progress
from rich.console import Console

from mifuzzy.cli.terminal import say
from mifuzzy.runtime.progress import reporting

_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def showing_progress(title: str) -> Iterator[None]:
    """Show how far the fits in this context have come, and the time that they still need."""
    display = _Display(title)
    with display.bar, reporting(display.update):
        yield


class _Display:
    def __init__(self, title: str) -> None:
        console = Console(stderr=True)
        self.bar = progress.Progress(
            progress.SpinnerColumn("line"),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=24),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
            disable=not (sys.stderr.isatty() and console.is_interactive),
        )
        self._title = title
        self._task = self.bar.add_task(title, total=1.0)
        self._last_line = time.monotonic()
        if self.bar.disable:
            say(f"{title}...")

    def update(self, stage: str, share_done: float) -> None:
        doing = self._title if stage == "starting" else stage[:1].upper() + stage[1:]
        self.bar.update(self._task, completed=share_done, description=doing)
        if self.bar.disable and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            seconds = self.bar.tasks[0].time_remaining
            left = f", about {timedelta(seconds=seconds)} left" if seconds else ""
            say(f"  {share_done:4.0%} {stage}{left}")


class CompileNotice(event.Listener):
    """Says once that Numba is compiling. Loading from its cache raises no such event."""

    def __init__(self) -> None:
        self._unsaid = threading.Lock()

    def on_start(self, _: event.Event) -> None:
        if self._unsaid.acquire(blocking=False):
            say(
                "Compiling for this machine. It takes a few seconds, and later runs skip it if a "
                "cache folder is writable (NUMBA_CACHE_DIR)."
            )

    def on_end(self, _: event.Event) -> None:
        pass
