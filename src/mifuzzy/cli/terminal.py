"""Results to standard output and messages to standard error, as text that a terminal only shows."""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Control characters but for the tab and the line end, and those that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: object) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def show(result: object = "") -> None:
    """Print a result."""
    print(harmless(result), flush=True)


def say(message: object = "") -> None:
    """Print a message."""
    sys.stderr.write(harmless(message) + "\n")


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print each warning once, on one line, and let no name fail to print."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    said: set[str] = set()

    def say_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        line = " ".join(str(message).split())
        if line not in said:
            said.add(line)
            say(f"Warning: {line}")

    with warnings.catch_warnings():
        warnings.showwarning = say_warning
        yield
