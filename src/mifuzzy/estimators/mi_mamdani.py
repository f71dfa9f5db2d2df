"""Khalifa and Frigui's Multiple Instance Mamdani system, learned from labelled bags."""

from functools import partial
from typing import Any, ClassVar, Literal

from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators.base import RuleClassifier
from mifuzzy.estimators.options import Number, Whole
from mifuzzy.estimators.systems import CLASSIFIER_PARAMETERS, learn_system, limit
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.mi_mamdani import Description, MamdaniRecipe


class ConceptLearner(RuleClassifier):
    """What `MIMamdaniClassifier` and `FCMI` share: concepts that become a Mamdani system."""

    _allowed: ClassVar[dict[str, tuple]] = {"m": (Number(1, 10, strict=True),)}
    concept_class: Any

    @property
    def concept_class_(self) -> Any:
        """The class that the rules describe; with rules for several classes, an array of them."""
        described = self.classes_[[source is not None for source in self._decision.sources]]
        return described[0] if len(described) == 1 else described

    def _mamdani(self, data: TrainingSet, recipe: MamdaniRecipe, by_share: bool) -> FuzzySystem:
        classes, given = data.classes or (), self.concept_class
        label = None if given is None else classes.index(match_label(given, classes))
        learn = partial(recipe.learn, label=label)

        def describe(rows: PackedBags, own: int) -> list[Description] | None:
            return recipe.learn(rows, own, own) if recipe.tune and label in (None, own) else None

        return learn_system(self, data, learn, by_share=by_share, describe=describe)


class MIMamdaniClassifier(ConceptLearner):
    __doc__ = f"""Multiple Instance Mamdani rules, each describing a concept that marks a class.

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
        Whether the rules are then tuned on the bags' labels, rid of conditions that do not
        help, and made one-sided where the data shows no fall. False gives the paper's two stages.
    concept_class : label, optional
        The class that the rules describe. By default it is the positive one of two, unless the
        other has clearly better concepts, or each of more than two against the rest.
    consequent : {{"singleton", "share"}}, default "singleton"
        What a rule concludes: the singleton 1, or a Gaussian at the share of its instances that
        come from bags of its class.
    width_rule : {{"scale", "density"}}, default "scale"
        A set's width: the one that makes the rule equal its concept, or the distance along the
        axis at which the concept's diverse density halves.
    conjunction : {{"product", "min"}}, default "product"
    m : float above 1, default 1.5
        FCMI's fuzzifier.
    {CLASSIFIER_PARAMETERS}

    Attributes
    ----------
    system_ : FuzzySystem
    concept_class_ : label, or array of labels
    feature_importances_ : array of shape (n_features,)
        Each feature's share in making the rules fire in some bags and not in others.

    References
    ----------
    A. B. Khalifa and H. Frigui, "Multiple Instance Mamdani Fuzzy Inference", International Journal
    of Fuzzy Logic and Intelligent Systems 15(4), 2015.

    Examples
    --------
    >>> from mifuzzy.datasets import make_concept_bags
    >>> bags, y = make_concept_bags(random_state=0)
    >>> len(MIMamdaniClassifier().fit(bags, y).system_.rules)
    2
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
            limit(self.n_rules),
            limit(self.max_conditions),
            tune=self.tune,
            by_min=self.conjunction == "min",
            density_widths=self.width_rule == "density",
            fuzzifier=self.m,
        )
        return self._mamdani(data, recipe, self.consequent == "share")
