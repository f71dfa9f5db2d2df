"""Rules from clusters: each cluster of a class becomes "close to this centre, then that class".

Centres stay where c-means put them. Widths and votes are fitted to the labels.
"""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.from_clusters import around_clusters
from mifuzzy.learning.optimization.models import Models, tune
from mifuzzy.learning.optimization.objectives import Strengths
from mifuzzy.learning.selection.base_learners import BaseLearners
from mifuzzy.learning.selection.holdout import LENIENT, Holdout
from mifuzzy.learning.selection.pruning import halve_while_as_good, shortening
from mifuzzy.learning.selection.redundancy import tidied
from mifuzzy.learning.selection.rule_base import RuleBase, finish
from mifuzzy.runtime import progress


def learn_cluster_rules(packed: PackedBags, n_rules: int | None, length: int | None) -> RuleBase:
    """Learn rules within the limits. A limit of None is chosen on held-out bags."""
    scaling, holdout, options = packed.scaling, Holdout(packed), []
    if (scaling.is_graded | scaling.is_binary).any():
        options.append(_from_clusters(packed, n_rules, length))
    if not scaling.is_numeric.all() or scaling.has_gaps.any():
        # Categories and gaps have no centre, so a search for short rules competes.
        count = n_rules or defaults.CLUSTER_CRISP_RULES * len(packed.members)
        options.append(BaseLearners(packed, count, length, None).mended())
    models = holdout.smallest(options, LENIENT)
    final, factors = packed.without_folds(), holdout.validate(models).factors
    if models.activation.voters is None:
        last = models.refitted(final, models.premises[-1:])
        models = tidied(final, last, defaults.PRICE_OF_VOTE)
    return finish(final, [models], factors)


def _from_clusters(packed: PackedBags, n_rules: int | None, length: int | None) -> Models:
    holdout, sizes = Holdout(packed), packed.members @ packed.weights[-1]
    n_rules = n_rules and min(
        n_rules, max(packed.n_bags, len(sizes)), defaults.CLUSTERS_A_CLASS[-1] * 4 * len(sizes)
    )
    options = [_tuned_clusters(packed, packed.share_out(n_rules or len(sizes)))]
    for step, count in enumerate(defaults.CLUSTERS_A_CLASS[1:] if n_rules is None else (), 1):
        # Two larger rule bases in a row that do not help end the search.
        stalled = holdout.best(options) not in options[-2:]
        if stalled or holdout.is_perfect(options[-1]) or 4 * count > sizes.max():
            break
        with progress.stage(0.1 * step, 0.1 * (step + 1), "choosing rules"):
            options.append(_tuned_clusters(packed, np.clip(sizes // 4, 1, count).astype(int)))
    # In bags, a cluster of witnesses appears only among many, and few bags may show its worth.
    models = holdout.smallest(options, 0.0 if packed.on_bags else LENIENT)

    def retrain(premises: Premises) -> Models:
        return tune(packed, premises, models.activation, defaults.CLUSTER)

    with progress.stage(0.8, 1, "choosing conditions"):
        if length is None:
            models = halve_while_as_good(packed, models, 1, retrain)
        elif length < models.premises.shape[2]:
            models = retrain(shortening(packed, models.premises, length, retrain, ratio=2))
    return models


def _tuned_clusters(packed: PackedBags, counts: NDArray) -> Models:
    owners = np.repeat(np.arange(len(counts)), counts)
    voters = None if len(counts) == 2 else owners == np.arange(len(counts))[:, None]
    return tune(packed, around_clusters(packed, counts), Strengths(voters), defaults.CLUSTER)
