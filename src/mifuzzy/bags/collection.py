"""The `Bags` class."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from mifuzzy.bags import building, stores, subsets
from mifuzzy.bags.aligning import check_order, checked_categories, checked_names, one_each
from mifuzzy.bags.columns import Column, Columns, find_columns
from mifuzzy.bags.grouping import check_offsets
from mifuzzy.bags.kinds import Categories, marks_of
from mifuzzy.bags.leaks import check_leaks
from mifuzzy.bags.matrices import Matrix, Reading, check_shape, to_matrix
from mifuzzy.bags.stores import EditedRows, InstanceStore, MappedRows
from mifuzzy.errors import MifuzzyError, first_few


class Bags:
    """Bags of instances, held as one matrix with a row for each instance.

    `bags[i]` is one bag's instances. A slice, a mask or an array of positions gives `Bags` that
    copy nothing large. Bags on disk pickle as paths, and several threads may read them at once.

    Parameters
    ----------
    instances : array or frame of shape (n_instances, n_features), or an `InstanceStore`
        Floats keep their precision, and a memory-mapped array stays on disk.
    offsets : array of n_bags + 1 integers
        Bag `i` is rows `offsets[i]` to `offsets[i + 1]`.
    ids : one value for each bag, optional
        By default 0, 1, 2, ...
    labels : one value for each bag, optional
        Carried along for convenience; estimators take their labels from `y`.
    groups : one value for each bag, optional
        Bags of one group, such as a patient's slides, stay on one side of every split.
    feature_names : list of str, optional
        By default a frame's columns.
    categories : an entry for each feature, optional
        None for a number. For a category, its values as sorted text; the column then holds
        positions among them. NaN is a gap in either. By default a frame's text is coded.
    notes : dict of one value for each instance, optional
        Columns that are no features, such as dates and free text, to show beside a witness.
    instance_names, coordinates : one value or row for each instance, optional
        Kept so that an explanation can name or place an instance.
    source_rows : one integer for each instance, optional
        Its row in the file or frame, from 0, where rows had to be gathered into bags.
    bag_column, label_column : str, optional
        The columns that the ids and the labels came from.
    kept, na : list of str, optional
        Features to accept although they look like a leak; the marks that were read as empty.

    Examples
    --------
    >>> bags = Bags([[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]], [0, 2, 3], ids=["a", "b"])
    >>> bags.sizes
    array([2, 1])
    """

    labels: NDArray | None = None
    groups: NDArray | None = None
    feature_names: tuple[str, ...] | None = None
    categories: Categories | None = None
    notes: Mapping[str, NDArray] = MappingProxyType({})
    kept: tuple[str, ...] = ()
    na: tuple[str, ...] = ()
    instance_names: NDArray | None = None
    coordinates: NDArray | None = None
    source_rows: NDArray | None = None
    bag_column: str | None = None
    label_column: str | None = None
    of_rows: bool = False  # Whether these are the rows of a plain table, each a bag of one.
    first_row: int = 0  # Where a `part` starts in the whole, for messages.
    _store: Any

    def __init__(
        self,
        instances: ArrayLike | InstanceStore,
        offsets: ArrayLike,
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        categories: Sequence[Sequence[str] | None] | None = None,
        notes: Mapping[str, ArrayLike] | None = None,
        instance_names: ArrayLike | None = None,
        coordinates: ArrayLike | None = None,
        source_rows: ArrayLike | None = None,
        bag_column: str | None = None,
        label_column: str | None = None,
        kept: Sequence[str] = (),
        na: Sequence[str] = (),
    ) -> None:
        found = Matrix(instances) if stores.is_store(instances) else to_matrix(instances)
        self._store, names = found.store, found.names
        check_shape(self._store.shape, "the data")
        self.offsets = check_offsets(offsets, self.n_instances, ids)
        if ids is not None:
            self.ids = one_each(ids, "ids", len(self), "bags")
        for name, values in (("labels", labels), ("groups", groups)):
            check_order(values, name, vars(self).get("ids"), bag_column)
            setattr(self, name, one_each(values, name, len(self), "bags"))
        self.categories = checked_categories(categories, self.n_features) or found.categories
        notes = {**found.notes, **(notes or {})}
        self.notes = {name: one_each(notes[name], name, self.n_instances) for name in notes}
        self.kept, self.na = tuple(kept), tuple(na)
        self.feature_names = checked_names(feature_names, self.n_features) or names
        self.instance_names = one_each(instance_names, "instance_names", self.n_instances)
        self.coordinates = one_each(coordinates, "coordinates", self.n_instances)
        self.source_rows = one_each(source_rows, "source_rows", self.n_instances)
        self.bag_column, self.label_column = bag_column, label_column

    @classmethod
    def from_list(cls, arrays: Iterable[Any], **options: Any) -> Bags:
        """Make bags from one 2-D array or frame for each bag.

        Parameters
        ----------
        arrays : iterable of arrays or frames
            Frames are matched by column name.
        **options
            As for `Bags` (`ids`, `feature_names` and so on), and `categorical`, `keep` and `na`
            as for `from_frame`.

        Examples
        --------
        >>> Bags.from_list([np.ones((3, 2)), np.ones((1, 2))], ids=["a", "b"]).sizes
        array([3, 1])
        """
        na, kept = marks_of(options.pop("na", None)), marks_of(options.pop("keep", None))
        reading = Reading(na=na, categorical=marks_of(options.pop("categorical", None)), kept=kept)
        return cls(**building.from_list(arrays, {"na": na, "kept": kept, **options}, reading))

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        bag: Column | None = None,
        *,
        label: Column | None = None,
        group: Column | None = None,
        drop: Columns = None,
        keep: Columns = None,
        categorical: Columns = None,
        na: Any = None,
        instance: Column | None = None,
        coordinates: Columns = None,
    ) -> Bags:
        """Make bags from a pandas, polars or Arrow frame with a row for each instance.

        Bags come in order of first appearance, and their rows may be scattered. Every column that
        no argument names is a feature: text is a category, and an empty cell is a gap. Dates, and
        text that seldom repeats, become `notes`.

        Parameters
        ----------
        frame : data frame
        bag : str or int, optional
            The column of bag ids, by name or by position from 0. Without it, each row is a bag.
        label : str or int, optional
            The column of labels. It gives `labels`, one for each bag.
        group : str or int, optional
            Ids above the bag, such as the patient's. It gives `groups`.
        drop : column or list of columns, optional
            Columns to leave out.
        keep : column or list of columns, optional
            Features to accept although they look like a leak or like free text. Dates become days
            since 1970.
        categorical : column or list of columns, optional
            Columns of numbers that are codes, not amounts.
        na : mark or list of marks, optional
            More marks for an empty cell, such as "ND" or -9999.
        instance : str or int, optional
            A column that names the instances.
        coordinates : list of columns, optional
            Columns that place the instances.

        Examples
        --------
        >>> import polars as pl
        >>> visits = pl.DataFrame({"id": [7, 7, 9], "sex": ["f", "f", "m"], "bili": [1.1, None, 3]})
        >>> Bags.from_frame(visits, bag="id").categories
        (('f', 'm'), None)
        """
        roles: dict[str, Columns] = {"bag": bag, "label": label, "group": group, "drop": drop}
        roles |= {"keep": keep, "categorical": categorical}
        roles |= {"instance": instance, "coordinates": coordinates}
        parts, dropped = building.from_frame(frame, roles, na)
        bags = cls(**parts)
        bags.of_rows = bag is None
        return bags if label is None else check_leaks(bags, bags.labels, dropped=dropped)

    @classmethod
    def _of_rows(
        cls,
        store: Any,
        feature_names: tuple[str, ...] | None = None,
        categories: Categories | None = None,
        notes: Mapping[str, NDArray] | None = None,
    ) -> Bags:
        """Wrap checked rows as bags of one. Offsets and ids are made only if asked for."""
        bags = cls.__new__(cls)
        bags._store, bags.feature_names, bags.of_rows = store, feature_names, True
        bags.categories, bags.notes = categories, notes or {}
        return bags

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """The first row of each bag, then the number of rows."""
        return np.arange(self.n_instances + 1, dtype=np.int64)

    @cached_property
    def ids(self) -> NDArray:
        """The id of each bag."""
        return np.arange(len(self))

    @property
    def instances(self) -> NDArray:
        """The instance matrix. Bags that stream from a folder have none: use `read`."""
        if isinstance(self._store, MappedRows):
            return self._store.array
        if not stores.is_in_memory(self._store):
            raise AttributeError(
                "These bags are read from disk as needed, so they have no .instances. "
                "Use bags[i] for one bag, or bags.read(start, stop) for a range of rows."
            )
        return np.asarray(self._store)

    @property
    def streams(self) -> bool:
        """Whether instances are fetched as needed: from disk, or through a large view."""
        return not isinstance(self._store, np.ndarray)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of instances in each bag."""
        return np.diff(self.offsets)

    @property
    def n_instances(self) -> int:
        """The number of instances in all the bags."""
        return int(self._store.shape[0])

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return int(self._store.shape[1])

    @property
    def dtype(self) -> np.dtype:
        """The type of float that `read` returns."""
        return self._store.dtype

    @property
    def shape(self) -> tuple[int]:
        """One entry for each bag, which lets scikit-learn split bags into folds."""
        return (len(self),)

    def read(self, start: int, stop: int) -> NDArray:
        """Return rows `start` to `stop` of the instance matrix, copying only if it must."""
        return np.asarray(self._store[start:stop])

    def take(self, rows: NDArray) -> NDArray:
        """Return scattered rows of the instance matrix, reading as little else as it can."""
        return stores.take(self._store, rows)

    def part(self, first: int, stop: int) -> Bags:
        """Return bags `first` to `stop` for a pass over them: a view, with no labels or places."""
        return subsets.consecutive(self, first, stop)

    def thinned(self, positions: Sequence[NDArray]) -> Bags:
        """Return a view of the same bags, each with only its instances at `positions`."""
        sizes = [len(own) for own in positions]
        rows = np.concatenate(positions) + np.repeat(self.offsets[:-1], sizes)
        store = stores.PickedRows(self._store, rows)
        named: dict[str, Any] = {"feature_names": self.feature_names, "categories": self.categories}
        return Bags(store, stores.offsets_of(sizes), ids=self.ids, groups=self.groups, **named)

    def select(self, names: Sequence[str]) -> Bags:
        """Return the same bags with these features, in this order."""
        if tuple(names) == self.feature_names:
            return self
        if self.feature_names is None:
            raise MifuzzyError("These bags have no feature names to choose by.")
        columns = find_columns(names, self.feature_names, "the data")
        categories = self.categories and [self.categories[column] for column in columns]
        return self._changed(
            stores.with_columns(self._store, columns),
            feature_names=tuple(names),
            categories=checked_categories(categories, len(columns)),
        )

    def rename(self, names: Sequence[str] | None) -> Bags:
        """Return the same bags with other feature names, or with none."""
        return self._changed(self._store, feature_names=checked_names(names, self.n_features))

    def fill(self, values: ArrayLike) -> Bags:
        """Return the same bags with NaN read as the value given for its feature."""
        fill = one_each(np.asarray(values, float), "values", self.n_features, "features")
        return self._changed(stores.with_fill(self._store, fill))

    def map_rows(
        self,
        function: Callable[[NDArray], Any],
        feature_names: Sequence[str] | None = None,
        n_features: int | None = None,
        dtype: DTypeLike | None = None,
        categories: Categories | None = None,
    ) -> Bags:
        """Return the same bags with `function(rows)` as their instances.

        Bags that stream apply it as they are read; it is tried on the first row, unless
        `n_features` and `dtype` say what it returns. The results are numbers, unless `categories`
        says otherwise.
        """
        if not self.streams:
            store = to_matrix(function(self._store), "the transformed data")[0]
            one_each(store, "the transformed data", self.n_instances)
        else:
            if n_features is None or dtype is None:
                first = to_matrix(function(self.read(0, 1)), "the transformed data")[0]
                n_features, dtype = first.shape[1], first.dtype
            store = EditedRows(self._store, function, n_features, np.dtype(dtype))
        return self._changed(
            store,
            feature_names=checked_names(feature_names, store.shape[1]),
            categories=checked_categories(categories, store.shape[1]),
        )

    def __len__(self) -> int:
        return self.n_instances if self.of_rows else len(self.offsets) - 1

    def __iter__(self) -> Iterator[NDArray]:
        return map(self.read, self.offsets[:-1], self.offsets[1:], strict=True)

    @overload
    def __getitem__(self, index: int | np.integer) -> NDArray: ...

    @overload
    def __getitem__(self, index: slice | NDArray | Sequence[Any]) -> Bags: ...

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple) and len(index) == 2 and index[1] is Ellipsis:
            index = index[0]
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"There is no bag {index}: there are {len(self)}, from 0.")
            index = int(index) % len(self)
            return self.read(self.offsets[index], self.offsets[index + 1])
        if not isinstance(index, slice):
            if isinstance(index, tuple | str) or np.ndim(index) != 1:
                raise IndexError(
                    "Index bags by a position, a slice, a mask or a list of positions."
                )
            index = np.asarray(index, None if len(index) else int)
        return subsets.chosen(self, index)

    def _changed(self, store: Any, **attributes: Any) -> Bags:
        if stores.is_in_memory(store) and stores.is_small(store):
            store = np.asarray(store)
        changed = type(self).__new__(type(self))
        vars(changed).update(vars(self), _store=store, **attributes)
        return changed

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        if not self.of_rows or self.categories:
            raise MifuzzyError(
                "These bags are not one table of numbers, which this function needs. Wrap a "
                "transformer in PerInstance. In place of permutation_importance, see a model's "
                "feature_importances_ or explain. The matrix itself is bags.instances."
            )
        return np.array(self.read(0, self.n_instances), dtype, copy=copy)

    def __getstate__(self) -> dict[str, Any]:
        # A view of memory sends its own rows, not the whole matrix behind it.
        in_memory = stores.is_in_memory(self._store)
        return {**vars(self), "_store": np.asarray(self._store) if in_memory else self._store}

    def __repr__(self) -> str:
        least, most = self.sizes.min(), self.sizes.max()
        each = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        names = f": {first_few(self.feature_names, 4)}" if self.feature_names else ""
        where = "" if stores.is_in_memory(self._store) else ", on disk"
        return (
            f"<Bags: {len(self):,} bags, {self.n_instances:,} instances ({each} a bag), "
            f"{self.n_features:,} {self.dtype} features{names}{where}>"
        )
