"""Numba's cache of compiled code, made so that no state of its folder can stop or corrupt a run."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class KernelCache(FunctionCache):
    """An entry that cannot be read is compiled again, and one that cannot be written is dropped."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, which takes longer than most commands do.
        rtsys.initialize(context)
        with suppress(Exception):  # Unpickling damaged bytes can raise anything.
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFile(IndexDataCacheFile):
    """Entries carry a checksum, and say what they were compiled for.

    Damaged machine code would crash the process. So would another function's, which the index
    names after a write that failed halfway, or when two processes took the same file name.
    """

    def save(self, key: Any, data: Any) -> None:
        packed = dumps((self._version, self._source_stamp, key, data))
        super().save(key, (zlib.crc32(packed), packed))

    def load(self, key: Any) -> Any:
        checksum, packed = super().load(key) or (None, b"")
        if checksum != zlib.crc32(packed):
            return None
        *made_for, data = pickle.loads(packed)
        return data if made_for == [self._version, self._source_stamp, key] else None

    def _load_index(self) -> dict:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}  # The next save replaces it.
