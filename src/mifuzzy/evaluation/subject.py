"""A model's rules, with the data and the labels on which they are to be described."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.aligning import check_order
from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.evaluation.rule_data import in_classes, rules_and_data
from mifuzzy.inference.reading import matched_bags
from mifuzzy.inference.showing import system_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label
from mifuzzy.runtime.progress import stage

if TYPE_CHECKING:
    from mifuzzy.evaluation.results import Evaluation
    from mifuzzy.inference.explanation import Explanation

_STRENGTHS_AT_ONCE = 2**20
_SAMPLE_VALUES, _SAMPLE_ROWS = 4_000_000, (1000, 50_000)


@dataclass(frozen=True, eq=False, repr=False)
class Subject:
    """A system, bags with one column for each of its inputs, and any labels.

    With classes, `y` holds positions in `classes`: the system's own, then any that it never saw.
    """

    system: FuzzySystem
    bags: Bags
    y: NDArray | None
    classes: tuple[Any, ...]

    @classmethod
    def of(
        cls, model: Any, X: Any, y: ArrayLike | None, evaluation: "Evaluation | None"
    ) -> "Subject":
        """Match the data to the model. Without `y`, the labels are those of the evaluation."""
        inner, X = rules_and_data(model, X)
        system = inner or system_of(model)
        bags = model_bags(model if hasattr(model, "system_") else system, X)
        if evaluation is not None:
            evaluation.trial.check_bags(bags)
            y = evaluation.trial.y if y is None else y
        classes = [] if system.decision is None else list(system.decision.classes)
        if y is None:
            return cls(system, bags, None, tuple(classes))
        check_order(y, "y", None if bags.of_rows else bags.ids, bags.bag_column)
        labels = np.asarray(y).ravel()
        if len(labels) != len(bags):
            raise MifuzzyError(f"y is for {len(labels):,} bags, but X has {len(bags):,}.")
        if system.decision is None:
            return cls(system, bags, labels.astype(float), ())
        distinct, inverse = np.unique(
            labels.astype(str) if labels.dtype == object else labels, return_inverse=True
        )
        classes, codes = in_classes(distinct.tolist(), classes)
        return cls(system, bags, codes[inverse], tuple(classes))

    @property
    def on_bags(self) -> bool:
        return self.bags.n_instances > len(self.bags)

    @property
    def noun(self) -> str:
        return "bag" if self.on_bags else "row"

    @property
    def target(self) -> str:
        """The name of what is predicted."""
        return (self.system.decision or self.system.outputs[0]).name

    def code(self, label: Any) -> int:
        return self.classes.index(match_label(label, self.classes))

    @cached_property
    def sample_rows(self) -> NDArray[np.int64]:
        """The rows of all the instances of small data, or of a random few of large."""
        total = self.bags.n_instances
        count = min(total, int(np.clip(_SAMPLE_VALUES // self.bags.n_features, *_SAMPLE_ROWS)))
        return np.sort(np.random.default_rng(0).choice(total, count, replace=False))

    @cached_property
    def sample(self) -> NDArray:
        return self.bags.take(self.sample_rows)

    def explanations(self, n_jobs: int | None = None) -> Iterator[tuple[int, "Explanation"]]:
        """Explain runs of bags, and yield each after the position of its first."""
        total = len(self.bags)
        n_runs = -(-total * max(len(self.system.rules), 1) // _STRENGTHS_AT_ONCE)
        cuts = np.linspace(0, total, n_runs + 1).astype(int).tolist()
        for first, stop in pairwise(cuts):
            with stage(first / total, stop / total, "describing the rules"):
                run = self.bags if n_runs == 1 else self.bags[first:stop]
                why = self.system.explain(run, n_jobs)
            yield first, why


def model_bags(model: Any, X: Any) -> Bags:
    """Return the data with a column for each input, refusing rows where a model needs bags."""
    bags = matched_bags(X, system_of(model))
    if bags.of_rows and hasattr(model, "record_") and model.record_.on_bags:
        raise MifuzzyError(
            "The model was fitted on bags, and a 2-D table is read as single rows. Give one bag as "
            "[table], or make bags with Bags.from_frame."
        )
    return bags


def quietly() -> AbstractContextManager:
    """For a second look at data whose warnings were given at the first."""
    return warnings.catch_warnings(action="ignore", category=MifuzzyWarning)
