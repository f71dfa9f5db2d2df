"""Putting the report together."""

import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from numpy.typing import ArrayLike

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.atomic import replacing
from mifuzzy.inference.reading import matched_bags
from mifuzzy.inference.showing import system_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.printing import rule_phrases
from mifuzzy.logic.system_text import SHOWN_CONDITIONS, summarize_settings
from mifuzzy.report.listing import list_bags
from mifuzzy.report.quality import SIDE, describe_quality

if TYPE_CHECKING:
    from mifuzzy.evaluation import Comparison, Evaluation

MAX_BAGS = 50_000
MAX_RULES = 500
_CONDITIONS_IN_FULL = 12_000  # Past this many in all, rules are shown abridged only.


def write_report(
    path: str | os.PathLike[str],
    model: Any,
    X: Any,
    *,
    y: ArrayLike | None = None,
    evaluation: "Evaluation | Comparison | None" = None,
    title: str = "mifuzzy report",
    notes: Sequence[object] = (),
) -> None:
    """Write one HTML file that needs no network: rules, metrics, curves and a list of bags.

    The list holds the first 50,000 bags, and the table of rules the first 500.

    Parameters
    ----------
    path : str or path
        The write is atomic.
    model : FuzzySystem or fitted rule learner
    X : bags or a table
    y : array of shape (n_bags,), optional
        True labels, which mark the mistakes.
    evaluation : Evaluation or Comparison, optional
        From `mifuzzy.evaluation`, on the same bags.
    title : str
    notes : list of str
        Paragraphs for the top of the page.
    """
    system = system_of(model)
    bags = matched_bags(X, system.inputs)
    comparison = None if evaluation is None else _as_comparison(evaluation)
    first = None if comparison is None else comparison.learners[0]
    labels = np.asarray(y).ravel() if y is not None else None if first is None else first.trial.y
    if labels is not None and len(labels) != len(bags):
        raise MifuzzyError(f"y is for {len(labels):,} bags, but X has {len(bags):,}.")
    if first is not None:
        first.trial.check_bags(bags)
    listed = bags[:MAX_BAGS] if len(bags) > MAX_BAGS else bags
    why = model.explain(listed)
    held_out = first if first is not None and first.trial.folds is not None else None
    page = _template().render(
        title=title,
        notes=[str(note) for note in ([notes] if isinstance(notes, str) else notes) if note],
        noun="row" if bags.of_rows else "bag",
        rules=_rules(system, why.rule[: len(listed)]),
        unlisted_rules=max(0, len(system.rules) - MAX_RULES),
        settings=summarize_settings(system),
        quality=comparison and describe_quality(comparison),
        side=SIDE,
        listing=list_bags(listed, why, labels, held_out),
        held_out=held_out is not None,
        thresholded=system.decision is not None and system.decision.threshold is not None,
        n_listed=len(listed),
        n_bags=len(bags),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _as_comparison(evaluation: "Evaluation | Comparison") -> "Comparison":
    from mifuzzy.evaluation import Comparison  # Here, so that other reports need no scikit-learn.

    return evaluation if isinstance(evaluation, Comparison) else Comparison((evaluation,))


def _rules(system: FuzzySystem, leading: np.ndarray) -> list[dict[str, Any]]:
    shown = system.rules[:MAX_RULES]
    in_full = sum(len(rule.conditions) for rule in shown) <= _CONDITIONS_IN_FULL
    leads = np.bincount(leading[leading >= 0], minlength=len(shown)).tolist()
    rows = []
    for rule, count in zip(shown, leads, strict=False):
        brief = rule_phrases(rule, SHOWN_CONDITIONS)
        full = rule_phrases(rule) if in_full else brief
        rows.append({"brief": brief, "full": None if full == brief else full, "leads": count})
    return rows


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("mifuzzy.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("report.html")
