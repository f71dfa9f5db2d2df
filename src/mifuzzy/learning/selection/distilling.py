"""Teaching a small rule base to imitate a large one.

A hundred labelled bags cannot choose fifty conditions out of thousands. The large rule base can
label as many noisy copies of them as we like, and its probabilities say more than labels do.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises, concatenate
from mifuzzy.learning.data.blocks import Block, lay_out
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import Candidates, around_instances
from mifuzzy.learning.optimization.losses import Head
from mifuzzy.learning.optimization.models import Models, tune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.optimization.training import Schedule
from mifuzzy.learning.selection.pruning import shortening
from mifuzzy.runtime import progress

_NOISE_LEVELS = (0.7, 0.45, 0.25, 0.12, 0.05)  # In standard deviations of each feature.
_FAITHFUL = 0.85  # The least correlation between the teacher's scores with noise and without.
_WANTED_BAGS = 1500
_MOST_COPIES = 10
_MOST_VALUES = 2**22


def distil(
    packed: PackedBags, teacher: Premises, head: Head, n_rules: int, length: int
) -> tuple[PackedBags, Models]:
    """Return a student of the given size, and the bags labelled by the teacher that it fits."""
    lessons = _lessons(packed, teacher, head)
    seeds = around_instances(lessons, max(256, 4 * n_rules), by_range=True, one_sided=0.8)
    candidates = Candidates(lessons, concatenate([seeds.premises, teacher]))
    # Spare rules learn too, and the best are kept once they are short.
    premises = candidates.take(candidates.for_sum(min(2 * n_rules, n_rules + 16)))
    with progress.stage(0, 0.7):
        premises = shortening(
            lessons,
            premises,
            length,
            lambda long: _taught(lessons, long, 15),
            2,
        )
    with progress.stage(0.7, 0.8):
        candidates = Candidates(lessons, _taught(lessons, premises, 30).premises)
    with progress.stage(0.8, 1):
        return lessons, _taught(lessons, candidates.take(candidates.for_sum(n_rules, 0.1)), 80)


def _taught(lessons: PackedBags, premises: Premises, steps: int) -> Models:
    # The teacher's answers hold no noise, so the ridge is light.
    return tune(lessons, premises, SUM, Schedule(steps, scale_rate=0.2, ridge=0.03))


def _lessons(packed: PackedBags, teacher: Premises, head: Head) -> PackedBags:
    """Return the bags and noisy copies of them, as noisy as the teacher's judgement can bear."""
    n_values = int(packed.sizes.sum()) * packed.n_features
    copies = min(_WANTED_BAGS // packed.n_bags, _MOST_COPIES, _MOST_VALUES // n_values)
    seed = int(packed.random.integers(2**32))
    for noise in _NOISE_LEVELS:
        trial = _with_copies(packed, 1, noise, seed)
        scores = head.scores(trial.strengths(teacher))[0]
        pairs = (scores - scores.mean(axis=1, keepdims=True)).reshape(-1, 2).T
        products = pairs @ pairs.T
        if products[0, 1] >= _FAITHFUL * np.sqrt(products[0, 0] * products[1, 1]):
            break
    lessons = _with_copies(packed, copies, noise, seed)
    answers = packed.loss.expected(head.scores(lessons.strengths(teacher)))[0]
    return lessons.relabelled(answers.astype(np.float32), packed.loss)


def _with_copies(packed: PackedBags, copies: int, noise: float, seed: int) -> PackedBags:
    """Follow each bag by its noisy copies."""
    by_bag = packed.targets, packed.weights, packed.sizes
    targets, weights, sizes = (np.repeat(each, copies + 1, axis=-1) for each in by_bag)
    blocks = packed.blocks.derive(
        _copy_block, copies, noise, packed.scaling.is_numeric, seed, targets, weights
    )
    return replace(packed, blocks=blocks, targets=targets, weights=weights, sizes=sizes)


def _copy_block(
    block: Block,
    copies: int,
    noise: float,
    numeric: NDArray,
    seed: int,
    targets: NDArray,
    weights: NDArray,
) -> Block:
    numbers = ((block.bags[block.places] - block.bags.min()) * (copies + 1))[:, None] + np.arange(
        copies + 1
    )
    order = np.argsort(numbers, axis=None, kind="stable")
    instances = block.columns.T[order // (copies + 1)]
    random = np.random.default_rng([seed, block.bags[0]])
    levels = np.float32(noise) * (order % (copies + 1) > 0)[:, None]
    instances += levels * numeric * random.standard_normal(instances.shape, np.float32)
    for feature in np.flatnonzero(~numeric):  # A level cannot be nudged, so it is redrawn.
        redrawn = random.random(len(instances)) < levels[:, 0] ** 2 / 2
        instances[redrawn, feature] = random.choice(block.columns[feature], redrawn.sum())
    return lay_out(
        instances.T, np.bincount(numbers.ravel()), block.bags.min() * (copies + 1), targets, weights
    )
