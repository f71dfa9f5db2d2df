"""Growing short rules a condition at a time.

Gradients cannot find a narrow concept among noisy features, because nothing fires until the
rule is nearly right. A search of pairs of conditions can.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import SOME, Premises, concatenate
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization import scanning
from mifuzzy.learning.initialization.candidates import Candidates
from mifuzzy.learning.losses import weighted_mean

_AT_ONCE = 256  # Conditions whose truths are held at one time.


@dataclass(frozen=True)
class BeamSearch:
    """A search for rules.

    With `counting`, it looks for regions that hold several of a bag's instances. With `only_for`,
    it passes over rules that speak against the target. With `covering`, it ranks rules by their
    precision, and so prefers a pure conjunction to a broad condition that explains more.
    """

    packed: PackedBags
    counting: bool = False
    only_for: bool = False
    covering: bool = False

    def merits(self, conditions: Premises, parents: Premises | None = None) -> NDArray[np.float32]:
        """Return how much of the targets' variance "parent and condition" explains for each model.

        The shape is (models, parents, conditions); without parents, the conditions stand alone.
        """
        packed = self.packed
        means = weighted_mean(packed.targets, packed.weights)
        (totals,) = packed.sum(_moments, parents, conditions, means, self.counting)
        squares, sums, overlaps = totals[:, :, 0], totals[:, :, 1], totals[:, :, 2:]
        if self.covering:
            return overlaps[:, :, 0] / (sums + defaults.COVER_PRIOR)
        useful = np.linalg.norm(np.maximum(overlaps, 0) if self.only_for else overlaps, axis=2)
        return scanning.explained(useful, squares, sums, packed.weights.sum(axis=1)[:, None, None])

    def grow(self, conditions: Premises, length: int, width: int) -> Premises:
        """Return each model's `width` most promising rules of every length up to `length`.

        The best conditions are each tried with all those on the best features; after that, only a
        varied few rules are extended. The more bags, the wider the search that they can support.
        Models share the scans, but each takes only what its own bags would have proposed.
        """
        alone = self.merits(conditions)[:, 0]
        n_features, n_parents = (
            self.packed.affords(*each) for each in (defaults.BEAM_FEATURES, defaults.BEAM_PARENTS)
        )
        # In a bag, other instances hide a condition's worth until it is paired. On rows none do.
        n_parents = (
            n_parents if self.packed.on_bags else min(n_parents, defaults.BEAM_PARENTS_ON_ROWS)
        )
        in_use, allowed = scanning.on_best_features(conditions, alone, n_features)
        additions, best = conditions[:, in_use], _best(alone, n_parents)
        parents, parent_merits = conditions.take_rules(best), _take(alone, best)
        found = [self._varied(parents, width)[0]]
        for _ in range(1, min(length, self.packed.n_features)):
            merits = self.merits(additions, parents)
            # Rank by what the new condition adds, or one strong parent would fill the shortlist.
            gains = merits - np.maximum(parent_merits[:, :, None], alone[:, None, in_use])
            usable = scanning.are_new(parents, additions) & allowed[:, None]
            count = min(defaults.BEAM_SHORTLIST, usable.sum(axis=(1, 2)).min())
            if not count:
                break
            best = _best(np.where(usable, gains, -np.inf).reshape(len(gains), -1), count)
            stems, added = np.divmod(best, additions.shape[1])
            children = parents.take_rules(stems).joined(additions.take_rules(added))
            parents, picks = self._varied(children.with_quantifiers(SOME), width)
            parent_merits = _take(merits.reshape(len(merits), -1), _take(best, picks))
            found.append(parents)
        return concatenate(found)

    def _varied(self, rules: Premises, count: int) -> tuple[Premises, NDArray]:
        """Pick rules that explain different bags. Return them, and their positions."""
        counts = defaults.BEAM_COUNTS if self.counting else [SOME]
        options = concatenate([*map(rules.with_quantifiers, counts)])
        found = Candidates(self.packed, options)
        picks = (
            found.for_cover(count)
            if self.covering
            else found.for_sum(count, only_for=self.only_for)
        )
        return options.take_rules(picks), picks % rules.shape[1]


def covering_rules(packed: PackedBags, conditions: Premises, count: int, length: int) -> Premises:
    """Return precise rules that between them cover the positive bags: sequential covering."""
    found, rest, length = list[Premises](), packed, min(length, defaults.COVER_LENGTH)
    for turn in range(1, defaults.COVER_ROUNDS + 1):
        found.append(BeamSearch(rest, covering=True).grow(conditions, length, defaults.COVER_WIDTH))
        candidates = Candidates(packed, concatenate(found))
        rules = candidates.take(candidates.for_cover(max(count * turn // defaults.COVER_ROUNDS, 1)))
        covered = packed.strengths(rules).max(axis=1) * packed.targets
        rest = packed.reweighted(packed.weights * (1 - np.float32(0.99) * covered))
    return rules


def _moments(
    block: Block, parents: Premises | None, conditions: Premises, means: NDArray, counting: bool
) -> tuple[NDArray]:
    """Sum the squared strengths, the strengths, and their products with each centred target.

    The shape is (models, parents, these sums, conditions).
    """
    weights = block.weights[:, None]
    factors = np.concatenate([weights, weights, (block.targets - means) * weights], axis=1)
    if parents is None and not counting:  # Pooling first spares an exp for each instance.
        parts = []
        for start in range(0, conditions.shape[1], 8 * _AT_ONCE):
            strengths = truths(block.pooled(conditions[:, start : start + 8 * _AT_ONCE])[0]).T
            parts.append(np.concatenate([weights @ strengths**2, factors[:, 1:] @ strengths], 1))
        return (np.concatenate(parts, axis=2)[:, None],)
    models, n_sums = np.arange(len(factors))[:, None], factors.shape[1]
    if parents is None:
        own, position = np.ones_like(block.columns[:1]), 0 * models
    elif block.of_rows:  # Here the sums are the work, so each is made only for its own model.
        own = truths(block.distances(parents.flattened()))
        sums = _extended(block, own, conditions, factors.repeat(parents.shape[1], 0), 1, counting)
        return (sums.reshape(*parents.shape[:2], n_sums, -1),)
    else:  # On bags pooling is the work, so a parent that several models have is scanned once.
        distinct, position = _distinct(parents)
        own = truths(block.distances(distinct))
    shared = factors.transpose(1, 0, 2).reshape(1, -1, factors.shape[2])
    sums = _extended(block, own, conditions, shared, len(models), counting)
    return (sums.reshape(len(own), n_sums, len(models), -1)[position, :, models],)


def _extended(
    block: Block, own: NDArray, conditions: Premises, factors: NDArray, n_squared: int, added: bool
) -> NDArray:
    parts, flags = [], np.full(len(own), added)
    for start in range(0, conditions.shape[1], _AT_ONCE):
        table = scanning.truth_table(block, conditions[:, start : start + _AT_ONCE])
        parts.append(scanning.extension_sums(block, own, table, factors, n_squared, flags))
    return np.concatenate(parts, axis=2)


def _distinct(rules: Premises) -> tuple[Premises, NDArray]:
    """Return all the models' different rules, and where each model's are among them."""
    every = rules.flattened()
    keys = np.concatenate([array[0].view(np.uint8) for array in every.conditions], axis=1)
    keys = keys.view(f"V{keys.shape[1]}").ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return every[:, first], position.reshape(rules.shape[:2])


def _best(values: NDArray, count: int) -> NDArray:
    """Return the positions of each row's largest values, largest first."""
    top = np.argpartition(-values, min(count, values.shape[1]) - 1, axis=1)[:, :count]
    return _take(top, np.argsort(-_take(values, top), axis=1, kind="stable"))


def _take(values: NDArray, positions: NDArray) -> NDArray:
    return np.take_along_axis(values, positions, axis=1)
