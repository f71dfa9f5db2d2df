"""Khalifa and Frigui's Multiple Instance Mamdani system, learned from labelled bags."""

from typing import Any, ClassVar, Literal

import numpy as np

from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators import translation
from mifuzzy.estimators.base import RuleClassifier
from mifuzzy.estimators.options import Number, Whole
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label, settled_positive
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.working_set import learn_in_rounds
from mifuzzy.learning.mi_mamdani import Description, MamdaniRecipe, logistic_link
from mifuzzy.learning.optimization.diverse_density import positive_shares
from mifuzzy.learning.selection.rule_base import describe_rounded
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rounding import round_significant
from mifuzzy.logic.rules import Conclusion
from mifuzzy.logic.sets import Gaussian, Singleton
from mifuzzy.logic.variables import Variable

# The width of a consequent centred on a share, and a range that cuts none of them off.
_SHARE_WIDTH, _SHARE_RANGE = 0.1, (-0.5, 1.5)


class ConceptLearner(RuleClassifier):
    """What `MIMamdaniClassifier` and `FCMI` share: concepts that become a Mamdani system."""

    _allowed: ClassVar[dict[str, tuple]] = {"m": (Number(1, 10, strict=True),)}
    concept_class: Any
    pos_label: Any
    n_jobs: int | None

    @property
    def concept_class_(self) -> Any:
        """The class that the rules describe; with rules for several classes, an array of them."""
        described = self.classes_[[source is not None for source in self._decision.sources]]
        return described[0] if len(described) == 1 else described

    def _mamdani(self, data: TrainingSet, recipe: MamdaniRecipe, by_share: bool) -> FuzzySystem:
        classes = data.classes or ()
        given = None if self.concept_class is None else match_label(self.concept_class, classes)
        positive = translation.named_positive(self, data)
        label, likely = (
            None if each is None else classes.index(each)
            for each in (given, settled_positive(classes) if positive is None else positive)
        )
        learned = learn_in_rounds(
            translation.for_learner(data, self),
            lambda packed: recipe.learn(packed, label, likely),
            lambda found: [(each.models.premises[-1:], each.models.activation) for each in found],
        )
        packed, descriptions = learned.packed, learned.result
        names = (
            translation.class_outputs(data)
            if len(descriptions) > 1
            else [data.output_name] * len(classes)
        )
        outputs, rules, importances = [], [], np.zeros(packed.n_features)
        for description in descriptions:
            premises, shares = describe_rounded(description.packed, description.models.premises)
            term = str(classes[description.label]) if len(descriptions) == 1 else "yes"
            output, conclusions = _conclusions(
                names[description.label], term or "yes", description, premises, by_share
            )
            outputs.append(output)
            rules += translation.write_rules(data, packed.scaling, premises, conclusions)
            importances += shares
        self.feature_importances_ = translation.feature_importances(
            data, packed.scaling, importances
        )
        conjunction = "min" if recipe.by_min else "product"
        system = FuzzySystem(
            translation.write_inputs(data, packed.scaling),
            outputs,
            rules,
            conjunction=conjunction,
            defuzzifier="weighted_centroid",
        )
        # Calibration is fitted to what the rounded rules really give.
        raw = system.evaluate(learned.bags[packed.order], n_jobs=self.n_jobs)
        slope, bias = logistic_link(packed, descriptions, raw.T)
        described = {each.label for each in descriptions}
        decision = Decision(
            data.output_name,
            classes,
            bias=tuple(round(float(value), 3) + 0.0 for value in bias),
            slope=tuple(round_significant(value, 4) for value in slope),
            positive=positive,
            sources=tuple(
                names[label] if label in described else None for label in range(len(classes))
            ),
        )
        return system.replace(decision=decision)


class MIMamdaniClassifier(ConceptLearner):
    """Multiple Instance Mamdani rules, each describing a concept that marks a class.

    Diverse density finds the concepts, and each becomes a rule of Gaussian conditions. A bag's
    output is the centroid of the conclusions times the largest firing strength, and a logistic
    curve fitted on held-out bags turns it into a probability.

    Parameters
    ----------
    n_rules : int or "auto", default "auto"
        The number of rules, over all classes. "auto" takes the fewest that do as well on bags
        held out inside the training set.
    max_conditions : int or "auto", default "auto"
        The most conditions that a rule may have.
    tune : bool, default True
        Whether the rules are then tuned on the bags' labels, and rid of conditions that do not
        help. False gives the paper's two stages alone.
    concept_class : label, optional
        The class that the rules describe. By default it is the positive one of two, unless the
        other has clearly better concepts, or each of more than two against the rest.
    consequent : {"singleton", "share"}, default "singleton"
        What a rule concludes: the singleton 1, or a Gaussian at the share of its instances that
        come from bags of its class.
    width_rule : {"scale", "density"}, default "scale"
        A set's width: the one that makes the rule equal its concept, or the distance along the
        axis at which the concept's diverse density halves.
    conjunction : {"product", "min"}, default "product"
    m : float above 1, default 1.5
        FCMI's fuzzifier.
    class_weight : "balanced" or dict, optional
    pos_label : label, optional
        The class to detect, where the labels are not 0 and 1, yes and no, or the like.
    monotonic_cst : dict or array, optional
        For a feature, by name or in order, 1 if it can only raise the prediction (of two classes,
        the probability of `pos_label`, or else of the second) and -1 if it can only lower it.
        That holds for any input, not just near the training data.
    missing : {"keep", "error", "median"}, default "keep"
        What an empty cell is: a fact that rules can use, an error, or the training median.
    random_state : int, Generator, RandomState or None, default 0
    n_jobs : int, optional
        Threads. By default every core, for data large enough to gain.

    Attributes
    ----------
    system_ : FuzzySystem
    concept_class_ : label, or array of labels
    feature_importances_ : array of shape (n_features,)
        Each feature's share in making the rules fire in some bags and not in others.
    """

    _allowed: ClassVar[dict[str, tuple]] = {
        "n_rules": ("auto", Whole(1)),
        "max_conditions": ("auto", Whole(1)),
        "tune": (True, False),
        "consequent": ("singleton", "share"),
        "width_rule": ("scale", "density"),
        "conjunction": ("product", "min"),
    }

    def __init__(
        self,
        n_rules: int | Literal["auto"] = "auto",
        max_conditions: int | Literal["auto"] = "auto",
        *,
        tune: bool = True,
        concept_class: Any = None,
        consequent: str = "singleton",
        width_rule: str = "scale",
        conjunction: str = "product",
        m: float = 1.5,
        class_weight: Any = None,
        pos_label: Any = None,
        monotonic_cst: Any = None,
        missing: str = "keep",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.max_conditions = max_conditions
        self.tune = tune
        self.concept_class = concept_class
        self.consequent = consequent
        self.width_rule = width_rule
        self.conjunction = conjunction
        self.m = m
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.monotonic_cst = monotonic_cst
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        if data.directions is not None and self.consequent == "share":
            raise MifuzzyError(
                "monotonic_cst cannot hold with consequent='share', where a weak rule can pull the "
                "output down as it grows stronger. Use consequent='singleton'."
            )
        recipe = MamdaniRecipe(
            translation.limit(self.n_rules),
            translation.limit(self.max_conditions),
            tune=self.tune,
            by_min=self.conjunction == "min",
            density_widths=self.width_rule == "density",
            fuzzifier=self.m,
        )
        return self._mamdani(data, recipe, self.consequent == "share")


def _conclusions(
    name: str, term: str, description: Description, premises: Premises, by_share: bool
) -> tuple[Variable, list[tuple[Conclusion]]]:
    """Return a class's output variable, and what each of its rules concludes."""
    if not by_share:
        return Variable(name, {term: Singleton(1.0)}), [(Conclusion(name, term),)] * premises.shape[
            1
        ]
    shares = positive_shares(description.packed, premises)
    sets = [Gaussian(max(round(float(share), 2), 0.01), _SHARE_WIDTH) for share in shares]
    return Variable(name, range=_SHARE_RANGE), [(Conclusion(name, each),) for each in sets]
