"""Classifier rules made from the clusters of each class."""

from functools import partial
from typing import Any, ClassVar

from mifuzzy.estimators import translation
from mifuzzy.estimators.base import RuleClassifier
from mifuzzy.estimators.neuro_fuzzy import voting_system
from mifuzzy.estimators.options import Whole
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.cluster_rules import learn_cluster_rules
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.working_set import learn_rule_base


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
    pos_label : label, optional
        The class to detect, where the labels are not 0 and 1, yes and no, or the like.
    monotonic_cst : dict or array, optional
        For a feature, by name or in order, 1 if it can only raise the prediction (of two classes,
        the probability of `pos_label`, or else of the second) and -1 if it can only lower it.
        That holds for any input, not just near the training data.
    missing : {"keep", "error", "median"}, default "keep"
        What an empty cell is: a fact that rules can use, an error, or the training median.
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
        pos_label: Any = None,
        monotonic_cst: Any = None,
        missing: str = "keep",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.max_conditions = max_conditions
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.monotonic_cst = monotonic_cst
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        n_rules, length = map(translation.limit, (self.n_rules, self.max_conditions))
        learn = partial(learn_cluster_rules, n_rules=n_rules, length=length)
        rules, scaling = learn_rule_base(translation.for_learner(data, self), learn)
        self.feature_importances_ = translation.feature_importances(
            data, scaling, rules.importances
        )
        return voting_system(data, scaling, rules, translation.named_positive(self, data))
