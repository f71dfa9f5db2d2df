"""Quinlan's C4.5 form, as the UCI repository has it: rows in `.data`, attributes in `.names`."""

import re

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.tables.table import DeclaredTable, split_lines

_COMMENT = re.compile(r"(?<!\\)\|.*")
# An entry ends in a full stop, which may be left off at the end of a line.
_ENTRY_END = re.compile(r"(?<!\\)\.(?:\s+|$)|(?<!,)\n(?=(?:[^\n:,.]|\.\S)*(?<!\\):)")
_ATTRIBUTE = re.compile(r"((?:\\.|[^:])+):\s*(\S.*)", re.DOTALL)
_COMMA = re.compile(r"(?<!\\),")
_TYPE = re.compile(r"continuous\b.*|discrete\s*\d*|ignore|label|date|time|timestamp", re.DOTALL)
_KINDS = {"cont": "number", "disc": "category"}
_IGNORED = ("ignore", "label")
_WEIGHT, _INCLUDED, _EXCLUDED = "case weight", "attributes included", "attributes excluded"
_ID_NAME = re.compile(r"bag.*|(.*[ _-])?(id|name)", re.IGNORECASE)
_BAGS_FOR_IDS = 20
_LABEL = "class"


def open_c45(data: str, names: str, source: str, notes: list[str]) -> DeclaredTable | None:
    """Open a `.data` file, or return None if `names` is prose and not a list of its columns."""
    classes, *entries = _entries(names) or [""]
    attributes = [found for entry in entries if (found := _ATTRIBUTE.fullmatch(entry))]
    # One that is worked out from others, with :=, has no cell.
    types = {_name(found[1]): found[2] for found in attributes if not found[2].startswith("=")}
    included, excluded = (_listed(types.pop(entry, "")) for entry in (_INCLUDED, _EXCLUDED))
    unused = {*excluded, _WEIGHT} | (types.keys() - included if any(included) else set())
    unused |= {name for name, kind in types.items() if kind in _IGNORED}
    lines = (_COMMENT.sub("", line).strip().removesuffix(".") for line in split_lines(data))
    records = [(number, _values(line)) for number, line in enumerate(lines, start=1)]
    rows = [row for _, row in records if len(row) > 1]
    n_typed = sum("," in kind or _TYPE.fullmatch(kind) is not None for kind in types.values())
    if not rows or not n_typed or 2 * n_typed < len(entries):
        return None
    label = _name(classes)  # C5.0 names an attribute here, in place of listing the classes.
    if label not in types and len(rows[0]) == len(types) + 1:
        types[label := _LABEL + "_" * (_LABEL in types)] = classes if "," in classes else "discrete"
    if len(rows[0]) != len(types):
        if len(attributes) < len(entries):
            return None
        raise MifuzzyError(
            f"The rows of {source} have {len(rows[0])} cells, but its .names file lists "
            f"{len(types)} attributes and the class."
        )
    columns, kinds = list(types), list(types.values())
    roles = {"label": columns.index(label) if label in types else len(columns) - 1}
    return DeclaredTable(
        source=source,
        names=columns,
        roles=roles | _names_of_rows(rows, columns, kinds, roles["label"]),
        declared={i: _KINDS.get(kind[:4], "text") for i, kind in enumerate(kinds)},
        allowed={i: _listed(kind) for i, kind in enumerate(kinds) if not _TYPE.fullmatch(kind)},
        set_aside={i: "the .names file ignores it" for i, n in enumerate(columns) if n in unused},
        gaps=("?", "N/A"),
        notes=notes,
        decimal=".",
        records=lambda: records,
    )


def _entries(names: str) -> list[str]:
    text = "\n".join(_COMMENT.sub("", line) for line in split_lines(names))
    return [entry.strip() for entry in _ENTRY_END.split(text) if entry.strip()]


def _name(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", " ".join(text.split()))


def _values(text: str) -> list[str]:
    is_plain = "\\" not in text and "  " not in text
    return text.split(",") if is_plain else [_name(value) for value in _COMMA.split(text)]


def _listed(kind: str) -> list[str]:
    return [_name(value) for value in _COMMA.split(kind.removeprefix("[ordered]"))]


def _names_of_rows(
    rows: list[list[str]], columns: list[str], kinds: list[str], label: int
) -> dict[str, int]:
    """Find the bag and the instance, which the format has no word for, in the first attributes.

    A category is told from them by its few values, which come with several labels.
    """
    rows = [[cell.strip() for cell in row] for row in rows if len(row) == len(columns)]

    def could_name(column: int) -> bool:
        if column == label or len(columns) < column + 3 or kinds[column].startswith("continuous"):
            return False
        n_values = len({row[column] for row in rows})
        is_many = n_values >= _BAGS_FOR_IDS or n_values == len(rows) > 2
        return is_many or _ID_NAME.fullmatch(columns[column]) is not None

    n_bags = len({row[0] for row in rows})
    if not could_name(0) or len({(row[0], row[label]) for row in rows}) > n_bags:
        return {}
    if n_bags == len(rows):
        return {"instance": 0}
    names_instances = could_name(1) and len({(row[0], row[1]) for row in rows}) == len(rows)
    return {"bag": 0, "instance": 1} if names_instances else {"bag": 0}
