"""Bringing the tables of an older model file up to the present format."""

import json
import zlib
from typing import Any

from mifuzzy.errors import MifuzzyError

FORMAT = 2

Tables = dict[str, Any]


def migrated(tables: Tables) -> Tables:
    """Return a file's tables as the present format has them, refusing one that is newer."""
    version = tables.get("format")
    if type(version) is not int or version < 1:
        raise MifuzzyError(f"A model file starts with the line 'format = {FORMAT}'.")
    if version > FORMAT:
        raise MifuzzyError(
            f"It has format {version}, and this mifuzzy reads up to {FORMAT}. Upgrade mifuzzy."
        )
    for step in _STEPS[version - 1 :]:
        tables = step(tables)
    return tables | {"format": FORMAT}


def checksum(fit: Tables) -> str:
    """Return the checksum of the parts of ``[fit]`` that are a record, and change no answer."""
    record = [fit.get(name) or {} for name in ("options", "details")]
    return f"{zlib.crc32(json.dumps(record, sort_keys=True, default=str).encode()):08x}"


def _from_format_1(tables: Tables) -> Tables:
    """Format 2 adds a checksum. It may also hold facts of training, which cannot be recovered.

    So the rules of a migrated model have a usual strength of 0, and its inputs no training range.
    """
    fit = tables.get("fit")
    return tables | {"fit": {"checksum": checksum(fit), **fit}} if isinstance(fit, dict) else tables


_STEPS = [_from_format_1]
