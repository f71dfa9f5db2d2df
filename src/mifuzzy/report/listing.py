"""The report's list of bags and its count of mistakes, as plain values.

A column is a dict with a `title` and `values`, and optionally `labels` (the values are positions in
them), `decimals` and `by_size` (it sorts without signs). The scripts know it by its key.
"""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from mifuzzy.bags import Bags
from mifuzzy.evaluation.effects import classes_spoken_for
from mifuzzy.evaluation.examples import bag_noun, number_text
from mifuzzy.evaluation.subject import Subject
from mifuzzy.inference.showing import featured_class
from mifuzzy.logic.printing import rule_title
from mifuzzy.logic.rounding import round_significant

if TYPE_CHECKING:
    from mifuzzy.evaluation import Evaluation

Columns = dict[str, dict[str, Any]]
_LARGEST_ERRORS = 10


def shown_class(subject: Subject, evaluation: "Evaluation | None") -> int | None:
    """Return the class whose probability to show, or None to show that of each prediction."""
    decision = subject.system.decision
    named = None if evaluation is None else evaluation.trial.positive_label
    if decision is None or (named is decision.positive is None and len(decision.classes) > 2):
        return None
    return featured_class(decision, named)


def list_bags(
    subject: Subject,
    answers: NDArray,
    leading: NDArray,
    held_out: "Evaluation | None",
    shown: int | None,
) -> Columns:
    """Return the columns for the first bags, given their probabilities or outputs."""
    bags, system, count = subject.bags, subject.system, len(answers)
    columns: Columns = {"id": {"title": bag_noun(bags), "values": _ids(bags)[:count]}}
    if system.decision is None:
        columns |= _number_columns(subject, answers, held_out)
    else:
        columns |= _class_columns(subject, answers, held_out, shown)
    titles = [rule_title(*pair) for pair in enumerate(system.rules)]
    reasons = leading
    if system.decision is not None and titles:  # Another class's rule is a reason by its weakness.
        spoken_for = classes_spoken_for(system)[leading]
        fails = (leading >= 0) & (spoken_for >= 0) & (spoken_for != system.decision.choose(answers))
        reasons, titles = leading + len(titles) * fails, titles + [f"{t} is weak" for t in titles]
    values = [None if number < 0 else number for number in reasons.tolist()]
    return columns | {"reason": {"title": "main reason", "values": values, "labels": titles}}


def count_mistakes(columns: Columns, key: str) -> list[dict[str, Any]]:
    """Return a row for each label: how many bags have it, and what the wrong ones were called."""
    labels = columns["label"]["labels"]
    pairs = zip(columns["label"]["values"], columns[key]["values"], strict=True)
    counts = Counter(pairs)
    rows = []
    for code in sorted({truth for truth, _ in counts}):
        own = {called: n for (truth, called), n in counts.most_common() if truth == code}
        wrong = [
            {"code": called, "label": "nothing" if called is None else labels[called], "count": n}
            for called, n in own.items()
            if called != code
        ]
        total, right = sum(own.values()), own.get(code, 0)
        rows.append(
            {"code": code, "label": labels[code], "total": total, "right": right, "wrong": wrong}
        )
    return rows


def largest_errors(columns: Columns) -> list[dict[str, Any]]:
    """Return the bags whose numbers are furthest off: held out, if there are such predictions."""
    keys = ("held", "held-error") if "held" in columns else ("output-0", "error")
    sizes = np.nan_to_num(np.abs(np.array(columns[keys[1]]["values"], float)), nan=np.inf)
    return [
        {
            "bag": bag,
            "id": str(columns["id"]["values"][bag]),
            "cells": [_text(columns[key]["values"][bag]) for key in ("label", *keys)],
        }
        for bag in np.argsort(-sizes, kind="stable")[:_LARGEST_ERRORS].tolist()
    ]


def rounded(values: NDArray, digits: int) -> list[float | None]:
    """Return significant digits, but never fewer than the whole part has. JSON has no NaN."""
    return [
        (round(value) if 10**digits <= abs(value) < 2**53 else round_significant(value, digits))
        if math.isfinite(value)
        else None
        for value in values.tolist()
    ]


def _text(value: float | None) -> str:
    return "none" if value is None else number_text(value, 6)


def _ids(bags: Bags) -> list[Any]:
    """Return text, or whole numbers that JavaScript holds exactly, which sort faster."""
    exact = bags.ids.dtype.kind in "iu" and np.abs(bags.ids).max() < 2**53
    return bags.ids.tolist() if exact else list(map(str, bags.ids.tolist()))


def _class_columns(
    subject: Subject, probabilities: NDArray, held_out: "Evaluation | None", shown: int | None
) -> Columns:
    decision, count = subject.system.deciding, len(probabilities)
    labels = list(map(str, subject.classes))
    columns: Columns = {}
    if subject.y is not None:
        title = f"true {decision.name}"
        columns["label"] = {"title": title, "values": subject.y[:count].tolist(), "labels": labels}
    sources = {("called", ""): probabilities}
    if held_out is not None:
        sources["held", "held-out "] = _held_out_probabilities(subject, held_out)[:count]
    title = "probability" if shown is None else f"probability of “{labels[shown]}”"
    for (key, prefix), chances in sources.items():
        called, known = decision.choose(chances), ~np.isnan(chances).any(axis=1)
        values = np.where(known, called, None).tolist()  # type: ignore[call-overload]
        columns[key] = {"title": f"{prefix}prediction", "values": values, "labels": labels}
        own = rounded(chances[np.arange(count), called if shown is None else shown], 4)
        columns[f"{key}-p"] = {"title": prefix + title, "values": own, "decimals": 3}
    return columns


def _held_out_probabilities(subject: Subject, held_out: "Evaluation") -> NDArray:
    """Return them in the model's own columns and, where it has a threshold, on its own scale."""
    from mifuzzy.evaluation.thresholds import held_out_log_odds

    decision, trial = subject.system.deciding, held_out.trial
    columns = [subject.code(label) for label in np.asarray(trial.classes).tolist()]
    chances = np.zeros((len(trial.targets), len(subject.classes)))
    chances[:, columns] = held_out.scores
    refits = all(hasattr(model, "system_") for model in held_out.models or [None])
    if decision.threshold is not None and decision.positive is not None and refits:
        positive = decision.position(decision.positive)
        final = subject.system.probabilities(subject.bags)[:, positive]
        odds = held_out_log_odds(final, held_out, subject.bags, columns.index(positive))
        chances[:, positive] = expit(odds)
    return chances


def _number_columns(subject: Subject, outputs: NDArray, held_out: "Evaluation | None") -> Columns:
    count, columns = len(outputs), {}
    y = None if subject.y is None else subject.y[:count]
    if y is not None:
        columns["label"] = {"title": f"true {subject.target}", "values": rounded(y, 6)}
    for index, (variable, values) in enumerate(zip(subject.system.outputs, outputs.T, strict=True)):
        title = f"predicted {variable.name}" if outputs.shape[1] == 1 else variable.name
        columns[f"output-{index}"] = {"title": title, "values": rounded(values, 6)}
    if y is not None:
        columns["error"] = _errors("error", outputs[:, 0] - y)
    if y is not None and held_out is not None:
        predicted = held_out.predicted[:count]
        columns["held"] = {"title": "held-out prediction", "values": rounded(predicted, 6)}
        columns["held-error"] = _errors("held-out error", predicted - y)
    return columns


def _errors(title: str, errors: NDArray) -> dict[str, Any]:
    return {"title": title, "values": rounded(errors, 3), "by_size": True}
