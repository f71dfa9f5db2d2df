"""Running a learner, and making a whole `FuzzySystem` of what it returns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.estimators import translation
from mifuzzy.estimators.options import begin_checkpoint
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label, settled_positive
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.instance_labels import Describer
from mifuzzy.learning.large_bags.working_set import (
    Learned,
    RuleGroups,
    learn_in_rounds,
    true_of_whole_bags,
)
from mifuzzy.learning.mi_mamdani import Description, logistic_link
from mifuzzy.learning.optimization.diverse_density import positive_shares
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.selection.rule_base import RuleBase, describe_rounded
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rounding import round_condition, round_significant
from mifuzzy.logic.rules import Conclusion, Linear, Vote
from mifuzzy.logic.sets import Gaussian, Singleton
from mifuzzy.logic.variables import Variable
from mifuzzy.runtime.checkpoints import remembered_seed

# The width of a consequent centred on a share, and a range that cuts none of them off.
_SHARE_WIDTH, _SHARE_RANGE = 0.1, (-0.5, 1.5)

LEARNER_PARAMETERS = """monotonic_cst : dict or array, optional
        For a feature, by name or in order, 1 if it can only raise the prediction (of two classes,
        the probability of the positive one, or else of the second) and -1 if it can only lower it.
        That holds for any input, not just near the training data.
    missing : {"keep", "error", "median"}, default "keep"
        What an empty cell is: a fact that rules can use, an error, or the training median.
    random_state : int, Generator, RandomState or None, default 0
    n_jobs : int, optional
        Threads. By default every core, for data large enough to gain."""
CLASSIFIER_PARAMETERS = f"""class_weight : "balanced" or dict, optional
    pos_label : label, optional
        The class to detect, where the labels are not 0 and 1, yes and no, or the like.
    {LEARNER_PARAMETERS}"""

# It takes the bags and the class that is likely to hold the concepts, if the labels say which.
Learner = Callable[[PackedBags, int | None], RuleBase | list[Description]]


def limit(option: int | str) -> int | None:
    """Return a count that may be "auto" as the learners take it."""
    return None if option == "auto" else int(option)


def named_positive(estimator: Any, data: TrainingSet) -> Any:
    """Return the class that `pos_label` names, if it names one."""
    named = getattr(estimator, "pos_label", None)
    return None if named is None else match_label(named, data.classes or ())


def learn_system(
    estimator: Any,
    data: TrainingSet,
    learner: Learner,
    *settings: Any,
    by_share: bool = False,
    describe: Describer | None = None,
) -> FuzzySystem:
    """Return the learner's rules, and set the estimator's importances.

    Any checkpoint is tied to the data, the estimator's options and the `settings`.
    """
    classes, positive = data.classes or (), named_positive(estimator, data)
    begin_checkpoint(
        estimator, data.bags, data.targets, data.weights, data.groups, classes, *settings
    )
    likely = settled_positive(classes) if positive is None else positive
    label = None if likely is None else classes.index(likely)
    data, unit = replace(data, seed=remembered_seed(data.seed)), (0.0, 1.0)
    if data.directions is not None and label == 0:  # Learners' directions are the second class's.
        data = replace(data, directions=-data.directions)
    if not classes:
        mean = float(np.average(data.targets, weights=data.weights))
        unit = mean, float(np.sqrt(np.average((data.targets - mean) ** 2, weights=data.weights)))
        data = replace(data, targets=(data.targets - mean) / (unit[1] or 1.0))
    learned = learn_in_rounds(data, lambda packed: learner(packed, label), _groups, describe)
    if isinstance(learned.result, RuleBase):
        rules = true_of_whole_bags(learned)
        own = _votes(data, rules, positive) if classes else _amounts(data, rules, *unit)
        scaling, importances = learned.packed.scaling, rules.importances
        inputs = translation.write_inputs(data, scaling, rules.premises, rules.terms)
        written = translation.write_rules(
            data, scaling, rules.premises, own.pop("then"), rules.terms
        )
        system = FuzzySystem(inputs, rules=written, conjunction="product", **own)
    else:
        system, importances = _mamdani(data, learned, positive, by_share)
    columns = learned.packed.scaling.columns
    every = np.bincount(columns, importances, len(data.inputs))
    estimator.feature_importances_ = every / (every.sum() or 1.0)
    return system


def _groups(result: RuleBase | list[Description]) -> RuleGroups:
    if isinstance(result, RuleBase):
        return [(result.premises, SUM)]
    return [(each.models.premises[-1:], each.models.activation) for each in result]


def _amounts(data: TrainingSet, rules: RuleBase, mean: float, spread: float) -> dict[str, Any]:
    """Return the parts of a Sugeno system whose rules each add an amount to the output."""
    name, precision = data.output_name, (spread or abs(mean) * 1e-9 or 1.0) / 100
    bias = round_condition(mean + spread * float(rules.bias[0]), precision)[0]
    then = [(Linear(name, round_significant(spread * float(w), 4)),) for w in rules.weights[0]]
    return {"outputs": [Variable(name, bias=bias)], "then": then, "defuzzifier": "weighted_sum"}


def _votes(data: TrainingSet, rules: RuleBase, positive: Any) -> dict[str, Any]:
    """Return the parts of a classifier whose rules vote, each with its largest vote first."""
    name, classes, then = data.output_name, data.classes or (), []
    unscored = len(classes) - len(rules.bias)  # Of two classes, the first keeps the score 0.
    for weights in np.pad(rules.weights.T.astype(float), ((0, 0), (unscored, 0))):
        # A softmax ignores what all classes get alike.
        by_class = np.round(weights - np.sort(weights)[(len(classes) - 1) // 2], 3)
        order = np.argsort(-by_class, kind="stable")
        cast = [index for index in order if by_class[index]] or order[:1]
        then.append(tuple(Vote(name, classes[index], float(by_class[index])) for index in cast))
    bias = (0.0,) * unscored + tuple(round(float(value), 3) for value in rules.bias)
    decision = Decision(name, classes, bias=bias, positive=positive)
    return {"outputs": [Variable(name)], "then": then, "aggregation": "sum", "decision": decision}


def _mamdani(
    data: TrainingSet, learned: Learned, positive: Any, by_share: bool
) -> tuple[FuzzySystem, NDArray]:
    """Return a Mamdani system with an output for each class described, and the importances."""
    packed, descriptions, classes = learned.packed, learned.result, data.classes or ()
    alone, names = len(descriptions) == 1, translation.class_outputs(data)
    sources = {
        each.label: data.output_name if alone else names[each.label] for each in descriptions
    }
    outputs, rules, importances = [], [], np.zeros(packed.n_features)
    for each in descriptions:
        premises, shares = describe_rounded(each.packed, each.models.premises)
        name, term = sources[each.label], (str(classes[each.label]) if alone else "") or "yes"
        if by_share:
            outputs.append(Variable(name, range=_SHARE_RANGE))
            terms: list[Any] = [
                Gaussian(max(round(float(share), 2), 0.01), _SHARE_WIDTH)
                for share in positive_shares(each.packed, premises)
            ]
        else:
            outputs.append(Variable(name, {term: Singleton(1.0)}))
            terms = [term] * premises.shape[1]
        then = [(Conclusion(name, own),) for own in terms]
        rules += translation.write_rules(data, packed.scaling, premises, then)
        importances += shares
    inputs, conjunction = (
        translation.write_inputs(data, packed.scaling),
        "min" if premises.by_min else "product",
    )
    system = FuzzySystem(
        inputs, outputs, rules, conjunction=conjunction, defuzzifier="weighted_centroid"
    )
    # Calibration is fitted to what the rounded rules really give.
    raw = system.evaluate(learned.bags[packed.order], n_jobs=data.n_jobs)
    slope, bias = logistic_link(packed, descriptions, raw.T)
    decision = Decision(
        data.output_name,
        classes,
        bias=tuple(round(float(value), 3) + 0.0 for value in bias),
        slope=tuple(round_significant(value, 4) for value in slope),
        positive=positive,
        sources=tuple(map(sources.get, range(len(classes)))),
    )
    return system.replace(decision=decision), importances
