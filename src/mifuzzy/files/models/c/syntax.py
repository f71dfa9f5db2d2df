"""Numbers and users' names as C writes them. A name never becomes anything but data."""

import re
from collections.abc import Iterable
from math import isinf, isnan

import numpy as np

from mifuzzy.errors import unused_name


def number(value: float, precision: str) -> str:
    """Write a constant of the type `precision`, which reads back as the nearest of that type."""
    with np.errstate(over="ignore"):
        value = np.float32(value) if precision == "float" else float(value)  # type: ignore[assignment]
    if isnan(value) or isinf(value):
        return "NAN" if isnan(value) else "-INFINITY" if value < 0 else "INFINITY"
    return str(value) + "f" * (precision == "float")


def string(text: object) -> str:
    """Write a string of UTF-8, in which all but plain characters are escaped."""
    escaped = re.sub(rb"[^\w .,:+=<>()-]", lambda m: b"\\%03o" % m[0][0], str(text).encode())
    return f'"{escaped.decode()}"'


def remark(text: object) -> str:
    """Write text for a comment, without any character that could end one or join its lines."""
    plain = re.sub(r"[^\w .,:;+=<>()'\"%-]", "_", str(text).replace("*", " x "), flags=re.ASCII)
    return plain if len(plain) <= 200 else f"{plain[:197]}..."


def words(names: Iterable[object]) -> list[str]:
    """Return a different ending of an identifier for each name, in capitals."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names):
        word = "_".join(re.findall("[A-Za-z0-9]+", str(name))).upper()[:40] or str(position)
        taken[unused_name(f"{word}_{position}" if word in taken else word, taken)] = None
    return list(taken)


def prefix_of(stem: str) -> str:
    """Return the identifier with which everything in a header begins."""
    prefix = re.sub(r"\W", "_", stem, flags=re.ASCII)
    return prefix if prefix[:1].isalpha() else f"fuzzy_{prefix}"


def index_type(values: Iterable[int]) -> str:
    """Return the smallest type that holds some counts on any machine."""
    most = max(values, default=0)
    return "unsigned char" if most < 2**8 else "unsigned short" if most < 2**16 else "long"
