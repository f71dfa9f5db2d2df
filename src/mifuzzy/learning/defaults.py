"""Every tuned number of rule learning, and what it was tuned on.

The suites are those of docs/accuracy.md, under other shuffles than the ones reported there.
Distances are in standard deviations of the features. A rule's tightness is the distance, minus the
log of the truth, at which it starts from the median bag. Limits on time and memory are not tuned,
and stand beside the code that they bound.
"""

from dataclasses import dataclass

from mifuzzy.learning.conditions import AVERAGE, BOUNDED_SUM, SOME


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train, and how to regularise.

    `dropout` is the chance that a step leaves a condition out, which keeps a long rule from
    leaning on a few of its conditions.
    """

    steps: int
    center_rate: float = 0.04
    scale_rate: float = 0.1
    head_rate: float = 0.05
    ridge: float = 0.3
    dropout: float = 0.0


SHORT = 8
PRICE_OF_CONDITION = 1.5
PRICE_OF_SIDE = 2.0

INSTANCE_RULES = 24, 6
MANY_FEATURES = 24
BROAD_START = 3.5, 0.3
BROAD = Schedule(24, center_rate=0.055, scale_rate=0.22, ridge=0.15, dropout=0.5)
CLOSE = Schedule(50)
SINGLE_RULES, SINGLE_RIDGE = (48, 8), 4.0
ORDINARY = Schedule(30, dropout=0.5)
LINEAR_TIGHTNESS, LINEAR_RIDGE = 3.0, 3.0

NARROW_CENTERS = 4, 10
SHOULDER_QUANTILES = (0.02, 0.12, 0.3, 0.5, 0.7, 0.88, 0.98), (0.1, 0.35, 0.65, 0.9)
BEAM_START = (12, (12, 48)), (3, (48, 256))
BEAM_SHORTLIST = 192
BEAM_WIDTH = 16, 2
BEAM_COUNTS = 2, 3, 5
NARROW_LENGTH = 3
NARROW_RULES, COUNTING_RULES = (8, 2), (3, 2)
NARROW = Schedule(30, center_rate=0.08, ridge=0.03)
FAVOR_FOR_SHORT = 0.95
COUNTS = 2, 3, 4, 5, 7, 10, BOUNDED_SUM, AVERAGE

STEPWISE_RULES, STEPWISE_LENGTH = (24, 6), 5
STEPWISE_ROUNDS, STEPWISE_MOVES, STEPWISE_PRICE = 8, 6, 0.7
STEPWISE_CONDITIONS = 320
STEPWISE_CHILDREN, STEPWISE_NEW_RULES, STEPWISE_RUNNERS_UP = 2, 10, 8
STEPWISE_QUANTIFIERS = AVERAGE, 2, SOME, 3
STEPWISE_DAMPING = 0.005
STEPWISE = Schedule(10, center_rate=0.08, scale_rate=0.2)
LEVEL_RIDGE, PRICE_OF_LEVEL = 5.0, 1.0

WITNESS_ROUNDS, WITNESS_KERNELS = 16, 200
WITNESS_RULES = 8
WITNESS = Schedule(60, center_rate=0.08, scale_rate=0.12, head_rate=0.1, ridge=0.03)
WITNESS_NOISE = 0.2
WITNESS_ROWS = 800, 2000
WITNESS_TIGHTNESS = 1.0
WITNESS_RIDGE = 0.3

STACKING_PRIORS, STACKING_RIDGE = {"instances": 0.6, "single": 0.5, "linear": 0.2}, 15.0
STUDENT = Schedule(40, scale_rate=0.2, ridge=0.03)
LONG_STUDENT = Schedule(30, scale_rate=0.2, ridge=0.03, dropout=0.3)
STUDENT_BAGS, STUDENT_COPIES = 1500, 10
STUDENT_NOISE, STUDENT_FIDELITY = (0.7, 0.45, 0.25, 0.12, 0.05), 0.85
STUDENT_PICKING = 0.1
AUTO_ERRORS = 1.0
FEW_CONDITIONS, SHARE_KEPT = 24, 0.9
TARGET_FENCE, TARGET_GAP, FORETOLD = 2.0, 1.5, 0.75
CLUSTER_CRISP_RULES = 3
COVER_PRIOR = 10.0
BEAM_START_ON_ROWS = 48
BAGS_A_FEATURE = 2
WITNESS_ERRORS = -1.0
TWINS = 0.97
CONCEPT = Schedule(20, center_rate=0.08, scale_rate=0.15, ridge=0.03, dropout=0.4)
RULE_SHARPNESS = 2.0
FCMI_STEPS, FCMI_STEPS_BEFORE_TUNING = 60, 8
BROAD_CONCEPTS, NARROW_CONCEPTS = (50, 3, 8), (25, 4, 12)
CLOSE_CANDIDATES = 192
STUDENT_START = 1.0, 0.8
PRICE_OF_VOTE, PRICE_OF_CONCEPT = 0.05, 3.0
ONE_SIDED_VOTES = 0.6
COVER_LENGTH, COVER_WIDTH = 3, 48
STEPWISE_RACE = 4
