"""Checking where results will go before the work starts, and writing tables of them."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mifuzzy.cli.terminal import harmless, say
from mifuzzy.errors import MifuzzyError, unused_name

if TYPE_CHECKING:
    from mifuzzy.bags import Bags


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Any]) -> None:
    """Refuse an output that cannot be written, is an input, or is another output."""
    from mifuzzy.files.writing import check_output

    read = [path for path in inputs if path is not None]
    taken = set()
    for path in filter(None, outputs):
        check_output(str(path), read)
        place = os.path.normcase(path.expanduser().resolve())
        if place in taken:
            raise MifuzzyError(f"Two outputs would both be {path}. Give each its own name.")
        taken.add(place)


def check_suffix(path: Path | None, suffixes: Sequence[str], what: str) -> None:
    """Refuse a name whose suffix promises another kind of file."""
    if path is not None and path.suffix.lower() not in suffixes:
        raise MifuzzyError(
            f"Cannot write {what} to {path}: end its name in {' or '.join(suffixes)}."
        )


def check_table(path: Path | None) -> None:
    from mifuzzy.files.writing import check_table_path

    check_table_path(path)


def check_report(path: Path | None) -> None:
    check_suffix(path, (".html", ".htm"), "a report")


def check_picture(path: Path | None) -> None:
    check_suffix(path, (".png", ".svg", ".pdf"), "a picture")


def save_figure(figure: Any, path: Path) -> None:
    """Write a Matplotlib figure in the format that the suffix names."""
    from mifuzzy.files.atomic import replacing

    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=150)
    say(f"Wrote the picture to {path}.")


def emit_table(columns: dict[str, Any], path: Path | None, what: str) -> None:
    """Write a table to a file, or to standard output."""
    from mifuzzy.files.writing import write_table

    if path is not None and str(path) != "-":
        write_table(columns, path)
        say(f"Wrote {what} to {path}.")
        return
    if sys.stdout.isatty():
        columns = {harmless(name): _harmless_cells(cells) for name, cells in columns.items()}
    write_table(columns, None)


def _harmless_cells(cells: Any) -> Any:
    if getattr(getattr(cells, "dtype", None), "kind", "O") not in "OU":
        return cells
    return [harmless(cell) if isinstance(cell, str) else cell for cell in list(cells)]


def instance_table(bags: "Bags", results: dict[str, Any]) -> dict[str, Any]:
    """Return results for each instance, after the columns that identify it, in the file's order."""
    import numpy as np

    known: dict[str, Any] = {}
    if bags.of_rows:
        known["row"] = bags.ids
    else:
        known[bags.bag_column or "bag"] = np.repeat(bags.ids, bags.sizes)
        place = np.arange(bags.n_instances) - np.repeat(bags.offsets[:-1], bags.sizes)
        known[unused_name("instance", known)] = place
    if bags.instance_names is not None:
        known[unused_name("instance_name", known)] = np.asarray(bags.instance_names)
    if bags.coordinates is not None:
        for axis, values in enumerate(np.asarray(bags.coordinates).reshape(bags.n_instances, -1).T):
            known[unused_name(f"coordinate_{axis}", known)] = values
    for name, values in bags.notes.items():
        known[unused_name(name, known)] = np.asarray(values)
    columns = {unused_name(name, results): values for name, values in known.items()} | results
    if bags.source_rows is None:
        return columns
    order = np.argsort(bags.source_rows)
    return {name: values[order] for name, values in columns.items()}
