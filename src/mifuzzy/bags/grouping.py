"""Turning a bag id on every row into bags."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.copies import copies_joined as copies_joined
from mifuzzy.bags.stores import offsets_of
from mifuzzy.errors import MifuzzyError


class Grouping(NamedTuple):
    """Rows gathered into bags, in order of first appearance."""

    offsets: NDArray[np.int64]
    order: NDArray[np.int64] | None  # Each instance's row; None if the rows are already in order.

    @classmethod
    def of_rows(cls, count: int) -> Grouping:
        """Make each row a bag."""
        return cls(np.arange(count + 1), None)

    @property
    def owners(self) -> NDArray[np.int64]:
        """The bag of each row."""
        owners = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        if self.order is not None:
            owners[self.order] = owners.copy()
        return owners

    @property
    def first_rows(self) -> NDArray[np.int64]:
        """The row at which each bag first appears."""
        return self.offsets[:-1] if self.order is None else self.order[self.offsets[:-1]]

    def arrange(self, values: Any) -> Any:
        """Put one value for each row into the order of the instances."""
        return values if self.order is None else values[self.order]

    def first_conflict(self, values: NDArray) -> tuple[int, int, int] | None:
        """Return the first bag whose rows differ in `values`, and two rows that differ."""
        values = self.arrange(values)
        changes = values[1:] != values[:-1]
        changes[self.offsets[1:-1] - 1] = False
        if not changes.any():
            return None
        at = int(changes.argmax())
        rows = (at, at + 1) if self.order is None else self.order[at : at + 2]
        return int(self.offsets.searchsorted(at, "right")) - 1, int(rows[0]), int(rows[1])


def group_rows(keys: NDArray) -> Grouping:
    """Gather the rows that share a key, keeping their order within each bag."""
    runs = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])
    heads = keys[runs[:-1]]
    if heads.dtype == object:  # Mixed types do not sort.
        seen: dict[object, int] = {}
        heads = np.array([seen.setdefault(head, len(seen)) for head in heads])
    _, firsts, codes = np.unique(heads, return_index=True, return_inverse=True)
    if len(firsts) == len(heads):
        return Grouping(runs, None)
    bag_of_row = np.repeat(firsts.argsort().argsort()[codes], np.diff(runs))
    return Grouping(offsets_of(np.bincount(bag_of_row)), bag_of_row.argsort(kind="stable"))


def check_offsets(offsets: Any, n_instances: int, ids: Any) -> NDArray[np.int64]:
    """Return `offsets` as integers, if they divide the rows into bags that are not empty."""
    given = np.asarray(offsets)
    if given.ndim != 1 or len(given) < 2 or given.dtype.kind not in "iuf" or (given % 1).any():
        raise MifuzzyError(
            "The offsets must be whole numbers: the first row of each bag, then the number of "
            "rows. Bags of 2 and 3 instances have the offsets [0, 2, 5]."
        )
    given = np.ascontiguousarray(given, np.int64)
    if given[0] != 0 or given[-1] != n_instances:
        raise MifuzzyError(
            f"The offsets must run from 0 to the number of instances, {n_instances}, but they run "
            f"from {given[0]} to {given[-1]}."
        )
    sizes = np.diff(given)
    bag = int(sizes.argmin())
    if sizes[bag] < 0:
        raise MifuzzyError(f"The offsets must rise, but {given[bag + 1]} follows {given[bag]}.")
    if sizes[bag] == 0:
        raise empty_bag_error(bag, ids)
    return given


def empty_bag_error(bag: int, ids: Any) -> MifuzzyError:
    """Return the error for a bag without instances."""
    name = bag if ids is None or bag >= len(ids) else repr(str(np.asarray(ids)[bag]))
    return MifuzzyError(f"Bag {name} is empty. Every bag needs an instance: leave this one out.")
