"""The tuned numbers of large bags."""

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
WITNESS_COUNTS = 1, 2, 3, 5, 8
MINING_ROUNDS, MINED_ROWS = 3, 600
LOSS_FOR_ONE = 0.1  # The share of the labels' entropy below which one witness is enough.
PRICE_OF_MORE_WITNESSES = 0.15  # The share of it that rules may lose by asking for more.
LOSS_LEFT = 0.3  # The share of the labels' entropy below which no other rules are sought.
CLOSE_LOSS = 0.03  # A change in mean loss, from the working set to whole bags, that is no matter.
