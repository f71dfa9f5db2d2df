"""Kinds of rule base. No one kind suits all data, so held-out bags choose among them."""

from dataclasses import replace

import numpy as np

from mifuzzy.learning.jury import LENIENT, Jury, Verdict
from mifuzzy.learning.models import Models, fit_models, tune
from mifuzzy.learning.objectives import SUM
from mifuzzy.learning.premises import BOUNDED_SUM, concatenate
from mifuzzy.learning.pruning import drop_idle_conditions, fewest_rules, shortening
from mifuzzy.learning.scanning import Scan
from mifuzzy.learning.seeding import Candidates, around_instances, around_middle
from mifuzzy.learning.training import Schedule
from mifuzzy.learning.vocabulary import extreme_conditions, narrow_conditions, shoulder_conditions
from mifuzzy.learning.workspace import Workspace

_COUNTING_QUANTIFIERS = (2, 3, 4, 5, 7, 10, BOUNDED_SUM)


def broad_rules(workspace: Workspace) -> Models:
    """Rules on every feature, for concepts that are spread thinly over many."""
    count = _rule_count(workspace, 24, per_output=6)
    units = workspace.scaling.breadths
    candidates = around_instances(
        workspace, max(384, 4 * count), units=units, tightness=3.5, one_sided=0.3
    )
    schedule = Schedule(24, center_rate=0.055, scale_rate=0.22, ridge=0.15, dropout=0.5)
    return tune(workspace, candidates.take(candidates.for_sum(count)), SUM, schedule)


def short_rules(workspace: Workspace) -> Models:
    """Rules of up to ten conditions, fitted closely, for classes of intricate shape."""
    count = _rule_count(workspace, 24, per_output=10)
    candidates = around_instances(workspace, max(192, 4 * count))
    premises = shortening(
        workspace,
        candidates.take(candidates.for_sum(count, 0.1)),
        10,
        lambda premises: tune(workspace, premises, SUM, Schedule(6)).premises,
        ratio=4,
    )
    return tune(workspace, premises, SUM, Schedule(50))


def single_conditions(workspace: Workspace) -> Models:
    """Rules of one "above" or "below" condition, for evidence that adds up feature by feature."""
    words, count = extreme_conditions(workspace), _rule_count(workspace, 48, per_output=8)
    best = np.argsort(-Scan(workspace).merits(words)[:, 0], axis=1)[:, : max(400, 2 * count)]
    candidates = Candidates(workspace, words.take_rules(best))
    return fit_models(workspace, candidates.take(candidates.for_sum(count, 0.4)), SUM, 4.0)


def ordinary_rule(workspace: Workspace) -> Models:
    """One rule that every instance is ordinary, for a class that anything unusual gives away."""
    return tune(workspace, around_middle(workspace), SUM, Schedule(30, dropout=0.5))


def grown_rules(
    workspace: Workspace,
    rival: Verdict | None,
    n_rules: int | None = None,
    length: int = 3,
    *,
    counting: bool = False,
) -> Models:
    """The fewest short rules that a scan finds, for narrow concepts among noise.

    With `counting`, a rule needs several of a bag's instances. Rules that are far behind the
    `rival` are returned unpolished.
    """
    kinds = (narrow_conditions, shoulder_conditions, *[extreme_conditions] * (not counting))
    words = concatenate([kind(workspace) for kind in kinds])
    count = min(n_rules or 64, _rule_count(workspace, 3 if counting else 8, per_output=2))
    found = Scan(workspace, counting).grow(words, length, max(8, count)).premises
    # Training cannot close the open side of a condition, so each rule also starts with it closed.
    closed = replace(found, sides=0 * found.sides)
    candidates = Candidates(workspace, concatenate([closed, found]))
    rules = candidates.premises
    candidates.favor *= 0.95 ** (rules.lengths + np.count_nonzero(rules.sides, axis=2))
    schedule = Schedule(30, center_rate=0.08, ridge=0.03)
    picked = candidates.take(candidates.for_sum(count, 0.05))
    models = tune(workspace, picked, SUM, replace(schedule, steps=15))
    if counting:
        variants = concatenate([*map(models.premises.with_quantifiers, _COUNTING_QUANTIFIERS)])
        candidates = Candidates(workspace, variants)
        picked = candidates.take(candidates.for_sum(count, 0.02))
        models = fit_models(workspace, picked, SUM, schedule.ridge)
    if Jury(workspace).is_hopeless(models, rival):
        return models
    for done in range(2):  # Rules tuned together show their spare ones only once cut down.
        lean = drop_idle_conditions(workspace, fewest_rules(workspace, models, LENIENT))
        if done and lean.size == models.size:
            break
        models = tune(workspace, lean.premises, SUM, schedule)
    return models


def counting_rules(workspace: Workspace, rival: Verdict | None) -> Models:
    return grown_rules(workspace, rival, counting=True)


def _rule_count(workspace: Workspace, usual: int, per_output: int) -> int:
    """More classes need more rules, more bags support more, and few bags support few."""
    wanted = max(
        usual * min(max(workspace.n_bags / 2000, 1), 4) ** 0.5, per_output * len(workspace.targets)
    )
    return max(1, int(min(wanted, 256, workspace.n_bags // 2)))
