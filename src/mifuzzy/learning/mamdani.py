"""Learning MI-Mamdani rules: concepts by diverse density, then tuning on the bags' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import progress
from mifuzzy.learning.diverse_density import DiverseDensity, density_widths
from mifuzzy.learning.jury import LENIENT, STRICT, Jury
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
from mifuzzy.learning.seeding import around_instances
from mifuzzy.learning.training import Schedule, train_conditions
from mifuzzy.learning.vocabulary import extreme_conditions, narrow_conditions
from mifuzzy.learning.workspace import Workspace

RIDGE = 0.03
_STRONGEST = Strongest(sharpness=2.0)


@dataclass(frozen=True, eq=False)
class Description:
    """The rules that describe one class, and the workspace that has it against the rest."""

    label: int
    workspace: Workspace
    models: Models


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
        targets = workspace.targets
        members = np.vstack([1 - targets, targets]) if len(targets) == 1 else targets
        labels = list(range(len(members))) if label is None else [label]
        counts = [self.n_rules] * len(labels)
        if self.n_rules is not None and len(targets) > 1:
            counts = _share_out(self.n_rules, members[labels] @ workspace.weights[-1])
        found = []
        for done, (each, count) in enumerate(zip(labels, counts, strict=True)):
            with progress.stage(done / len(labels), (done + 1) / len(labels)):
                if count != 0:
                    alone = workspace.relabelled(members[each, None], LogisticLoss())
                    found.append(
                        Description(each, alone, replace(self, n_rules=count)._describe(alone))
                    )
        if len(targets) > 1 or len(found) == 1:
            return found
        verdicts = [Jury(each.workspace).judge([each.models.scores]) for each in found]
        if likely is not None and Jury(workspace).does_as_well(
            verdicts[likely], verdicts[1 - likely], LENIENT
        ):
            return [found[likely]]
        return [found[int(verdicts[1].loss <= verdicts[0].loss)]]

    def _describe(self, workspace: Workspace) -> Models:
        """Learn rules for the positive class from two kinds of start, and keep the better."""
        with progress.stage(0, 0.5, "searching for narrow concepts"):
            narrow = self._rules_from(workspace, self._scanned_seeds(workspace))
        with progress.stage(0.5, 1, "searching for broad concepts"):
            broad = self._rules_from(workspace, self._instance_seeds(workspace))
        return Jury(workspace).smallest([narrow, broad], 0.0)

    def _scanned_seeds(self, workspace: Workspace) -> Premises:
        words = concatenate([narrow_conditions(workspace), extreme_conditions(workspace, NEAR)])
        count = self.n_rules or int(np.clip(workspace.n_bags // 25, 4, 12))
        candidates = Scan(workspace, only_for=True).grow(
            replace(words, by_min=self.by_min), min(3, self.max_conditions or 3), max(8, count)
        )
        candidates.favor *= 0.98**candidates.premises.lengths
        return candidates.take(candidates.for_max(count))

    def _instance_seeds(self, workspace: Workspace) -> Premises:
        count = self.n_rules or int(np.clip(workspace.n_bags // 100, 4, 8))
        candidates = around_instances(
            workspace, max(192, 4 * count), units=workspace.scaling.breadths, by_min=self.by_min
        )
        return candidates.take(candidates.for_max(count))

    def _rules_from(self, workspace: Workspace, seeds: Premises) -> Models:
        length = self.max_conditions or seeds.shape[2]
        premises = shortening(
            workspace, seeds, length, lambda long: self._tuned(workspace, long).premises
        )
        if self.tune:
            premises = self._concepts(workspace, premises, 10)
        if self.n_rules is None:
            # Only tuned rules show which concepts are spare: FCMI would split a true one in two.
            doubt = LENIENT if premises.shape[2] <= SHORT else 0.0
            premises = fewest_rules(workspace, self._tuned(workspace, premises), doubt).premises
        if not self.tune:
            return fit_models(workspace, self._concepts(workspace, premises, 60), _STRONGEST, RIDGE)
        return self._pruned(
            workspace, self._tuned(workspace, premises, 30 if self.n_rules is None else 60)
        )

    def _concepts(self, workspace: Workspace, seeds: Premises, steps: int) -> Premises:
        """Run FCMI, and give each concept its widths."""
        objective = DiverseDensity(self.fuzzifier)
        no_head = Head(np.zeros(0, np.float32), np.zeros(0, np.float32))
        concepts = train_conditions(workspace, objective, seeds, no_head, Schedule(steps))
        return density_widths(workspace, concepts, objective) if self.density_widths else concepts

    def _tuned(self, workspace: Workspace, premises: Premises, steps: int = 30) -> Models:
        dropout = 0.4 if premises.shape[2] > SHORT and not self.by_min else 0.0
        return tune(workspace, premises, _STRONGEST, Schedule(steps, ridge=RIDGE, dropout=dropout))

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
