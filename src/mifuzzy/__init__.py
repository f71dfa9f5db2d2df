"""Readable fuzzy rules learned from data labelled by the bag, and the classic fuzzy toolbox."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mifuzzy.bags import Bags as Bags
    from mifuzzy.estimators.cmeans import FuzzyCMeans as FuzzyCMeans
    from mifuzzy.estimators.cmeans import PossibilisticCMeans as PossibilisticCMeans
    from mifuzzy.estimators.fcmi import FCMI as FCMI
    from mifuzzy.estimators.mi_mamdani import MIMamdaniClassifier as MIMamdaniClassifier
    from mifuzzy.estimators.neighbors import FuzzyKNeighborsClassifier as FuzzyKNeighborsClassifier
    from mifuzzy.estimators.neuro_fuzzy import NeuroFuzzyClassifier as NeuroFuzzyClassifier
    from mifuzzy.estimators.neuro_fuzzy import NeuroFuzzyRegressor as NeuroFuzzyRegressor
    from mifuzzy.estimators.per_instance import PerInstance as PerInstance
    from mifuzzy.estimators.relational import RelationalCMeans as RelationalCMeans
    from mifuzzy.estimators.rule_classifier import FuzzyRuleClassifier as FuzzyRuleClassifier
    from mifuzzy.files.checkpoints import checkpointing as checkpointing
    from mifuzzy.files.reading import read_bags as read_bags
    from mifuzzy.files.reading import read_dataset as read_dataset
    from mifuzzy.files.saving import load_model as load_model
    from mifuzzy.files.saving import load_system as load_system
    from mifuzzy.files.saving import save as save
    from mifuzzy.files.writing import write_table as write_table
    from mifuzzy.inference.explanation import Explanation as Explanation
    from mifuzzy.inference.reasoning import bag_truth as bag_truth
    from mifuzzy.inference.reasoning import infer_sets as infer_sets
    from mifuzzy.inference.reasoning import instance_truths as instance_truths
    from mifuzzy.inference.reasoning import modus_ponens as modus_ponens
    from mifuzzy.inference.system import FuzzySystem as FuzzySystem
    from mifuzzy.learning.clustering.validity import fuzzy_silhouette as fuzzy_silhouette
    from mifuzzy.learning.clustering.validity import partition_coefficient as partition_coefficient
    from mifuzzy.learning.clustering.validity import partition_entropy as partition_entropy
    from mifuzzy.learning.clustering.validity import partition_kind as partition_kind
    from mifuzzy.learning.clustering.validity import xie_beni as xie_beni
    from mifuzzy.logic.algebra import FuzzySet as FuzzySet
    from mifuzzy.logic.algebra import Hedged as Hedged
    from mifuzzy.logic.algebra import Intersection as Intersection
    from mifuzzy.logic.algebra import Union as Union
    from mifuzzy.logic.decision import Decision as Decision
    from mifuzzy.logic.grid import rule_table as rule_table
    from mifuzzy.logic.norms import T_CONORMS as T_CONORMS
    from mifuzzy.logic.norms import T_NORMS as T_NORMS
    from mifuzzy.logic.norms import use_norms as use_norms
    from mifuzzy.logic.parsing import parse_rules as parse_rules
    from mifuzzy.logic.printing import format_rule as format_rule
    from mifuzzy.logic.quantifiers import AtLeast as AtLeast
    from mifuzzy.logic.quantifiers import AtLeastShare as AtLeastShare
    from mifuzzy.logic.quantifiers import Some as Some
    from mifuzzy.logic.rules import And as And
    from mifuzzy.logic.rules import Conclusion as Conclusion
    from mifuzzy.logic.rules import Condition as Condition
    from mifuzzy.logic.rules import Linear as Linear
    from mifuzzy.logic.rules import Not as Not
    from mifuzzy.logic.rules import Or as Or
    from mifuzzy.logic.rules import Rule as Rule
    from mifuzzy.logic.rules import Vote as Vote
    from mifuzzy.logic.sets import Above as Above
    from mifuzzy.logic.sets import Bell as Bell
    from mifuzzy.logic.sets import Below as Below
    from mifuzzy.logic.sets import Gaussian as Gaussian
    from mifuzzy.logic.sets import LeftShoulder as LeftShoulder
    from mifuzzy.logic.sets import PiecewiseLinear as PiecewiseLinear
    from mifuzzy.logic.sets import PiShape as PiShape
    from mifuzzy.logic.sets import RightShoulder as RightShoulder
    from mifuzzy.logic.sets import Sigmoid as Sigmoid
    from mifuzzy.logic.sets import SigmoidDifference as SigmoidDifference
    from mifuzzy.logic.sets import SigmoidProduct as SigmoidProduct
    from mifuzzy.logic.sets import Singleton as Singleton
    from mifuzzy.logic.sets import SShape as SShape
    from mifuzzy.logic.sets import Trapezoid as Trapezoid
    from mifuzzy.logic.sets import Triangle as Triangle
    from mifuzzy.logic.sets import TwoSidedGaussian as TwoSidedGaussian
    from mifuzzy.logic.sets import ZShape as ZShape
    from mifuzzy.logic.variables import Variable as Variable

__version__ = "0.1.0"

# Public names by the module that defines them. Each loads on first use, to keep start-up short.
_EXPORTS = {
    "bags": ["Bags"],
    "errors": ["MifuzzyError", "MifuzzyWarning"],
    "estimators.cmeans": ["FuzzyCMeans", "PossibilisticCMeans"],
    "estimators.fcmi": ["FCMI"],
    "estimators.mi_mamdani": ["MIMamdaniClassifier"],
    "estimators.neuro_fuzzy": ["NeuroFuzzyClassifier", "NeuroFuzzyRegressor"],
    "estimators.neighbors": ["FuzzyKNeighborsClassifier"],
    "estimators.per_instance": ["PerInstance"],
    "estimators.relational": ["RelationalCMeans"],
    "estimators.rule_classifier": ["FuzzyRuleClassifier"],
    "learning.clustering.validity": [
        "fuzzy_silhouette",
        "partition_coefficient",
        "partition_entropy",
        "partition_kind",
        "xie_beni",
    ],
    "inference.explanation": ["Explanation"],
    "inference.system": ["FuzzySystem"],
    "logic.algebra": ["FuzzySet", "Hedged", "Intersection", "Union"],
    "logic.decision": ["Decision"],
    "logic.norms": ["T_CONORMS", "T_NORMS", "use_norms"],
    "logic.quantifiers": ["AtLeast", "AtLeastShare", "Some"],
    "logic.rules": ["And", "Conclusion", "Condition", "Linear", "Not", "Or", "Rule", "Vote"],
    "logic.sets": [
        "Above",
        "Bell",
        "Below",
        "Gaussian",
        "LeftShoulder",
        "PiecewiseLinear",
        "PiShape",
        "RightShoulder",
        "Sigmoid",
        "SigmoidDifference",
        "SigmoidProduct",
        "Singleton",
        "SShape",
        "Trapezoid",
        "Triangle",
        "TwoSidedGaussian",
        "ZShape",
    ],
    "logic.variables": ["Variable"],
    "files.checkpoints": ["checkpointing"],
    "files.reading": ["read_bags", "read_dataset"],
    "files.writing": ["write_table"],
    "files.saving": ["load_model", "load_system", "save"],
    "inference.reasoning": ["bag_truth", "infer_sets", "instance_truths", "modus_ponens"],
    "logic.grid": ["rule_table"],
    "logic.parsing": ["parse_rules"],
    "logic.printing": ["format_rule"],
}
_SUBPACKAGES = ["datasets", "distributed", "evaluation", "plot", "report"]
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"mifuzzy.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'mifuzzy' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mifuzzy.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBPACKAGES])
