"""Why a system gave its answers, as data."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem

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
        "at least", it is the last of those needed, whose truth is the strength.
    contributions : array of shape (n, n_rules)
        With classes, how far the rule lifts the predicted class's score over the mean of the
        others; a negative one speaks against it. Otherwise they are for the first output: the
        rule's term in a Sugeno sum or average, or its strength in a Mamdani system.
    rule, instance : arrays of shape (n,)
        The largest contributor to the prediction and its witness, or -1 if no rule speaks for
        it. In a weighted average it is the rule of most weight.
    witness_names : array of shape (n, n_rules), or None
    witness_coordinates : array of shape (n, n_rules, n_axes), or None
    bag_column : str or None
    of_rows : bool
        Whether the data was a plain table.
    """

    system: "FuzzySystem"
    ids: NDArray
    predictions: NDArray
    probabilities: NDArray | None
    outputs: NDArray
    strengths: NDArray
    witnesses: NDArray
    contributions: NDArray
    rule: NDArray
    witness_names: NDArray | None = None
    witness_coordinates: NDArray | None = None
    bag_column: str | None = None
    of_rows: bool = False

    @classmethod
    def of(
        cls,
        system: "FuzzySystem",
        bags: Bags,
        results: dict[str, NDArray],
        predictions: NDArray,
        contributions: NDArray,
        rule: NDArray,
    ) -> "Explanation":
        """Join what the engine found to what the bags say about their instances."""

        def at_witnesses(values: Any) -> NDArray | None:
            if values is None:
                return None
            rows = bags.offsets[:-1, None] + results["witnesses"]
            picked = np.asarray(values[rows.ravel()])
            return picked.reshape(*rows.shape, *picked.shape[1:])

        return cls(
            system,
            bags.ids,
            predictions,
            results.get("probabilities"),
            outputs=results["outputs"],
            strengths=results["strengths"],
            witnesses=results["witnesses"],
            contributions=contributions,
            rule=rule,
            witness_names=at_witnesses(bags.instance_names),
            witness_coordinates=at_witnesses(bags.coordinates),
            bag_column=bags.bag_column,
            of_rows=bags.of_rows,
        )

    @property
    def instance(self) -> NDArray:
        """The witness of each bag's `rule`, or -1."""
        return self._of_leading_rule(self.witnesses, -1)

    def to_columns(self) -> dict[str, NDArray]:
        """Return a table with a row for each bag: its id, prediction, rule and instance.

        Probabilities are in ``p_<class>``, and several outputs are each under their own name.
        """
        columns: list[tuple[str, NDArray]] = []
        if self.predictions.ndim == 1:
            columns.append(("prediction", self.predictions))
        if self.probabilities is not None:
            names = [f"p_{label}" for label in self.system.deciding.classes]
            columns += zip(names, self.probabilities.T, strict=True)
        columns += [("rule", self.rule), ("instance", self.instance)]
        if self.witness_names is not None:
            columns.append(
                ("instance_name", self._of_leading_rule(self.witness_names.astype(str), ""))
            )
        if self.witness_coordinates is not None:
            places = self._of_leading_rule(self.witness_coordinates.astype(float), np.nan)
            axes = places.reshape(len(self), -1).T
            columns += [(f"coordinate_{axis}", values) for axis, values in enumerate(axes)]
        # The user's own names come first, and give way if they are taken.
        own = [(self.bag_column or ("row" if self.of_rows else "bag"), self.ids)]
        if self.predictions.ndim > 1:
            own += zip((output.name for output in self.system.outputs), self.outputs.T, strict=True)
        table: dict[str, NDArray] = {}
        for name, values in own:
            while name in table or name in dict(columns):
                name += "_"
            table[name] = values
        return table | dict(columns)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> "Explanation":
        chosen = np.atleast_1d(np.arange(len(self))[index])
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{k: v[chosen] for k, v in arrays.items() if type(v) is np.ndarray})

    def __iter__(self) -> Iterator["Explanation"]:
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

    def _of_leading_rule(self, values: NDArray, missing: Any) -> NDArray:
        picked = np.full((len(self), *values.shape[2:]), missing, values.dtype)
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
            yield f"{unit} {self.ids[bag]}: {self._verdict(bag)}", reasons
        if len(self) > _BAGS_SHOWN:
            yield f"... and {len(self) - _BAGS_SHOWN:,} more: pick one by its position.", []

    def _verdict(self, bag: int) -> str:
        if self.probabilities is None:
            pairs = zip(self.system.outputs, self.outputs[bag], strict=True)
            return ", ".join(f"{output.name} = {value:.6g}" for output, value in pairs)
        decision, label = self.system.deciding, self.predictions[bag]
        probability = self.probabilities[bag, decision.position(label)]
        return f"{decision.name} is {label} (probability {probability:.3f})"

    def _reason(self, bag: int, rule: int) -> str:
        from mifuzzy.logic.printing import format_rule

        witness = "" if self.of_rows else f" on instance {self.witnesses[bag, rule]}"
        if self.witness_names is not None:
            witness += f" ({self.witness_names[bag, rule]})"
        if self.witness_coordinates is not None:
            place = np.atleast_1d(self.witness_coordinates[bag, rule])
            witness += f" at ({', '.join(f'{value:.10g}' for value in place)})"
        return (
            f"rule {rule} contributes {self.contributions[bag, rule]:+.3g}, with strength "
            f"{self.strengths[bag, rule]:.3g}{witness}: "
            f"{format_rule(self.system.rules[rule], _CONDITIONS_SHOWN)}"
        )
