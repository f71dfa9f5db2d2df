"""Bags of instances: one instance matrix, and the offsets at which each bag starts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.errors import MifuzzyError


class InstanceStore(Protocol):
    """Rows that are read a slice at a time. An array is one; so is a folder of files."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __getitem__(self, rows: slice, /) -> NDArray: ...


class Bags:
    """Bags of instances, held as one matrix with a row for each instance.

    Parameters
    ----------
    instances : array of shape (n_instances, n_features), or an `InstanceStore`
        Floats keep their precision, and a memory-mapped array stays on disk.
    offsets : array of n_bags + 1 integers
        Bag `i` is rows `offsets[i]` to `offsets[i + 1]`.
    ids : one value for each bag, optional
        By default 0, 1, 2, ...
    feature_names : list of str, optional
    instance_names, coordinates : one value or row for each instance, optional
        Kept so that an explanation can name or place an instance.
    bag_column, label_column : str, optional
        The columns that the ids and the labels came from.
    """

    def __init__(
        self,
        instances: ArrayLike | InstanceStore,
        offsets: ArrayLike,
        *,
        ids: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        instance_names: ArrayLike | None = None,
        coordinates: ArrayLike | None = None,
        bag_column: str | None = None,
        label_column: str | None = None,
    ) -> None:
        self._store: Any = instances
        self.offsets = np.asarray(offsets, dtype=np.int64)
        self.ids = np.arange(len(self.offsets) - 1) if ids is None else np.asarray(ids)
        self.feature_names = None if feature_names is None else tuple(feature_names)
        self.instance_names = None if instance_names is None else np.asarray(instance_names)
        self.coordinates = None if coordinates is None else np.asarray(coordinates)
        self.bag_column = bag_column
        self.label_column = label_column

    @classmethod
    def from_list(cls, arrays: Iterable[Any], **names: Any) -> "Bags":
        """Make bags from one 2-D array or frame for each bag."""
        parts = [np.asarray(array, dtype=float) for array in arrays]
        return cls(np.concatenate(parts), np.cumsum([0, *map(len, parts)]), **names)

    @property
    def instances(self) -> NDArray:
        """The instance matrix."""
        return self._store

    @property
    def streams(self) -> bool:
        """Whether the instances are read from disk as needed."""
        return type(self._store) is not np.ndarray

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of instances in each bag."""
        return np.diff(self.offsets)

    @property
    def n_instances(self) -> int:
        return int(self.offsets[-1])

    @property
    def n_features(self) -> int:
        return int(self._store.shape[1])

    @property
    def shape(self) -> tuple[int]:
        """One entry for each bag, which lets scikit-learn split bags into folds."""
        return (len(self),)

    def read(self, start: int, stop: int) -> NDArray:
        """Return rows `start` to `stop` of the instance matrix, as stored, copying only if it must."""
        return self._store[start:stop]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[NDArray]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            index = index[0]
        if isinstance(index, int | np.integer):
            index = range(len(self))[index]
            return self.read(self.offsets[index], self.offsets[index + 1])
        chosen = np.arange(len(self))[index]
        if not len(chosen):
            raise MifuzzyError("No bags were chosen.")
        return Bags.from_list(
            [self[i] for i in chosen], ids=self.ids[chosen], feature_names=self.feature_names
        )
