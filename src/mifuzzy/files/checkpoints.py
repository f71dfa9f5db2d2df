"""The file in which a long fit keeps its progress: plain arrays in a NumPy archive."""

import os
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.atomic import replacing, writable_path
from mifuzzy.runtime.checkpoints import Arrays, keeping

_FORMAT = "mifuzzy checkpoint 1"
_LARGEST_SHARE_OF_TIME = 0.05  # Of a fit's time, that writing may take.


@contextmanager
def checkpointing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Have fits in this context keep their progress in a file, and resume from it.

    After Ctrl-C or a crash, running the same code again gives the same model without repeating
    the finished work. The file is removed when the context ends without an error.

    Parameters
    ----------
    path : str or Path

    Raises
    ------
    MifuzzyError
        If the file is not a checkpoint, or is one of other data or options. It is left as it is.

    Examples
    --------
    >>> from mifuzzy import FuzzyCMeans
    >>> with checkpointing("fit.checkpoint"):
    ...     model = FuzzyCMeans(2).fit([[0], [1], [9], [10]])
    """
    file = _CheckpointFile(writable_path(path))
    try:
        with keeping(file):
            yield
    except BaseException:
        file.write()
        raise
    if file.was_used:
        file.path.unlink(missing_ok=True)


class _CheckpointFile:
    """A `Checkpoint` that is written to disk as it grows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries = _read(path) if path.exists() else []
        self._position, self._unwritten, self._next_write = 0, False, 0.0

    @property
    def was_used(self) -> bool:
        return self._position > 0

    def begin(self, key: str) -> None:
        if self._position == len(self._entries):
            self.record(key, [])
        elif self.replay(key) is None:
            raise MifuzzyError(
                f"The checkpoint {self.path} is from a fit with other data, labels or options, or "
                "from another version of mifuzzy. Delete it to start afresh, or name another file."
            )

    def replay(self, key: str) -> Arrays | None:
        if self._position == len(self._entries) or self._entries[self._position][0] != key:
            return None
        self._position += 1
        return [array.copy() for array in self._entries[self._position - 1][1]]

    def record(self, key: str, result: Arrays) -> None:
        # Another processor may round differently and so leave the path: what followed is void.
        self._entries[self._position :] = [(key, [array.copy() for array in result])]
        self._position, self._unwritten = self._position + 1, True
        if time.monotonic() >= self._next_write:
            self.write()

    def write(self) -> None:
        if not self._unwritten:
            return
        start = time.monotonic()
        arrays = [array for _, result in self._entries for array in result]
        keys = [key for key, _ in self._entries]
        counts = [len(result) for _, result in self._entries]
        with replacing(self.path) as temporary, temporary.open("wb") as file:
            np.savez(file, *arrays, format=_FORMAT, keys=keys, counts=counts, allow_pickle=False)
        self._unwritten = False
        self._next_write = start + (time.monotonic() - start) / _LARGEST_SHARE_OF_TIME


def _read(path: Path) -> list[tuple[str, Arrays]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if archive["format"].item() != _FORMAT:
                raise ValueError
            counts = archive["counts"].tolist()
            arrays = (archive[f"arr_{index}"] for index in range(sum(counts)))
            results = [[next(arrays) for _ in range(count)] for count in counts]
            return list(zip(archive["keys"].tolist(), results, strict=True))
    except OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile:
        raise MifuzzyError(
            f"{path} is not a checkpoint, or is damaged. Delete it, or name another file."
        ) from None
