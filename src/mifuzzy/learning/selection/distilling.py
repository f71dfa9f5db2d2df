"""Teaching a small rule base to imitate a large one.

A hundred labelled bags cannot choose fifty conditions out of thousands. The large rule base can
label as many noisy copies of them as we like, and its probabilities say more than labels do.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises, concatenate
from mifuzzy.learning.data.blocks import Block, lay_out
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidate_conditions import all_conditions, extreme_conditions
from mifuzzy.learning.initialization.candidates import Candidates, around_instances
from mifuzzy.learning.initialization.stepwise import stepwise_rounds
from mifuzzy.learning.optimization.models import Models, tune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.selection.pruning import shortening
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.runtime import progress

_MOST_VALUES = 2**22


def distil(
    packed: PackedBags, teacher: RuleBase, rivals: list[Premises], n_rules: int, length: int
) -> tuple[PackedBags, Models]:
    """Return a student within the limits, and the bags labelled by the teacher that it fits.

    The student is made from the teacher's rules, or is one of the `rivals` if that is truer to it.
    """
    rules = teacher.premises
    if min(length, rules.shape[2]) > defaults.MANY_FEATURES:
        # Dropout keeps long rules general at a fraction of the cost of noisy copies.
        lessons, schedule = _answered(packed, teacher), defaults.LONG_STUDENT
    else:
        lessons, schedule = _answered(_with_noise(packed, teacher), teacher), defaults.STUDENT

    def taught(premises: Premises, effort: float) -> Models:
        dropout = schedule.dropout * (premises.shape[2] > defaults.MANY_FEATURES)
        return tune(
            lessons,
            premises,
            SUM,
            replace(schedule, steps=int(effort * schedule.steps), dropout=dropout),
        )

    if shortened := length < rules.shape[2]:
        count, starts = max(256, 4 * n_rules), [rules]
        if packed.n_graded:
            starts.append(around_instances(lessons, count, True, *defaults.STUDENT_START).premises)
        # Spare rules learn too, and the best are kept once they are short.
        rules = _most_useful(
            lessons, concatenate(starts), min(2 * n_rules, n_rules + 16), 0.5, length
        )
        with progress.stage(0, 0.7):
            rules = taught(
                shortening(lessons, rules, length, lambda long: taught(long, 0.4), 2), 0.75
            ).premises
    with progress.stage(0.7, 1):
        options = [_most_useful(lessons, rules, n_rules, 0.1, length), *rivals]
        students = [taught(each, 1 + shortened) for each in options]
    student = min(students, key=lambda student: student.losses(lessons).sum())
    if student.premises.shape[2] <= defaults.STEPWISE_LENGTH and not packed.many_classes:
        student = taught(_exchanged(lessons, student.premises, n_rules, length), 1)
    return lessons, student


def _exchanged(lessons: PackedBags, rules: Premises, n_rules: int, length: int) -> Premises:
    """Return short rules after a round of the stepwise search, which can add what was cut."""
    conditions = all_conditions(lessons, extreme_conditions(lessons))
    length, price = min(length, defaults.STEPWISE_LENGTH), defaults.STUDENT_EXCHANGE_PRICE
    _, mended = islice(stepwise_rounds(lessons, [rules], conditions, n_rules, length, price), 2)
    return mended.premises.without_empty()


def _most_useful(
    lessons: PackedBags, rules: Premises, count: int, ridge: float, length: int
) -> Premises:
    candidates, scaling = Candidates(lessons, rules), lessons.scaling
    if length <= defaults.MANY_FEATURES:  # It will be read, so its numbers should lie in the data.
        centers, features = rules.centers[0], rules.features[0]
        outside = (centers > scaling.highest[features]) | (centers < scaling.lowest[features])
        far = (outside & scaling.is_graded[features]).sum(axis=1) > rules.lengths[0] / 2
        candidates.favor *= np.where(far, np.float32(1e-3), 1)
    return candidates.take(candidates.for_sum(count, ridge)).compacted()


def _answered(packed: PackedBags, teacher: RuleBase) -> PackedBags:
    answers = packed.loss.expected(teacher.head.scores(packed.strengths(teacher.premises)))[0]
    return packed.relabelled(answers.astype(np.float32), packed.loss)


def _with_noise(packed: PackedBags, teacher: RuleBase) -> PackedBags:
    """Return the bags and noisy copies of them, as noisy as the teacher's judgement can bear."""
    n_values = int(packed.sizes.sum()) * packed.n_features
    copies = min(
        defaults.STUDENT_BAGS // packed.n_bags, defaults.STUDENT_COPIES, _MOST_VALUES // n_values
    )
    if not copies:
        return packed
    seed = int(packed.random.integers(2**32))
    for noise in defaults.STUDENT_NOISE:
        trial = _with_copies(packed, 1, noise, seed)
        scores = teacher.head.scores(trial.strengths(teacher.premises))[0]
        pairs = (scores - scores.mean(axis=1, keepdims=True)).reshape(-1, 2).T
        products = pairs @ pairs.T
        if products[0, 1] >= defaults.STUDENT_FIDELITY * np.sqrt(products[0, 0] * products[1, 1]):
            break
    return _with_copies(packed, copies, noise, seed)


def _with_copies(packed: PackedBags, copies: int, noise: float, seed: int) -> PackedBags:
    """Follow each bag by its noisy copies."""
    by_bag: list[NDArray] = [packed.targets, packed.weights, packed.sizes]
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
        instances.T,
        np.bincount(numbers.ravel()),
        int(block.bags.min()) * (copies + 1),
        targets,
        weights,
    )
