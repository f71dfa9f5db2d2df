"""Choosing how many rules to make from clusters, and how many conditions each keeps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from mifuzzy.learning.data.folds import inner_folds
from mifuzzy.learning.prototypes import (
    Examples,
    Prototypes,
    cluster_classes,
    prune,
    tempered,
    tune,
)
from mifuzzy.runtime import progress
from mifuzzy.runtime.threads import map_in_order, thread_count

_RULES_A_CLASS = (1, 2, 3, 4, 6, 8, 12, 16)
# The fall in the held-out Brier score that is worth more rules, as a share of guessing's score.
_WORTHWHILE = 0.02
# A change in that score too small to be worth keeping twice the conditions.
_NEGLIGIBLE = 1e-3
# The search stops after this many larger rule bases fail to help, unless none has learned much.
_PATIENCE = 2
# Rules that held-out bags do not bear out at all keep this much, so that they still rank bags.
_LEAST_CONFIDENCE = 0.05


@dataclass(frozen=True)
class _Trial:
    """One rule base for each fold, and the part of their Brier score due to each held-out bag."""

    rules: list[Prototypes]
    parts: NDArray

    @property
    def loss(self) -> float:
        return float(self.parts.sum())

    def sure_gain(self, other: "_Trial") -> float:
        """Return the gain over another trial, less what luck could account for."""
        gains = other.parts - self.parts
        return float(gains.sum() - 1.5 * gains.std() * np.sqrt(len(gains)))


def learn_prototypes(
    examples: Examples,
    n_rules: int | None,
    max_conditions: int | None,
    groups: NDArray | None,
    seed: int,
    n_jobs: int | None,
) -> tuple[Prototypes, float]:
    """Learn rules, and the share of their confidence that held-out bags bear out.

    A limit of None is chosen on those bags too.
    """
    search, width = _Search(examples, groups, seed, n_jobs), examples.instances.shape[1]
    counts, confidence = _share_out(n_rules or examples.n_classes, examples), 1.0
    if search.folds:
        with progress.stage(0, 0.7, "choosing rules"):
            trial = search.try_counts(counts)
            if n_rules is None:
                counts, trial = search.choose_counts(trial)
        with progress.stage(0.7, 0.9, "choosing conditions"):
            if max_conditions is None:
                max_conditions, trial = search.choose_conditions(trial)
            else:
                trial = reduce(search.try_conditions, _halving(width, max_conditions), trial)
        confidence = search.confidence(trial)
    rules = tune(cluster_classes(examples, counts, seed), examples)
    for n_conditions in _halving(width, max_conditions):
        rules = prune(rules, examples, n_conditions)
    return rules, confidence


class _Search:
    def __init__(
        self, examples: Examples, groups: NDArray | None, seed: int, n_jobs: int | None
    ) -> None:
        self._examples, self._seed = examples, seed
        self._n_threads = thread_count(n_jobs, 50.0 * examples.instances.size)
        order = np.random.default_rng(seed).permutation(len(examples.classes))
        seen = inner_folds(examples.classes[order], order if groups is None else groups[order])
        self.folds = [(examples[order[fold]], examples[order[~fold]]) for fold in seen[:-1]]

    def choose_counts(self, one_each: _Trial) -> tuple[NDArray, _Trial]:
        """Return the fewest rules for each class that more rules do not clearly beat."""
        examples = self._examples
        most = np.maximum(np.bincount(examples.classes, examples.sizes).astype(int) // 4, 1)
        counts, best, failures = np.ones_like(most), one_each, 0
        guessing = 1 - np.exp(2 * examples.log_shares).sum()
        for step, count in enumerate(_RULES_A_CLASS[1:], 1):
            tired = failures >= _PATIENCE and best.loss < 0.75 * guessing
            if tired or best.loss < _WORTHWHILE * guessing or count > most.max():
                break
            trial = self.try_counts(np.minimum(count, most))
            failures += 1
            if trial.sure_gain(best) > 0 and trial.loss < best.loss - _WORTHWHILE * guessing:
                counts, best, failures = np.minimum(count, most), trial, 0
            progress.report(step / len(_RULES_A_CLASS))
        return counts, best

    def choose_conditions(self, dense: _Trial) -> tuple[int, _Trial]:
        """Halve the conditions until held-out bags do worse; return the fewest that do better."""
        trial, chosen = dense, (self._examples.instances.shape[1], dense)
        for n_conditions in _halving(chosen[0], 1):
            trial = self.try_conditions(trial, n_conditions)
            if trial.loss > dense.loss + _NEGLIGIBLE:
                break
            if trial.sure_gain(dense) > -_NEGLIGIBLE:
                chosen = n_conditions, trial
        return chosen

    def confidence(self, trial: _Trial) -> float:
        """Return the factor on the scores, up to 1, that gives held-out bags the least log loss."""
        helds = [held for _, held in self.folds]
        strengths = list(map(Prototypes.strengths, trial.rules, helds))

        def log_loss(factor: float) -> float:
            total = 0.0
            for rules, fired, (training, held) in zip(
                trial.rules, strengths, self.folds, strict=True
            ):
                chances = tempered(rules, factor, training).probabilities(fired)
                total -= (
                    np.log(chances[held.classes, np.arange(len(held.classes))] + 1e-300)
                    @ held.weights
                )
            return total

        return float(minimize_scalar(log_loss, bounds=(_LEAST_CONFIDENCE, 1)).x)

    def try_conditions(self, last: _Trial, count: int) -> _Trial:
        return self._scored(lambda fold: prune(last.rules[fold], self.folds[fold][0], count))

    def try_counts(self, counts: NDArray) -> _Trial:
        def learn(fold: int) -> Prototypes:
            training = self.folds[fold][0]
            present = counts * (np.bincount(training.classes, minlength=len(counts)) > 0)
            wanted = present if present.any() else _share_out(counts.sum(), training)
            return tune(cluster_classes(training, wanted, self._seed), training)

        return self._scored(learn)

    def _scored(self, learn: Callable[[int], Prototypes]) -> _Trial:
        learned = list(map_in_order(learn, range(len(self.folds)), self._n_threads))
        parts = []
        for rules, (_, held) in zip(learned, self.folds, strict=True):
            errors = rules.probabilities(rules.strengths(held))
            errors[held.classes, np.arange(len(held.classes))] -= 1
            parts.append(np.square(errors).sum(axis=0) * held.weights)
        weight = sum(held.weights.sum() for _, held in self.folds)
        return _Trial(learned, np.concatenate(parts) / weight)


def _share_out(n_rules: int, examples: Examples) -> NDArray:
    """Share rules evenly among the classes; the larger ones get any that are left."""
    each, rest = divmod(n_rules, examples.n_classes)
    return each + (np.argsort(np.argsort(-examples.log_shares, kind="stable")) < rest)


def _halving(start: int, least: int | None) -> Iterator[int]:
    while least is not None and start > least:
        start = max(least, -(-start // 2))
        yield start
