"""Neuro-fuzzy classifiers and regressors, on bags and on tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators import translation
from mifuzzy.estimators.base import RuleClassifier, RuleLearner, RuleRegressor
from mifuzzy.estimators.options import Whole
from mifuzzy.estimators.starting import premises_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.working_set import learn_rule_base
from mifuzzy.learning.neuro_fuzzy import NeuroFuzzyRecipe
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rounding import round_condition, round_significant
from mifuzzy.logic.rules import Consequent, Linear, Vote
from mifuzzy.logic.variables import Variable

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
        Whether `fit` refines the rules of the previous fit.
    monotonic_cst : dict or array, optional
        For a feature, by name or in order, 1 if it can only raise the prediction (of two classes,
        the probability of `pos_label`, or else of the second) and -1 if it can only lower it.
        That holds for any input, not just near the training data.
    missing : {"keep", "error", "median"}, default "keep"
        What an empty cell is: a fact that rules can use, an error, or the training median.
    random_state : int, Generator, RandomState or None, default 0
    n_jobs : int, optional
        Threads. By default every core, for data large enough to gain."""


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

    def _rule_base(self, data: TrainingSet, targets: NDArray) -> tuple[RuleBase, Scaling]:
        linear = self.consequent == "linear"
        if linear and data.on_bags:
            raise MifuzzyError(
                "A linear consequent needs one value of each feature, so it cannot be learned on "
                "bags of several instances. Use consequent='constant'."
            )
        if linear and data.directions is not None:
            raise MifuzzyError(
                "monotonic_cst cannot hold with linear consequents, whose average can fall as one "
                "rule takes over from another. Use consequent='constant'."
            )
        system = getattr(self, "system_", self.init) if self.warm_start else self.init
        n_rules, length = map(translation.limit, (self.n_rules, self.max_conditions))
        recipe = NeuroFuzzyRecipe(n_rules, length, self.n_terms, self.tune_terms, linear)

        def learn(packed: PackedBags) -> RuleBase:
            start = None if system is None else premises_of(system, data, packed.scaling)
            return recipe.learn(packed, start)

        data = replace(data, targets=targets)
        data = translation.for_learner(data, self, system and (system.inputs, system.rules))
        rules, scaling = learn_rule_base(data, learn)
        self.feature_importances_ = translation.feature_importances(
            data, scaling, rules.importances
        )
        return rules, scaling


class NeuroFuzzyClassifier(RuleClassifier, _NeuroFuzzy):
    __doc__ = f"""Fuzzy rules for and against classes, with premises and weights learned together.

    A class's score is a bias plus each rule's weight times its strength, and a softmax turns the
    scores into probabilities.

    Parameters
    ----------
    {_PARAMETERS}
    class_weight : "balanced" or dict, optional
    pos_label : label, optional
        The class to detect, where the labels are not 0 and 1, yes and no, or the like.

    Attributes
    ----------
    system_ : FuzzySystem
    feature_importances_ : array of shape (n_features,)
        Each feature's share in what the rules add to the scores.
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

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        rules, scaling = self._rule_base(data, data.targets)
        return voting_system(data, scaling, rules, translation.named_positive(self, data))


class NeuroFuzzyRegressor(RuleRegressor, _NeuroFuzzy):
    __doc__ = f"""Sugeno rules for a number, with premises and consequents learned together.

    Parameters
    ----------
    {_PARAMETERS}

    Attributes
    ----------
    system_ : FuzzySystem
    feature_importances_ : array of shape (n_features,)
        Each feature's share in what the rules add to the prediction.
    """

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        mean = float(np.average(data.targets, weights=data.weights))
        spread = float(np.sqrt(np.average((data.targets - mean) ** 2, weights=data.weights)))
        rules, scaling = self._rule_base(data, (data.targets - mean) / (spread or 1.0))
        name, precision = data.output_name, (spread or abs(mean) * 1e-9 or 1.0) / 100
        weights, bias = rules.weights * np.float64(spread), mean + spread * float(rules.bias[0])
        if rules.lines is not None:
            weights[:, :, -1] += bias  # The rules' shares sum to 1.
            lines = _lines(data, scaling, replace(rules, weights=weights), 0, name, precision)
            options = {"defuzzifier": "weighted_average"}
            return _system(
                data, scaling, rules, [Variable(name)], [(line,) for line in lines], options
            )
        constants = [(Linear(name, round_significant(weight, 4)),) for weight in weights[0]]
        output = Variable(name, bias=round_condition(bias, precision)[0])
        return _system(data, scaling, rules, [output], constants, {"defuzzifier": "weighted_sum"})


def voting_system(
    data: TrainingSet, scaling: Scaling, rules: RuleBase, positive: Any = None
) -> FuzzySystem:
    name, classes = data.output_name, data.classes or ()
    unscored = len(classes) - len(rules.bias)  # Of two classes, the first keeps the score 0.
    bias = (0.0,) * unscored + tuple(round(float(value), 3) for value in rules.bias)
    if rules.lines is not None:
        outputs = translation.class_outputs(data)[unscored:]
        lines = [
            _lines(data, scaling, rules, index, output) for index, output in enumerate(outputs)
        ]
        decision = Decision(
            name, classes, bias=bias, positive=positive, sources=(None,) * unscored + tuple(outputs)
        )
        options = {"defuzzifier": "weighted_average", "decision": decision}
        return _system(
            data,
            scaling,
            rules,
            [Variable(output, default=0.0) for output in outputs],
            list(zip(*lines, strict=True)),
            options,
        )
    votes = [_votes(name, classes, weights) for weights in rules.weights.T]
    options = {
        "aggregation": "sum",
        "decision": Decision(name, classes, bias=bias, positive=positive),
    }
    return _system(data, scaling, rules, [Variable(name)], votes, options)


def _system(
    data: TrainingSet,
    scaling: Scaling,
    rules: RuleBase,
    outputs: list[Variable],
    consequents: Sequence[tuple[Consequent, ...]],
    options: dict[str, Any],
) -> FuzzySystem:
    inputs = translation.write_inputs(data, scaling, rules.premises, rules.terms)
    written = translation.write_rules(data, scaling, rules.premises, consequents, rules.terms)
    return FuzzySystem(inputs, outputs, written, conjunction="product", **options)


def _votes(name: str, classes: tuple, weights: NDArray) -> tuple[Vote, ...]:
    """Return a rule's votes, largest first. A softmax ignores what all classes get alike."""
    by_class = np.append(0, weights) if len(weights) == 1 else weights
    by_class = np.round(by_class - np.sort(by_class)[(len(classes) - 1) // 2], 3).astype(float)
    order = np.argsort(-by_class, kind="stable")
    cast = [index for index in order if by_class[index]] or order[:1]
    return tuple(Vote(name, classes[index], round(float(by_class[index]), 3)) for index in cast)


def _lines(
    data: TrainingSet,
    scaling: Scaling,
    rules: RuleBase,
    output: int,
    name: str,
    precision: float = 0.01,
) -> list[Linear]:
    """Return each rule's linear consequent for one output, in the data's units."""
    features = rules.lines.features if rules.lines else np.zeros(0, np.int64)
    names = [data.inputs[column].name for column in scaling.columns[features]]
    lines = []
    for weights in rules.weights[output]:
        slopes = [
            round_significant(slope, 4) for slope in weights[:-1] / scaling.deviations[features]
        ]
        # The constant makes up for the rounded slopes, which matters far from the origin.
        constant = round_condition(weights[-1] - scaling.means[features] @ slopes, precision)[0]
        lines.append(Linear(name, constant, tuple(zip(names, slopes, strict=True))))
    return lines
