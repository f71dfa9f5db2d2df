"""Cross-validation by bag or group, baselines to stand beside, and alarm thresholds."""

from mifuzzy.evaluation.baselines import InstanceMamdani, NaiveMamdani
from mifuzzy.evaluation.comparison import Comparison, compare, with_baselines
from mifuzzy.evaluation.cross_validation import cross_validate, evaluate_fitted
from mifuzzy.evaluation.metrics import Estimate
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.thresholds import (
    AlarmThreshold,
    alarm_threshold,
    check_false_alarm_rate,
    fit_with_false_alarm_rate,
)
from mifuzzy.evaluation.trial import TooFewToSplit

__all__ = [
    "AlarmThreshold",
    "Comparison",
    "Estimate",
    "Evaluation",
    "InstanceMamdani",
    "NaiveMamdani",
    "TooFewToSplit",
    "alarm_threshold",
    "check_false_alarm_rate",
    "compare",
    "cross_validate",
    "evaluate_fitted",
    "fit_with_false_alarm_rate",
    "with_baselines",
]
