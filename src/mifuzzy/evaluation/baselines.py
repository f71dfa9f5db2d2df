"""Ordinary rules about single instances, applied to bags through their highest-scoring instance."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from mifuzzy.bags import Bags, as_bags
from mifuzzy.estimators.options import Whole, check_options, draw_seed
from mifuzzy.estimators.rule_classifier import FuzzyRuleClassifier
from mifuzzy.estimators.targets import encode_classes, one_for_each_bag
from mifuzzy.evaluation.instances import encode_instances
from mifuzzy.evaluation.rule_data import ready_for
from mifuzzy.labels import match_label, settled_positive

_CERTAIN = 1e-15
# Rules are learned from about this many numbers of each class, in instances within these limits.
_VALUES_A_CLASS, _INSTANCES_A_CLASS = 200_000, (500, 2500)


class _InstanceRules(ClassifierMixin, BaseEstimator):
    """Rules from clusters of labelled instances, with the bags' scores calibrated afterwards."""

    _allowed: ClassVar = {"rules_per_class": (Whole(1),)}

    def __init__(
        self,
        *,
        pos_label: Any = None,
        rules_per_class: int = 4,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pos_label = pos_label
        self.rules_per_class = rules_per_class
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict_proba(self, X: Any) -> NDArray:
        """Return the probability of each class for each bag."""
        check_is_fitted(self)
        return self._calibration.predict_proba(self._evidence(as_bags(X)))

    def predict(self, X: Any) -> NDArray:
        """Return the most probable class of each bag."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def witnesses(self, X: Any) -> NDArray:
        """Return the position in each bag of its highest-scoring instance."""
        bags = as_bags(X)
        parts = np.split(self._scores(bags).max(axis=1), bags.offsets[1:-1])
        return np.array([part.argmax() for part in parts])

    def _encode(self, bags: Bags, y: ArrayLike) -> NDArray:
        check_options(self)
        self.classes_, codes = encode_classes(one_for_each_bag(y, "y", bags))
        return codes

    def _fit(self, bags: Bags, codes: NDArray, instance_codes: NDArray) -> Self:
        seed = draw_seed(self.random_state)
        limit = int(np.clip(_VALUES_A_CLASS // bags.n_features, *_INSTANCES_A_CLASS))
        rows = _sample(instance_codes, limit, np.random.default_rng(seed))
        instances = bags.take(rows)
        columns: dict[str, Any] = {
            "feature_names": bags.feature_names,
            "categories": bags.categories,
        }
        singles = Bags(instances, np.arange(len(rows) + 1), **columns)
        rules = FuzzyRuleClassifier(
            self.rules_per_class * len(self.classes_),
            max_conditions=bags.n_features,
            missing="median",
            random_state=seed,
            n_jobs=self.n_jobs,
        )
        rules.fit(singles, self.classes_[instance_codes[rows]])
        self.system_ = ready_for(rules.system_, bags)  # It saw only a sample.

        positive = settled_positive(self.classes_) if self.pos_label is None else self.pos_label
        known = rules.classes_.tolist()
        two_sided = positive is None or len(self.classes_) > 2
        self._columns = slice(None) if two_sided else [known.index(match_label(positive, known))]
        self._calibration = make_pipeline(StandardScaler(), LogisticRegression())
        # Weights weaken the penalty, whose option differs between versions of scikit-learn.
        weights = np.full(len(codes), 100.0)
        self._calibration.fit(
            self._evidence(bags), codes, logisticregression__sample_weight=weights
        )
        return self

    def _scores(self, bags: Bags) -> NDArray:
        return self.system_.instance_scores(bags, n_jobs=self.n_jobs)[:, self._columns]

    def _evidence(self, bags: Bags) -> NDArray:
        highest = np.maximum.reduceat(self._scores(bags), bags.offsets[:-1])
        return logit(highest.clip(_CERTAIN, 1 - _CERTAIN))


class NaiveMamdani(_InstanceRules):
    """The baseline that gives every instance its bag's label.

    Rules with a class as their consequent are learned from clusters of the instances, as by
    `FuzzyRuleClassifier`. A bag's score is that of its highest-scoring instance. It learns from at
    most 2,500 instances of each class, or fewer if they have many features.

    Parameters
    ----------
    pos_label : optional
        The class whose highest score counts. Where no class is positive, that of each class does.
    rules_per_class : int
    random_state, n_jobs : int, optional

    Attributes
    ----------
    system_ : FuzzySystem
        The rules, which speak of single instances.
    classes_ : array

    References
    ----------
    A. B. Khalifa and H. Frigui, "Multiple Instance Mamdani Fuzzy Inference", International Journal
    of Fuzzy Logic and Intelligent Systems 15(4), 2015.

    Examples
    --------
    >>> from mifuzzy.datasets import make_concept_bags
    >>> from mifuzzy.evaluation import NaiveMamdani
    >>> bags, y = make_concept_bags(random_state=0)
    >>> NaiveMamdani(random_state=0).fit(bags, y).predict_proba(bags).shape
    (150, 2)
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from bags and their labels."""
        bags = as_bags(X)
        codes = self._encode(bags, y)
        return self._fit(bags, codes, np.repeat(codes, bags.sizes))


class InstanceMamdani(_InstanceRules):
    """The baseline that is told the true label of each instance.

    It shows what the labels that a bag learner lacks would be worth. The options, attributes
    and reference are those of `NaiveMamdani`.

    Examples
    --------
    >>> from mifuzzy.datasets import make_concept_bags
    >>> from mifuzzy.evaluation import InstanceMamdani
    >>> made = make_concept_bags(random_state=0)
    >>> InstanceMamdani(random_state=0).fit(*made, made.instance_labels).score(*made) > 0.9
    True
    """

    def fit(self, X: Any, y: ArrayLike, instance_labels: Any) -> Self:
        """Learn from bags, their labels and the labels of their instances.

        `instance_labels` has one label for each instance, in one array or in one for each bag.
        They are labels as in `y`, or 0/1 or booleans for the positive class. Any other value, such
        as NaN, is unknown; such an instance counts as negative in a negative bag, and is otherwise
        left out.
        """
        bags = as_bags(X)
        codes = self._encode(bags, y)
        instance_codes = encode_instances(
            instance_labels, bags, self.classes_, codes, self.pos_label
        )
        return self._fit(bags, codes, instance_codes)


def _sample(codes: NDArray, limit: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Return the rows of at most `limit` instances of each known class, in order."""
    by_class = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    chosen = [random.choice(rows, min(limit, len(rows)), replace=False) for rows in by_class]
    return np.sort(np.concatenate(chosen))
