"""ANFIS: rules with linear consequents, averaged by strength."""

from dataclasses import replace

import numpy as np

from mifuzzy.learning.conditions import NEAR, Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.initialization.candidates import around_instances
from mifuzzy.learning.optimization.models import Models, tune
from mifuzzy.learning.optimization.objectives import LocalLines
from mifuzzy.learning.optimization.training import Schedule
from mifuzzy.learning.selection.holdout import Holdout
from mifuzzy.learning.selection.pruning import SHORT, shortening
from mifuzzy.runtime import progress

# A linear consequent uses at most this many features: those that best predict the target alone.
MOST_LINEAR_FEATURES = 64
_RULE_COUNTS = (1, 3, 6, 12)
_MOST_INPUTS = 1024


def local_lines(packed: PackedBags) -> LocalLines:
    features = np.flatnonzero(
        packed.scaling.is_graded & ~(packed.scaling.has_outliers | packed.scaling.has_gaps)
    )
    if len(features) > MOST_LINEAR_FEATURES:
        # Far out on the side of a wide set, its truth is nearly a straight line in the feature.
        merits = BeamSearch(packed).merits(Premises.of(features[:, None], NEAR, 20, 1 / 800))[-1, 0]
        features = features[np.sort(np.argsort(-merits, kind="stable")[:MOST_LINEAR_FEATURES])]
    return LocalLines(features=features)


def most_rules(lines: LocalLines) -> int:
    return _MOST_INPUTS // (len(lines.features) + 1)


def learn_local_models(
    packed: PackedBags, lines: LocalLines, n_rules: int | None, length: int | None
) -> Models:
    most = min(n_rules or _RULE_COUNTS[-1], most_rules(lines))
    counts = sorted({most, *(count for count in _RULE_COUNTS if count < most)})
    candidates = around_instances(packed, max(256, 4 * most), tightness=2)
    order, options = candidates.for_sum(most), []
    schedule = Schedule(80, head_rate=0.02, ridge=1.0)
    for done, count in enumerate(counts):
        with progress.stage(done / len(counts), (done + 1) / len(counts), "fitting local lines"):
            premises = shortening(
                packed,
                candidates.take(order[:, :count]),
                length or SHORT,
                lambda long: tune(packed, long, lines, replace(schedule, steps=20)),
            )
            options.append(tune(packed, premises, lines, schedule))
    return Holdout(packed).smallest(options, 0.0)
