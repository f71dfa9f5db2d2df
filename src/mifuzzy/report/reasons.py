"""Why this bag: its rules' contributions, their conditions' truths, and its instances' scores.

The more bags there are, the less each keeps, so that the file stays small. `why.js` reads a bag as
``[base, total, reasons, size, instances, marks]``, where a reason is ``[rule, strength,
contribution, witness, conditions]``, a condition is ``[position, percent true, value]`` and an
instance is ``[position, score, caption, picture]``.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.evaluation.conditions import SHORT_RULE
from mifuzzy.evaluation.effects import classes_spoken_for, conclusion_phrases, holding_strengths
from mifuzzy.evaluation.examples import captions, has_captions, value_text
from mifuzzy.evaluation.subject import Subject
from mifuzzy.inference.engine.firing import runs_of
from mifuzzy.inference.explanation import Explanation
from mifuzzy.inference.showing import condition_truths
from mifuzzy.logic.printing import format_condition, rule_phrases
from mifuzzy.logic.quantifiers import OnAverage, Some
from mifuzzy.logic.rules import Rule
from mifuzzy.report.learned import spoken
from mifuzzy.report.listing import rounded
from mifuzzy.report.pictures import Thumbnails

MOST_FILTERS = 500  # The rules by which the list can be narrowed.
# For all the bags together, then the least and the most for one.
_REASONS, _CONDITIONS = (30_000, 2, 12), (30_000, 3, 8)
_INSTANCES = (80_000, 3, 40)
_CAPTION_CHARACTERS, _CAPTION_LENGTH = 800_000, (40, 300)
_PICTURES, _BAGS_A_PICTURE = 800, 15  # The room for pictures, and the bags that take that of one.
_ROWS_AT_ONCE, _SCORES_AT_ONCE = 4096, 2**22


class Reasons:
    """Gathers what the page says of the first `count` bags, a run of them at a time."""

    def __init__(
        self, subject: Subject, count: int, shown: int | None, pictures: Thumbnails
    ) -> None:
        self._subject, self._system, self._count = subject, subject.system, count
        self._shown, self._pictures = shown, pictures
        self._thresholds = holding_strengths(self._system)
        self._columns = {v.name: column for column, v in enumerate(self._system.inputs)}
        self._bags: list[list] = []
        self._conditions: dict[int, dict[int, str]] = {}
        self._holds: list[NDArray] = []

    def add(self, first: int, why: Explanation) -> None:
        bags = self._subject.bags
        if len(why) < len(bags):
            bags = bags[first : first + len(why)]
        numbers, signs = self._telling_rules(first, why), self._signs(why)
        strengths, amounts, witnesses = (
            np.take_along_axis(values, numbers, axis=1)
            for values in (why.strengths, why.contributions * signs[:, None], why.witnesses)
        )
        conditions = self._condition_truths(bags, numbers, witnesses)
        parts = [
            numbers.ravel().tolist(),
            rounded(strengths.ravel(), 3),
            rounded(amounts.ravel(), 4),
        ]
        flat = list(zip(*parts, witnesses.ravel().tolist(), conditions, strict=True))
        step = numbers.shape[1]
        self._bags += zip(  # type: ignore[arg-type]
            rounded(why.base * signs, 6),
            rounded(why.scores * signs, 6),
            (flat[bag * step : (bag + 1) * step] for bag in range(len(why))),
            bags.sizes.tolist(),
            self._instances(first, bags, why, witnesses),
            list(map(_marks, why.far, why.unseen, why.gaps, strict=True)),
            strict=True,
        )
        self._holds.append(why.strengths[:, :MOST_FILTERS] >= self._thresholds[:MOST_FILTERS])

    def result(self) -> dict[str, Any]:
        """Return the bags, the rules that they cite, and where each of the first rules holds."""
        holds = np.concatenate(self._holds).T
        return {
            "bags": self._bags,
            "rules": {n: self._about(n, own) for n, own in self._conditions.items()},
            "holds": [np.packbits(row).tobytes().hex() for row in holds],
            "pictures": self._pictures.addresses,
        }

    def _share(self, budget: tuple[int, int, int]) -> int:
        return int(np.clip(budget[0] // self._count, *budget[1:]))

    def _signs(self, why: Explanation) -> NDArray:
        """Of two classes, speak always of the one that is shown, whichever is predicted."""
        decision = self._system.decision
        if decision is None or self._shown is None or len(decision.classes) != 2:
            return np.ones(len(why))
        return np.where(decision.choose(np.asarray(why.probabilities)) == self._shown, 1.0, -1.0)

    def _telling_rules(self, first: int, why: Explanation) -> NDArray:
        """Return each bag's leading rule, the nearest miss for its true class, and the largest."""
        numbers, nearness = np.arange(len(self._thresholds)), why.strengths / self._thresholds
        priority = 2 * (numbers == why.rule[:, None])
        y, decision = self._subject.y, self._system.decision
        if y is not None and decision is not None and len(numbers):
            labels = y[first : first + len(why), None]
            missed = labels != decision.choose(np.asarray(why.probabilities))[:, None]
            own = missed & (labels == classes_spoken_for(self._system))
            priority += own & (numbers == np.where(own, nearness, -1).argmax(axis=1)[:, None])
        order = np.lexsort((-nearness, -np.abs(why.contributions), -priority))
        return order[:, : self._share(_REASONS)]

    def _condition_truths(self, bags: Bags, numbers: NDArray, witnesses: NDArray) -> list[list]:
        """Return each reason's least true conditions, the worst first, at its witness."""
        found: list[list] = [[] for _ in range(numbers.size)]
        rows = (bags.offsets[:-1, None] + witnesses).ravel()
        for number in np.unique(numbers).tolist():
            self._conditions.setdefault(number, {})
            cited = np.flatnonzero(numbers == number)
            for start in range(0, len(cited), _ROWS_AT_ONCE):
                places = cited[start : start + _ROWS_AT_ONCE]
                listed = self._least_true(number, bags.take(rows[places]))
                for place, own in zip(places.tolist(), listed, strict=False):
                    found[place] = own
        return found

    def _least_true(self, number: int, instances: NDArray) -> list[list]:
        conditions, inputs = self._system.rules[number].conditions, self._system.inputs
        if not conditions:
            return []
        columns = [self._columns[condition.variable] for condition in conditions]
        truths = condition_truths(self._system, number, instances)
        worst = np.argsort(truths, axis=1, kind="stable")[:, : self._share(_CONDITIONS)]
        for position in np.unique(worst).tolist():
            self._conditions[number][position] = spoken([format_condition(conditions[position])])
        percents = np.rint(100 * np.take_along_axis(truths, worst, axis=1)).astype(int)
        cells = np.take_along_axis(instances, np.array(columns)[worst], axis=1)
        return [
            [(at, p, value_text(inputs[columns[at]], x)) for at, p, x in zip(*row, strict=True)]
            for row in zip(worst.tolist(), percents.tolist(), cells.tolist(), strict=True)
        ]

    def _instances(
        self, first: int, bags: Bags, why: Explanation, witnesses: NDArray
    ) -> list[list]:
        """Return each bag's witnesses and then its highest-scoring instances."""
        listed: list[list[list]] = []
        room, decision = self._share(_INSTANCES), self._system.decision
        if decision is None or self._shown is not None:
            scored = np.full(len(bags), self._shown or 0)
        else:
            scored = decision.choose(np.asarray(why.probabilities))
        for start, stop in runs_of(bags.offsets, _SCORES_AT_ONCE, len(bags)):
            run = bags if stop - start == len(bags) else bags[start:stop]
            columns = np.repeat(scored[start:stop], run.sizes)
            scores = self._system.instance_scores(run)[np.arange(run.n_instances), columns]
            kept = []
            for own, named in zip(
                np.split(scores, run.offsets[1:-1]), witnesses[start:stop].tolist(), strict=True
            ):
                best = np.argsort(-own, kind="stable")[:room].tolist()
                kept.append(list(dict.fromkeys(named + best))[: max(room, len(set(named)))])
            rows = np.repeat(run.offsets[:-1], list(map(len, kept))) + np.concatenate(kept)
            values = iter(rounded(scores[rows], 4 if decision is None else 2))
            listed += [[[position, next(values)] for position in own] for own in kept]
        self._add_captions(first, listed)
        return listed

    def _add_captions(self, first: int, listed: list[list[list]]) -> None:
        """Describe as many of each bag's listed instances as there is room for."""
        bags = self._subject.bags
        if not (has_captions(bags) or self._pictures):
            return
        room = _CAPTION_CHARACTERS // self._count
        length = int(np.clip(room, *_CAPTION_LENGTH))
        some = self._subject.sample_rows
        lengths = list(map(len, captions(bags, some[:: 1 + len(some) // 200], length)))
        n_each = max(1, int(room / (1 + np.mean(lengths))))
        chosen = [
            (rank, bags.offsets[first + bag] + entry[0], entry)
            for bag, entries in enumerate(listed)
            for rank, entry in enumerate(entries[:n_each])
        ]
        texts = captions(bags, np.array([row for _, row, _ in chosen]), length)
        for (_, _, entry), text in zip(chosen, texts, strict=True):
            entry.append(text)
        for _, row, entry in sorted(chosen, key=lambda item: item[0]) if self._pictures else ():
            if len(self._pictures.addresses) >= _PICTURES - self._count // _BAGS_A_PICTURE:
                break
            entry.append(self._pictures.number(row))

    def _about(self, number: int, conditions: dict[int, str]) -> dict[str, Any]:
        rule = self._system.rules[number]
        premise, usual = rule_phrases(rule, SHORT_RULE)[0], rule.usual_strength
        return {
            "then": spoken(conclusion_phrases(self._system, rule)),
            "usual": None if usual is None else usual * rule.weight,
            "isLong": len(rule.conditions) > SHORT_RULE,
            "text": "" if _is_conjunction(rule) else spoken(premise),
            "size": len(rule.conditions),
            "conditions": conditions,
            "threshold": min(float(self._thresholds[number]), 2.0),
            "pooling": _pooling(rule),
        }


def _marks(far: tuple[str, ...], unseen: tuple[str, ...], gaps: tuple[str, ...]) -> str:
    """Say what in a bag is unlike anything in training."""
    kinds = {
        "is far outside what the model was fitted on": far,
        "has a value that the model never saw": unseen,
        "is empty, as it never was in training, so there is no answer": gaps,
    }
    return "; ".join(f"{name} {what}" for what, names in kinds.items() for name in names[:3])


def _is_conjunction(rule: Rule) -> bool:
    return rule.parts == rule.conditions


def _pooling(rule: Rule) -> str:
    """Say why the witness stands for the bag."""
    if isinstance(rule.quantifier, OnAverage):
        return "The rule averages over all the instances. The most telling one is"
    if rule.quantifier is None or isinstance(rule.quantifier, Some):
        return "It fits best on"
    return "The rule needs several instances. The weakest of those that it needs is"
