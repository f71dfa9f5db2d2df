"""Fuzzy clustering of multiple-instance data: the concepts that mark a class of bags."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags.stores import spread_rows
from mifuzzy.estimators.mi_mamdani import ConceptLearner
from mifuzzy.estimators.options import Whole
from mifuzzy.estimators.systems import limit
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.mi_mamdani import MamdaniRecipe
from mifuzzy.learning.optimization.diverse_density import memberships
from mifuzzy.logic.quantifiers import Some

_TYPICAL_VALUES = 2**21  # Numbers from which each feature's median is taken.


class FCMI(ConceptLearner):
    """Concepts: regions near an instance of many positive bags, and far from all negative ones.

    This maximises the fuzzy multiple-concept diverse density, from several starts.
    An instance x belongs to a concept with probability ``exp(-sum(scales * (x - center)**2))``.
    The concepts are also held as rules, so it predicts, explains and saves like any rule learner.

    Parameters
    ----------
    n_concepts : int or "auto", default "auto"
        "auto" takes the fewest that do as well on bags held out inside the training set.
    m : float above 1, default 1.5
        The fuzzifier. Near 1, each positive bag belongs to one concept.
    concept_class : label, optional
        The class that has the concepts. By default it is learned, as by `MIMamdaniClassifier`.
    class_weight : "balanced" or dict, optional
    pos_label : label, optional
        The class to detect, where the labels are not 0 and 1, yes and no, or the like.
    missing : {"keep", "error", "median"}, default "keep"
        What an empty cell is: a fact that rules can use, an error, or the training median.
    random_state : int, Generator, RandomState or None, default 0
    n_jobs : int, optional

    Attributes
    ----------
    centers_, scales_ : arrays of shape (n_concepts, n_features)
        In the data's units. A feature that a concept ignores has scale 0, and a typical value as
        its centre.
    memberships_ : array of shape (n_bags, n_concepts)
        How each training bag is shared among the concepts of its class. A bag of a class without
        concepts repels them all alike, and has equal shares. A model file does not keep these.
    system_ : FuzzySystem

    References
    ----------
    A. B. Khalifa and H. Frigui, "Multiple Instance Mamdani Fuzzy Inference", International Journal
    of Fuzzy Logic and Intelligent Systems 15(4), 2015, equations 23 to 25.

    Examples
    --------
    >>> from mifuzzy.datasets import make_concept_bags
    >>> FCMI(2).fit(*make_concept_bags(random_state=0)).centers_.shape
    (2, 2)
    """

    _allowed: ClassVar[dict[str, tuple]] = {"n_concepts": ("auto", Whole(1))}

    def __init__(
        self,
        n_concepts: int | Literal["auto"] = "auto",
        *,
        m: float = 1.5,
        concept_class: Any = None,
        class_weight: Any = None,
        pos_label: Any = None,
        missing: str = "keep",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_concepts = n_concepts
        self.m = m
        self.concept_class = concept_class
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Find the concepts. The arguments are those of `MIMamdaniClassifier.fit`."""
        super().fit(X, y, sample_weight, groups)
        rules = [replace(rule, quantifier=Some("algebraic_sum")) for rule in self.system_.rules]
        chances = self.system_.replace(rules=rules).strengths(self._matched(X), n_jobs=self.n_jobs)
        owners = [self._decision.sources.index(rule.consequents[0].output) for rule in rules]
        own = np.asarray(y).reshape(-1, 1) == self.classes_[owners]
        costs = np.where(own, -np.log(np.maximum(chances, 1e-300)), 1e30)
        self.memberships_ = memberships(costs, self.m)
        return self

    @property
    def centers_(self) -> NDArray[np.float64]:
        return self._by_feature("center", self._details["typical_values"])

    @property
    def scales_(self) -> NDArray[np.float64]:
        return 0.5 / self._by_feature("width", np.inf) ** 2

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        recipe = MamdaniRecipe(
            limit(self.n_concepts),
            None,
            tune=False,
            by_min=False,
            density_widths=False,
            fuzzifier=self.m,
        )
        system = self._mamdani(data, recipe, by_share=False)
        count = min(data.bags.n_instances, max(_TYPICAL_VALUES // data.bags.n_features, 256))
        sample = data.bags.take(spread_rows(data.bags.n_instances, count))
        self._details = {
            "typical_values": np.ma.median(np.ma.masked_invalid(sample), axis=0).filled(0).tolist()
        }
        return system

    def _by_feature(self, field: str, unused: Any) -> NDArray[np.float64]:
        columns = {variable.name: column for column, variable in enumerate(self.system_.inputs)}
        values = np.full((len(self.system_.rules), len(columns)), unused, np.float64)
        for row, rule in zip(values, self.system_.rules, strict=True):
            for condition in rule.conditions:
                if hasattr(condition.term, field):  # A crisp condition has no centre or width.
                    row[columns[condition.variable]] = getattr(condition.term, field)
        return values
