"""The words of rule text: how names, numbers and labels are written and read, and its limits."""

import json
import re

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.hedges import HEDGE_POWERS
from mifuzzy.logic.rules import Label
from mifuzzy.logic.sets import Above, Below, Gaussian

MAX_RULES = 100_000
MAX_TEXT_SIZE = 32_000_000  # Characters of a text, and bytes of a file.

CENTERED_SETS = {"near": Gaussian, "above": Above, "below": Below}
ABRIDGED = "more in the file"

WORD_END = r"(?![\w.])"
HEDGE_WORDS = "|".join(["not", *HEDGE_POWERS])
WORD = rf"(?!(?i:if|then|is|and|or|with|{HEDGE_WORDS}){WORD_END})[^\W\d][\w.]*+"
QUOTED = r'''"[^\\\n"]*+(?:\\.[^\\\n"]*+)*"''' + r"|'[^\n']*+'"
NAME = f"(?:{WORD}|{QUOTED})"
NUMBER = rf"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?{WORD_END}"

_BOOLEANS = {"true": True, "false": False}
_is_bare = re.compile(rf"(?!(?i:true|false|always|never|nothing|missing)\Z){WORD}").fullmatch
_is_number = re.compile(NUMBER).fullmatch


class Quoted(str):
    """A term's name that needs quotes, since after its hedge it would spell another term."""

    __slots__ = ()


def check_rule_count(count: int) -> None:
    """Refuse more rules than a text or a file may hold."""
    if count > MAX_RULES:
        raise MifuzzyError(f"There would be {count:,} rules, and the limit is {MAX_RULES:,}.")


def as_hedged(phrase: str) -> list[str]:
    """Return a phrase's words as hedges and a term are read: only the last keeps its case."""
    words = phrase.split()
    return [*(word.lower() for word in words[:-1]), *words[-1:]]


def format_name(name: str) -> str:
    """Write a name, in quotes unless it is a plain word."""
    return name if _is_bare(name) and type(name) is not Quoted else quote(name)


def format_category(value: str) -> str:
    """Write a value of a categorical input. One that looks like a number needs no quotes."""
    return value if _is_number(value) else format_name(value)


def quote(name: str) -> str:
    """Write a name in quotes. No control character is left raw."""
    quoted = json.dumps(name, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)


def read_name(written: str) -> str:
    """Undo `format_name`."""
    if written[0] not in "\"'":
        return written
    if written[0] == "'" or "\\" not in written:
        return written[1:-1]
    try:
        return json.loads(written, strict=False)
    except ValueError:
        raise MifuzzyError("Inside double quotes a backslash is written twice.") from None


def format_number(number: float) -> str:
    """Write the shortest text that reads back as the same float."""
    text = repr(float(number) or 0.0).removesuffix(".0")  # Never "-0".
    return re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text


def format_label(label: Label) -> str:
    """Write a class label so that its type shows: ``1``, ``1.0``, ``"1"`` and ``true`` differ."""
    return format_name(label) if isinstance(label, str) else repr(label).lower()


def read_label(written: str) -> Label:
    """Undo `format_label`."""
    if not _is_number(written):
        return _BOOLEANS.get(written.lower(), read_name(written))
    try:
        return int(written)
    except ValueError:
        return float(written)
