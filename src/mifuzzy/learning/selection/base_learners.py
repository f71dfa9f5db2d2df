"""Kinds of rule base. No one kind suits all data, so held-out bags choose among them."""

from dataclasses import replace

import numpy as np

from mifuzzy.learning.conditions import BOUNDED_SUM, CRISP, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.initialization.candidate_conditions import (
    extreme_conditions,
    narrow_conditions,
    shoulder_conditions,
    with_crisp_conditions,
)
from mifuzzy.learning.initialization.candidates import Candidates, around_instances, around_middle
from mifuzzy.learning.initialization.linear import along_directions
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.optimization.training import Schedule
from mifuzzy.learning.selection.calibration import Calibration
from mifuzzy.learning.selection.holdout import LENIENT, Holdout
from mifuzzy.learning.selection.pruning import drop_idle_conditions, fewest_rules, shortening

_COUNTING_QUANTIFIERS = (2, 3, 4, 5, 7, 10, BOUNDED_SUM)


def broad_rules(packed: PackedBags) -> Models:
    """Rules on every feature, for concepts that are spread thinly over many."""
    count = _rule_count(packed, 24, per_output=6)
    candidates = around_instances(
        packed, max(384, 4 * count), by_range=True, tightness=3.5, one_sided=0.3
    )
    schedule = Schedule(24, center_rate=0.055, scale_rate=0.22, ridge=0.15, dropout=0.5)
    return tune(packed, candidates.take(candidates.for_sum(count)), SUM, schedule)


def short_rules(packed: PackedBags) -> Models:
    """Rules of up to ten conditions, fitted closely, for classes of intricate shape."""
    count = _rule_count(packed, 24, per_output=10)
    candidates = around_instances(packed, max(192, 4 * count))
    premises = shortening(
        packed,
        candidates.take(candidates.for_sum(count, 0.1)),
        10,
        lambda premises: tune(packed, premises, SUM, Schedule(6)),
        ratio=4,
    )
    return tune(packed, premises, SUM, Schedule(50))


def single_conditions(packed: PackedBags) -> Models:
    """Rules of one "above" or "below" condition, for evidence that adds up feature by feature."""
    words, count = (
        with_crisp_conditions(packed, extreme_conditions(packed)),
        _rule_count(packed, 48, per_output=8),
    )
    best = np.argsort(-BeamSearch(packed).merits(words)[:, 0], axis=1)[:, : max(400, 2 * count)]
    candidates = Candidates(packed, words.take_rules(best))
    return fit_models(packed, candidates.take(candidates.for_sum(count, 0.4)), SUM, 4.0)


def ordinary_rule(packed: PackedBags) -> Models:
    """One rule that every instance is ordinary, for a class that anything unusual gives away."""
    return tune(packed, around_middle(packed), SUM, Schedule(30, dropout=0.5))


def linear_rules(packed: PackedBags) -> Models:
    """A rule for each class, for correlated features among which a class lies off to one side."""
    targets = packed.targets
    both_ways = targets if len(targets) > 1 else np.vstack([targets, -targets])
    premises = along_directions(packed, both_ways, tightness=3.0)
    variance = float(packed.strengths(premises).var(axis=2).mean())
    return fit_models(packed, premises, SUM, 3 * variance + 1e-6)


def grown_rules(
    packed: PackedBags,
    rival: Calibration | None,
    n_rules: int | None = None,
    length: int = 3,
    *,
    counting: bool = False,
) -> Models:
    """The fewest short rules that a scan finds, for narrow concepts among noise.

    With `counting`, a rule needs several of a bag's instances. Rules that are far behind the
    `rival` are returned unpolished.
    """
    graded = [narrow_conditions(packed), shoulder_conditions(packed, (0.1, 0.35, 0.65, 0.9))]
    words = with_crisp_conditions(
        packed, *graded, *([] if counting else [extreme_conditions(packed)])
    )
    count = min(n_rules or 64, _rule_count(packed, 3 if counting else 8, per_output=2))
    found = BeamSearch(packed, counting).grow(words, length, max(8, count)).premises
    # Training cannot close the open side of a condition, so each rule also starts with it closed.
    closed = replace(found, sides=found.sides * (found.sides == CRISP))
    candidates = Candidates(packed, concatenate([closed, found]))
    rules = candidates.premises
    candidates.favor *= 0.95 ** (rules.lengths + (np.abs(rules.sides) == 1).sum(axis=2))
    schedule = Schedule(30, center_rate=0.08, ridge=0.03)
    picked = candidates.take(candidates.for_sum(count, 0.05))
    models = tune(packed, picked, SUM, replace(schedule, steps=15))
    if counting:
        variants = concatenate([*map(models.premises.with_quantifiers, _COUNTING_QUANTIFIERS)])
        candidates = Candidates(packed, variants)
        picked = candidates.take(candidates.for_sum(count, 0.02))
        models = fit_models(packed, picked, SUM, schedule.ridge)
    if Holdout(packed).is_beaten(models, rival):
        return models
    for done in range(2):  # Rules tuned together show their spare ones only once cut down.
        lean = drop_idle_conditions(packed, fewest_rules(packed, models, LENIENT))
        if done and lean.size == models.size:
            break
        models = tune(packed, lean.premises, SUM, schedule)
    return models


def counting_rules(packed: PackedBags, rival: Calibration | None) -> Models:
    return grown_rules(packed, rival, counting=True)


def _rule_count(packed: PackedBags, usual: int, per_output: int) -> int:
    """More classes need more rules, more bags support more, and few bags support few."""
    wanted = max(
        usual * min(max(packed.n_bags / 2000, 1), 4) ** 0.5, per_output * len(packed.targets)
    )
    return max(1, int(min(wanted, 256, packed.n_bags // 2)))
