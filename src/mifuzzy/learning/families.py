"""Kinds of rule base. No one kind suits all data, so held-out bags choose among them."""

import numpy as np

from mifuzzy.learning.jury import LENIENT
from mifuzzy.learning.models import Models, fit_models, tune
from mifuzzy.learning.objectives import SUM
from mifuzzy.learning.premises import BOUNDED_SUM, EVERY, NEAR, Premises, concatenate
from mifuzzy.learning.pruning import drop_idle_conditions, fewest_rules, shortening
from mifuzzy.learning.scanning import Scan
from mifuzzy.learning.seeding import Candidates, around_instances, fit_widths
from mifuzzy.learning.training import Schedule
from mifuzzy.learning.vocabulary import extreme_conditions, narrow_conditions, shoulder_conditions
from mifuzzy.learning.workspace import Workspace

_COUNTING_QUANTIFIERS = (2, 3, 4, 5, 7, 10, BOUNDED_SUM)


def broad_rules(workspace: Workspace) -> Models:
    """Rules on every feature, for concepts that are spread thinly over many."""
    count = _rule_count(workspace, 24, per_output=6)
    candidates = around_instances(
        workspace, max(256, 4 * count), units=workspace.scaling.breadths, tightness=2, one_sided=0.5
    )
    return tune(
        workspace, candidates.take(candidates.for_sum(count)), SUM, Schedule(30, dropout=0.5)
    )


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
    best = np.argsort(-Scan(workspace).merits(words)[:, 0], axis=1)[:, : 4 * count]
    candidates = Candidates(workspace, words.take_rules(best))
    return fit_models(workspace, candidates.take(candidates.for_sum(count, 1.0)), SUM, 5.0)


def ordinary_rule(workspace: Workspace) -> Models:
    """One rule that every instance is ordinary, for a class that anything unusual gives away."""
    middle = np.median(workspace.sample[0], axis=0)
    scales = np.ones((workspace.n_models, 1, 1))
    premises = Premises.of(np.arange(workspace.n_features), NEAR, middle, scales, EVERY)
    return tune(workspace, fit_widths(workspace, premises, 1.0)[0], SUM, Schedule(30, dropout=0.5))


def grown_rules(
    workspace: Workspace, n_rules: int | None = None, length: int = 3, *, counting: bool = False
) -> Models:
    """The fewest short rules that a scan finds, for narrow concepts among noise.

    With `counting`, a rule needs several of a bag's instances.
    """
    kinds = (narrow_conditions, extreme_conditions, shoulder_conditions)
    words = concatenate([kind(workspace) for kind in kinds])
    count = min(n_rules or 64, _rule_count(workspace, 3 if counting else 6, per_output=2))
    candidates = Scan(workspace, counting).grow(words, length, max(8, count))
    candidates.favor *= 0.95**candidates.premises.lengths
    schedule = Schedule(25, ridge=0.1)
    models = tune(workspace, candidates.take(candidates.for_sum(count, 0.05)), SUM, schedule)
    if counting:
        variants = concatenate([*map(models.premises.with_quantifiers, _COUNTING_QUANTIFIERS)])
        candidates = Candidates(workspace, variants)
        models = fit_models(workspace, candidates.take(candidates.for_sum(count, 0.02)), SUM, 0.1)
    models = drop_idle_conditions(workspace, fewest_rules(workspace, models, LENIENT))
    return tune(workspace, models.premises, SUM, schedule)


def counting_rules(workspace: Workspace) -> Models:
    return grown_rules(workspace, counting=True)


def _rule_count(workspace: Workspace, usual: int, per_output: int) -> int:
    """More classes need more rules, more bags support more, and few bags support few."""
    wanted = max(
        usual * min(max(workspace.n_bags / 2000, 1), 4) ** 0.5, per_output * len(workspace.targets)
    )
    return max(1, int(min(wanted, 256, workspace.n_bags // 3)))
