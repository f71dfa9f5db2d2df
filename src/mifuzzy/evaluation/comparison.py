"""Evaluations of several methods on the same folds, as one table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from itertools import zip_longest
from math import nan
from textwrap import wrap

from mifuzzy.errors import suggest
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.tables import aligned

TOLD_THE_TRUTH = "Mamdani, instance labels"
_SHOWN_FEATURES = 5
_NAME_WIDTH, _COLUMN_WIDTH = 24, 9


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Evaluations of several methods on the same folds. Index it by a method's name.

    Attributes
    ----------
    learners, baselines : tuple of Evaluation
    features : tuple of Evaluation
        Each feature alone, best first. That order is hindsight: the baseline "best single
        feature" chooses its feature on each training fold.
    """

    learners: tuple[Evaluation, ...]
    baselines: tuple[Evaluation, ...] = ()
    features: tuple[Evaluation, ...] = ()

    @property
    def shown(self) -> tuple[Evaluation, ...]:
        """The learners, the baselines and the first few features, as displays list them."""
        few = [_alone(feature) for feature in self.features[:_SHOWN_FEATURES]]
        return (*self.learners, *self.baselines, *few)

    @property
    def n_unshown(self) -> int:
        """How many single features `shown` leaves out."""
        return len(self.features[_SHOWN_FEATURES:])

    @property
    def curves(self) -> tuple[Evaluation, ...]:
        """The methods whose ROC curves are worth drawing: not the constant guess, which is last."""
        return (*self.learners, *self.baselines[:-1])

    def __iter__(self) -> Iterator[Evaluation]:
        return iter((*self.learners, *self.baselines, *self.features))

    def __getitem__(self, name: str) -> Evaluation:
        for result in self:
            if result.name == name:
                return result
        raise KeyError(f"There is no method {name!r}.{suggest(name, (r.name for r in self))}")

    def to_columns(self) -> dict[str, list]:
        """Return a table with a row for every method: each metric, and the ends of its interval."""
        results = [*self.learners, *self.baselines, *map(_alone, self.features)]
        columns: dict[str, list] = {"method": [result.name for result in results]}
        for metric in results[0].metrics | results[0].instance_metrics:
            known = (result.metrics | result.instance_metrics for result in results)
            parts = zip(*(own.get(metric, (nan,) * 3) for own in known), strict=True)
            for suffix, part in zip(("", "_low", "_high"), parts, strict=True):
                columns[metric + suffix] = list(part)
        return columns

    def __repr__(self) -> str:
        titles = [wrap(title, _COLUMN_WIDTH) for title in self.learners[0].titles]
        rows = [["", *line] for line in zip_longest(*titles, fillvalue="")]
        for result in self.shown:
            estimates = result.metrics.values()
            names = [
                *wrap(result.name, _NAME_WIDTH, subsequent_indent="  "),
                *wrap(result.size, _NAME_WIDTH, initial_indent="  ", subsequent_indent="  "),
            ]
            cells = ([estimate.value_text, estimate.brief_interval] for estimate in estimates)
            rows += map(list, zip_longest(names, *cells, fillvalue=""))
        lines = [self.learners[0].heading, "", *aligned(rows), *self._footnote()]
        if instance_rows := self.instance_rows():
            lines += ["", *aligned(instance_rows)]
        for result in self.learners:
            if group_rows := result.group_rows():
                lines += ["", f"{result.name}, by group", *aligned(group_rows, indent="  ")]
        return "\n".join(lines)

    def instance_rows(self) -> list[list[str]]:
        """Return the instance metrics as text under their titles, or nothing if there are none."""
        judged = {r.name: dict(r.instance_figures) for r in self.shown if r.instance_metrics}
        titles = list(dict.fromkeys(title for own in judged.values() for title in own))
        rows = [[name, *(str(own.get(t, "-")) for t in titles)] for name, own in judged.items()]
        return [["", *titles], *rows] if rows else []

    def _repr_html_(self) -> str:
        first = self.learners[0]
        rows = [("method", "size", *first.titles)]
        rows += [(r.name, r.size, *map(str, r.metrics.values())) for r in self.shown]
        body = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip_longest(["th"], rows, fillvalue="td")
        )
        caption = escape(". ".join([first.heading, *self._footnote()]))
        return f"<table><caption>{caption}</caption>{body}</table>"

    def _footnote(self) -> list[str]:
        if not self.n_unshown:
            return []
        return [f"Of {len(self.features)} single features, these {_SHOWN_FEATURES} did best."]


def _alone(feature: Evaluation) -> Evaluation:
    return replace(feature, name=f"{feature.name} alone")
