"""Writes that either finish or leave the old file whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mifuzzy.errors import MifuzzyError


def writable_path(path: str | os.PathLike[str]) -> Path:
    """Return `path`, if it names a file in a folder that exists, and neither is protected."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise MifuzzyError(f"Cannot write {path}: it is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise MifuzzyError(f"Cannot write {path}: there is no folder {target.parent}.")
    # A rename would get round a file's protection. Root may write anything, so the mode counts too.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise MifuzzyError(f"Cannot write {path}: it is write-protected. Choose another name.")
    if target.is_file() or not target.exists():
        folder = target.resolve().parent
        if folder.is_dir() and not os.access(folder, os.W_OK):
            raise MifuzzyError(f"Cannot write {path}: the folder {folder} is write-protected.")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds.

    The temporary file has the same suffix. A link is followed, and the old permissions are kept.
    """
    target = writable_path(path)
    try:
        if target.exists() and not target.is_file():
            yield target  # A pipe or a device holds nothing to keep, and must not be replaced.
        else:
            yield from _beside(target.resolve(), target.suffix)
    except OSError as error:
        raise MifuzzyError(f"Cannot write {path}: {error.strerror or error}.") from error


def _beside(target: Path, suffix: str) -> Iterator[Path]:
    temporary = target.with_name(f".{target.stem[:40]}-{os.urandom(6).hex()}{suffix}")
    try:
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        if temporary.exists():
            temporary.unlink()
