"""A rule's conditions, set against the data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.evaluation.examples import number_text
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.printing import format_condition
from mifuzzy.logic.rules import Condition, Rule
from mifuzzy.logic.sets import Above, Below
from mifuzzy.logic.variables import Variable

SHORT_RULE = 8  # A rule of more conditions is shown by its examples.
_OF_A_LONG_RULE = 3
_ROWS_TO_RANK_BY = 500


@dataclass(frozen=True, eq=False, repr=False)
class ConditionCard:
    """One condition, with its feature's values in a sample of the data and in the witnesses."""

    condition: Condition
    variable: Variable
    values: NDArray
    witness_values: NDArray
    one_of_many: bool

    @property
    def _frequency(self) -> str:
        """Of what share of the instances it is true, and if it has degrees, how true."""
        own = self.variable.set_of(self.condition)
        truths = self.variable.truths(self.condition, self.values)
        fully, half = (percent(np.mean(truths >= least)) for least in (1, 0.5))
        if own.crisp or fully == half:
            return f"true of {half}"
        one_sided = isinstance(own, Above | Below)
        return f"fully true of {fully}, " * one_sided + f"half true of {half}"

    @property
    def remark(self) -> str:
        """How common it is, within what range, and how many cells are empty.

        A long rule's conditions are each nearly always true, so they give a typical value instead.
        """
        known = self.values[~np.isnan(self.values)]
        words = [self._frequency]
        own = self.witness_values[~np.isnan(self.witness_values)]
        if self.one_of_many and len(own) and not self.variable.set_of(self.condition).crisp:
            words = [f"typically {number_text(np.median(own), 3)} where the rule holds"]
        if len(known) and (trend := self._trend(known)):
            words = [trend, *words] if self.one_of_many else [trend]
        if len(known) and not self.variable.categories and len(np.unique(known)) > 2:
            words.append(f"data {number_text(known.min(), 3)} to {number_text(known.max(), 3)}")
        if len(known) < len(self.values):
            words.append(f"{percent(1 - len(known) / len(self.values))} empty")
        return ", ".join(words)

    def _trend(self, known: NDArray) -> str:
        """Word a slope whose printed number lies beyond all the data, and so is no cut-off."""
        own = self.variable.set_of(self.condition)
        if isinstance(own, Above) and own.center > known.max():
            return "the higher the truer"
        return "the lower the truer" if isinstance(own, Below) and own.center < known.min() else ""

    def __repr__(self) -> str:
        return f"{format_condition(self.condition)} ({self.remark})"


def conditions_that_matter(
    system: FuzzySystem, rule: Rule, sample: NDArray, witnesses: NDArray
) -> list[ConditionCard]:
    """Return a short rule's conditions, or those that best mark a long rule's witnesses."""
    columns = {variable.name: column for column, variable in enumerate(system.inputs)}
    is_long = len(rule.conditions) > SHORT_RULE
    cards = [
        ConditionCard(condition, system.inputs[at], sample[:, at], witnesses[:, at], is_long)
        for condition in rule.conditions
        for at in [columns[condition.variable]]
    ]
    if not is_long:
        return cards
    step = 1 + len(sample) // _ROWS_TO_RANK_BY

    def lift(card: ConditionCard) -> float:
        usual = card.variable.truths(card.condition, card.values[::step]).mean()
        own = card.variable.truths(card.condition, card.witness_values)
        return (own.mean() if len(own) else 1.0) - usual

    return sorted(cards, key=lift, reverse=True)[:_OF_A_LONG_RULE]


def percent(share: float) -> str:
    """Write a share in whole percent, but never round it to none or to all."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{share:.0%}"
