"""The data behind the report's list of bags, as plain values for `bags.js`.

A column is a dict with a `title` and `values`, and optionally `labels` (the values are positions in
them), `decimals`, `headline` (repeated above the fired rules) and `judged` (against the label).
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.inference.explanation import Explanation
from mifuzzy.inference.showing import featured_class
from mifuzzy.labels import match_label
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.printing import rule_phrases
from mifuzzy.logic.rounding import round_significant
from mifuzzy.logic.rules import Rule
from mifuzzy.logic.system_text import SHOWN_CONDITIONS

if TYPE_CHECKING:
    from mifuzzy.evaluation import Evaluation

Column = dict[str, Any]

_FIRED = 0.005  # A weaker rule is listed only if it leads.
_FIRED_IN_ALL = 32_000  # Shared among the bags, which keeps the file small.
_FIRED_A_BAG = (3, 50)
_FEW_BAGS = 3000  # With more, fewer of each witness's values are kept.
_SHOWN_OUTPUTS = 4


def list_bags(
    bags: Bags, why: Explanation, y: NDArray | None, held_out: "Evaluation | None"
) -> dict[str, Any]:
    """Describe each of `bags`, which are the first of those that the other arguments describe."""
    decision = why.system.decision
    first = [{"title": bags.bag_column or ("row" if bags.of_rows else "bag"), "values": _ids(bags)}]
    if y is not None:
        first.append(_label_column(y[: len(bags)], decision, bags.label_column or "label"))
    if decision is None:
        scores = _number_columns(why, held_out, len(bags))
    else:
        scores = _class_columns(why, decision, held_out, len(bags), judged=y is not None)
    last = [{"title": "rule", "values": _optional(why.rule[: len(bags)])}]
    on_bags = bags.n_instances > len(bags)
    if on_bags:
        last.append({"title": "instance", "values": _optional(why.instance[: len(bags)])})
    fired, counts = _fired(bags, why)
    rules = why.system.rules
    return {
        "columns": [*first, *scores, *last],
        "sort": len(first) + (decision is not None),
        "truth": first[1]["values"] if y is not None and decision is not None else None,
        "onBags": on_bags,
        "fired": fired,
        "counts": counts,
        "rules": {
            number: {
                "phrases": rule_phrases(rules[number], SHOWN_CONDITIONS),
                "features": _features(rules[number], len(bags)),
            }
            for number in {entry[0] for entries in fired for entry in entries}
        },
    }


def _ids(bags: Bags) -> list[Any]:
    """Return text, or whole numbers that JavaScript holds exactly, which sort faster."""
    exact = bags.ids.dtype.kind in "iu" and np.abs(bags.ids).max() < 2**53
    return bags.ids.tolist() if exact else list(map(str, bags.ids.tolist()))


def _label_column(y: NDArray, decision: Decision | None, title: str) -> Column:
    if decision is None:
        return {"title": title, "values": _rounded(y.astype(float), 5), "headline": True}
    return _coded(title, y, decision, headline=True)


def _coded(title: str, labels: NDArray, decision: Decision, **options: Any) -> Column:
    listed = labels.tolist()
    codes = {
        label: decision.position(match_label(label, decision.classes)) for label in set(listed)
    }
    values = [codes[label] for label in listed]
    return {"title": title, "values": values, "labels": list(map(str, decision.classes)), **options}


def _class_columns(
    why: Explanation, decision: Decision, held_out: "Evaluation | None", count: int, judged: bool
) -> list[Column]:
    positive = _positive(decision, held_out)
    title = "probability" if positive is None else f"p({decision.classes[positive]})"
    sources = [("", why.predictions, why.probabilities)]
    if held_out is not None:
        known = [
            decision.position(match_label(c, decision.classes))
            for c in np.asarray(held_out.trial.classes)
        ]
        scores = np.zeros((len(held_out.predicted), len(decision.classes)))
        scores[:, known] = held_out.scores
        sources.append(("held-out ", held_out.predictions, scores))
    columns = []
    for prefix, predictions, probabilities in sources:
        column = _coded(
            f"{prefix}prediction", predictions[:count], decision, judged=judged, headline=not prefix
        )
        shown = np.asarray(probabilities)[
            np.arange(count), column["values"] if positive is None else positive
        ]
        values = _rounded(shown, 5)
        columns += [
            column,
            {"title": prefix + title, "values": values, "decimals": 3, "headline": not prefix},
        ]
    return columns


def _positive(decision: Decision, held_out: "Evaluation | None") -> int | None:
    """Return the class whose probability to list, or None to list that of each prediction."""
    named = None if held_out is None else held_out.trial.positive_label
    several = named is None and decision.positive is None and len(decision.classes) > 2
    return None if several else featured_class(decision, named)


def _number_columns(why: Explanation, held_out: "Evaluation | None", count: int) -> list[Column]:
    named = list(zip((v.name for v in why.system.outputs), why.outputs.T, strict=True))[
        :_SHOWN_OUTPUTS
    ]
    if len(named) == 1:
        named = [(f"predicted {named[0][0]}", named[0][1])]
    columns: list[Column] = [
        {"title": title, "values": _rounded(values[:count], 5), "headline": True}
        for title, values in named
    ]
    if held_out is not None:
        columns.append(
            {"title": "held-out prediction", "values": _rounded(held_out.predicted[:count], 5)}
        )
    return columns


def _fired(bags: Bags, why: Explanation) -> tuple[list[list[list]], list[int]]:
    """Return each bag's fired rules, the leading one first, and how many fired in all."""
    count = len(bags)
    strengths, contributions = why.strengths[:count], why.contributions[:count]
    leads = np.arange(strengths.shape[1]) == why.rule[:count, None]
    fired = (strengths >= _FIRED) | leads
    order = np.lexsort((-strengths, -np.abs(contributions), ~leads, ~fired))
    order = order[:, : int(np.clip(_FIRED_IN_ALL // count, *_FIRED_A_BAG))]
    owners, places = np.nonzero(np.take_along_axis(fired, order, axis=1))
    numbers = order[owners, places]
    witnesses = why.witnesses[owners, numbers]
    rows = bags.offsets[owners] + witnesses
    entries = zip(
        numbers.tolist(),
        _rounded(strengths[owners, numbers], 3),
        _rounded(contributions[owners, numbers], 3),
        witnesses.tolist(),
        _witness_values(bags, why, numbers, rows),
        *_witness_names(why, owners, numbers),
        strict=True,
    )
    by_bag: list[list[list]] = [[] for _ in range(count)]
    for owner, entry in zip(owners.tolist(), entries, strict=True):
        by_bag[owner].append(list(entry))
    return by_bag, fired.sum(axis=1).tolist()


def _features(rule: Rule, n_bags: int) -> list[str]:
    kept = SHOWN_CONDITIONS if n_bags <= _FEW_BAGS else 3
    return list(dict.fromkeys(condition.variable for condition in rule.conditions))[:kept]


def _witness_values(bags: Bags, why: Explanation, numbers: NDArray, rows: NDArray) -> list[list]:
    """Return each witness's values of the first features that its rule names."""
    positions = {variable.name: column for column, variable in enumerate(why.system.inputs)}
    columns = {
        number: np.array(
            [positions[name] for name in _features(why.system.rules[number], len(bags))], int
        )
        for number in set(numbers.tolist())
    }
    return [
        _rounded(bags.read(row, row + 1)[0, columns[number]], 4)
        for number, row in zip(numbers.tolist(), rows.tolist(), strict=True)
    ]


def _witness_names(why: Explanation, owners: NDArray, numbers: NDArray) -> list[Sequence[str]]:
    """Return each witness's name and place in one list, or no list if the bags have neither."""
    parts = []
    if why.witness_names is not None:
        parts.append(list(map(str, why.witness_names[owners, numbers].tolist())))
    if why.witness_coordinates is not None:
        places = np.column_stack([why.witness_coordinates[owners, numbers]]).tolist()
        parts.append(["at " + ", ".join(f"{value:.10g}" for value in place) for place in places])
    return [[" ".join(words) for words in zip(*parts, strict=True)]] if parts else []


def _optional(positions: NDArray) -> list[int | None]:
    return [None if position < 0 else position for position in positions.tolist()]


def _rounded(values: NDArray, digits: int) -> list[float | None]:
    """Return significant digits, but never fewer than the whole part has. JSON has no NaN."""
    return [
        (round(value) if 10**digits <= abs(value) < 2**53 else round_significant(value, digits))
        if math.isfinite(value)
        else None
        for value in values.tolist()
    ]
