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


# Pruning. Prices are in units of log likelihood. Tuned on the planted concepts and the needle.
SHORT = 8  # The most conditions in a rule that can be read, and each tested for its use.
PRICE_OF_CONDITION, PRICE_OF_SIDE, PRICE_OF_CONCEPT, PRICE_OF_VOTE = 1.5, 2.0, 3.0, 0.05
TWINS = 0.95, 0.99  # Correlations of strengths at which two rules may, and must, count as one.
FAVOR_FOR_SHORT = 0.95  # A candidate's gain is multiplied by this for each condition.

# Hold-out selection: the margin of non-inferiority, as a share of the better loss, and the limits
# of the factor that calibrates. Tuned on the classic suite and the planted concepts.
RELATIVE_MARGIN, LEAST_FACTOR, LARGEST_FACTOR = 0.02, 0.05, 4.0
STACKING_PRIORS, STACKING_RIDGE = {"instances": 0.7, "single": 0.5, "linear": 0.1}, 20.0
LEADER_PRIOR = 0.7
LITTLE_NOISE, NO_NOISE = 0.4, 0.75  # Shares of the loss explained that call for exact searches.

# Base learners. A count is the usual number of rules, and the least for each class. Tuned on the
# classic, wide and table suites.
INSTANCE_RULES, SINGLE_RULES = (24, 6), (48, 8)
MANY_FEATURES = 24  # Beyond this, rules around instances are broad and train with dropout.
CLOSE_CANDIDATES, CLOSE_TIGHTNESS = 192, 2.2
CLOSE = Schedule(45, center_rate=0.09, scale_rate=0.17, head_rate=0.2, ridge=0.25)
BROAD_CANDIDATES, BROAD_START = 384, (3.5, 0.3)  # Their tightness, and the share one-sided.
BROAD = Schedule(24, center_rate=0.055, scale_rate=0.22, ridge=0.15, dropout=0.5)
SINGLE_CANDIDATES, SINGLE_RIDGE = 400, 4.0
ORDINARY = Schedule(20, dropout=0.7)
BAGS_A_FEATURE = 2  # With fewer, the stepwise and counting searches do not run.

# The linear start. Tuned on the classic suite and on simulated correlated features.
LINEAR_REACH = 4.0  # This far from a wide set's centre, its truth is nearly a straight line.
LINEAR_ROUNDS, LINEAR_SHARPNESS, DIRECTION_RIDGE = 4, 3.0, 0.5
LINEAR_TIGHTNESS, LINEAR_RIDGE = 3.0, 3.0

# Candidate conditions, on rows and on bags, and the beam search. Tuned on the needle.
NARROW_CENTERS = 4, 10
SHOULDER_QUANTILES = (0.02, 0.12, 0.3, 0.5, 0.7, 0.88, 0.98), (0.1, 0.35, 0.65, 0.9)
BEAM_FEATURES, BEAM_PARENTS = (12, 12, 48), (3, 48, 256)  # Bags for each; the least and the most.
BEAM_PARENTS_ON_ROWS, BEAM_SHORTLIST, BEAM_WIDTH = 48, 192, (16, 2)
NARROW_RULES, NARROW_LENGTH, NARROW = (8, 2), 3, Schedule(30, center_rate=0.08, ridge=0.03)
COUNTING_RULES, BEAM_COUNTS = (3, 2), (2, 3, 5, AVERAGE)
COUNTS = 2, 3, 4, 5, 7, 10, BOUNDED_SUM, AVERAGE

# Stepwise search, its covering start, and sets of values. Tuned on the mixed suite.
STEPWISE_RULES, STEPWISE_LENGTH, STEPWISE_CONDITIONS, STEPWISE_ROUNDS = (24, 6), 5, 320, 4
STEPWISE_CHILDREN, STEPWISE_NEW_RULES, STEPWISE_RUNNERS_UP, STEPWISE_MOVES = 2, 10, 8, 6
STEPWISE_PRICE, STEPWISE_DAMPING, STEPWISE_RIDGES = 0.7, 0.005, (0.01, 3.0)
LEAST_PROGRESS = 0.01  # The share of the held-out loss that a round must save for another to run.
# With more classes than these, a start that has this many times a rival's loss is given up.
FEW_CLASSES, HOPELESS = 4, 1.5
STEPWISE_QUANTIFIERS = AVERAGE, 2, SOME, 3
STEPWISE = Schedule(10, center_rate=0.08, scale_rate=0.2)
COVER_ROUNDS, COVER_LENGTH, COVER_WIDTH = 3, 3, 24
COVER_PRIOR = 3.0  # The m of an m-estimate of precision.
LEVEL_RIDGE, PRICE_OF_LEVEL = 5.0, 1.0
COMMON_VALUE = 0.02  # The share of instances at which a value always has a level of its own.
CLEAR_VALUE = 1.5  # Posterior deviations by which a rarer one must differ to leave the pool.

# Soft witnesses, and the rules trained on them. Tuned on the witness suite.
WITNESS_ROUNDS, WITNESS_FOLDS, WITNESS_MEMORY, WITNESS_SHARPNESS = 16, 32, 0.95, (0.8, 4.0)
WITNESS_KERNELS, WITNESS_KERNEL_RATES, WITNESS_KERNEL_RIDGE = 200, (1.0, 3.0), 0.05
WITNESS_FOCUS = 0.75  # The weight on a bag's likely witnesses, as against all its instances.
WITNESS_FEWEST_KEPT = 12  # Of a bag's instances, as the unlikely ones are let go.
WITNESS_ROWS, WITNESS_MASSES = (800, 2000), (100, 800)  # Of witnesses, and of other instances.
WITNESS_RULES, WITNESS_NOISE, WITNESS_RIDGE = 8, 0.2, 0.3
WITNESS = Schedule(60, center_rate=0.08, scale_rate=0.12, head_rate=0.1, ridge=0.03)

# MI-Mamdani. A count is the bags for each concept, the least and the most. Tuned on the classic
# suite and the planted concepts.
BROAD_CONCEPTS, NARROW_CONCEPTS = (50, 3, 8), (25, 4, 12)
SHARE_FOR_POSITIVE = 0.6  # Of the other class's fit, at which the positive one is described.
FCMI_STEPS, FCMI_STEPS_BEFORE_TUNING = 60, 8
CONCEPT = Schedule(20, center_rate=0.08, scale_rate=0.15, ridge=0.03, dropout=0.4)
RULE_SHARPNESS, INSTANCE_SHARPNESS = 2.0, 8.0  # The sharper, the fewer share a maximum's gradient.

# The choice of concepts over weighted rules. Tuned on simulated alarms and the classic suite.
FEW_CONDITIONS, SHARE_KEPT = 24, 0.9  # Concepts this small may keep this share of the fit.
ONE_SIDED_VOTES = 0.6  # How far weighted rules must lean to one class to be tried as concepts.

# Distilling. Noise is the largest at which the teacher's scores stay this well correlated. Tuned
# on the classic and mixed suites.
STUDENT_BAGS, STUDENT_COPIES, STUDENT_START = 1500, 10, (1.0, 0.8)
STUDENT_NOISE, STUDENT_FIDELITY = (0.7, 0.45, 0.25, 0.12, 0.05), 0.85
# Of a condition, or of its side. A teacher's answers hold no noise, so less is worth keeping.
STUDENT_PRICE = 0.3
STUDENT_EXCHANGE_PRICE = 0.1  # The same, in the stepwise search.
STUDENT = Schedule(40, scale_rate=0.2, ridge=0.03)
LONG_STUDENT = Schedule(30, scale_rate=0.2, ridge=0.008, dropout=0.3)

# Shared terms, refining a given system, and rules from clusters. Tuned on the table suite.
TERM_RULES, TERMS = (24, 8), Schedule(60)
REFINING = Schedule(60, center_rate=0.02, dropout=0.5)
CLUSTERS_A_CLASS, CLUSTER_CRISP_RULES, CLUSTER_TIGHTNESS = (1, 2, 3, 4, 6, 8, 12, 16), 3, 2.0
CLUSTER = Schedule(40, center_rate=0.0, scale_rate=0.1, head_rate=0.1, ridge=0.01)

# Outliers. A feature's fences are in interquartile ranges of its distinct values. A target's are in
# interdecile ranges, and it must be this many times as far out as the next. Tuned on simulations.
FEATURE_FENCE, TARGET_FENCE, TARGET_GAP = 30, 2.0, 3.0
FORETOLD = 0.75  # The share of the loss that may be left if features are to explain far targets.

# Large bags. Tuned on the real rows of benchmarks/real_large_bags.py, under seeds 10 and up, and on
# the simulated concepts of the tests.
SELECTION_KERNELS, KERNEL_RATE, KERNEL_HEIGHT = 64, 2.0, 6.0
FEATURES_FOR_KERNELS = 40  # The most.
LEAST_SHRINKAGE, BETWEEN_BAGS = 0.01, 0.15
POOL, POOL_RANDOM_SHARE = 256, 0.25
POOL_POWERS = 1, 2, 4
CONVINCING, PROMISING = 0.85, 0.6  # Correlations with the labels.
COLLECTIVE_SHARE, COLLECTIVE_MARGIN = 0.8, 0.02  # Of the variance that is left unexplained.
CHANCE_ERRORS, LEAST_LIKENESS = 2.0, 0.05
INSTANCE_ROWS = 600, 500, 500  # Witnesses, their look-alikes, and ordinary instances.
FEATURES_UNSCREENED, FEATURES_KEPT = 64, 16  # The most that are not screened; the fewest kept.
TELLING_CHI_SQUARED = 30.0  # With two degrees of freedom. Drawn rows repeat, so it is high.
WITNESS_COUNTS = 1, 2, 3, 5, 8
MINING_ROUNDS, MINED_ROWS = 3, 600
LOSS_FOR_ONE = 0.1  # The share of the labels' entropy below which one witness is enough.
PRICE_OF_MORE_WITNESSES = 0.15  # The share of it that rules may lose by asking for more.
LOSS_LEFT = 0.3  # The share of the labels' entropy below which no other rules are sought.
CLOSE_LOSS = 0.03  # A change in mean loss, from the working set to whole bags, that is no matter.
TRUSTED_LENGTH = 32  # Longer rules can fit their training bags perfectly and still be fooled.
