"""WEKA's ARFF: flat, or with each bag's instances in a relational attribute."""

import re
from collections.abc import Iterator
from functools import partial

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.tables.table import Record, RecordTable

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,\t]*)\s*(?:,|\t|$)")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%]|(?<=\S)%)*+""")  # 5% may be a value.
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def open_arff(text: str, source: str) -> RecordTable:
    """Open the text of an ARFF file. Its last attribute is the label."""
    lines = enumerate(map(_without_comment, text.splitlines()), start=1)
    content = ((number, line) for number, line in lines if line)
    names, inner = _read_header(content, source)
    data = list(content)
    roles = {"label": len(names) - 1} if inner is None or inner.stop < len(names) else {}
    if inner is not None:
        if inner.start == 0:
            raise MifuzzyError(f"{source} needs an attribute of bag ids before the relational one.")
        roles["bag"] = 0
    weighted = any(line.endswith("}") for _, line in data)
    return RecordTable(
        source=source,
        names=names,
        roles=roles,
        notes=["The weights in braces are not used."] if weighted else [],
        decimal=".",
        records=partial(_records, data, inner, source),
    )


def _without_comment(line: str) -> str:
    kept = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (line if kept is None else kept[0]).strip()


def _read_header(lines: Iterator[tuple[int, str]], source: str) -> tuple[list[str], slice | None]:
    """Return the attributes with the relational one spelled out, and which those are."""
    names: list[str] = []
    start = inner = None
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data" and names and (start is None or inner is not None):
            return names, inner
        attribute = _ATTRIBUTE.fullmatch(line)
        is_relational = attribute is not None and attribute[2].lower().startswith("relational")
        if attribute and not is_relational:
            names.append(_unquoted(attribute[1]))
        elif is_relational and start is None:
            start = len(names)
        elif keyword == "@end" and start is not None:
            inner = slice(start, len(names))
        elif keyword != "@relation":
            raise MifuzzyError(
                f"Line {number} of {source} is out of place in an ARFF header with at most one "
                f"relational attribute: {line[:40]!r}."
            )
    raise MifuzzyError(f"{source} has no @data line: it is cut short, or it is not ARFF.")


def _records(data: list[tuple[int, str]], inner: slice | None, source: str) -> Iterator[Record]:
    for number, line in data:
        row = _split(line, number, source)
        if inner is None or len(row) <= inner.start:
            yield number, row
            continue
        instances = [part for part in row[inner.start].splitlines() if part.strip(" ?")]
        if not instances:
            raise MifuzzyError(f"Bag {row[0]!r} in line {number} of {source} is empty.")
        for instance in instances:
            cells = _split(instance.strip(), number, source)
            yield number, [*row[: inner.start], *cells, *row[inner.start + 1 :]]


def _split(line: str, number: int, source: str) -> list[str]:
    if line.startswith("{"):
        raise MifuzzyError(
            f"Line {number} of {source} is sparse ARFF, which is not supported. WEKA's filter "
            "SparseToNonSparse writes it in full."
        )
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    line = line.removesuffix(",")
    if "'" not in line and '"' not in line and "\t" not in line:
        return line.split(",")
    return [_unquoted(value) for value in _VALUE.findall(line)[:-1]]


def _unquoted(value: str) -> str:
    if not re.fullmatch(_QUOTED, value):
        return value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
