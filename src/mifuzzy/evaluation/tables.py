"""Rows of text in columns, for the terminal."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Return a line for each row, with its first cell to the left and the others to the right."""
    if not rows:
        return []
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        indent
        + "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=False)]).rstrip()
        for name, *cells in rows
    ]
