"""Taking some of the bags, with what belongs to each."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import stores
from mifuzzy.errors import MifuzzyError

if TYPE_CHECKING:
    from mifuzzy.bags.collection import Bags


def chosen(bags: "Bags", index: slice | NDArray) -> "Bags":
    """Return the bags at `index`, with their labels, groups and notes."""
    starts = bags.offsets[:-1][index]
    sizes = bags.offsets[1:][index] - starts
    if not len(starts):
        raise MifuzzyError("No bags were chosen.")

    def per_instance(values: Any) -> Any:
        taken = None if values is None else stores.take_rows(values, starts, sizes)
        return np.asarray(taken) if stores.is_in_memory(taken) else taken

    return bags._changed(
        stores.take_rows(bags._store, starts, sizes),
        offsets=stores.offsets_of(sizes),
        ids=bags.ids[index],
        labels=None if bags.labels is None else bags.labels[index],
        groups=None if bags.groups is None else bags.groups[index],
        notes={name: per_instance(values) for name, values in bags.notes.items()},
        instance_names=per_instance(bags.instance_names),
        coordinates=per_instance(bags.coordinates),
        source_rows=None,
        first_row=0,
    )


def consecutive(bags: "Bags", first: int, stop: int) -> "Bags":
    """Return a run of bags with only what a pass over them needs, which is quicker."""
    offsets = bags.offsets[first : stop + 1]
    start, end = int(offsets[0]), int(offsets[-1])
    part = type(bags).__new__(type(bags))
    vars(part).update(
        _store=stores.take_rows(bags._store, offsets[:-1], np.diff(offsets)),
        feature_names=bags.feature_names,
        categories=bags.categories,
        na=bags.na,
        of_rows=bags.of_rows,
        first_row=bags.first_row + start,
        source_rows=None if bags.source_rows is None else bags.source_rows[start:end],
    )
    if not bags.of_rows:
        part.offsets, part.ids = offsets - start, bags.ids[first:stop]
    return part
