"""Concepts learned from single instances, where large bags show which of them are witnesses.

A rule fitted to bags needs only each bag's plainest witness, and ranks the others no higher than
the background. Fitted to a fair sample of the witnesses, it must cover them all. The strongest of
such rules decides, so they say the same of a bag as of its instances.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.data.packing import PackedBags, pack_bags
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.initialization.soft_witnesses import draw
from mifuzzy.learning.large_bags.instance_selection import Selection
from mifuzzy.learning.large_bags.pool import Pool
from mifuzzy.learning.large_bags.screening import idle_columns, pack_without
from mifuzzy.learning.large_bags.top_k import over_bags
from mifuzzy.learning.large_bags.witness_mining import WitnessMiner
from mifuzzy.learning.mi_mamdani import Description
from mifuzzy.learning.optimization.models import fit_models
from mifuzzy.learning.selection.holdout import Holdout
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.shards import Shards, placing

# It takes instances as bags of one, and the class of the witnesses. It may decline.
Describer = Callable[[PackedBags, int], list[Description] | None]


class Concepts(NamedTuple):
    """Rules, the bags thinned to their witnesses, and whether little is left to explain."""

    description: Description
    packed: PackedBags
    bags: Bags
    suffices: bool


def concepts_from_instances(
    data: TrainingSet, shards: Shards, selection: Selection, describe: Describer, random: Generator
) -> Concepts | None:
    """Return concepts that mark one of two classes, or None if neither shows witnesses."""
    if (labelled := _first_labels(data, selection, defaults.PROMISING, random)) is None:
        return None
    label = selection.label
    best, others = None, np.flatnonzero(data.targets != label)
    for done in range(defaults.MINING_ROUNDS):
        with progress.stage(done / defaults.MINING_ROUNDS, (done + 1) / defaults.MINING_ROUNDS):
            with progress.stage(0, 0.6), placing(None):
                rows = _as_rows(data, labelled)
                found = describe(pack_without(rows, idle_columns(rows, selection.features)), label)
            if not found:
                return None
            with progress.stage(0.6, 1, "checking the rules on whole bags"):
                own, witnesses = _on_whole_bags(data, shards, found[0])
        best = min(best or own, own, key=lambda each: each.description.validation.loss)
        if best.suffices:
            break
        # What the rules take for witnesses in the other class are their most useful lessons.
        owners = random.choice(others, defaults.MINED_ROWS)
        mistaken = witnesses[owners, random.integers(witnesses.shape[1], size=len(owners))]
        labelled = np.hstack([labelled, [owners, mistaken, data.targets[owners]]])
    return best


def needless_columns(data: TrainingSet, selection: Selection, random: Generator) -> NDArray:
    """Return the columns that no learner needs, if the likely witnesses explain the labels."""
    if (labelled := _first_labels(data, selection, defaults.CONVINCING, random)) is None:
        return np.empty(0, np.intp)
    return idle_columns(_as_rows(data, labelled), selection.features)


def _on_whole_bags(
    data: TrainingSet, shards: Shards, found: Description
) -> tuple[Concepts, NDArray]:
    """Choose how many instances the rules ask for. Return them, and each bag's witnesses."""
    models, scaling = found.models, found.packed.scaling
    rules = scaling.rounded(models.premises[-1:])
    run = partial(
        over_bags, shards, WitnessMiner.of(rules, scaling).fire, max(defaults.WITNESS_COUNTS)
    )
    witnesses = remembered(run, *rules.conditions)[0]
    bags = data.bags.thinned([*map(np.unique, witnesses)])
    with placing(None):
        packed = pack_bags(replace(data, bags=bags), scaling).without_folds()
    own = packed.against_rest(found.label)
    # Among thousands of instances, one often passes for a witness. Several seldom do, so unless
    # one tells all, the rules ask for as many as do nearly best: the training bags flatter few.
    options = [
        fit_models(own, rules.with_quantifiers(count), models.activation, models.ridge)
        for count in defaults.WITNESS_COUNTS
    ]
    holdout = Holdout(own)
    entropy = holdout.calibrate([0 * options[0].scores]).loss
    losses = np.array([holdout.validate(each).loss for each in options]) / entropy
    nearly = np.flatnonzero(losses <= losses.min() + defaults.PRICE_OF_MORE_WITNESSES)
    plain = losses[0] <= defaults.LOSS_FOR_ONE and rules.lengths.max() <= defaults.TRUSTED_LENGTH
    chosen = options[0 if plain else nearly[-1]]
    description = Description.of(found.label, own, chosen)
    suffices = bool(losses.min() <= defaults.LOSS_LEFT)
    return Concepts(description, packed, bags, suffices), witnesses


def witness_chances(pool: Pool, positive: NDArray) -> NDArray[np.float64]:
    """Return the chance that an instance with each score is a witness, if its bag is positive.

    That is the share by which positive bags have more instances of that score than the others,
    less what chance could do.
    """
    from scipy.optimize import isotonic_regression  # Slow to import, and small data needs none.

    masses = pool.distinct / pool.distinct.sum(axis=1, keepdims=True)
    masses /= np.where(positive, positive.sum(), (~positive).sum())[:, None]
    order, shares = pool.scores.argsort(axis=None), np.empty(masses.size)
    labels = positive.repeat(masses.shape[1]).astype(float)
    fitted = isotonic_regression(labels[order], weights=masses.ravel()[order] + 1e-15)
    lengths, fewest = np.diff(fitted.blocks), min(positive.mean(), 1 - positive.mean())
    errors = np.sqrt(fitted.x * (1 - fitted.x) / (2 * fewest * lengths.repeat(lengths)))
    shares[order] = fitted.x - defaults.CHANCE_ERRORS * errors
    return 2 - 1 / shares.reshape(masses.shape).clip(0.5)


def _first_labels(
    data: TrainingSet, selection: Selection, least_merit: float, random: Generator
) -> NDArray[np.int64] | None:
    """Draw likely witnesses, and instances of the other class: look-alikes, then any.

    Returns their bags, their positions and their classes, of shape (3, instances), or None unless
    one of two classes has witnesses of at least this merit.
    """
    label = selection.label
    pool, numbers = selection.pools[label], np.flatnonzero(selection.pooled)
    if len(data.classes or ()) != 2 or selection.collective or pool.merit < least_merit:
        return None
    positive = data.targets[numbers] == label
    chances = witness_chances(pool, positive)
    witnesses = chances * pool.distinct * positive[:, None]
    if not witnesses.any():
        return None
    others = pool.distinct * ~positive[:, None]
    kinds = witnesses, (chances + defaults.LEAST_LIKENESS) * others, pool.drawn * ~positive[:, None]
    drawn = []
    for kind, count in zip(kinds, defaults.INSTANCE_ROWS, strict=True):
        totals = kind.sum(axis=1)  # A bag that is full of witnesses must not speak for all.
        by_bag = data.weights[numbers] / (totals + totals.mean())
        drawn.append(draw((kind * by_bag[:, None]).ravel(), count, random))
    places, slots = np.divmod(np.concatenate(drawn), chances.shape[1])
    holders, gaps = selection.one_gap_a_column
    owners = np.append(numbers[places], holders)
    positions = np.append(pool.positions[places, slots], gaps)
    targets = np.where(np.arange(len(owners)) < len(drawn[0]), label, 1 - label)
    return np.array([owners, positions, targets])


def _as_rows(data: TrainingSet, labelled: NDArray) -> TrainingSet:
    owners, positions, targets = labelled[:, np.lexsort(labelled[1::-1])]
    rows = data.bags.take(data.bags.offsets[owners] + positions)
    return replace(
        data,
        bags=Bags(rows, np.arange(len(rows) + 1), categories=data.bags.categories),
        targets=targets,
        weights=np.ones(len(rows)),
        groups=owners if data.groups is None else data.groups[owners],
    )
