"""The command line: arguments in, library calls, text out.

Commands import the library when they run, so that help and mistakes in options come at once.
"""

import _thread
import atexit
import gc
import os
import sys
import threading
from collections.abc import Sequence

from mifuzzy.cli.terminal import plain_messages, say
from mifuzzy.errors import MifuzzyError

# The library's message about an option opens with its Python name.
_FLAGS = {
    "false_alarm_rate": "--false-alarm-rate",
    "max_conditions": "--max-conditions",
    "max_evaluations": "--max-evaluations",
    "n_clusters": "--n-clusters",
    "n_concepts": "--n-rules",
    "n_folds": "--folds",
    "n_jobs": "--jobs",
    "n_rules": "--n-rules",
    "n_terms": "--n-terms",
    "random_state": "--seed",
    "resolution": "--resolution",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Bad input gives a message and no traceback."""
    if arguments is None:
        arguments = sys.argv[1:]
        atexit.register(gc.freeze)  # Sweeping Numba's objects at exit is a third of a short run.
        gc.set_threshold(500_000, 50, 1000)  # Imports make many objects, and little garbage.
        sys.unraisablehook = _pass_on_interrupt
    try:
        with plain_messages():
            status = _run(arguments)
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        say("Interrupted.")
        return 130
    except BrokenPipeError:  # The reader has gone, as `head` does.
        return 141
    except MifuzzyError as error:
        name, space, rest = str(error).partition(" ")
        say(f"Error: {_FLAGS.get(name, name)}{space}{rest}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"Error: {place}{error.strerror or error}.")
    except MemoryError:
        say("Error: out of memory. A folder with one file for each bag is read only as needed.")
    finally:
        _drop_unwritable_output()
    return 1


def _drop_unwritable_output() -> None:
    """Keep Python from trying again at exit, and complaining of the same failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _pass_on_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Repeat a Ctrl-C that fell in a finalizer or a compiler's callback, where Python drops it."""
    if isinstance(unraisable.exc_value, KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def _run(arguments: Sequence[str]) -> int:
    from cyclopts import CycloptsError

    from mifuzzy.cli.app import app

    try:
        app(list(arguments))
    except CycloptsError as error:
        command = " ".join(["mifuzzy", *(error.command_chain or ())])
        say(f"Error: {error}\nSee `{command} --help`.")
        return 2
    return 0
