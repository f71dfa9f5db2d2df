"""The UCI repository's C4.5 form: rows in `.data`, and their attributes in `.names`."""

import re

from mifuzzy.files.data.tables.table import RecordTable

_ATTRIBUTE = re.compile(r"([^:]+):\s*(\S.*)", re.DOTALL)
_LABEL = "class"


def open_c45(data: str, names: str, source: str) -> RecordTable | None:
    """Open a `.data` file, or return None if `names` does not list its columns.

    The label comes last. Leading attributes that are not numbers name the bag and the instance.
    """
    records = [
        (number, line.partition("|")[0].strip().removesuffix(".").split(","))
        for number, line in enumerate(data.splitlines(), start=1)
    ]
    rows = [row for _, row in records if len(row) > 1]
    entries = re.split(r"\.(?:\s+|$)", re.sub(r"\|.*", "", names).strip())
    attributes = [found for entry in entries[1:] if (found := _ATTRIBUTE.fullmatch(entry.strip()))]
    columns = [attribute[1].strip() for attribute in attributes]
    if rows and len(rows[0]) == len(columns) + 1:
        columns.append(_LABEL)
    if not rows or not attributes or len(rows[0]) != len(columns):
        return None
    roles = {"label": len(columns) - 1}
    symbolic = [not attribute[2].startswith("continuous") for attribute in attributes[:2]]
    # A first attribute that is merely a category would hold several labels.
    if symbolic[0] and len({(row[0], row[-1]) for row in rows}) == len({row[0] for row in rows}):
        roles["bag"] = 0
        if symbolic[1:] == [True] and len(columns) > 3:
            roles["instance"] = 1
    return RecordTable(
        source=source, names=columns, roles=roles, decimal=".", records=lambda: records
    )
