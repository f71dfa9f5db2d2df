"""Bags in the making, to which a table of labels may still add, and from which it may take."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import default_names
from mifuzzy.bags.leaks import check_copies, check_leaks
from mifuzzy.bags.stores import EditedRows, JoinedRows, is_in_memory, offsets_of, take_rows
from mifuzzy.errors import MifuzzyError, unused_name
from mifuzzy.files.data.choosing import Choice
from mifuzzy.files.data.dataset import Dataset
from mifuzzy.files.data.features import Features
from mifuzzy.files.data.label_table import Joined, join_labels
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.table import Table


@dataclass(kw_only=True)
class Draft:
    """What one table or folder holds by itself."""

    table: Table
    choice: Choice
    features: Features
    offsets: NDArray
    ids: NDArray | None = None  # None for a plain table.
    of_files: bool = False  # Whether the ids are names of files.
    source_rows: NDArray | None = None
    bag_column: str | None = None
    label_column: str | None = None
    per_bag: dict[str, NDArray] = field(default_factory=dict)  # labels, groups.
    # instance_names, coordinates, instance_labels, pictures.
    per_instance: dict[str, Any] = field(default_factory=dict)
    dropped: dict[str, NDArray] = field(default_factory=dict)  # They may be forgotten bag ids.

    def finish(self, options: ReadOptions) -> Dataset:
        """Join any table of labels, refuse leaks, and return the data set."""
        if options.labels is not None or options.slides is not None:
            if self.ids is None:
                raise MifuzzyError(
                    "Labels are joined by bag id: name its column with --bag (bag=)."
                )
            own = {"group"} if "groups" in self.per_bag else set()
            self._join(join_labels(self.ids, self.choice, options, self.of_files, own))
        table, extra = self.table, dict(self.per_instance)
        truth, pictures = extra.pop("instance_labels", None), extra.pop("pictures", None)
        bags = self._bags(options, **self.per_bag, **extra)
        if options.features is None:
            unnamed = [table.names[column] for column in table.unnamed]
            checks: dict[str, Any] = {"dropped": self.dropped, "unnamed": unnamed}
            bags = check_leaks(bags, bags.labels, regression=options.regression, **checks)
            if truth is not None:
                offsets = np.arange(len(truth) + 1)
                named: dict[str, Any] = {"feature_names": bags.feature_names, "kept": bags.kept}
                check_copies(Bags(self.features.matrix, offsets, **named), truth)
        return Dataset(
            table.source,
            bags,
            y=bags.labels,
            groups=bags.groups,
            instance_labels=truth,
            pictures=pictures,
            left_out=self.choice.left_out | self.features.left_out,
            notes=table.notes,
            paths=table.paths,
            regression=options.regression,
        )

    def _bags(self, options: ReadOptions, **parts: Any) -> Bags:
        found, table = self.features, self.table
        if not found.names:
            reasons = ", ".join(f"{name!r} ({why})" for name, why in found.left_out.items())
            raise MifuzzyError(
                f"No column of {table.source} is left to be a feature, as these are left out: "
                f"{reasons}. Use one with --keep, or give numbers for them with --embeddings."
            )
        # Names that say no more than the order of the features are none.
        are_positions = found.names == default_names(len(options.features or found.names))
        is_array = not table.named or options.embeddings is not None
        bags = Bags(
            found.matrix,
            self.offsets,
            ids=self.ids,
            feature_names=None if is_array and are_positions else found.names,
            categories=found.categories,
            notes=found.shown,
            source_rows=self.source_rows,
            bag_column=self.bag_column,
            label_column=self.label_column,
            kept=[table.names[column] for column in self.choice.kept] + self.choice.elsewhere,
            na=options.na,
            **parts,
        )
        bags.of_rows = self.ids is None
        return bags

    def _join(self, joined: Joined) -> None:
        """Keep the bags that were matched, give them their features, and put files together."""
        assert self.ids is not None
        self._keep(joined.units)
        if joined.features is not None:
            self._add(joined.features)
        if joined.ids is not None:
            self._merge(joined.ids, joined.offsets)
        self.per_bag |= joined.per_bag
        self.label_column = joined.label_column
        self.bag_column = joined.bag_column if self.of_files else self.bag_column
        self.table.notes += joined.notes
        self.table.paths += joined.paths

    def _keep(self, units: NDArray) -> None:
        assert self.ids is not None
        if np.array_equal(units, np.arange(len(self.ids))):
            return
        starts, sizes = self.offsets[units], np.diff(self.offsets)[units]

        def rows(values: Any) -> Any:
            taken = take_rows(values, starts, sizes)
            return np.asarray(taken) if is_in_memory(taken) else taken

        self.features.matrix = rows(self.features.matrix)
        for columns in (self.features.shown, self.per_instance):
            columns.update({name: rows(values) for name, values in columns.items()})
        self.per_bag = {name: values[units] for name, values in self.per_bag.items()}
        if self.source_rows is not None:
            self.source_rows = rows(self.source_rows)
        self.ids, self.offsets = self.ids[units], offsets_of(sizes)

    def _add(self, facts: Features) -> None:
        """Give every instance the facts of its bag."""
        own = self.features
        if isinstance(own.matrix, JoinedRows):
            width = len(own.names) + len(facts.names)
            # Half precision cannot hold a date, nor an age to the day.
            dtype = np.promote_types(own.matrix.dtype, np.float32)
            pairs = zip(own.matrix.parts, facts.matrix.astype(dtype), strict=True)
            parts = [EditedRows(part, partial(_beside, row), width, dtype) for part, row in pairs]
            own.matrix = JoinedRows(parts)  # type: ignore[assignment]
        else:
            own.matrix = np.hstack([own.matrix, facts.matrix.repeat(np.diff(self.offsets), axis=0)])
        own.names, own.categories = own.names + facts.names, own.categories + facts.categories
        own.left_out |= facts.left_out

    def _merge(self, ids: NDArray, bounds: NDArray) -> None:
        """Make one bag of the files between each two `bounds`. An instance remembers its file."""
        own, sizes = self.features, np.diff(self.offsets)
        own.shown[unused_name("file", own.shown)] = np.repeat(self.ids, sizes)  # type: ignore[arg-type]
        places = np.arange(self.offsets[-1]) - self.offsets[:-1].repeat(sizes)
        own.shown[unused_name("instance_in_file", own.shown)] = places.astype(np.int32)
        if isinstance(own.matrix, JoinedRows):  # A part for each bag lets a subset pickle alone.
            parts: Sequence[Any] = own.matrix.parts
            nested = [JoinedRows(parts[first:stop]) for first, stop in pairwise(bounds)]
            own.matrix = JoinedRows(nested)  # type: ignore[assignment]
        self.per_bag = {name: values[bounds[:-1]] for name, values in self.per_bag.items()}
        self.ids, self.offsets = ids, self.offsets[bounds]


def _beside(facts: NDArray, block: NDArray) -> NDArray:
    return np.hstack([block, np.broadcast_to(facts, (len(block), len(facts)))])
