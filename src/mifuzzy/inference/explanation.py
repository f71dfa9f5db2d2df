"""Why a system gave its answers, as data."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from html import escape
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import first_few, unused_name
from mifuzzy.logic.printing import rule_phrases, rule_title

_BAGS_SHOWN, _RULES_SHOWN, _CONDITIONS_SHOWN = 10, 3, 4


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Each bag's prediction, with the rules and the instances behind it.

    Every array has a row for each bag. Indexing picks bags, and gives another `Explanation`.

    Attributes
    ----------
    system : FuzzySystem
    ids : array of shape (n,)
    predictions : array
        Labels; or the outputs, of shape (n,) if there is only one.
    probabilities : array of shape (n, n_classes), or None
    outputs : array of shape (n, n_outputs)
        What `FuzzySystem.evaluate` gives.
    strengths : array of shape (n, n_rules)
    witnesses : array of shape (n, n_rules)
        The position in the bag, from 0, of the instance that best satisfies the rule. Under
        "at least", it is the last of those needed, whose truth is the strength; so for 100% of
        instances it is the one that breaks the rule. Of an average that is weaker than
        usual, it is the worst instance.
    scores : array of shape (n,)
        What is explained: how far the class's score is above the mean of the others' (with two
        classes under softmax, its log-odds), or an output.
    toward : array of shape (n,)
        That class, by default the predicted one; or the name of that output.
    base : array of shape (n,)
        The score when every rule has its usual strength, which is 0 unless it was learned.
    contributions : array of shape (n, n_rules)
        What each rule adds to the base by being stronger or weaker than usual. With the base they
        sum to the score. Of rules joined by max, only the strongest counts.
    rule, instance : arrays of shape (n,)
        The chief reason and its witness, or -1 if no rule speaks for the class. An alarm always
        has one. In a hand-written average it is the rule of most weight.
    filled : array of shape (n, n_rules)
        A tuple of the rule's inputs that were not measured at its witness, but filled in.
    far, unseen, gaps : arrays of shape (n,)
        Tuples of the inputs that were far outside their training range, that held an unknown
        category, and that were empty where no gap is expected. The last leave a bag unanswered.
    notes : dict of arrays of shape (n, n_rules)
        The bags' notes, such as dates, at each witness.
    witness_names : array of shape (n, n_rules), or None
    witness_coordinates : array of shape (n, n_rules, n_axes), or None
    bag_column : str or None
    of_rows : bool
        Whether the data was a plain table.

    Examples
    --------
    >>> from mifuzzy import FuzzySystem
    >>> rule = "if x is above 5 +- 1 then y = 8"
    >>> system = FuzzySystem(["x"], ["y"], rule, defuzzifier="weighted_sum")
    >>> why = system.explain([[[0.0], [6.0]]])
    >>> why.base + why.contributions.sum(axis=1), why.instance
    (array([8.]), array([1]))
    """

    system: Any
    ids: NDArray
    predictions: NDArray
    probabilities: NDArray | None
    outputs: NDArray
    strengths: NDArray
    witnesses: NDArray
    contributions: NDArray
    rule: NDArray
    base: NDArray
    scores: NDArray
    toward: NDArray
    filled: NDArray
    far: NDArray
    unseen: NDArray
    gaps: NDArray
    notes: dict[str, NDArray]
    witness_names: NDArray | None = None
    witness_coordinates: NDArray | None = None
    bag_column: str | None = None
    of_rows: bool = False

    @property
    def instance(self) -> NDArray:
        """The witness of each bag's `rule`, or -1."""
        return self._of_leading_rule(self.witnesses, -1, int)

    @property
    def answered(self) -> NDArray:
        """Whether each bag has an answer, which it has not if it has unexpected `gaps`."""
        return ~_marked(self.gaps)

    def to_columns(self) -> dict[str, NDArray]:
        """Return a table with a row for each bag: its id, prediction, rule and instance.

        Probabilities are in ``p_<class>``, and several outputs are each under their own name. They
        are empty for a bag without an answer. Where there are any, it also has the rule's name,
        the witness's name, place and notes, and the marks ``not_measured``, ``far_outside``,
        ``unseen_category`` and ``unexpected_gap``.
        """
        columns = self._answers() | self._reasons() | self._marks()
        # The user's own names give way if they are taken.
        before = [(self.bag_column or ("row" if self.of_rows else "bag"), self.ids)]
        if self.predictions.ndim > 1:
            names = (output.name for output in self.system.outputs)
            before += zip(names, map(self._blanked, self.outputs.T), strict=True)
        table: dict[str, NDArray] = {}
        for name, values in before:
            table[unused_name(name, table | columns)] = values
        table |= columns
        for name, values in self.notes.items():
            table[unused_name(name, table)] = self._of_leading_rule(values, None, object)
        return table

    def _answers(self) -> dict[str, NDArray]:
        columns = {"prediction": self.predictions} if self.predictions.ndim == 1 else {}
        if self.probabilities is not None:
            names = [f"p_{label}" for label in self.system.deciding.classes]
            columns |= zip(names, self.probabilities.T, strict=True)
        return {name: self._blanked(values) for name, values in columns.items()}

    def _blanked(self, values: NDArray) -> NDArray:
        if (answered := self.answered).all():
            return values
        blank: Any = np.nan if values.dtype.kind == "f" else None
        return np.where(answered, values if blank else values.astype(object), blank)

    def _reasons(self) -> dict[str, NDArray]:
        columns, names = {"rule": self.rule}, [rule.name for rule in self.system.rules]
        if any(names):
            columns["rule_name"] = np.array([*names, ""])[self.rule]
        columns["instance"] = self.instance
        if self.witness_names is not None:
            columns["instance_name"] = self._of_leading_rule(self.witness_names, "", object).astype(
                str
            )
        if self.witness_coordinates is not None:
            places = self._of_leading_rule(self.witness_coordinates, np.nan, float)
            axes = places.reshape(len(self), -1).T
            columns |= {f"coordinate_{axis}": values for axis, values in enumerate(axes)}
        return columns

    def _marks(self) -> dict[str, NDArray]:
        marks = {
            "far_outside": self.far,
            "unseen_category": self.unseen,
            "unexpected_gap": self.gaps,
        }
        if any(variable.fill is not None for variable in self.system.inputs):
            marks = {"not_measured": self._of_leading_rule(self.filled, "", object)} | marks
        return {
            name: np.array([", ".join(inputs) for inputs in values])
            for name, values in marks.items()
            if _marked(values).any()
        }

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Explanation:
        chosen = np.atleast_1d(np.arange(len(self))[index])
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        picked = {k: v[chosen] for k, v in arrays.items() if type(v) is np.ndarray}
        return replace(self, notes={k: v[chosen] for k, v in self.notes.items()}, **picked)

    def __iter__(self) -> Iterator[Explanation]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        lines = []
        for headline, reasons in self._stories():
            lines += [headline, *(f"  {reason}" for reason in reasons)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><b>{escape(headline)}</b></p>"
            f"<ul>{''.join(f'<li>{escape(reason)}</li>' for reason in reasons)}</ul>"
            for headline, reasons in self._stories()
        )

    def _of_leading_rule(self, values: NDArray, missing: Any, dtype: type) -> NDArray:
        picked: NDArray = np.full((len(self), *values.shape[2:]), missing, dtype)
        led = np.flatnonzero(self.rule >= 0)
        picked[led] = values[led, self.rule[led]]
        return picked

    def _stories(self) -> Iterator[tuple[str, list[str]]]:
        """Yield a headline and its reasons for each of the first bags."""
        unit = "row" if self.of_rows else "bag"
        for bag in range(min(len(self), _BAGS_SHOWN)):
            sizes = np.abs(self.contributions[bag])
            order = np.lexsort((-sizes, np.arange(len(sizes)) != self.rule[bag]))
            rules = [rule for rule in order if sizes[rule] > 0 or rule == self.rule[bag]]
            shown = rules[: _RULES_SHOWN if len(self) > 1 else _BAGS_SHOWN]
            reasons = [self._reason(bag, rule) for rule in shown] or ["No rule contributes."]
            if len(rules) > len(shown):
                reasons.append(f"... and {len(rules) - len(shown)} more that contribute less")
            if self.gaps[bag]:
                reasons = []
            elif self.system.trained:
                of = "" if self.probabilities is None else f" for {self.toward[bag]}"
                reasons.append(
                    f"With a base of {self.base[bag]:.4g}, the score{of} is {self.scores[bag]:.4g}."
                )
            if self.far[bag]:
                reasons.append(f"Far outside the training range: {first_few(self.far[bag])}.")
            if self.unseen[bag]:
                reasons.append(
                    f"A category that the rules do not know: {first_few(self.unseen[bag])}."
                )
            yield f"{unit} {self.ids[bag]}: {self._verdict(bag)}", reasons
        if len(self) > _BAGS_SHOWN:
            yield f"... and {len(self) - _BAGS_SHOWN:,} more: pick one by its position.", []

    def _verdict(self, bag: int) -> str:
        if self.gaps[bag]:
            return f"no answer, since the rules expect no empty cell in {first_few(self.gaps[bag])}"
        if self.probabilities is None:
            pairs = zip(self.system.outputs, self.outputs[bag], strict=True)
            return ", ".join(f"{output.name} = {value:.6g}" for output, value in pairs)
        decision, label = self.system.deciding, self.predictions[bag]
        probability = self.probabilities[bag, decision.position(label)]
        return f"{decision.name} is {label} (probability {probability:.3f})"

    def _reason(self, bag: int, rule: int) -> str:
        witness = "" if self.of_rows else f" on instance {self.witnesses[bag, rule]}"
        if self.witness_names is not None:
            witness += f" ({self.witness_names[bag, rule]})"
        if self.witness_coordinates is not None:
            place = np.atleast_1d(self.witness_coordinates[bag, rule])
            witness += f" at ({', '.join(f'{value:.10g}' for value in place)})"
        notes = {name: values[bag, rule] for name, values in self.notes.items()}
        if shown := [
            f"{name}: {' '.join(str(text).split()):.80}" for name, text in notes.items() if text
        ]:
            witness += f" [{'; '.join(shown)}]"
        if self.filled[bag, rule]:
            witness += f", where {first_few(self.filled[bag, rule])} was not measured"
        own = self.system.rules[rule]
        usually = (
            ""
            if own.usual_strength is None
            else f" (usually {own.weight * own.usual_strength:.3g})"
        )
        said = (
            f"{rule_title(rule, own)} contributes {self.contributions[bag, rule]:+.3g}, "
            f"with strength {self.strengths[bag, rule]:.3g}{usually}{witness}"
        )
        if own.name and len(own.conditions) > _CONDITIONS_SHOWN:
            return said
        return f"{said}: {' '.join(chain(*rule_phrases(own, _CONDITIONS_SHOWN)))}"


def _marked(names: NDArray) -> NDArray:
    """Tell which tuples are not empty. Where none is, they are all one tuple in memory."""
    return np.full(len(names), any(names[:1])) if names.strides == (0,) else names.astype(bool)
