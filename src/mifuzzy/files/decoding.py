"""Bytes to text, for every file that people save by hand."""

from mifuzzy.errors import MifuzzyError


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return the text of UTF-8, UTF-16 with a byte-order mark, Windows text, or `encoding`."""
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise MifuzzyError(f"Cannot read the text as {encoding!r}: {error}.") from None
    if data.isascii():  # Spares the import.
        return data.decode()
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
