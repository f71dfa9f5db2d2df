"""What every generator returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.estimators.options import Whole, check_option


@dataclass(frozen=True, eq=False)
class SimulatedBags:
    """Simulated bags with the truth behind them. It unpacks as ``bags, y``.

    Attributes
    ----------
    bags : Bags
    y : array of shape (n_bags,)
        1 for a positive bag, 0 for a negative one.
    instance_labels : array of shape (n_instances,)
        1 for the instances that make their bag positive.
    """

    bags: Bags
    y: NDArray[np.int64]
    instance_labels: NDArray[np.int64]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.bags, self.y))

    def __getitem__(self, index: int) -> Any:
        return (self.bags, self.y)[index]

    def to_columns(self) -> dict[str, NDArray]:
        """Return a table with a row for each instance: bag id, bag label, then the features."""
        bags = self.bags
        return {
            str(bags.bag_column): np.repeat(bags.ids, bags.sizes),
            str(bags.label_column): np.repeat(self.y, bags.sizes),
            **dict(zip(bags.feature_names or (), bags.instances.T, strict=True)),
        }


def require_at_least(least: int, **counts: int) -> None:
    """Refuse a count that is not a whole number of at least `least`."""
    for name, count in counts.items():
        check_option(name, count, (Whole(least),))
