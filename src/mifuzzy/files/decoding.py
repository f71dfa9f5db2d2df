"""Bytes to text, for every file that people save by hand."""

from mifuzzy.errors import MifuzzyError

# Tried in order, after any byte-order mark. Latin-1 never fails, so nothing is ever guessed.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return the text of UTF-8, UTF-16 with a byte-order mark, Windows text, or `encoding`."""
    if not data:  # The library would log that it had failed.
        return ""
    if encoding is None:
        from bs4.dammit import UnicodeDammit

        return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise MifuzzyError(f"Cannot read the text as {encoding!r}: {error}.") from None
