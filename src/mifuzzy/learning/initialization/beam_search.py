"""Growing short rules a condition at a time, from a vocabulary of candidate conditions.

Gradients cannot find a narrow concept among noisy features, because nothing fires until the
rule is nearly right. A scan of pairs can.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import SOME, Premises, concatenate
from mifuzzy.learning.data import kernels
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import Candidates
from mifuzzy.learning.optimization.losses import weighted_mean

_SHORTLIST = 192  # The best rules of a scan, among which a varied few are picked.
_WORDS_AT_ONCE = 256
_COUNTS = (2, 3, 5)


@dataclass(frozen=True)
class BeamSearch:
    """A search for rules.

    With `counting`, it looks for regions that hold several of a bag's instances. With `only_for`,
    it passes over rules that speak against the target.
    """

    packed: PackedBags
    counting: bool = False
    only_for: bool = False

    def merits(self, words: Premises, parents: Premises | None = None) -> NDArray[np.float32]:
        """Return how much of the targets' variance "parent and word" explains for each model.

        The shape is (models, parents, words); without parents, the words stand alone.
        """
        packed, n_models = self.packed, self.packed.n_models
        means = weighted_mean(packed.targets, packed.weights)
        (totals,) = packed.sum(_extension_sums, parents, words, means, self.counting)
        squares, sums, overlaps = np.split(totals.transpose(1, 0, 2), [n_models, 2 * n_models])
        variances = squares - sums**2 / packed.weights.sum(axis=1)[:, None, None]
        useful = np.maximum(overlaps, 0) if self.only_for else overlaps
        explained = (useful**2).reshape(n_models, -1, *squares.shape[1:]).sum(axis=1)
        return explained / (np.maximum(variances, 0) + 0.3)

    def grow(self, vocabulary: Premises, length: int, beam: int = 8) -> Candidates:
        """Return each model's most promising rules of every length up to `length`.

        The best words are each tried with all words on the best features; after that, only a
        varied few rules are extended. The more bags, the wider the search that they can support.
        Models share the scans, but each takes only what its own bags would have proposed.
        """
        n_bags = self.packed.n_bags
        word_merits = self.merits(vocabulary)[:, 0]
        allowed = _on_best_features(vocabulary, word_merits, np.clip(n_bags // 12, 12, 48))
        in_use = np.flatnonzero(allowed.any(axis=0))
        words, allowed = vocabulary[:, in_use], allowed[:, in_use]
        best = _best(word_merits, np.clip(n_bags // 3, 48, 256))
        found = [self._varied(vocabulary.take_rules(best), beam)[0]]
        parents, parent_merits = vocabulary.take_rules(best), _take(word_merits, best)
        for _ in range(1, min(length, self.packed.n_features)):
            merits = self._own_merits(words, parents)
            # Rank by what the new condition adds, or one strong parent would fill the shortlist.
            gains = merits - np.maximum(parent_merits[:, :, None], word_merits[:, None, in_use])
            usable = _may_join(parents, words) & allowed[:, None]
            count = min(_SHORTLIST, usable.sum(axis=(1, 2)).min())
            if not count:
                break
            best = _best(np.where(usable, gains, -np.inf).reshape(len(gains), -1), count)
            stems, additions = np.divmod(best, words.shape[1])
            children = parents.take_rules(stems).joined(words.take_rules(additions))
            children = children.with_quantifiers(SOME)
            parents, picks = self._varied(children, beam)
            parent_merits = _take(merits.reshape(len(merits), -1), _take(best, picks))
            found.append(parents)
        return Candidates(self.packed, concatenate(found))

    def _own_merits(self, words: Premises, parents: Premises) -> NDArray[np.float32]:
        """Like `merits`, where each model has parents of its own. Equal ones are scanned once."""
        every = parents.flattened()
        keys = np.concatenate([array[0].view(np.uint8) for array in every.conditions], axis=1)
        keys = keys.view(f"V{keys.shape[1]}").ravel()
        _, first, position = np.unique(keys, return_index=True, return_inverse=True)
        merits = self.merits(words, every[:, first])
        return merits[np.arange(len(merits))[:, None], position.reshape(parents.shape[:2])]

    def _varied(self, rules: Premises, count: int) -> tuple[Premises, NDArray]:
        """Pick rules that explain different bags. Return them, and their positions."""
        options = concatenate([*map(rules.with_quantifiers, _COUNTS)]) if self.counting else rules
        picks = Candidates(self.packed, options).for_sum(count, only_for=self.only_for)
        return options.take_rules(picks), picks % rules.shape[1]


def _extension_sums(
    block: Block, parents: Premises | None, words: Premises, means: NDArray, counting: bool
) -> tuple[NDArray]:
    weights = block.weights
    residuals = ((block.targets - means) * weights[:, None]).reshape(-1, len(block.bags))
    factors = np.vstack([weights, weights, residuals])
    parts = []
    if parents is None and not counting:  # Pooling first spares an exp for each instance.
        for start in range(0, words.shape[1], 8 * _WORDS_AT_ONCE):
            strengths = truths(block.pooled(words[:, start : start + 8 * _WORDS_AT_ONCE])[0]).T
            parts.append(np.vstack([weights @ strengths**2, factors[len(weights) :] @ strengths]))
        return (np.hstack(parts)[None],)
    always = np.ones((1, block.columns.shape[1]), np.float32)
    parent_truths = always if parents is None else truths(block.distances(parents))
    for start in range(0, words.shape[1], _WORDS_AT_ONCE):
        distances = block.distances(words[:, start : start + _WORDS_AT_ONCE])
        word_truths = truths(np.ascontiguousarray(distances.T))
        sums = np.zeros((len(parent_truths), len(factors), len(distances)), np.float32)
        added = np.full(len(sums), counting)
        kernels.scan_extensions(
            parent_truths, word_truths, block.layers, factors[None], len(weights), added, sums
        )
        parts.append(sums)
    return (np.concatenate(parts, axis=2),)


def _on_best_features(vocabulary: Premises, merits: NDArray, count: int) -> NDArray[np.bool_]:
    """Say which words are on the features with each model's best words."""
    features = vocabulary.features[0, :, 0]
    best = np.full((len(merits), features.max() + 1), -1.0, np.float32)
    for model_best, model_merits in zip(best, merits, strict=True):
        np.maximum.at(model_best, features, model_merits)
    return np.argsort(np.argsort(-best, axis=1), axis=1)[:, features] < count


def _may_join(parents: Premises, words: Premises) -> NDArray[np.bool_]:
    """Say which words are on a feature that each parent does not have yet."""
    return (parents.features[:, :, :, None] != words.features[0, :, 0]).all(axis=2)


def _best(values: NDArray, count: int) -> NDArray:
    """Return the positions of each row's largest values, largest first."""
    top = np.argpartition(-values, min(count, values.shape[1]) - 1, axis=1)[:, :count]
    return _take(top, np.argsort(-_take(values, top), axis=1, kind="stable"))


def _take(values: NDArray, positions: NDArray) -> NDArray:
    return np.take_along_axis(values, positions, axis=1)


def best_conditions(
    search: BeamSearch, conditions: Premises, count: int
) -> tuple[Premises, NDArray]:
    """Keep about `count` conditions, on the best features. Say which each model would have kept."""
    if conditions.shape[1] <= count:
        return conditions, np.ones((search.packed.n_models, conditions.shape[1]), bool)
    n_features = count * len(np.unique(conditions.features)) // conditions.shape[1]
    allowed = _on_best_features(conditions, search.merits(conditions)[:, 0], max(n_features, 4))
    in_use = np.flatnonzero(allowed.any(axis=0))
    return conditions[:, in_use], allowed[:, in_use]
