"""Bytes to text, for every file that people save by hand."""

import codecs

from mifuzzy.errors import MifuzzyError


class Caution(str):
    """A note that part of the data may be lost or misread. `read_bags` gives these as warnings."""


def decode(
    data: bytes,
    encoding: str | None = None,
    source: str = "the file",
    notes: list[str] | None = None,
) -> str:
    """Return the text of UTF-8, UTF-16 with a byte-order mark, Windows text, or `encoding`.

    With `notes`, Windows text adds a note to them, and text that cannot be such is refused.
    """
    if not data:  # The library would log that it had failed.
        return ""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    body, marked = EncodingDetector.strip_byte_order_mark(data)
    if marked or encoding:
        return _as_declared(body, marked, encoding, source)
    # Latin-1 never fails, so the library never comes to guessing.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    if text.original_encoding != "utf-8" and notes is not None:
        remedy = "name its encoding with --encoding (encoding=), such as cp1250 or cp932."
        if text.original_encoding != "cp1252":
            raise MifuzzyError(f"{source} is not text in UTF-8 or Windows-1252: {remedy}")
        read = f"{source} is not UTF-8, and was read as Windows-1252."
        note = Caution(f"{read} If its letters are wrong, {remedy}")
        notes += [] if note in notes else [note]
    return text.unicode_markup or ""


def _as_declared(body: bytes, marked: str | None, encoding: str | None, source: str) -> str:
    """Decode as the byte-order mark or the user says. Nothing may contradict either."""
    try:
        if marked and encoding and not codecs.lookup(encoding).name.startswith(marked[:6]):
            raise MifuzzyError(
                f"{source} is marked as {marked.upper()}, not {encoding}: leave out --encoding."
            )
        return body.decode(marked or str(encoding))
    except LookupError:
        raise MifuzzyError(f"There is no encoding {encoding!r}.") from None
    except UnicodeDecodeError as error:
        near = body[max(0, error.start - 20) : error.end + 20].decode(error.encoding, "replace")
        raise MifuzzyError(
            f"Cannot read {source} as {marked or encoding}, which it is said to be, near {near!r}. "
            "Save all of it in one encoding."
        ) from None
