"""Quantifiers: how the truths of a bag's instances become the truth of the bag."""

from dataclasses import dataclass
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.fields import finite, store
from mifuzzy.logic.norms import T_CONORMS, check_choice


@dataclass(frozen=True, slots=True)
class Some:
    """In some instance: the instances' truths joined by a T-conorm.

    Examples
    --------
    >>> Some()([0.2, 0.5]), Some("bounded_sum")([0.2, 0.5])
    (0.5, 0.7)
    """

    conorm: str = "max"

    def __post_init__(self) -> None:
        check_choice("T-conorm", self.conorm, T_CONORMS)

    def __call__(self, truths: ArrayLike) -> float:
        """Pool the truths of one bag's instances."""
        return float(reduce(T_CONORMS[self.conorm], np.ravel(truths), 0.0))


class _Ranked:
    __slots__ = ()

    def rank(self, size: Any) -> Any:
        """Return how many instances must hold in a bag of `size`, which may be an array."""
        raise NotImplementedError

    def __call__(self, truths: ArrayLike) -> float:
        """Pool the truths of one bag's instances."""
        ordered = np.sort(np.ravel(truths))
        rank = self.rank(len(ordered))
        return float(ordered[-rank]) if rank <= len(ordered) else 0.0


@dataclass(frozen=True, slots=True)
class AtLeast(_Ranked):
    """In at least `count` instances: the truth ranked `count`, and 0 in a smaller bag.

    Examples
    --------
    >>> AtLeast(2)([0.2, 0.5, 0.9])
    0.5
    """

    count: int

    def __post_init__(self) -> None:
        if not isinstance(self.count, Integral) or not 1 <= self.count <= 10**15:
            raise MifuzzyError(f"'At least' needs a whole count of 1 or more, not {self.count!r}.")
        store(self, count=int(self.count))

    def rank(self, size: Any) -> Any:
        return np.full(np.shape(size), self.count)[()]


@dataclass(frozen=True, slots=True)
class AtLeastShare(_Ranked):
    """In at least a `share` of the instances: `AtLeast` that share of the bag, rounded up.

    Examples
    --------
    >>> AtLeastShare(1.0)([0.2, 0.5, 0.9])
    0.2
    """

    share: float

    def __post_init__(self) -> None:
        store(self, share=finite(self.share, "A share of instances"))
        if not 0 < self.share <= 1:
            raise MifuzzyError(f"A share must be above 0 and at most 1, not {self.share}.")

    def rank(self, size: Any) -> Any:
        # 0.07 * 100 is a little over 7 in floats, and must not round up to 8.
        return np.maximum(np.ceil(self.share * (1 - 1e-14) * size), 1).astype(np.int64)


@dataclass(frozen=True, slots=True)
class OnAverage:
    """On average: the mean of the instances' truths. Its witness is the best instance.

    Examples
    --------
    >>> OnAverage()([0.0, 0.5, 1.0])
    0.5
    """

    def __call__(self, truths: ArrayLike) -> float:
        """Pool the truths of one bag's instances."""
        return float(np.mean(np.ravel(truths)))


Quantifier = Some | AtLeast | AtLeastShare | OnAverage
