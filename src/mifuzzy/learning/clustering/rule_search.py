"""Choosing how many rules to make from clusters, and how many conditions each keeps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import progress
from mifuzzy.learning.clustering.prototypes import (
    Examples,
    Prototypes,
    cluster_classes,
    prune,
    tune,
)
from mifuzzy.threads import map_in_order, thread_count

_RULES_A_CLASS = (1, 2, 3, 4, 6, 8, 12, 16)
_FOLDS = 3
# The fall in the held-out Brier score that is worth more rules.
_WORTHWHILE = 0.01
# The search stops after this many larger rule bases fail to help, unless none has learned much.
_PATIENCE = 2


@dataclass(frozen=True)
class _Trial:
    """One rule base for each fold, and their Brier score on the bags that each did not see."""

    rules: list[Prototypes]
    loss: float


def learn_prototypes(
    examples: Examples,
    n_rules: int | None,
    max_conditions: int | None,
    groups: NDArray | None,
    seed: int,
    n_jobs: int | None,
) -> Prototypes:
    """Learn rules. A limit of None is chosen on bags held out from `examples`."""
    search = _Search(examples, groups, seed, n_jobs)
    counts, trial = _share_out(n_rules or examples.n_classes, examples), None
    if n_rules is None and search.folds:
        with progress.stage(0, 0.7, "choosing the number of rules"):
            counts, trial = search.choose_counts()
    if max_conditions is None and search.folds:
        with progress.stage(0.7, 0.9, "choosing conditions"):
            max_conditions = search.choose_conditions(trial or search.try_counts(counts))
    rules = tune(cluster_classes(examples, counts, seed), examples)
    for n_conditions in _halving(examples.instances.shape[1], max_conditions):
        rules = prune(rules, examples, n_conditions)
    return rules


class _Search:
    def __init__(
        self, examples: Examples, groups: NDArray | None, seed: int, n_jobs: int | None
    ) -> None:
        self._examples, self._seed = examples, seed
        self._n_threads = thread_count(n_jobs, 50.0 * examples.instances.size)
        places = _assign_folds(examples.classes, groups, np.random.default_rng(seed))
        self.folds = [
            (examples[places != fold], examples[places == fold])
            for fold in np.unique(places)
            if len(np.unique(examples.classes[places != fold])) > 1
        ]

    def choose_counts(self) -> tuple[NDArray, _Trial]:
        """Return the fewest rules for each class that more rules do not clearly beat."""
        examples = self._examples
        most = np.maximum(np.bincount(examples.classes, examples.sizes).astype(int) // 4, 1)
        counts = np.ones_like(most)
        best, failures = self.try_counts(counts), 0
        guessing = 1 - np.exp(2 * examples.log_shares).sum()
        for step, count in enumerate(_RULES_A_CLASS[1:], 1):
            tired = failures >= _PATIENCE and best.loss < 0.75 * guessing
            if tired or best.loss < _WORTHWHILE * guessing or count > most.max():
                break
            trial = self.try_counts(np.minimum(count, most))
            failures += 1
            if trial.loss < best.loss - _WORTHWHILE * guessing * 2:
                counts, best, failures = np.minimum(count, most), trial, 0
            progress.report(step / len(_RULES_A_CLASS))
        return counts, best

    def choose_conditions(self, dense: _Trial) -> int:
        """Halve the conditions for as long as the held-out bags do no worse than with all."""
        trial, chosen = dense, self._examples.instances.shape[1]
        for n_conditions in _halving(chosen, 1):
            trial = self._scored(
                lambda fold, n=n_conditions, last=trial: prune(
                    last.rules[fold], self.folds[fold][0], n
                )
            )
            if trial.loss > dense.loss:
                break
            chosen = n_conditions
        return chosen

    def try_counts(self, counts: NDArray) -> _Trial:
        def learn(fold: int) -> Prototypes:
            training = self.folds[fold][0]
            present = counts * (np.bincount(training.classes, minlength=len(counts)) > 0)
            wanted = present if present.any() else _share_out(counts.sum(), training)
            return tune(cluster_classes(training, wanted, self._seed), training)

        return self._scored(learn)

    def _scored(self, learn: Callable[[int], Prototypes]) -> _Trial:
        learned = list(map_in_order(learn, range(len(self.folds)), self._n_threads))
        loss = weight = 0.0
        for rules, (_, held) in zip(learned, self.folds, strict=True):
            errors = rules.probabilities(np.exp(-rules.distances(held)[1]))
            errors[held.classes, np.arange(len(held.classes))] -= 1
            loss += np.square(errors).sum(axis=0) @ held.weights
            weight += held.weights.sum()
        return _Trial(learned, loss / weight)


def _share_out(n_rules: int, examples: Examples) -> NDArray:
    """Share rules evenly among the classes; the larger ones get any that are left."""
    each, rest = divmod(n_rules, examples.n_classes)
    return each + (np.argsort(np.argsort(-examples.log_shares, kind="stable")) < rest)


def _halving(start: int, least: int | None) -> Iterator[int]:
    while least is not None and start > least:
        start = max(least, -(-start // 2))
        yield start


def _assign_folds(classes: NDArray, groups: NDArray | None, random: np.random.Generator) -> NDArray:
    """Deal groups, or else bags, to the folds in order of class, so that each has its share."""
    members = (
        np.arange(len(classes)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )
    kinds = np.bincount(members, classes) / np.bincount(members)
    return np.argsort(np.lexsort((random.random(len(kinds)), kinds)))[members] % _FOLDS
