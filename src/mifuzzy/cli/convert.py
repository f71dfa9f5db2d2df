"""`mifuzzy convert`."""

from pathlib import Path
from typing import Literal

from mifuzzy.cli.options import Output
from mifuzzy.cli.outputs import check_outputs
from mifuzzy.cli.terminal import say
from mifuzzy.errors import MifuzzyError


def convert(
    source: Path,
    target: Path | None = None,
    /,
    *,
    output: Output = None,
    dialect: Literal["jfuzzylogic", "fuzzylite"] | None = None,
    precision: Literal["double", "float"] | None = None,
    resolution: int | None = None,
) -> None:
    """Convert a system between .toml, .fis and .fcl files, or write it as a C header (.h).

    Example: mifuzzy convert tipper.fis tipper.h

    Parameters
    ----------
    source
        The file to read.
    target
        The file to write. Its suffix chooses the format.
    output
        Another way to name the target.
    dialect
        Whose FCL to write. By default it is the first that can hold the system.
    precision
        The type of a header's numbers. By default it is double.
    resolution
        The samples on which a header defuzzifies. By default 101, or more for narrow sets.
    """
    from mifuzzy.files.models.saving import load_parts, save_parts

    path = target or output
    if path is None or (target and output):
        raise MifuzzyError(
            "Name one file to write, as in `mifuzzy convert tipper.fis tipper.toml`."
        )
    check_outputs([path], [source])
    system, record = load_parts(source)
    save_parts(system, record, path, dialect=dialect, precision=precision, resolution=resolution)
    say(f"Wrote {path}.")
