"""What a discriminant sees of an instance: standardised columns, and their squares.

Values of categories and gaps add columns of 0 and 1. Where columns are few, bell-shaped kernels
add more, since a concept among few features need not lie far out in any direction.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags
from mifuzzy.learning import defaults
from mifuzzy.learning.data.kernels import readable
from mifuzzy.learning.data.scaling import measure_features
from mifuzzy.learning.large_bags import kernels

_MOST_VALUES = 256  # Of all categories together, the commonest.


@dataclass(frozen=True, eq=False)
class InstanceFeatures:
    """Rough standard units, and the columns that are added.

    Attributes
    ----------
    gappy : the columns that have a flag for a gap
    values : (2, flags), the column and the code of each value that has a flag
    centers : (kernels, columns and flags), in standard units
    """

    means: NDArray
    factors: NDArray
    gappy: NDArray[np.int64]
    values: NDArray[np.int64]
    centers: NDArray[np.float32]

    @classmethod
    def of(cls, bags: Bags, sample: NDArray) -> InstanceFeatures:
        """Measure a sample of the bags' instances, and centre kernels on the first of them."""
        # The first pass refuses what is not finite, and says where.
        sample = np.where(np.isinf(sample), 0, sample)
        scaling = measure_features(as_bags(sample), np.zeros((1, len(sample))), True, 1)
        means, factors = np.nan_to_num(sample[0]).astype(float), np.ones(bags.n_features)
        means[scaling.columns], factors[scaling.columns] = scaling.means, 1 / scaling.deviations
        counts = {
            (column, code): count
            for column, own in enumerate(bags.categories or ())
            if own
            for code, count in enumerate(_code_counts(sample[:, column], len(own)))
        }
        values = np.array(sorted(counts, key=counts.__getitem__)[-_MOST_VALUES:], np.int64)
        factors[[column for column, _ in counts]] = 0
        precision = np.promote_types(bags.dtype, np.float32)
        plain = cls(
            means.astype(precision),
            factors.astype(precision),
            np.flatnonzero(np.isnan(sample).any(axis=0)),
            values.reshape(-1, 2).T,
            np.empty((0, 0), np.float32),
        )
        return plain.around(sample)

    def around(self, instances: NDArray) -> InstanceFeatures:
        """Return the same features with any kernels centred on the first of these instances."""
        if len(self.means) > defaults.FEATURES_FOR_KERNELS:
            return self
        return replace(self, centers=self._flagged(instances[: defaults.SELECTION_KERNELS]))

    def vectors(self, instances: NDArray) -> NDArray[np.float32]:
        """Return all the columns and then their halved squares, of shape (instances, features)."""
        rows, means, factors = self.for_kernels(instances)
        vectors = np.empty((len(rows), 2, len(means)), np.float32)
        kernels.write_rows(rows, means, factors, vectors)
        return vectors.reshape(len(rows), -1)

    def for_kernels(self, instances: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Return rows with all the columns, and the means and factors that standardise them."""
        if not (self.centers.size or self.gappy.size or self.values.size):
            return readable(instances), self.means, self.factors
        rows = self._flagged(instances, spare=len(self.centers))
        if self.centers.size:
            lengths = np.vecdot(self.centers, self.centers)
            rate = np.float32(defaults.KERNEL_RATE / max(lengths.mean(), 1))
            products = rows[:, : -len(lengths)] @ self.centers.T
            kernels.write_bells(products, lengths, rate, np.float32(defaults.KERNEL_HEIGHT), rows)
        zeros = np.zeros(rows.shape[1], np.float32)
        return readable(rows), zeros, zeros + 1

    def _flagged(self, instances: NDArray, spare: int = 0) -> NDArray[np.float32]:
        """Return the columns in standard units, then the flags, then `spare` empty columns."""
        flags = np.hstack(
            [np.isnan(instances[:, self.gappy]), instances[:, self.values[0]] == self.values[1]]
        )
        n_plain, n_flags = len(self.means), flags.shape[1]
        rows = np.empty((len(instances), n_plain + n_flags + spare), np.float32)
        kernels.standardise(readable(instances), self.means, self.factors, rows)
        rows[:, n_plain : n_plain + n_flags] = 2 * flags
        return rows


def _code_counts(codes: NDArray, n_values: int) -> NDArray[np.int64]:
    return np.bincount(codes[codes >= 0].astype(np.int64), minlength=n_values)
