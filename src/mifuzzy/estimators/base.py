"""What all rule learners share: checked input goes in, and one `FuzzySystem` makes every answer."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mifuzzy.bags import Bags, as_bags
from mifuzzy.bags.building import notes_of
from mifuzzy.bags.stores import spread_rows
from mifuzzy.errors import MifuzzyError, warn
from mifuzzy.estimators import targets, validation
from mifuzzy.estimators.options import check_options, draw_seed, record_options, restore_options
from mifuzzy.inference.record import FitRecord
from mifuzzy.inference.training_facts import with_training_facts
from mifuzzy.labels import positive_label
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.logic.decision import Decision
from mifuzzy.runtime.threads import single_threaded_blas

if TYPE_CHECKING:
    from mifuzzy.inference.explanation import Explanation
    from mifuzzy.inference.system import FuzzySystem


_BAGS_FOR_VARIETY = 16


class RuleLearner(TransformerMixin, BaseEstimator):
    """A scikit-learn estimator whose fitted state is a `FuzzySystem`.

    `X` is a `Bags`, a list with a 2-D array or frame for each bag, or a plain table. Text is a
    category, and an empty cell is a gap. Named columns are matched by name, and a prediction needs
    only those that the rules use. A subclass supplies `_learn`.

    Attributes
    ----------
    system_ : FuzzySystem
        The rules, in the data's own names and units. Every prediction comes from it.
    record_ : FitRecord
        What a model file holds beside the system.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only where the training columns had names.
    """

    system_: "FuzzySystem"
    feature_importances_: NDArray[np.float64]
    _details: dict[str, Any]
    _default_output = "target"

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn rules.

        Parameters
        ----------
        X : Bags, list of arrays or frames, or a table
        y : array of shape (n_bags,)
        sample_weight : array of shape (n_bags,), optional
            A weight of 0 removes its bag.
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a patient's slides, stay on one side of every inner split.
            By default they are `X.groups`. Copies of one bag always stay together.

        Returns
        -------
        self
        """
        check_options(self)
        data, classes = self._prepare(X, y, sample_weight, groups)
        # Learning happens on a copy, so a fit that fails or is interrupted changes nothing.
        fitted = copy.copy(self)
        fitted._details = dict(getattr(self, "_details", {}))
        with single_threaded_blas():
            system = fitted._learn(data)
            _warn_if_constant(system, data)
            system = with_training_facts(system, data.bags, data.weights, data.n_jobs)
        record = FitRecord(
            type(self).__name__,
            record_options(self),
            on_bags=data.on_bags,
            named_features=data.bags.feature_names is not None,
            bag_column=data.bags.bag_column,
            feature_importances=tuple(map(float, getattr(fitted, "feature_importances_", ()))),
            details=fitted._details,
            na=data.bags.na,
        )
        self.__dict__.update(fitted.__dict__)
        self._adopt(system, record)
        if classes is not None:
            self.classes_ = classes
        return self

    @classmethod
    def restore(cls, system: "FuzzySystem", record: FitRecord) -> Self:
        """Make the fitted estimator that a model file describes, edited by hand or not."""
        model = cls()
        restore_options(model, record.options)
        model._details = dict(record.details)
        if len(record.feature_importances) == len(system.inputs):
            model.feature_importances_ = np.array(record.feature_importances, dtype=np.float64)
        model._adopt(system, record)
        return model

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return the firing strength of each rule, of shape (n_bags, n_rules)."""
        bags = self._whole_bags(X)
        return self.system_.strengths(bags, n_jobs=self._n_jobs)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Return the names of the columns of `transform`: rule0, rule1, ..."""
        check_is_fitted(self)
        return np.array([f"rule{index}" for index in range(len(self.system_.rules))], dtype=object)

    def explain(self, X: Any) -> "Explanation":
        """Return, for each bag, every rule's strength and the instance that fired it."""
        bags = self._whole_bags(X)
        if bags.feature_names and self.record_.named_features and not isinstance(X, Bags):
            bags.notes = notes_of(X, self.feature_names_in_)
        return self.system_.explain(bags, n_jobs=self._n_jobs)

    def instance_scores(self, X: Any) -> NDArray[np.float64]:
        """Score each instance on its own, so that the size of its bag does not matter.

        Returns
        -------
        array of shape (n_instances, n_classes), or (n_instances, 1) for a regressor
            A row for each instance, in the order of `X`: bag after bag, or row after row. For the
            order of a long frame whose bags are scattered, pass the frame itself.
        """
        bags = self._matched(X)
        return self.system_.instance_scores(bags, n_jobs=self._n_jobs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "system_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._missing != "error"
        return tags

    def _learn(self, data: TrainingSet) -> "FuzzySystem":
        """Return the rules. It may set `feature_importances_`, and plain values in `_details`."""
        raise NotImplementedError

    def _encode(
        self, y: NDArray, weights: NDArray
    ) -> tuple[NDArray | None, NDArray, NDArray[np.float64]]:
        """Return the classes if there are any, the targets, and the bags' final weights."""
        raise NotImplementedError

    @property
    def _missing(self) -> str:
        return getattr(self, "missing", "error")

    @property
    def _n_jobs(self) -> int | None:
        return getattr(self, "n_jobs", None)

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[TrainingSet, NDArray | None]:
        if y is None:
            raise MifuzzyError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. "
                "Give a label for each bag (label=, or --label, names their column in a file)."
            )
        bags = as_bags(X)
        labels = targets.one_for_each_bag(y, "y", bags)
        weights = targets.check_weights(sample_weight, bags)
        kept = weights > 0
        classes, encoded, weights = self._encode(labels[kept], weights[kept] / weights.max())
        bags = validation.screened(bags, labels, regression=classes is None)
        if (groups := bags.groups if groups is None else groups) is not None:
            groups = targets.one_for_each_bag(groups, "groups", bags)[kept]
        bags, inputs = validation.training_inputs(bags if kept.all() else bags[kept], self._missing)
        data = TrainingSet(
            bags,
            encoded,
            weights / weights.mean(),
            targets.split_groups(groups, bags),
            None if classes is None else targets.storable_classes(classes),
            inputs,
            validation.output_name(bags, y, inputs, self._default_output),
            draw_seed(getattr(self, "random_state", None)),
            on_bags=bags.n_instances > len(bags),
            directions=validation.directions(
                getattr(self, "monotonic_cst", None), inputs, 0 if classes is None else len(classes)
            ),
            n_jobs=self._n_jobs,
            gaps_allowed=self._missing != "error",
        )
        return data, classes

    def _adopt(self, system: "FuzzySystem", record: FitRecord) -> None:
        self.system_, self.record_ = system, record
        names = [variable.name for variable in system.inputs]
        validation.remember_features(self, len(names), names if record.named_features else None)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # Its own check takes as long as a small prediction.
            check_is_fitted(self)

    def _matched(self, X: Any) -> Bags:
        self._check_fitted()
        bags = validation.check_width(validation.match_system(X, self.system_, self.record_), self)
        if self._missing == "error":
            validation.refuse_gaps(bags, self.system_)
        validation.warn_of_empty_columns(bags, self.system_)
        return bags

    def _scored(self, X: Any, y: Any, sample_weight: Any) -> tuple[Bags, NDArray, NDArray]:
        """Return the arguments of `score`, checked as those of `fit` are."""
        bags = self._whole_bags(X)
        labels = targets.one_for_each_bag(y, "y", bags)
        return bags, labels, targets.check_weights(sample_weight, bags)

    def _whole_bags(self, X: Any) -> Bags:
        self._check_fitted()
        if self.record_.on_bags:
            validation.refuse_rows(X, self.record_.bag_column)
        return self._matched(X)


class RuleClassifier(ClassifierMixin, RuleLearner):
    """A rule learner for two classes or more.

    Attributes
    ----------
    classes_ : array
        The labels, as given and in order. Columns of probabilities follow it.
    """

    _default_output = "label"

    @classmethod
    def restore(cls, system: "FuzzySystem", record: FitRecord) -> Self:
        """Make the fitted classifier that a model file describes, edited by hand or not."""
        if system.decision is None:
            raise MifuzzyError(
                f"A {cls.__name__} needs classes, and this system has no decision that lists "
                "them. Put it back, or open the file with load_system."
            )
        model = super().restore(system, record)
        model.classes_ = system.decision.labels(np.arange(len(system.decision.classes)))
        return model

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the probability of each class, of shape (n_bags, n_classes)."""
        bags = self._whole_bags(X)
        return self.system_.probabilities(bags, n_jobs=self._n_jobs)

    def predict(self, X: Any) -> NDArray:
        """Return each bag's label: the most probable class, unless the model has a threshold."""
        probabilities = self.predict_proba(X)
        return self.classes_[self._decision.choose(probabilities)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of bags whose label is predicted."""
        return super().score(*self._scored(X, y, sample_weight))

    def with_threshold(self, threshold: float | None, pos_label: Any = None) -> Self:
        """Return a copy that predicts `pos_label` when its probability is at least `threshold`.

        Parameters
        ----------
        threshold : float or None
            It becomes part of `system_`, so it is printed and saved. None removes it.
        pos_label : optional
            Needed unless the labels settle it (0/1, ±1, booleans, yes/no), or the model has
            one already.
        """
        check_is_fitted(self)
        decision = self._decision
        named = decision.positive if pos_label is None else pos_label
        if threshold is None:  # The class that was named for the fit stays named.
            named = getattr(self, "pos_label", None)
        unneeded = threshold is None and named is None
        positive = None if unneeded else positive_label(decision.classes, named)
        changed = copy.copy(self)
        changed.system_ = self.system_.replace(
            decision=replace(decision, threshold=threshold, positive=positive)
        )
        return changed

    @property
    def _decision(self) -> Decision:
        if self.system_.decision is None:
            raise MifuzzyError("A classifier's system_ needs a decision that lists its classes.")
        return self.system_.decision

    def _encode(self, y: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray[np.float64]]:
        classes, codes = targets.encode_classes(y)
        by_class = targets.class_weights(
            getattr(self, "class_weight", None), targets.storable_classes(classes), codes, weights
        )
        return classes, codes, weights * by_class[codes]


class RuleRegressor(RegressorMixin, RuleLearner):
    """A rule learner for one number."""

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the number for each bag."""
        bags = self._whole_bags(X)
        return self.system_.evaluate(bags, n_jobs=self._n_jobs)[:, 0]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², the share of the variance that is explained."""
        return super().score(*self._scored(X, y, sample_weight))

    def _encode(self, y: NDArray, weights: NDArray) -> tuple[None, NDArray, NDArray[np.float64]]:
        return None, targets.as_numbers(y, "y"), weights


def _warn_if_constant(system: "FuzzySystem", data: TrainingSet) -> None:
    """Say so if the rules give every training bag the same answer."""
    answer = system.evaluate if system.decision is None else system.probabilities
    bags = data.bags
    for count in (2, _BAGS_FOR_VARIETY, len(bags)):  # Two bags nearly always settle it.
        answers = answer(bags[spread_rows(len(bags), min(count, len(bags)))], n_jobs=data.n_jobs)
        if not np.allclose(answers, answers[0], rtol=1e-12, atol=0):
            return
    warn(
        "The fitted model gives every training bag the same answer: no rule was found that "
        "predicts the labels. Check the features and the labels."
    )
