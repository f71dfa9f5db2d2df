"""The recipe: grow rules while held-out rows gain, converge on all rows, and write them down."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.anfis import wording
from mifuzzy.learning.anfis.heads import ClassHead, NumberHead
from mifuzzy.learning.anfis.rows import SLOT, Premises, Rows
from mifuzzy.learning.anfis.solving import converge, solve
from mifuzzy.learning.anfis.splitting import Splitter
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.subsampling import corrections, representatives
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.losses import LogisticLoss, Loss
from mifuzzy.learning.selection.calibration import Calibration, calibrate
from mifuzzy.runtime import progress

_USUAL_RULES, _USUAL_LENGTH = 12, 6
_MOST_FEATURES, _MOST_UNKNOWNS = 64, 1024  # In a line, and in all the lines of one output.
_SAMPLE = 4096  # Rows from which premises are learned.
_MOST_VALUES = 2**24  # Lines are solved on as many rows as make a design of this size.
_N_FOLDS, _ENOUGH_HELD_OUT = 5, 300  # Only as many folds are tried as make up so many rows.
_GROWTH, _PATIENCE = 1.5, 2  # Rules grow by this factor, until so many sizes have gained nothing.
_EXACT = 1e-12  # A gain in loss this small is rounding.
_FACTORS = 0.05, 2.0  # How far held-out rows may temper, or sharpen, a classifier's scores.
_ONE_RULE = Premises(np.zeros(0, SLOT), ((),))


class _Growth(NamedTuple):
    features: NDArray
    most: int
    length: int


@dataclass(frozen=True, eq=False)
class LocalModels:
    """Premises and their `lines` (outputs, rules, terms) in the features `linear`, with `rows`."""

    premises: Premises
    lines: NDArray
    linear: NDArray
    rows: Rows


@dataclass(frozen=True, eq=False)
class Anfis:
    """First-order Sugeno rules (Jang, 1993), for `data` whose targets are (outputs, rows)."""

    data: TrainingSet
    scaling: Scaling
    loss: Loss

    def learn(self, n_rules: int | None, length: int | None, start: Premises | None) -> LocalModels:
        """Grow rules, or refine those of `start`."""
        random = np.random.default_rng(self.data.seed)
        order = random.permutation(len(self.data.weights))
        graded, linear = self._features(order)
        rows, which = self._sample(order, _SAMPLE, linear)
        groups = which if self.data.groups is None else self.data.groups[which]
        most = min(n_rules or _USUAL_RULES, _MOST_UNKNOWNS // len(rows.terms))
        growth, folds = (
            _Growth(graded, most, length or _USUAL_LENGTH),
            _folds(groups, self._strata[which]),
        )
        with progress.stage(0, 0.6, "growing rules"):
            paths = [self._path(rows, held, growth, start) for held in folds]
            premises, factor = self._choose(paths, most) if paths else (start or _ONE_RULE, 1.0)
        with progress.stage(0.6, 1, "fitting the rules"):
            head = self._head(rows)
            premises = converge(head.residual, premises, 200 // len(rows.targets), 3e-4).premises
            premises = wording.as_printed(premises, rows, self.scaling)
            fit = solve(head.residual, premises)
            width = max(premises.n_rules * len(rows.terms), len(rows.cells))
            if len(which) < min(len(order), _MOST_VALUES // width):
                head = self._head(self._sample(order, _MOST_VALUES // width, linear)[0])
                fit = solve(head.residual, premises, fit.ridge)
            lines = head.lines(fit) * factor
        if factor != 1:
            scores = head.rows.scores(fit.shares, lines)
            lines[:, :, -1] += self._calibrate(scores, head.rows, (1, 1)).bias[:, None]
        return LocalModels(premises, lines, linear, rows)

    @property
    def _strata(self) -> NDArray:
        targets = self.data.targets
        if not isinstance(self.loss, LogisticLoss):
            return np.zeros(targets.shape[1], np.int64)
        return targets.argmax(axis=0) if len(targets) > 1 else targets[0].astype(np.int64)

    def _head(self, rows: Rows) -> NumberHead:
        return (ClassHead if isinstance(self.loss, LogisticLoss) else NumberHead)(rows, self.loss)

    def _calibrate(self, scores: NDArray, rows: Rows, bounds: tuple[float, float]) -> Calibration:
        return calibrate(scores[None], rows.targets, rows.roots**2, self.loss, bounds)

    def _sample(self, order: NDArray, count: int, linear: NDArray) -> tuple[Rows, NDArray]:
        """Return up to so many of the shuffled rows, with rare classes kept, and their places."""
        if count >= len(order):
            return Rows.read(self.data, self.scaling, linear, order), order
        strata = self._strata[order]
        chosen = representatives(strata, count)
        rows = Rows.read(self.data, self.scaling, linear, order[chosen])
        return replace(rows, roots=rows.roots * corrections(strata, chosen) ** 0.5), order[chosen]

    def _features(self, order: NDArray) -> tuple[NDArray, NDArray]:
        """Return the features for Gaussian conditions and for lines: those that do best alone."""
        scaling = self.scaling
        features = np.flatnonzero(scaling.is_graded | scaling.is_binary)
        if len(features) > _MOST_FEATURES:
            rows = self._sample(order, _SAMPLE, features)[0]
            products = rows.terms[:-1].clip(-6, 6) @ (rows.roots**2 * rows.targets).T
            best = np.argsort(-(products**2).sum(axis=1), kind="stable")
            features = features[np.sort(best[:_MOST_FEATURES])]
        # A line would follow an outlier.
        return features[scaling.is_numeric[features]], features[~scaling.has_outliers[features]]

    def _choose(
        self, paths: list[Iterator[tuple[Premises, Calibration]]], most: int
    ) -> tuple[Premises, float]:
        """Return the fewest rules that do about as well as the best, and their factor."""
        tried, losses, factors, best = [], [], [], 0
        for steps in zip(*paths, strict=False):
            tried.append(steps[0][0])
            losses.append(np.concatenate([trial.losses for _, trial in steps]))
            factors.append(float(np.mean([trial.factors for _, trial in steps])))
            best = int(np.mean(losses, axis=1).argmin())
            progress.report(min(tried[-1].n_rules / most, 1))
            if len(tried) - 1 - best == _PATIENCE:
                break
        rises = np.array(losses) - losses[best]
        first = np.argmax(
            rises.mean(axis=1) <= rises.std(axis=1) / np.sqrt(rises.shape[1]) + _EXACT
        )
        return tried[first], factors[first]

    def _path(
        self, rows: Rows, held: NDArray, growth: _Growth, start: Premises | None
    ) -> Iterator[tuple[Premises, Calibration]]:
        """Yield ever more rules, each time with how they do on the rows that are held out."""
        head, unseen = self._head(rows[~held]), rows[held]
        fit, count = solve(head.residual, start or _ONE_RULE, None if start else 1e9), 0
        splitter = Splitter(head.residual, growth.features, growth.length)
        while fit.premises.n_rules > count:
            scores = unseen.scores(unseen.shares(fit.premises), head.lines(fit))
            if isinstance(head, ClassHead):
                yield fit.premises, self._calibrate(scores, unseen, _FACTORS)
            else:
                losses = self.loss.values(scores, unseen.targets) * unseen.roots**2
                yield fit.premises, Calibration(np.ones(1), np.zeros(1), losses)
            count = fit.premises.n_rules
            if start is None and count < growth.most:
                more = min(growth.most, max(count + 1, int(count * _GROWTH))) - count
                fit = converge(head.residual, splitter.split(fit, more), 8, 3e-3)


def _folds(groups: NDArray, strata: NDArray) -> list[NDArray]:
    """Return masks of the shuffled rows to hold out: every so many groups of each class."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    folds = np.argsort(np.lexsort((first, strata[first])))[group_of] % _N_FOLDS
    count = min(max(_ENOUGH_HELD_OUT * _N_FOLDS // len(groups), 1), _N_FOLDS, len(first))
    return [folds == fold for fold in range(count)] if len(first) > 1 and len(groups) > 9 else []
