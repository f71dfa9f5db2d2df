"""The formats that hold a system, by suffix. A new format is a reader, a writer and a row here."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.record import FitRecord
from mifuzzy.inference.system import FuzzySystem


class Format(NamedTuple):
    """A reader from text to a system, and a writer from a system to text.

    Each is named as "module:function" in this package, and imported when it is first needed.
    """

    title: str
    reader: str | None = None
    writer: str | None = None
    options: tuple[str, ...] = ()  # The options of `save` that the writer takes.
    holds_record: bool = False  # Then both functions deal in a system and its fit's record.
    remedy: str = ""  # For a format that is not read.

    def read(self, text: str) -> tuple[FuzzySystem, FitRecord | None]:
        result = resolve_name(f"{__package__}.{self.reader}")(text)
        return result if self.holds_record else (result, None)

    def write(self, system: FuzzySystem, record: FitRecord | None, **options: Any) -> str:
        parts = (system, record) if self.holds_record else (system,)
        return resolve_name(f"{__package__}.{self.writer}")(*parts, **options)


FORMATS = {
    ".toml": Format(
        "a model file", "model_file:parse_model", "model_file:format_model", holds_record=True
    ),
    ".fis": Format("MATLAB's format", "fis.reading:parse_fis", "fis.writing:format_fis"),
    ".fcl": Format(
        "the Fuzzy Control Language",
        "fcl.reading:parse_fcl",
        "fcl.writing:format_fcl",
        ("dialect",),
    ),
    ".h": Format(
        "a C header",
        writer="c.writing:format_c",
        options=("name", "precision", "resolution"),
        remedy="Load the file that it was made from.",
    ),
    ".fll": Format("fuzzylite's own language (FLL)", remedy="Export it as .fcl or .fis."),
    ".t2fis": Format("a type-2 system", remedy="Only type-1 systems are."),
    ".fml": Format("the Fuzzy Markup Language", remedy="Export it as .fcl or .fis."),
    ".mat": Format("a MATLAB workspace", remedy="Save the system as .fis, with writeFIS."),
}


def format_to_read(path: Path) -> Format:
    """Return the format that a suffix names. Any other name is taken for a model file's."""
    found = FORMATS.get(path.suffix.lower(), FORMATS[".toml"])
    if found.reader is None:
        raise MifuzzyError(f"It is {found.title}, which is not read. {found.remedy}")
    return found


def format_to_write(path: Path) -> Format:
    """Return the format that a suffix names."""
    found = FORMATS.get(path.suffix.lower())
    if found is None or found.writer is None:
        choices = (f"{suffix} for {own.title}" for suffix, own in FORMATS.items() if own.writer)
        raise MifuzzyError(f"Cannot write {path}: end its name with {', or '.join(choices)}.")
    return found
