"""Candidate conditions for a search, placed where the data is. Each is a rule of one condition."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import (
    ABOVE,
    BELOW,
    CRISP,
    GAP,
    NEAR,
    NO,
    Premises,
    concatenate,
    level_bits,
)
from mifuzzy.learning.data.packing import PackedBags


def all_conditions(packed: PackedBags, extremes: Premises) -> Premises:
    """Return conditions of every kind. The bags' `extremes` add nothing on rows."""
    narrow = narrow_conditions(packed, defaults.NARROW_CENTERS[packed.on_bags])
    shoulders = shoulder_conditions(packed, defaults.SHOULDER_QUANTILES[packed.on_bags])
    return with_crisp_conditions(packed, narrow, shoulders, *[extremes] * packed.on_bags)


def with_crisp_conditions(packed: PackedBags, *graded: Premises) -> Premises:
    """Return conditions on numbers, with those on gaps, on yes or no, and on each level."""
    scaling, parts = packed.scaling, []
    for conditions in graded:
        features = conditions.features[0, :, 0]
        numeric, gappy = scaling.is_numeric[features], scaling.has_gaps[features]
        parts += [conditions[:, numeric], conditions[:, numeric & gappy].with_excluded(GAP)]
    crisp: list[tuple[int, np.uint64]] = []
    for feature in np.flatnonzero(scaling.has_gaps).tolist():
        crisp += [(feature, GAP), (feature, ~GAP)]
    for feature in np.flatnonzero(scaling.is_binary).tolist():
        crisp += [(feature, ~NO), (feature, NO | GAP)]
    for feature, levels in scaling.levels_by_feature.items():
        bits, shown = level_bits(np.unique(levels)), packed.sample[0][:, feature]
        common = np.bincount((shown + 2).astype(int), minlength=len(bits) + 1)[1:] > len(shown) / 8
        crisp += [(feature, ~bit) for bit in bits]
        crisp += [(feature, bit | GAP) for bit in bits[common[: len(bits)]] if len(bits) > 2]
    if crisp or not sum(part.shape[1] for part in parts):  # Never empty.
        features, excluded = np.array(crisp or [(0, GAP)], np.uint64).T[:, :, None]
        parts.append(Premises.of(features, CRISP, 0, 1).with_excluded(excluded))
    return concatenate(parts)


def narrow_conditions(packed: PackedBags, n_centers: int = 10) -> Premises:
    """Return "near" conditions that tile each feature's values, closer where those are denser."""
    ordered = np.sort(packed.sample[0], axis=0)
    marks = ordered[np.linspace(2, len(ordered) - 3, 2 * n_centers + 1).astype(int)]
    widths = 0.6 * (marks[2::2] - marks[:-2:2])
    # Where many instances share a value, the set spans part of the way to the next one.
    gaps = np.diff(ordered, axis=0)
    least = 0.3 * np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=2.0)
    typical = np.maximum(least, 0.5 * np.median(widths, axis=0))
    return _conditions(NEAR, marks[1::2], np.maximum(widths, typical))


def extreme_conditions(packed: PackedBags, side: int | None = None) -> Premises:
    """Return conditions placed among the bags' largest and smallest values of each feature.

    They are "above" and "below", or all of the one `side` given.
    """
    scaling, parts, features = packed.scaling, [], np.arange(packed.n_features)[:, None]
    for direction, limits in ((ABOVE, scaling.highest), (BELOW, scaling.lowest)):
        beyond = Premises.of(features, direction, limits[:, None], 1)
        distances = packed.pooled(beyond.with_excluded(GAP * scaling.has_gaps[:, None]))[0]
        # How far each bag's extreme falls short of the overall one.
        short = np.sort(np.sqrt(distances), axis=1).clip(0, 4 * scaling.breadths[:, None])
        marks = short[:, (np.array([0.1, 0.4]) * short.shape[1]).astype(int)].T
        spreads = short.std(axis=1)
        marks = np.minimum(marks, short[:, -1] - spreads)
        widths = np.broadcast_to(np.where(spreads > 1e-3, 0.7 * spreads, 0), marks.shape)
        centers = limits - direction * marks
        parts.append(_conditions(direction if side is None else side, centers, widths))
    return concatenate(parts)


def shoulder_conditions(packed: PackedBags, quantiles: tuple[float, ...]) -> Premises:
    """Return "above" and "below" conditions that fade between each feature's quantiles.

    Half the weight goes to distinct values, so that one common value does not take every quantile.
    """
    ordered = np.sort(packed.sample[0].T, axis=1)
    distinct = np.cumsum(ordered != np.roll(ordered, 1, axis=1), axis=1)
    shares = distinct / (distinct[:, -1:] + 1e-9) + np.linspace(0, 1, ordered.shape[1])
    places = np.array([(shares >= 2 * quantile).argmax(axis=1) for quantile in quantiles])
    marks = ordered[np.arange(len(ordered)), places]
    widths = np.diff(marks, axis=0) / 2.5
    return concatenate(
        [_conditions(ABOVE, marks[1:], widths), _conditions(BELOW, marks[:-1], widths)]
    )


def _conditions(side: int, centers: NDArray, widths: NDArray) -> Premises:
    """Make one-condition rules from arrays of shape (per feature, features), without repeats."""
    usable = widths > 0
    usable[1:] &= (centers[1:] != centers[:-1]) | ~usable[:-1]
    scales = 0.5 / np.maximum(widths[usable], 1e-6) ** 2
    features = np.nonzero(usable)[1]
    return Premises.of(features[:, None], side, centers[usable][:, None], scales[:, None])
