"""The linguistic form: all rules share a few ordered terms for each feature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import ABOVE, BELOW, CRISP, NEAR, Premises
from mifuzzy.learning.data.packing import PackedBags

_LEAST_GAP = 0.25  # The share of its first gap to a neighbour that a term keeps.


def even_terms(packed: PackedBags, n_terms: int) -> Premises:
    """Return the terms as rules of one condition, feature by feature and from low to high.

    They are evenly spaced over the bulk of the values, and cross at one half. The outer ones
    hold beyond their centres.
    """
    scaling = packed.scaling
    low, high = np.quantile(packed.sample[0], [0.04, 0.96], axis=0)
    rare = high - low < 0.05  # Nearly all values are equal: span the few that are not.
    low, high = np.where(rare, scaling.lowest, low), np.where(rare, scaling.highest, high)
    gaps = np.maximum(high - low, 1e-3)[:, None] / (n_terms - 1)
    centers = low[:, None] + gaps * np.arange(n_terms)
    scales = np.repeat(4 * np.log(2) / gaps**2, n_terms)
    sides = np.tile([BELOW, *[NEAR] * (n_terms - 2), ABOVE], len(centers))
    features = np.repeat(np.arange(len(centers)), n_terms)
    return Premises.of(features[:, None], sides[:, None], centers.reshape(-1, 1), scales[:, None])


def nearest_terms(premises: Premises, terms: Premises, n_terms: int) -> NDArray[np.int64]:
    """Return the position among `terms` (of one model) of the term closest to each condition."""
    options = premises.features[..., None].astype(np.int64) * n_terms + np.arange(n_terms)
    gaps = np.abs(terms.centers[0, options, 0] - premises.centers[..., None])
    return options[..., 0] + gaps.argmin(axis=-1)


def in_terms(premises: Premises, terms: Premises, positions: NDArray) -> Premises:
    """Return the premises with each graded condition replaced by its model's term there."""
    models, crisp = (
        np.arange(len(positions))[:, None, None] % terms.shape[0],
        premises.sides == CRISP,
    )
    _, sides, centers, scales, _ = (array[models, positions, 0] for array in terms.conditions)
    sides, scales = np.where(crisp, premises.sides, sides), scales * (premises.scales > 0)
    return replace(premises, sides=sides, centers=centers, scales=scales)


class SharedTerms:
    """Terms as free numbers: each feature's lowest centre, the logs of the gaps, and log scales.

    A gap cannot be negative, so terms keep their order. The outer ones stay within the `extremes`
    (2, features) of the data, so the largest value is always fully high.
    """

    def __init__(
        self, premises: Premises, terms: Premises, n_terms: int, extremes: NDArray
    ) -> None:
        self._start, self._terms = premises, terms[np.zeros(premises.shape[0], np.int64)]
        self._positions = nearest_terms(premises, terms, n_terms)
        centers, scales = (
            each.reshape(len(each), -1, n_terms)
            for each in (self._terms.centers, self._terms.scales)
        )
        self._gaps = np.diff(centers, axis=2)
        room = _LEAST_GAP * self._gaps[:, :, :1] * np.arange(n_terms, dtype=np.float32)
        self._limits = extremes[0, :, None] + room, extremes[1, :, None] - room[:, :, ::-1]
        self.values: Sequence[NDArray] = [centers[:, :, :1], 0 * self._gaps, np.log(scales)]
        self.rates: Sequence[NDArray | float] = [0.03 * self._gaps[:, :, :1], 0.03, 0.03]

    def terms(self, values: Sequence[NDArray]) -> Premises:
        gaps = _LEAST_GAP * self._gaps + self._free_gaps(values)
        centers = np.cumsum(np.concatenate([values[0], gaps], axis=2), axis=2).clip(*self._limits)
        shape = self._terms.shape
        return replace(
            self._terms, centers=centers.reshape(shape), scales=np.exp(values[2]).reshape(shape)
        )

    def premises(self, values: Sequence[NDArray]) -> Premises:
        return in_terms(self._start, self.terms(values), self._positions)

    def gradient(
        self, values: Sequence[NDArray], by_center: NDArray, by_log_scale: NDArray
    ) -> Sequence[NDArray]:
        by_term_center, by_term_scale = (
            self._by_term(each, values[2].shape) for each in (by_center, by_log_scale)
        )
        # A step moves all the terms above it.
        by_step = np.cumsum(by_term_center[:, :, ::-1], axis=2)[:, :, ::-1]
        return by_step[:, :, :1], by_step[:, :, 1:] * self._free_gaps(values), by_term_scale

    def _free_gaps(self, values: Sequence[NDArray]) -> NDArray:
        return (1 - _LEAST_GAP) * self._gaps * np.exp(values[1])

    def _by_term(self, by_condition: NDArray, shape: tuple[int, ...]) -> NDArray:
        n_words = self._terms.shape[1]
        places = self._positions + n_words * np.arange(shape[0])[:, None, None]
        return np.bincount(places.ravel(), by_condition.ravel(), shape[0] * n_words).reshape(shape)
