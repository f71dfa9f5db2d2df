"""WEKA's ARFF: flat, or with each bag's instances in a relational attribute."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.tables.table import DeclaredTable, Record, split_lines

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,\t]*)\s*(?:,|\t|$)")
_TOKEN = re.compile(rf"{_QUOTED}|\S+")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%])*+""")
_LABEL_COUNT = re.compile(r"@relation\s+['\"].*[:\s]-C\s+(-?\d+)", re.IGNORECASE)  # As in MEKA.
_KINDS = dict.fromkeys(("numeric", "real", "integer"), "number") | {
    "string": "text",
    "date": "dates",
}
_WEIGHT = re.compile(r"[,\s]\s*\{[\d.eE+-]+\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Header(NamedTuple):
    names: list[str]  # With the relational attribute spelled out.
    declared: dict[int, str]
    allowed: dict[int, Sequence[str]]
    inner: slice | None  # Which of them belong to the relational attribute.
    labels: range


def open_arff(text: str, source: str, notes: list[str]) -> DeclaredTable:
    """Open the text of an ARFF file. Its last attribute is the label."""
    lines = enumerate(map(_without_comment, split_lines(text)), start=1)
    content = ((number, line) for number, line in lines if line)
    header = _read_header(content, source)
    data = list(content)
    roles = {"label": header.labels[-1]} if header.labels else {}
    if header.inner is not None:
        if header.inner.start == 0:
            raise MifuzzyError(f"{source} needs an attribute of bag ids before the relational one.")
        roles["bag"] = 0
    if any(line.endswith("}") for _, line in data):
        notes.append("The weights in braces are not used.")
    return DeclaredTable(
        source=source,
        names=header.names,
        roles=roles,
        declared=header.declared,
        allowed=header.allowed,
        set_aside=dict.fromkeys(header.labels, "another label"),
        notes=notes,
        decimal=".",
        records=partial(_records, data, header.inner, source),
    )


def _without_comment(line: str) -> str:
    kept = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (line if kept is None else kept[0]).strip()


def _read_header(lines: Iterator[tuple[int, str]], source: str) -> _Header:
    names: list[str] = []
    declared: dict[int, str] = {}
    allowed: dict[int, Sequence[str]] = {}
    start, inner, n_labels = None, None, 0
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data" and names and (start is None or inner is not None):
            return _Header(names, declared, allowed, inner, _labels(len(names), inner, n_labels))
        name, kind = found.groups() if (found := _ATTRIBUTE.fullmatch(line)) else ("", "?")
        word = re.split(r"[\s[]", kind.lower())[0]
        if word in _KINDS:
            declared[len(names)] = _KINDS[word]
            names.append(_unquoted(name))
        elif kind.startswith("{") and kind.endswith("}"):
            allowed[len(names)] = [
                value.strip() for value in _split(kind[1:-1].strip(), number, source)
            ]
            names.append(_unquoted(name))
        elif word == "relational" and start is None:
            start = len(names)
        elif keyword == "@end" and start is not None:
            inner = slice(start, len(names))
        elif keyword == "@relation":
            n_labels = int(found[1]) if (found := _LABEL_COUNT.match(line)) else 0
        else:
            raise MifuzzyError(
                f"Line {number} of {source} is out of place in an ARFF header with at most one "
                f"relational attribute: {line[:40]!r}. Quote any value that holds a %."
            )
    raise MifuzzyError(f"{source} has no @data line: it is cut short, or it is not ARFF.")


def _labels(n_columns: int, inner: slice | None, counted: int) -> range:
    """Return all that follows the bag; or as many, from either end, as the relation's name says."""
    columns = range(n_columns)
    if inner is not None:
        return columns[inner.stop :]
    return columns[:counted] if counted > 0 else columns[counted or -1 :]


def _records(data: list[tuple[int, str]], inner: slice | None, source: str) -> Iterator[Record]:
    seen: dict[str, int] = {}
    for number, line in data:
        row = _split(line, number, source)
        if inner is None or len(row) <= inner.start:
            yield number, row
            continue
        if (first := seen.setdefault(row[0], number)) != number:
            raise MifuzzyError(f"Lines {first} and {number} of {source} are both bag {row[0]!r}.")
        instances = [part.strip() for part in split_lines(row[inner.start]) if part.strip()]
        if instances in ([], ["?"]):
            raise MifuzzyError(f"Bag {row[0]!r} in line {number} of {source} is empty.")
        for instance in instances:
            cells = _split(instance, number, source)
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
        return line.split("," if "," in line else None)
    values = _VALUE.findall(line)[:-1]
    return [_unquoted(value) for value in (values if len(values) > 1 else _TOKEN.findall(line))]


def _unquoted(value: str) -> str:
    if not re.fullmatch(_QUOTED, value):
        return value
    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, value[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)
