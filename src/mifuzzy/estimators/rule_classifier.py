"""Classifier rules made from the clusters of each class."""

from typing import Any, ClassVar

from mifuzzy.estimators.base import RuleClassifier
from mifuzzy.estimators.options import Whole
from mifuzzy.estimators.systems import CLASSIFIER_PARAMETERS, learn_system, limit
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.cluster_rules import learn_cluster_rules
from mifuzzy.learning.data.training_set import TrainingSet


class FuzzyRuleClassifier(RuleClassifier):
    __doc__ = f"""A rule for each cluster of each class: close to its centre, then that class.

    Conditions are Gaussians at the centres of fuzzy c-means, joined by product. Their widths and
    the rules' weights are fitted to the labels. A class's score is a bias plus its rules' weighted
    strengths; far from every rule, the biases alone decide. `NeuroFuzzyClassifier(init=...)`
    refines the result. Categories and gaps have no centre, so on data that has them a search for
    short rules competes with the clusters.

    Parameters
    ----------
    n_rules : int or "auto", default "auto"
        The most rules in all, shared evenly among the classes. "auto" takes the fewest that more
        do not clearly beat on bags held out inside the training set.
    max_conditions : int or "auto", default "auto"
        The most conditions in a rule. "auto" halves them while held-out bags do as well.
    {CLASSIFIER_PARAMETERS}

    Attributes
    ----------
    system_ : FuzzySystem
    classes_ : array
    feature_importances_ : array of shape (n_features,)
        Each feature's share in telling the clusters from the rest of the data.

    References
    ----------
    Bezdek (1981). Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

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
        n_rules, length = limit(self.n_rules), limit(self.max_conditions)
        return learn_system(
            self, data, lambda packed, _: learn_cluster_rules(packed, n_rules, length)
        )
