"""Learning MI-Mamdani rules: concepts by diverse density, then tuning on the bags' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.contrasts import contrast_seeds, tilted_seeds
from mifuzzy.learning.diverse_density import DiverseDensity, density_widths
from mifuzzy.learning.jury import LENIENT, STRICT, Jury, Verdict
from mifuzzy.learning.losses import Head, LogisticLoss, fit_head
from mifuzzy.learning.models import Models, fit_models, tune
from mifuzzy.learning.objectives import Strongest
from mifuzzy.learning.outcome import calibrated_bias
from mifuzzy.learning.premises import NEAR, Premises, concatenate
from mifuzzy.learning.pruning import (
    SHORT,
    drop_idle_conditions,
    fewest_rules,
    shorten,
    shortening,
)
from mifuzzy.learning.scanning import Scan
from mifuzzy.learning.seeding import around_instances, around_middle
from mifuzzy.learning.training import Schedule, train_conditions
from mifuzzy.learning.vocabulary import extreme_conditions, narrow_conditions
from mifuzzy.learning.workspace import Workspace
from mifuzzy.runtime import progress

RIDGE = 0.03
_STRONGEST = Strongest(sharpness=2.0)


@dataclass(frozen=True, eq=False)
class Description:
    """The rules that describe one class, and the workspace that has it against the rest."""

    label: int
    workspace: Workspace
    models: Models
    verdict: Verdict


@dataclass(frozen=True)
class MamdaniRecipe:
    """The options of `MIMamdaniClassifier`. None stands for "auto"."""

    n_rules: int | None
    max_conditions: int | None
    tune: bool
    by_min: bool
    density_widths: bool
    fuzzifier: float

    def learn(
        self, workspace: Workspace, label: int | None, likely: int | None
    ) -> list[Description]:
        """Describe class `label`; else each of many classes, or whichever of two has concepts.

        Of two classes, the `likely` one is described unless the other does clearly better.
        """
        if label is None and len(workspace.targets) == 1:
            return [self._describe_either(workspace, likely)]
        labels = list(range(len(workspace.targets))) if label is None else [label]
        counts = [self.n_rules] * len(labels)
        if label is None and self.n_rules is not None:
            counts = _share_out(self.n_rules, workspace.targets @ workspace.weights[-1])
        found = []
        for done, (each, count) in enumerate(zip(labels, counts, strict=True)):
            with progress.stage(done / len(labels), (done + 1) / len(labels)):
                if count != 0:
                    found.append(replace(self, n_rules=count)._describe(workspace, each, None))
        return found

    def _describe_either(self, workspace: Workspace, likely: int | None) -> Description:
        label = int(workspace.targets[0, 0]) if likely is None else likely
        with progress.stage(0, 0.6):
            first = self._describe(workspace, label, None)
        if self._is_flawless(first.workspace, first.models):
            return first
        with progress.stage(0.6, 1):
            second = self._describe(workspace, 1 - label, first.verdict)
        if likely is None:
            return min(first, second, key=lambda each: each.verdict.loss)
        stands = Jury(workspace).does_as_well(first.verdict, second.verdict, LENIENT)
        return first if stands else second

    def _describe(self, workspace: Workspace, label: int, rival: Verdict | None) -> Description:
        """Learn rules for one class against the rest from each kind of start; keep the best."""
        targets = workspace.targets
        members = np.vstack([1 - targets, targets]) if len(targets) == 1 else targets
        workspace = workspace.relabelled(members[label, None], LogisticLoss())
        jury = Jury(workspace)
        models = jury.smallest(self._options(workspace, jury, rival), 0.0)
        return Description(label, workspace, models, jury.verdict(models))

    def _options(self, workspace: Workspace, jury: Jury, rival: Verdict | None) -> list[Models]:
        options, contrast = [], replace(contrast_seeds(workspace, NEAR), by_min=self.by_min)
        if workspace.thinned and self.n_rules in (None, 1):
            with progress.stage(0, 0.1, "contrasting the classes"):
                options.append(self._rules_from(workspace, contrast, rival))
            if self._is_flawless(workspace, options[0]):
                return options
        with progress.stage(0.1, 0.4, "searching for broad concepts"):
            options.append(self._rules_from(workspace, self._instance_seeds(workspace), rival))
        with progress.stage(0.4, 0.7, "searching for narrow concepts"):
            rival = rival or jury.verdict(jury.best(options))
            options.append(self._rules_from(workspace, self._scanned_seeds(workspace), rival))
        with progress.stage(0.7, 0.8, "contrasting the classes"):
            options += self._challenge(workspace, jury, options, contrast)
        with progress.stage(0.8, 0.9, "contrasting the classes"):
            tilt = replace(tilted_seeds(workspace, NEAR), by_min=self.by_min)
            options += self._challenge(workspace, jury, options, tilt)
        with progress.stage(0.9, 1, "learning what is ordinary"):
            return options + self._ordinary(workspace, jury, options)

    def _is_flawless(self, workspace: Workspace, models: Models) -> bool:
        """Say whether held-out bags leave nothing to search for, once these concepts are tuned."""
        tuned = models if self.tune else self._tuned(workspace, models.premises, 20)
        jury = Jury(workspace)
        return workspace.n_models > 1 and jury.is_flawless(jury.verdict(tuned))

    @property
    def _allows_one_long_rule(self) -> bool:
        return self.tune and self.n_rules in (None, 1) and self.max_conditions is None

    def _challenge(
        self, workspace: Workspace, jury: Jury, others: list[Models], seed: Premises
    ) -> list[Models]:
        """Return rules that start from the one `seed`, if untuned it is a match for the others."""
        untuned, best = fit_models(workspace, seed, _STRONGEST, RIDGE), jury.best(others)
        if not jury.does_as_well(jury.verdict(untuned), jury.verdict(best), LENIENT):
            return []
        if self.n_rules not in (None, 1):
            seed = concatenate([seed, best.premises[:, :-1]])
        return [self._rules_from(workspace, seed, None), *[untuned] * self._allows_one_long_rule]

    def _ordinary(self, workspace: Workspace, jury: Jury, others: list[Models]) -> list[Models]:
        """Return the rule that every instance is ordinary, if untuned it beats the concepts."""
        if not self._allows_one_long_rule or workspace.largest_bag == 1 or workspace.n_models == 1:
            return []
        seed = around_middle(workspace, self.by_min)
        models = fit_models(workspace, seed, _STRONGEST, RIDGE)
        wins = jury.best([*others, models]) is models and models.head.weights.min() > 0
        return [self._tuned(workspace, seed)] if wins else []

    def _scanned_seeds(self, workspace: Workspace) -> Premises:
        words = concatenate([narrow_conditions(workspace), extreme_conditions(workspace, NEAR)])
        count = self.n_rules or int(np.clip(workspace.n_bags // 25, 4, 12))
        candidates = Scan(workspace, only_for=True).grow(
            replace(words, by_min=self.by_min), min(3, self.max_conditions or 3), max(8, count)
        )
        candidates.favor *= 0.98**candidates.premises.lengths
        return candidates.take(candidates.for_max(count))

    def _instance_seeds(self, workspace: Workspace) -> Premises:
        count = self.n_rules or int(np.clip(workspace.n_bags // 50, 3, 8))
        candidates = around_instances(
            workspace, max(192, 4 * count), units=workspace.scaling.breadths, by_min=self.by_min
        )
        return candidates.take(candidates.for_max(count))

    def _rules_from(self, workspace: Workspace, seeds: Premises, rival: Verdict | None) -> Models:
        length = self.max_conditions or seeds.shape[2]
        premises = shortening(
            workspace, seeds, length, lambda long: self._tuned(workspace, long).premises
        )
        if self.tune:
            premises = self._concepts(workspace, premises, 8)
        # Only tuned rules show which concepts are spare: FCMI would split a true one in two.
        if self.tune or self.n_rules is None:
            models = self._tuned(workspace, premises, 20)
            if self.tune and Jury(workspace).is_hopeless(models, rival):
                return models
            if self.n_rules is None:
                models = fewest_rules(workspace, models, LENIENT if length <= SHORT else 0.0)
            premises = models.premises
        if self.tune:
            return self._pruned(workspace, self._tuned(workspace, premises))
        return fit_models(workspace, self._concepts(workspace, premises, 60), _STRONGEST, RIDGE)

    def _concepts(self, workspace: Workspace, seeds: Premises, steps: int) -> Premises:
        """Run FCMI, and give each concept its widths."""
        objective = DiverseDensity(self.fuzzifier)
        no_head = Head(np.zeros(0, np.float32), np.zeros(0, np.float32))
        concepts = train_conditions(workspace, objective, seeds, no_head, Schedule(steps))
        return density_widths(workspace, concepts, objective) if self.density_widths else concepts

    def _tuned(self, workspace: Workspace, premises: Premises, steps: int = 30) -> Models:
        dropout = 0.4 if premises.shape[2] > SHORT and not self.by_min else 0.0
        schedule = Schedule(steps, center_rate=0.08, scale_rate=0.15, ridge=RIDGE, dropout=dropout)
        return tune(workspace, premises, _STRONGEST, schedule)

    def _pruned(self, workspace: Workspace, models: Models) -> Models:
        """Halve long rules while held-out bags allow it, then test short ones' conditions."""
        while (length := models.premises.shape[2]) > SHORT:
            halved = shorten(workspace, models.premises, max(SHORT, length // 2))
            shorter = self._tuned(workspace, halved, 20)
            if Jury(workspace).smallest([shorter, models], STRICT / 2) is models:
                return models
            models = shorter
        lean = drop_idle_conditions(workspace, models)
        return lean if lean.size == models.size else self._tuned(workspace, lean.premises, 20)


def calibrate(
    workspace: Workspace, descriptions: Sequence[Description], outputs: NDArray
) -> tuple[NDArray, NDArray]:
    """Return each class's slope and bias, given the descriptions' outputs for the bags.

    Each class's slope is fitted against the rest, and held-out bags say how far to trust them.
    """
    n_classes = max(2, len(workspace.targets))
    slopes, raw = np.zeros(n_classes), np.zeros((n_classes, workspace.n_bags))
    scores = np.zeros((workspace.n_models, *raw.shape), np.float32)
    for each, values in zip(descriptions, outputs.astype(np.float32), strict=True):
        targets, weights = each.workspace.targets, workspace.weights[-1:]
        head = fit_head(values[None, None], targets, weights, LogisticLoss(), RIDGE)
        slopes[each.label], raw[each.label] = head.weights.item(), values
        scores[:, each.label] = each.models.scores[:, 0]
    # Two classes have one score: the second's less the first's.
    contrast = np.array([[-1, 1]]) if n_classes == 2 else np.eye(n_classes)
    slopes *= Jury(workspace).judge([contrast @ scores]).factors[0]
    bias = calibrated_bias(workspace, contrast @ (slopes[:, None] * raw))
    if n_classes == 2:
        return slopes, contrast[0] * bias * (np.arange(2) == descriptions[0].label)
    return slopes, bias


def _share_out(n_rules: int, class_sizes: NDArray) -> list[int | None]:
    """Deal rules to classes in turn, largest class first."""
    ranks = np.argsort(np.argsort(-class_sizes, kind="stable"))
    return [int(n_rules // len(ranks) + (rank < n_rules % len(ranks))) for rank in ranks]
