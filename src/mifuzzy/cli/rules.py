"""`mifuzzy rules`."""

from pathlib import Path

import mifuzzy
from mifuzzy.cli.options import Flag
from mifuzzy.cli.terminal import show


def rules(model: Path, /, *, full: Flag = False, check: Flag = False) -> None:
    """Print the rules of a model or a system.

    Parameters
    ----------
    model
        A .toml or .fis file.
    full
        Print every condition and every term, as text that can be read back.
    check
        Look instead for gaps in coverage, and for rules that never fire or contradict each other.
    """
    system = mifuzzy.load_system(model)
    show(system.check() if check else system.to_text().rstrip() if full else system)
