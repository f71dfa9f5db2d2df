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
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.estimators.options import Whole, check_options, draw_seed
from mifuzzy.estimators.rule_classifier import FuzzyRuleClassifier
from mifuzzy.estimators.targets import encode_classes, one_for_each_bag
from mifuzzy.labels import match_label, positive_label, settled_positive

UNKNOWN = -1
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

    def _encode(self, bags: Bags, y: ArrayLike) -> NDArray:
        check_options(self)
        self.classes_, codes = encode_classes(one_for_each_bag(y, "y", bags))
        return codes

    def _fit(self, bags: Bags, codes: NDArray, instance_codes: NDArray) -> Self:
        seed = draw_seed(self.random_state)
        limit = int(np.clip(_VALUES_A_CLASS // bags.n_features, *_INSTANCES_A_CLASS))
        rows = _sample(instance_codes, limit, np.random.default_rng(seed))
        instances = bags.take(rows)
        singles = Bags(instances, np.arange(len(rows) + 1), feature_names=bags.feature_names)
        rules = FuzzyRuleClassifier(
            self.rules_per_class * len(self.classes_),
            max_conditions=bags.n_features,
            missing="median",
            random_state=seed,
            n_jobs=self.n_jobs,
        )
        self.system_ = rules.fit(singles, self.classes_[instance_codes[rows]]).system_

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

    def _evidence(self, bags: Bags) -> NDArray:
        scores = self.system_.instance_scores(bags, n_jobs=self.n_jobs)[:, self._columns]
        return logit(np.maximum.reduceat(scores, bags.offsets[:-1]).clip(_CERTAIN, 1 - _CERTAIN))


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
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from bags and their labels."""
        bags = as_bags(X)
        codes = self._encode(bags, y)
        return self._fit(bags, codes, np.repeat(codes, bags.sizes))


class InstanceMamdani(_InstanceRules):
    """The baseline that is told the true label of each instance.

    It shows what the labels that a bag learner lacks would be worth. The options and attributes
    are those of `NaiveMamdani`.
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


def encode_instances(
    instance_labels: Any, bags: Bags, classes: NDArray, bag_codes: NDArray, pos_label: Any
) -> NDArray[np.int64]:
    """Return each instance's position in `classes`, or `UNKNOWN`."""
    nested = len(instance_labels) and np.ndim(next(iter(instance_labels)))
    labels = np.concatenate(list(instance_labels)) if nested else np.asarray(instance_labels)
    if len(labels) != bags.n_instances:
        raise MifuzzyError(
            f"There are {len(labels):,} instance labels for {bags.n_instances:,} instances."
        )
    known = classes.tolist()
    codes = np.full(len(labels), UNKNOWN)
    for code, label in enumerate(known):
        codes[labels == label] = code
    are_flags = known != [0, 1] and _are_flags(labels)
    has_positive = pos_label is not None or settled_positive(known) is not None
    if len(known) == 2 and (are_flags or has_positive):
        positive = known.index(positive_label(known, pos_label))
        if are_flags:
            codes = np.select([labels == 1, labels == 0], [positive, 1 - positive], UNKNOWN)
        codes[(codes == UNKNOWN) & np.repeat(bag_codes != positive, bags.sizes)] = 1 - positive
    if len(np.unique(codes[codes != UNKNOWN])) < 2:
        raise MifuzzyError(
            f"The instance labels must include two of the bags' labels, {first_few(known)}, but "
            f"they are {first_few(dict.fromkeys(map(str, labels.tolist())))}."
        )
    return codes


def _are_flags(labels: NDArray) -> bool:
    """Tell booleans, or 0 and 1 beside NaN, which mark the positive class whatever it is called."""
    return labels.dtype.kind in "biuf" and np.unique(labels[labels == labels]).tolist() == [0, 1]


def _sample(codes: NDArray, limit: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Return the rows of at most `limit` instances of each known class, in order."""
    by_class = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    chosen = [random.choice(rows, min(limit, len(rows)), replace=False) for rows in by_class]
    return np.sort(np.concatenate(chosen))
