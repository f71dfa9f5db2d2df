"""What every method in a comparison shares: the right answers, and the folds."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.copies import copies_joined
from mifuzzy.errors import MifuzzyError, first_few, warn
from mifuzzy.estimators.options import Number, Whole, check_option, draw_seed
from mifuzzy.estimators.targets import as_numbers, encode, encode_classes, one_for_each_bag
from mifuzzy.labels import match_label, settled_positive

_FEW_GROUPS = 500


class TooFewToSplit(MifuzzyError):
    """The data cannot be split so that every fold has something to learn from."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The right answers for some bags, and how they are split.

    Attributes
    ----------
    ids : array of shape (n_bags,)
    targets : array of shape (n_bags,)
        Positions in `classes`, or the numbers to predict.
    classes : array or None
        None for regression.
    positive : int or None
        The position of the positive class, where one is named or the labels settle it.
    groups : array of shape (n_bags,) or None
        Each bag's position in `group_names`.
    units : array of shape (n_bags,)
        A code shared by the bags that are not independent: those of a group, and copies.
    folds : array of shape (n_bags,) or None
        The fold in which each bag is tested. None when a fitted model is tested on them all.
    """

    ids: NDArray
    targets: NDArray
    classes: NDArray | None
    positive: int | None
    groups: NDArray[np.int64] | None
    group_names: NDArray | None
    units: NDArray[np.int64]
    on_bags: bool
    false_alarm_rate: float
    folds: NDArray[np.int64] | None = None
    seed: int = 0

    @classmethod
    def describe(
        cls,
        bags: Bags,
        y: ArrayLike,
        *,
        regression: bool,
        groups: ArrayLike | None,
        pos_label: Any,
        false_alarm_rate: float,
    ) -> Trial:
        """Check and encode the labels and groups of some bags."""
        check_rate(false_alarm_rate)
        if y is None:
            raise MifuzzyError("Evaluation needs labels: give y (--label on the command line).")
        labels = one_for_each_bag(y, "y", bags)
        classes, targets = (None, as_numbers(labels, "y")) if regression else encode_classes(labels)
        groups = bags.groups if groups is None else groups
        names = codes = None
        if groups is not None:
            names, codes = encode(one_for_each_bag(groups, "groups", bags), "groups")
        units = copies_joined(bags, codes)
        return cls(
            bags.ids,
            targets,
            classes,
            None if classes is None else _positive_position(classes, pos_label),
            codes,
            names,
            np.arange(len(bags)) if units is None else np.unique(units, return_inverse=True)[1],
            bags.n_instances > len(bags),
            false_alarm_rate,
        )

    @property
    def y(self) -> NDArray:
        """The targets in the user's own labels."""
        return self.decode(self.targets)

    @property
    def positive_label(self) -> Any:
        """The positive class in the user's own labels, or None."""
        return None if self.positive is None else np.asarray(self.classes).tolist()[self.positive]

    @property
    def is_positive(self) -> NDArray[np.bool_]:
        """Which bags are of the positive class or, where there is none, of the last class."""
        return self.targets == self.scored_class

    @property
    def scored_class(self) -> int:
        return int(self.targets.max()) if self.positive is None else self.positive

    @property
    def detection_title(self) -> str:
        """What to call the vertical axis of a ROC curve, which says whose curve it is."""
        if self.positive is None and len(np.unique(self.targets)) > 2:
            return "detection rate, mean over the classes"
        return f"detection rate of {str(self.decode(np.asarray(self.scored_class)))!r}"

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @property
    def noun(self) -> str:
        return "bag" if self.on_bags else "row"

    def decode(self, codes: NDArray) -> NDArray:
        return codes if self.classes is None else self.classes[codes]

    def unit_counts(self) -> NDArray[np.int64]:
        """Return how many independent units hold each class."""
        pairs = np.unique(self.targets * len(self.targets) + self.units)
        return np.bincount(pairs // len(self.targets))

    def split(self, n_folds: int, random_state: Any) -> Trial:
        """Deal the bags into at most `n_folds` stratified folds, keeping each group whole."""
        check_option("n_folds", n_folds, (Whole(2),))
        seed = draw_seed(random_state) % 2**32
        counts = [self.n_units] * 2 if self.classes is None else self.unit_counts()
        n_folds = min(n_folds, int(np.sort(counts)[-2]))  # A fold with one class tests little.
        if n_folds < 2:
            raise self._too_few()
        folds = self._deal(n_folds, seed)
        trial = replace(self, folds=np.unique(folds, return_inverse=True)[1], seed=seed)
        if self.classes is not None:
            trial._check_training_classes()
        return trial

    def _deal(self, n_folds: int, seed: int) -> NDArray[np.int64]:
        """Return each bag's fold. Few groups are balanced by size; many are dealt like bags."""
        if self.groups is not None and self.n_units <= _FEW_GROUPS:
            return self._balanced(n_folds, seed)
        strata = np.zeros(self.n_units, int)
        if self.classes is not None:  # A unit of several classes counts as its rarest.
            rarest_last = np.argsort(-np.bincount(self.targets)[self.targets], kind="stable")
            strata[self.units[rarest_last]] = self.targets[rarest_last]
        # Classes go in order of appearance, so that renaming them leaves the folds as they are.
        _, first, strata = np.unique(strata, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(seed).random(len(strata)), first[strata]))
        return np.argsort(order)[self.units] % n_folds

    def _balanced(self, n_folds: int, seed: int) -> NDArray[np.int64]:
        from sklearn import model_selection  # It takes longer to import than a small fit takes.

        regression, folds = self.classes is None, np.empty_like(self.units)
        kind = model_selection.GroupKFold if regression else model_selection.StratifiedGroupKFold
        splitter = kind(n_folds, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About rare classes.
            for fold, (_, test) in enumerate(splitter.split(folds, self.targets, self.units)):
                folds[test] = fold
        return folds

    def check_bags(self, bags: Bags) -> None:
        """Refuse bags other than those of the trial, or in another order."""
        if len(bags) != len(self.ids):
            raise MifuzzyError(
                f"The evaluation is for {len(self.ids):,} bags, but X has {len(bags):,}."
            )
        if (bags.ids != self.ids).any():
            raise MifuzzyError(
                f"The evaluation is for the bags {first_few(self.ids, 3)}, but X has "
                f"{first_few(bags.ids, 3)}. Give both the same bags, in the same order."
            )

    def splits(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Yield the positions of the training bags and of the test bags of each fold."""
        for fold in range(self.n_folds):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)

    @property
    def n_folds(self) -> int:
        return 0 if self.folds is None else int(self.folds.max()) + 1

    def __str__(self) -> str:
        text = f"{len(self.targets):,} {self.noun}s"
        if self.groups is not None:
            text += f" in {self.groups.max() + 1:,} groups"
        if self.folds is not None:
            kept = "" if self.groups is None else " by group"
            text = f"{self.n_folds}-fold cross-validation{kept} on {text}"
            if self.n_units < len(self.units if self.group_names is None else self.group_names):
                text += ", with copies kept together"
        if self.positive is not None:
            text += f", positive class {str(self.positive_label)!r}"
        return text

    def _check_training_classes(self) -> None:
        classes = np.asarray(self.classes)
        seen = np.array(
            [np.bincount(self.targets[train], None, len(classes)) > 0 for train, _ in self.splits()]
        )
        if seen.sum(axis=1).min() < 2:
            raise self._too_few()
        if not seen.all():
            warn(
                f"Class {first_few(classes[~seen.all(axis=0)])} lies in one fold only, so it is "
                "tested on a model that never saw it. That lowers every mean over the classes."
            )

    def _too_few(self) -> TooFewToSplit:
        unit = self.noun if self.groups is None else "group"
        need = "" if self.classes is None else " for each of two classes"
        return TooFewToSplit(
            f"Cross-validation needs at least two {unit}s{need} that are not copies of each other."
        )


def check_rate(false_alarm_rate: float) -> None:
    """Refuse a false-alarm rate that is not a share, such as 5 for 5%."""
    check_option("false_alarm_rate", false_alarm_rate, (Number(0, 1, strict=True),))


def _positive_position(classes: NDArray, pos_label: Any) -> int | None:
    label = settled_positive(classes) if pos_label is None else match_label(pos_label, classes)
    return None if label is None else classes.tolist().index(label)
