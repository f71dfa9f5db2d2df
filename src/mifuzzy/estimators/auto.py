"""The default rule learner: few rules, of whichever kind suits the data."""

from typing import Any, ClassVar, Literal

from mifuzzy.estimators.base import RuleClassifier
from mifuzzy.estimators.options import Whole
from mifuzzy.estimators.systems import CLASSIFIER_PARAMETERS, learn_system, limit
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.auto import AutoRecipe
from mifuzzy.learning.data.training_set import TrainingSet


class AutoRuleClassifier(RuleClassifier):
    __doc__ = f"""A dozen rules at most: MI-Mamdani's concepts, or weighted rules if better.

    One search finds rules of many kinds, and bags held out inside the training set weigh them.
    If concepts that each mark a bag on their own do as well, those are the model. Otherwise it is
    a few rules for and against the classes, short or long, as `NeuroFuzzyClassifier` writes them.

    Parameters
    ----------
    n_rules : int or "auto", default "auto"
        The most rules. "auto" is 12 for two classes, and 3 more for each further class.
    max_conditions : int or "auto", default "auto"
        The most conditions that a rule may have.
    {CLASSIFIER_PARAMETERS}

    Attributes
    ----------
    system_ : FuzzySystem
    feature_importances_ : array of shape (n_features,)
        Each feature's share in what the rules do.

    References
    ----------
    Khalifa and Frigui (2015). Multiple Instance Mamdani Fuzzy Inference. International Journal of
    Fuzzy Logic and Intelligent Systems 15(4).

    Examples
    --------
    >>> from mifuzzy.datasets import make_concept_bags
    >>> bags, y = make_concept_bags(random_state=0)
    >>> model = AutoRuleClassifier().fit(bags, y)
    >>> len(model.system_.rules), model.system_.kind
    (2, 'mamdani')
    """

    _allowed: ClassVar = {"n_rules": ("auto", Whole(1)), "max_conditions": ("auto", Whole(1))}

    def __init__(
        self,
        n_rules: int | Literal["auto"] = "auto",
        max_conditions: int | Literal["auto"] = "auto",
        *,
        class_weight: Any = None,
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

    @property
    def choice_(self) -> str:
        """A sentence that says which kind of rules was chosen."""
        if self.system_.kind == "mamdani":
            return "These are MI-Mamdani rules: each is a concept, and the strongest decides."
        return "These are weighted neuro-fuzzy rules: their votes add up."

    def _learn(self, data: TrainingSet) -> FuzzySystem:
        recipe = AutoRecipe(limit(self.n_rules), limit(self.max_conditions))
        return learn_system(self, data, recipe.learn, describe=recipe.describe)
