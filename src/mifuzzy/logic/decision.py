"""How a system's outputs become class probabilities and a predicted class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.logic.fields import finite, store
from mifuzzy.logic.norms import check_choice
from mifuzzy.logic.rules import Label, checked_label


@dataclass(frozen=True)
class Decision:
    """The step from raw outputs to classes. A class's score is ``bias + slope * raw``.

    Parameters
    ----------
    name : str
        What is decided, such as the label's column.
    classes : tuple of labels
    link : {"softmax", "normalize"}
        How scores become probabilities. "normalize" divides them by their sum, counting a
        negative score as 0; if all are 0, the classes are equally probable.
    bias, slope : one float for each class, optional
        By default 0 and 1.
    sources : one output's name or None for each class, optional
        For Mamdani and Sugeno systems, the output that is each class's raw value (None: 0).
        Classifier rules need none: their raw value is the aggregate of the votes.
    threshold : float, optional
        Predict `positive` when its probability is at least this, and else the most probable
        of the other classes.
    positive : label, optional

    Examples
    --------
    >>> alarm = Decision("scan", ("clear", "mine"), threshold=0.2, positive="mine")
    >>> alarm.predictions(np.array([[0.9, 0.1], [0.7, 0.3]])).tolist()
    ['clear', 'mine']
    """

    name: str
    classes: tuple[Label, ...]
    link: str = "softmax"
    bias: tuple[float, ...] = ()
    slope: tuple[float, ...] = ()
    sources: tuple[str | None, ...] = ()
    threshold: float | None = None
    positive: Label | None = None

    def __post_init__(self) -> None:
        check_choice("link", self.link, ["softmax", "normalize"])
        store(
            self,
            classes=tuple(map(checked_label, self.classes)),
            bias=tuple(finite(value, "Each bias") for value in self.bias),
            slope=tuple(finite(value, "Each slope") for value in self.slope),
            sources=tuple(self.sources),
        )
        count = len(self.classes)
        if not count or len(set(self.classes)) < count:
            raise MifuzzyError(f"{self.name!r} needs classes, each listed once.")
        for name in ("bias", "slope", "sources"):
            if len(getattr(self, name)) not in (0, count):
                raise MifuzzyError(
                    f"The {name} of {self.name!r} needs {count} values, one a class."
                )
        if self.positive is not None:
            store(self, positive=self.classes[self.position(self.positive)])
        if self.threshold is not None:
            store(self, threshold=finite(self.threshold, "The threshold"))
            if self.positive is None or count < 2:
                raise MifuzzyError(
                    "A threshold needs a positive class and at least one other. Set `positive` to "
                    f"one of {first_few(self.classes)}."
                )
            if not 0 <= self.threshold <= 1 + 1e-9:  # Just above 1 means never.
                raise MifuzzyError(f"The threshold must be from 0 to 1, not {self.threshold}.")

    def position(self, label: Label) -> int:
        """Return the column of a class."""
        if label not in self.classes:
            raise MifuzzyError(
                f"{self.name!r} has no class {label!r}, only {first_few(self.classes)}."
                + suggest(str(label), (str(c) for c in self.classes if str(c) != str(label)))
            )
        return self.classes.index(label)

    def scores(self, raw: NDArray) -> NDArray:
        """Return the class scores of raw values, both of shape (n, n_classes)."""
        scores = np.multiply(raw, self.slope or 1.0, dtype=float)
        scores += self.bias or 0.0
        return scores

    def probabilities(self, scores: NDArray) -> NDArray:
        """Return the probabilities of class scores, both of shape (n, n_classes)."""
        by_class = np.array(scores.T, dtype=float, order="C")  # NumPy is slow along short rows.
        if self.link == "softmax":
            by_class -= by_class.max(axis=0)
            np.exp(by_class, out=by_class)
        else:
            np.maximum(by_class, 0.0, out=by_class)
            by_class += ~by_class.any(axis=0)
        total = by_class[0].copy()
        for row in by_class[1:]:  # In one order, however many rows there are.
            total += row
        by_class /= total
        return np.ascontiguousarray(by_class.T)

    def choose(self, probabilities: NDArray) -> NDArray:
        """Return the column of the predicted class for each row of probabilities."""
        if self.threshold is None or self.positive is None:
            if len(self.classes) == 2:  # NumPy is slow along short rows.
                return (probabilities[:, 1] > probabilities[:, 0]).astype(np.intp)
            return probabilities.argmax(axis=1)
        positive, ranked = self.position(self.positive), probabilities.copy()
        ranked[:, positive] = np.where(ranked[:, positive] >= self.threshold, 2.0, -1.0)
        return ranked.argmax(axis=1)

    def predictions(self, probabilities: NDArray) -> NDArray:
        """Return the predicted label for each row of probabilities, or None where they are NaN."""
        labels, empty = self.labels(self.choose(probabilities)), np.isnan(probabilities[:, 0])
        return np.where(empty, None, labels.astype(object)) if empty.any() else labels  # type: ignore[call-overload]

    def labels(self, columns: NDArray) -> NDArray:
        """Return the labels of class columns."""
        mixed = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, dtype=object if mixed else None)[columns]
