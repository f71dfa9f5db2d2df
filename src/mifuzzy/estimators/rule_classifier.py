"""Classifier rules made from the clusters of each class."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, check_finite
from mifuzzy.estimators.base import RuleClassifier, TrainingData
from mifuzzy.estimators.options import Whole
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.data.scaling import Scaling, measure_features
from mifuzzy.learning.prototypes import Examples, Prototypes, fit_votes, tempered
from mifuzzy.learning.rule_search import learn_prototypes
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rounding import round_condition, round_significant
from mifuzzy.logic.rules import And, Condition, Rule, Vote
from mifuzzy.logic.sets import Gaussian
from mifuzzy.logic.variables import Variable

# Rules are learned from about this many numbers, in a number of bags within these limits.
_SAMPLE_VALUES = 2**21
_FEWEST_BAGS, _MOST_BAGS = 2000, 12_000
_FEWEST_BAGS_A_CLASS = 100
_NEGLIGIBLE_VOTE = 0.02


class FuzzyRuleClassifier(RuleClassifier):
    """Cluster each class, and turn each cluster into a rule: close to its centre, then that class.

    Conditions are Gaussians at the centres of fuzzy c-means, joined by product. Their widths and
    the rules' weights are fitted to the labels. A class's score is a bias plus its rules' weighted
    strengths; far from every rule, the biases alone decide. `NeuroFuzzyClassifier(init=...)`
    refines the result. Large data is sampled, class by class.

    Parameters
    ----------
    n_rules : int or "auto", default "auto"
        The most rules in all, shared evenly among the classes. "auto" takes the fewest that more
        do not clearly beat on bags held out inside the training set.
    max_conditions : int or "auto", default "auto"
        The most conditions in a rule. "auto" halves them where held-out bags do better for it.
    class_weight : dict, "balanced" or None, default None
    missing : {"error", "median"}, default "error"
        Whether NaN is refused, or read as its feature's training median.
    random_state : int, generator or None, default 0
    n_jobs : int, optional
        Threads; by default every core, for large data. The result does not depend on it.

    Attributes
    ----------
    system_ : FuzzySystem
    classes_ : array
    feature_importances_ : array of shape (n_features,)
        Each feature's share in telling the clusters from the rest of the data.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [8, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> FuzzyRuleClassifier().fit(X, y).predict([[1, 1], [7, 7]]).tolist()
    ['a', 'b']
    """

    _allowed: ClassVar = {"n_rules": ("auto", Whole(1)), "max_conditions": ("auto", Whole(1))}

    def __init__(
        self,
        n_rules: int | str = "auto",
        *,
        max_conditions: int | str = "auto",
        class_weight: dict | str | None = None,
        missing: str = "error",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.max_conditions = max_conditions
        self.class_weight = class_weight
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, data: TrainingData) -> FuzzySystem:
        random = np.random.default_rng(data.seed)
        chosen, weights = _choose_bags(data, random)
        instances, sizes = _read_instances(data.bags, chosen, random)
        codes = data.targets[chosen]
        scaling = measure_features(as_bags(instances), np.repeat(codes, sizes), n_jobs=1)
        # Stray values would drag the centres away.
        scaled = scaling.apply(instances).clip(2 * scaling.lowest, 2 * scaling.highest)
        examples = Examples(scaled.astype(np.float64), sizes, codes, weights, int(codes.max()) + 1)
        found, confidence = learn_prototypes(
            examples,
            None if isinstance(self.n_rules, str) else self.n_rules,
            None if isinstance(self.max_conditions, str) else self.max_conditions,
            None if data.groups is None else data.groups[chosen],
            data.seed,
            self.n_jobs,
        )
        importances = found.votes @ found.relevances
        self.feature_importances_ = np.zeros(len(data.inputs))
        self.feature_importances_[scaling.columns] = importances / importances.sum()
        antecedents = [_antecedent(data, scaling, found, rule) for rule in range(len(found.votes))]
        # The last fit sees the rounded rules and whole bags, as predictions will.
        draft = _system(data, antecedents, found, least_vote=0)
        bags = data.bags if len(chosen) == len(data.bags) else data.bags[chosen]
        final = fit_votes(found, draft.strengths(bags, n_jobs=self.n_jobs).T, examples)
        return _system(data, antecedents, tempered(final, confidence, examples), _NEGLIGIBLE_VOTE)


def _choose_bags(data: TrainingData, random: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Return the bags to learn from, and weights that restore the shares of the classes."""
    most = np.clip(_SAMPLE_VALUES // data.bags.n_features, _FEWEST_BAGS, _MOST_BAGS)
    if len(data.bags) <= most:
        return np.arange(len(data.bags)), data.weights
    totals = np.bincount(data.targets, data.weights)
    quota = max(most // len(totals), _FEWEST_BAGS_A_CLASS)
    shuffled = random.permutation(len(data.bags))
    codes = data.targets[shuffled]
    chosen = np.sort(np.concatenate([shuffled[codes == c][:quota] for c in range(len(totals))]))
    codes, weights = data.targets[chosen], data.weights[chosen]
    weights = weights * (totals / np.bincount(codes, weights))[codes]
    return chosen, weights / weights.mean()


def _read_instances(
    bags: Bags, chosen: NDArray, random: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """Return a float64 copy of the chosen bags' instances, thinned if they are many, and sizes."""
    sizes = bags.sizes[chosen]
    quota = max(1, _SAMPLE_VALUES // (bags.n_features * len(chosen)))
    if sizes.sum() * bags.n_features <= _SAMPLE_VALUES:
        quota = sizes.max()
    parts = []
    for start, size in zip(bags.offsets[chosen].tolist(), sizes.tolist(), strict=True):
        block = bags.read(start, start + size)
        if bags.streams:
            check_finite(block, bags, start)
        parts.append(block if size <= quota else block[random.choice(size, quota, replace=False)])
    return np.concatenate(parts, dtype=np.float64), np.minimum(sizes, quota)


def _antecedent(data: TrainingData, scaling: Scaling, found: Prototypes, rule: int) -> And:
    """Return a rule's conditions in the data's own units, the most relevant first."""
    relevances = found.relevances[rule]
    used = np.argsort(-relevances, kind="stable")[: np.count_nonzero(relevances)]
    centers = scaling.means[used] + scaling.deviations[used] * found.centers[rule, used]
    widths = scaling.deviations[used] / np.sqrt(2 * found.precisions[rule, used])
    return And(
        tuple(
            Condition(data.inputs[column].name, Gaussian(*round_condition(center, width)))
            for column, center, width in zip(scaling.columns[used], centers, widths, strict=True)
        )
    )


def _system(
    data: TrainingData, antecedents: list[And], found: Prototypes, least_vote: float
) -> FuzzySystem:
    name, classes = data.output_name, data.classes or ()
    rules = [
        Rule(antecedent, (Vote(name, classes[owner], round_significant(vote, 4)),))
        for antecedent, owner, vote in zip(antecedents, found.owners, found.votes, strict=True)
        if vote >= least_vote
    ]
    biases = tuple(round(float(bias), 3) + 0.0 for bias in found.biases)
    return FuzzySystem(
        data.inputs,
        [Variable(name)],
        rules,
        conjunction="product",
        aggregation="sum",
        decision=Decision(name, classes, bias=biases),
    )
