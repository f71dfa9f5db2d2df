"""`mifuzzy convert`."""

from pathlib import Path

from mifuzzy.cli.options import Output
from mifuzzy.cli.outputs import check_outputs
from mifuzzy.cli.terminal import say
from mifuzzy.errors import MifuzzyError


def convert(source: Path, target: Path | None = None, /, *, output: Output = None) -> None:
    """Convert a system between MATLAB's .fis and the .toml model file.

    Example: mifuzzy convert tipper.fis tipper.toml

    Parameters
    ----------
    source
        The file to read.
    target
        The file to write. Its suffix chooses the format.
    output
        Another way to name the target.
    """
    from mifuzzy.files.models.saving import load_parts, save_parts

    path = target or output
    if path is None or (target and output):
        raise MifuzzyError(
            "Name one file to write, as in `mifuzzy convert tipper.fis tipper.toml`."
        )
    check_outputs([path], [source])
    save_parts(*load_parts(source), path)
    say(f"Wrote {path}.")
