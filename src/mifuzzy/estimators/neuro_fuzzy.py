"""Neuro-fuzzy classifiers and regressors, on bags and on tables."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

from mifuzzy.errors import MifuzzyError, counted, first_few, warn
from mifuzzy.estimators.anfis import learn_anfis
from mifuzzy.estimators.base import RuleClassifier, RuleLearner, RuleRegressor
from mifuzzy.estimators.options import Whole
from mifuzzy.estimators.starting import premises_of
from mifuzzy.estimators.systems import (
    CLASSIFIER_PARAMETERS,
    LEARNER_PARAMETERS,
    learn_system,
    limit,
    named_positive,
)
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.neuro_fuzzy import NeuroFuzzyRecipe
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.learning.selection.trimming import unexplained_outliers

_MOST_COEFFICIENTS = 1024  # In all the linear consequents of rules that are given.

_PARAMETERS = """n_rules : int or "auto", default "auto"
        The most rules there may be. "auto" takes the smallest rule base that does as well as any
        on bags held out inside the training set.
    max_conditions : int or "auto", default "auto"
        The most conditions that a rule may have.
    n_terms : int, optional
        Makes all rules share this many named terms for each feature, such as low, medium, high.
    tune_terms : bool, default True
        Whether shared terms move and change width. They keep their order.
    consequent : {"constant", "linear"}, default "constant"
        Constant consequents are added up, each times its rule's strength. Linear ones are
        averaged by strength, as in ANFIS, and need a table.
    init : FuzzySystem, optional
        Rules to refine. Their antecedents are the starting point; consequents are learned afresh.
    warm_start : bool, default False
        Whether `fit` refines the rules of the previous fit."""


class _NeuroFuzzy(RuleLearner):
    _allowed: ClassVar[dict[str, tuple]] = {
        "n_rules": ("auto", Whole(1)),
        "max_conditions": ("auto", Whole(1)),
        "n_terms": (None, Whole(2, 15)),
        "tune_terms": (True, False),
        "consequent": ("constant", "linear"),
        "init": (None, FuzzySystem),
    }

    def __init__(
        self,
        n_rules: int | Literal["auto"] = "auto",
        max_conditions: int | Literal["auto"] = "auto",
        *,
        n_terms: int | None = None,
        tune_terms: bool = True,
        consequent: str = "constant",
        init: FuzzySystem | None = None,
        warm_start: bool = False,
        monotonic_cst: Any = None,
        missing: str = "keep",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.max_conditions = max_conditions
        self.n_terms = n_terms
        self.tune_terms = tune_terms
        self.consequent = consequent
        self.init = init
        self.warm_start = warm_start
        self.monotonic_cst = monotonic_cst
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        start = getattr(self, "system_", self.init) if self.warm_start else self.init
        n_rules, length = limit(self.n_rules), limit(self.max_conditions)
        if self.consequent == "constant":
            return self._with_constants(data, n_rules, length, start)
        if data.on_bags:
            raise MifuzzyError(
                "A linear consequent needs one value of each feature, so it cannot be learned on "
                "bags of several instances. Use consequent='constant'."
            )
        if data.directions is not None:
            raise MifuzzyError(
                "monotonic_cst cannot hold with linear consequents, whose average can fall as one "
                "rule takes over from another. Use consequent='constant'."
            )
        if start is not None or self.n_terms is not None:
            most = max(_MOST_COEFFICIENTS // (min(len(data.inputs), 64) + 1), 1)
            start = self._with_constants(data, min(n_rules or most, most), length, start)
        positive = named_positive(self, data)
        system, self.feature_importances_ = learn_anfis(data, n_rules, length, start, positive)
        return system

    def _with_constants(
        self, data: TrainingSet, n_rules: int | None, length: int | None, start: FuzzySystem | None
    ) -> FuzzySystem:
        recipe = NeuroFuzzyRecipe(n_rules, length, self.n_terms, self.tune_terms)

        def learn(packed: PackedBags, likely: int | None) -> RuleBase:
            return recipe.learn(
                packed, None if start is None else premises_of(start, data, packed.scaling), likely
            )

        data = replace(data, may_screen=start is None)
        return learn_system(self, data, learn, start and (start.inputs, start.rules))


class NeuroFuzzyClassifier(RuleClassifier, _NeuroFuzzy):
    __doc__ = f"""Fuzzy rules for and against classes, with premises and weights learned together.

    A class's score is a bias plus each rule's weight times its strength, and a softmax turns the
    scores into probabilities.

    Parameters
    ----------
    {_PARAMETERS}
    {CLASSIFIER_PARAMETERS}

    Attributes
    ----------
    system_ : FuzzySystem
    feature_importances_ : array of shape (n_features,)
        Each feature's share in what the rules add to the scores.

    References
    ----------
    Jang (1993). ANFIS: Adaptive-Network-Based Fuzzy Inference System. IEEE Transactions on Systems,
    Man, and Cybernetics 23(3).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = NeuroFuzzyClassifier(n_rules=4, max_conditions=2).fit(*load_iris(return_X_y=True))
    >>> model.predict([[5.0, 3.4, 1.5, 0.2]]).tolist()
    [0]
    """

    def __init__(
        self,
        n_rules: int | Literal["auto"] = "auto",
        max_conditions: int | Literal["auto"] = "auto",
        *,
        n_terms: int | None = None,
        tune_terms: bool = True,
        consequent: str = "constant",
        init: FuzzySystem | None = None,
        warm_start: bool = False,
        class_weight: Any = None,
        pos_label: Any = None,
        monotonic_cst: Any = None,
        missing: str = "keep",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_rules,
            max_conditions,
            n_terms=n_terms,
            tune_terms=tune_terms,
            consequent=consequent,
            init=init,
            warm_start=warm_start,
            monotonic_cst=monotonic_cst,
            missing=missing,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.class_weight = class_weight
        self.pos_label = pos_label


class NeuroFuzzyRegressor(RuleRegressor, _NeuroFuzzy):
    __doc__ = f"""Sugeno rules for a number, with premises and consequents learned together.

    Targets that stand far apart from all the others, such as mistyped ones, are left out with a
    warning, unless the features foretell them.

    Parameters
    ----------
    {_PARAMETERS}
    {LEARNER_PARAMETERS}

    Attributes
    ----------
    system_ : FuzzySystem
    feature_importances_ : array of shape (n_features,)
        Each feature's share in what the rules add to the prediction.

    References
    ----------
    J.-S. R. Jang, "ANFIS: Adaptive-Network-Based Fuzzy Inference System", IEEE Transactions on
    Systems, Man, and Cybernetics 23(3), 1993.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 3, 200)[:, None]
    >>> model = NeuroFuzzyRegressor(consequent="linear").fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.0]]).round(2).tolist()
    [0.84]
    """

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        far = unexplained_outliers(data)
        if far.any():
            values, unit = (
                [f"{value:g}" for value in data.targets[far]],
                ("row", "bag")[data.on_bags],
            )
            warn(
                f"The fit leaves out {counted(len(values), 'target')} far from all the others: "
                f"{first_few(values)}, of {unit} {first_few(data.bags.ids[far])}. "
                "Check for mistakes."
            )
        return super()._learn(data[~far] if far.any() else data)
