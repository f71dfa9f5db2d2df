"""What each rule stands for in some data: where it holds, how often it is right, and examples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.errors import MifuzzyError, counted
from mifuzzy.evaluation.conditions import (
    SHORT_RULE,
    ConditionCard,
    conditions_that_matter,
    percent,
)
from mifuzzy.evaluation.effects import classes_spoken_for, conclusion_phrases, holding_strengths
from mifuzzy.evaluation.examples import bag_noun, captions, number_text
from mifuzzy.evaluation.refits import count_refits
from mifuzzy.evaluation.subject import Subject, quietly
from mifuzzy.logic.printing import format_quantifier, rule_phrases, rule_title
from mifuzzy.logic.quantifiers import Some
from mifuzzy.logic.rules import Rule

if TYPE_CHECKING:
    from mifuzzy.evaluation.results import Evaluation
    from mifuzzy.inference.explanation import Explanation

_MOST_WITNESSES = 300  # Kept for each rule, to set its conditions and its refits against.
_ROWS_TO_COMPARE = 3000
_CAPTION_LENGTH = 160
_REMARK_COLUMN = 64
_LEAST_LIFT = 0.1  # In log odds, from all the bags to those that a rule holds for.


@dataclass(frozen=True, eq=False, repr=False)
class RuleCard:
    """One rule, as some data shows it. `print` gives it in words.

    Attributes
    ----------
    number : int
    rule : Rule
    label : the class that the rule speaks for, or None
    threshold : float
        The strength from which it holds for a bag: one half, but a learned rule may hold from
        where it alone decides a bag, or a long one from where it is unusually true.
    support : int
        How many bags it holds for.
    precision : float or None
        The share of those that are of its class. None without labels, a class or such bags.
    mean : float or None
        Where a number is predicted, its true mean over those bags.
    examples : list of (int, int)
        The positions of a bag and of its witness within it: best first, one from a bag at most.
    n_found, n_refits : int
        In how many of a cross-validation's refits a like rule was found that also worked on the
        bags which that refit had not seen; and how many refits there were, or 0.
    """

    number: int
    rule: Rule
    label: Any
    threshold: float
    support: int
    precision: float | None
    mean: float | None
    examples: list[tuple[int, int]]
    subject: Subject
    witness_rows: NDArray
    n_found: int = 0
    n_refits: int = 0

    @property
    def name(self) -> str:
        """The rule's name, or "" if it has none."""
        return self.rule.name

    @property
    def is_long(self) -> bool:
        """Whether it has too many conditions to be read, and is known by its examples instead."""
        return len(self.rule.conditions) > SHORT_RULE

    @cached_property
    def conditions(self) -> list[ConditionCard]:
        """Its conditions, set against the data. Of a long rule, the three that matter most."""
        subject = self.subject
        witnesses = subject.sample[:0]
        if len(self.witness_rows):
            witnesses = subject.bags.take(self.witness_rows)
        return conditions_that_matter(subject.system, self.rule, subject.sample, witnesses)

    @property
    def example_rows(self) -> NDArray[np.int64]:
        """The examples as rows of the instance matrix."""
        offsets = self.subject.bags.offsets
        return np.array([offsets[bag] + instance for bag, instance in self.examples], np.int64)

    @property
    def coverage(self) -> str:
        """How many bags it holds for, and what they are."""
        bags, y = self.subject.bags, self.subject.y
        text = f"holds for {self.support:,} of {counted(len(bags), self.subject.noun)}"
        if self.precision is not None and y is not None:
            overall = np.mean(y == self.subject.system.deciding.position(self.label))
            text += (
                f", {percent(self.precision)} of them with {self.subject.target} {self.label} "
                f"({percent(overall)} overall)"
            )
            if self.precision < overall + _LEAST_LIFT * overall * (1 - overall):
                text += ", so alone it tells little"
        if self.mean is not None and y is not None:
            text += (
                f", whose mean {self.subject.target} is {number_text(self.mean)} "
                f"({number_text(y.mean())} overall)"
            )
        return text

    @property
    def may_be_chance(self) -> bool:
        """Whether there were refits, and at most half of them found it."""
        return 0 < self.n_refits >= 2 * self.n_found

    @property
    def stability(self) -> str:
        """How many refits found it, or "" if there were none."""
        doubt = ", so it may be chance" * self.may_be_chance
        return f"found in {self.n_found} of {self.n_refits} refits{doubt}" * bool(self.n_refits)

    def __repr__(self) -> str:
        facts = "; ".join(filter(None, [self.coverage, self.stability]))
        lines = [*self._rule_lines(), f"  {facts}", *self._example_lines()]
        if self.is_long:
            lines += ["  its conditions that matter most:", *(f"    {c}" for c in self.conditions)]
        return "\n".join(lines)

    def _rule_lines(self) -> list[str]:
        title = rule_title(self.number, self.rule)
        premise = rule_phrases(self.rule, SHORT_RULE)[0]
        conclusion = conclusion_phrases(self.subject.system, self.rule)
        if self.is_long:
            return [f"{title}: {self.long_premise}, {' '.join(conclusion)}"]
        lines = [f"{title}: {premise[0]}", *(f"    {phrase}" for phrase in premise[1:])]
        if len(lines) == len(self.conditions):
            width = min(max(map(len, lines)), _REMARK_COLUMN)
            pairs = zip(lines, self.conditions, strict=True)
            lines = [f"{line:{width}}  ({card.remark})" for line, card in pairs]
        return [*lines, f"  {' '.join(conclusion)}"]

    @property
    def long_premise(self) -> str:
        """What stands for the conditions of a long rule."""
        quantifier, size = self.rule.quantifier, len(self.rule.conditions)
        subject = "it looks"
        if self.subject.on_bags:
            some = quantifier in (None, Some())
            subject = (
                "some instance looks" if some else f"{format_quantifier(quantifier)}the values are"
            )
        return f"if {subject} like these examples ({size:,} conditions)"

    def _example_lines(self) -> list[str]:
        bags = self.subject.bags
        places = [
            f"{bag_noun(bags)} {bags.ids[bag]}" + f", instance {instance}" * self.subject.on_bags
            for bag, instance in self.examples
        ]
        texts = captions(bags, self.example_rows, _CAPTION_LENGTH)
        if not any(texts):
            return [f"  for example: {'; '.join(places)}"] * bool(places)
        return [f"    {text}  ({place})" for text, place in zip(texts, places, strict=True)]


def describe_rules(
    model: Any,
    X: Any,
    y: ArrayLike | None = None,
    n_examples: int = 5,
    *,
    evaluation: "Evaluation | None" = None,
    n_jobs: int | None = None,
) -> list[RuleCard]:
    """Say what each rule stands for in some data, which is read a part at a time.

    Parameters
    ----------
    model : FuzzySystem or fitted rule learner
    X : bags or a table
    y : array of shape (n_bags,), optional
        True labels, which give each rule's precision.
    n_examples : int
    evaluation : Evaluation, optional
        What `cross_validate` returned for the same learner and data. Its refits tell solid rules
        from chance ones.
    n_jobs : int, optional

    Returns
    -------
    list of RuleCard
        One for each rule, in order.

    Examples
    --------
    >>> import mifuzzy as mf
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> card = mf.describe_rules(model, bags, y, n_examples=3)[0]
    >>> card.label, card.precision > 0.9, len(card.examples)
    (1, True, 3)
    """
    if not isinstance(n_examples, int | np.integer) or n_examples < 0:
        raise MifuzzyError(f"n_examples must be a whole number, 0 or more, not {n_examples!r}.")
    subject = Subject.of(model, X, y, evaluation)
    return describe(subject, subject.explanations(n_jobs), n_examples, evaluation)


def describe(
    subject: Subject,
    explanations: Iterable[tuple[int, "Explanation"]],
    n_examples: int,
    evaluation: "Evaluation | None",
) -> list[RuleCard]:
    """Make the cards from the explanations of runs of bags, each after its first bag's position."""
    system, y = subject.system, subject.y
    thresholds, classes = holding_strengths(system), classes_spoken_for(system)
    tally = _Tally(subject, thresholds, classes, n_examples)
    for first, why in explanations:
        tally.add(first, why)
    cards = []
    for number, rule in enumerate(system.rules):
        support, own = int(tally.support[number]), int(classes[number])
        average = float(tally.total[number] / support) if support and y is not None else None
        cards.append(
            RuleCard(
                number,
                rule,
                label=None if own < 0 else system.deciding.classes[own],
                threshold=float(thresholds[number]),
                support=support,
                precision=None if own < 0 else average,
                mean=average if system.decision is None else None,
                examples=tally.examples(number),
                subject=subject,
                witness_rows=tally.witness_rows[number],
            )
        )
    if evaluation is None or y is None or not cards:
        return cards
    rows = np.concatenate(
        [
            subject.sample_rows[:: 1 + len(subject.sample_rows) // _ROWS_TO_COMPARE],
            *tally.witness_rows,
        ]
    )
    with quietly():
        found, n_refits = count_refits(
            system, subject.bags, np.unique(rows), [_aim(card, y) for card in cards], evaluation
        )
    return [replace(card, n_found=int(found[card.number]), n_refits=n_refits) for card in cards]


def _aim(card: RuleCard, y: NDArray) -> NDArray:
    """Return a number for each bag that rises with the rule's strength, if the rule is true."""
    decision = card.subject.system.decision
    if decision is None:
        best = [y[bag] for bag, _ in card.examples] or y  # For a rule too faint ever to hold.
        return y if (np.mean(best) if card.mean is None else card.mean) >= y.mean() else -y
    if card.label is not None:
        return y == decision.position(card.label)
    owners = card.subject.bags.offsets.searchsorted(card.witness_rows, "right") - 1
    return np.isin(y, y[owners])


class _Tally:
    """What the cards need, gathered a run of bags at a time."""

    def __init__(
        self, subject: Subject, thresholds: NDArray, classes: NDArray, n_examples: int
    ) -> None:
        self._subject, self._thresholds, self._classes = subject, thresholds, classes
        self._n_examples, count = n_examples, len(thresholds)
        self.support, self.total = np.zeros(count, int), np.zeros(count)
        self.witness_rows = [np.empty(0, np.int64)] * count
        self._best = [np.empty((3, 0))] * count  # Strengths, bags and instances.

    def add(self, first: int, why: "Explanation") -> None:
        bags, y, run = self._subject.bags, self._subject.y, np.arange(first, first + len(why))
        strengths = np.nan_to_num(why.strengths)
        holds = strengths >= self._thresholds
        self.support += holds.sum(axis=0)
        if y is not None:
            own = y[run, None]
            by_number = self._subject.system.decision is None
            self.total += (holds * (own if by_number else own == self._classes)).sum(axis=0)
        room = -(-_MOST_WITNESSES * len(run) // len(bags))
        for number, column in enumerate(holds.T):
            held = np.flatnonzero(column)
            held = held[:: 1 + len(held) // (room + 1)]
            rows = bags.offsets[first + held] + why.witnesses[held, number]
            self.witness_rows[number] = np.append(self.witness_rows[number], rows)
            self._keep_best(number, first, strengths[:, number], why.witnesses[:, number])

    def _keep_best(self, number: int, first: int, strengths: NDArray, witnesses: NDArray) -> None:
        count = min(self._n_examples, len(strengths))
        least = np.partition(strengths, -count)[-count]
        own = np.r_[np.flatnonzero(strengths > least), np.flatnonzero(strengths == least)[:count]]
        found = np.hstack([self._best[number], [strengths[own], first + own, witnesses[own]]])
        self._best[number] = found[:, np.argsort(-found[0], kind="stable")[: self._n_examples]]

    def examples(self, number: int) -> list[tuple[int, int]]:
        best = self._best[number].T
        return [(int(bag), int(instance)) for strength, bag, instance in best if strength > 0]
