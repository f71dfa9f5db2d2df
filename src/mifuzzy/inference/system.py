"""The fuzzy system: what every learner produces, and what a person writes by hand."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import is_rows
from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.inference.reading import broadcast_inputs, needed_bags
from mifuzzy.inference.validation import as_variables, validate
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.fields import store
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.placing import placed
from mifuzzy.logic.rules import Rule, Vote
from mifuzzy.logic.variables import Variable

if TYPE_CHECKING:
    from mifuzzy.inference.analysis.checks import Findings
    from mifuzzy.inference.explanation import Explanation

_DEFAULT_DEFUZZIFIERS = {"mamdani": "centroid", "sugeno": "weighted_average"}


@dataclass(frozen=True, init=False, repr=False)
class FuzzySystem(KnowledgeBase):
    """Rules over named inputs, with the operators that give them meaning. It never changes.

    The data that its methods take is rows (a 2-D array or a frame), `Bags`, or a list of arrays or
    frames, one for each bag. Named columns are matched by name, and only the `used_inputs` are
    needed. `n_jobs` is the number of threads: by default every core for large data, and the
    calling thread for small.

    Parameters
    ----------
    inputs, outputs : list of Variable
        A bare name stands for a variable without terms.
    rules : text, or list of Rule or of text
    name : str, optional
    conjunction, implication : {"min", "product", "lukasiewicz", "einstein", "hamacher", "drastic"}
    disjunction : {"max", "algebraic_sum", "bounded_sum", "einstein", "hamacher", "drastic"}
    aggregation : any choice of `disjunction`, or "sum"
        How the implied sets, or the votes, of different rules combine.
    defuzzifier : str, optional
        For Mamdani rules "centroid" (the default), "weighted_centroid", "bisector",
        "smallest_maximum", "mean_maximum", "largest_maximum", "innermost_maximum",
        "outermost_maximum" or "first_plateau". For Sugeno rules "weighted_average" (the default)
        or "weighted_sum", with which rules that conclude monotone sets are Tsukamoto's.
    resolution : int, optional
        Defuzzify on this many even samples, as MATLAB does on 101. By default it is exact.
    decision : Decision, optional
        How outputs or votes become classes. Votes are normalised by default.

    References
    ----------
    Mamdani and Assilian, "An experiment in linguistic synthesis with a fuzzy logic controller"
    (1975). Takagi and Sugeno, "Fuzzy identification of systems and its applications to modeling
    and control" (1985). Khalifa and Frigui, "Multiple Instance Mamdani Fuzzy Inference" (2015).

    Examples
    --------
    >>> from mifuzzy import Variable
    >>> fan = FuzzySystem(
    ...     [Variable.evenly_spaced("heat", (0, 40), ["cold", "hot"])],
    ...     [Variable.evenly_spaced("speed", (0, 90), ["slow", "fast"])],
    ...     ["if heat is cold then speed is slow", "if heat is hot then speed is fast"],
    ... )
    >>> round(fan(heat=40)["speed"], 6)
    60.0
    """

    def __init__(
        self,
        inputs: Iterable[Variable | str] | Variable,
        outputs: Iterable[Variable | str] | Variable,
        rules: Iterable[Rule | str] | str,
        *,
        name: str = "",
        conjunction: str = "min",
        disjunction: str = "max",
        implication: str = "min",
        aggregation: str = "max",
        defuzzifier: str | None = None,
        resolution: int | None = None,
        decision: Decision | None = None,
    ) -> None:
        if not isinstance(decision, Decision | None):
            raise MifuzzyError(f"decision must be a Decision, not {decision!r}.")
        store(self, inputs=as_variables(inputs, "input"), outputs=as_variables(outputs, "output"))
        store(self, name=name, conjunction=conjunction, disjunction=disjunction)
        store(self, implication=implication, aggregation=aggregation, resolution=resolution)
        store(self, rules=self._parsed(rules, decision))
        store(self, defuzzifier=defuzzifier, decision=decision)
        if self.kind == "classifier" and decision is None:
            votes = (c for rule in self.rules for c in rule.consequents if isinstance(c, Vote))
            classes = tuple(dict.fromkeys(vote.label for vote in votes))
            store(self, decision=Decision(self.outputs[0].name, classes, "normalize"))
        store(self, defuzzifier=defuzzifier or _DEFAULT_DEFUZZIFIERS.get(self.kind))
        if with_gaps := validate(self):
            marked = (replace(v, gaps=True) if v.name in with_gaps else v for v in self.inputs)
            store(self, inputs=tuple(marked))
        store(self, rules=placed(self.rules, self.inputs, self.outputs, conjunction))

    def _parsed(self, rules: Any, decision: Decision | None) -> tuple[Rule, ...]:
        listed: list[Any] = [rules] if isinstance(rules, Rule | str) else list(rules)
        for rule in listed:
            if not isinstance(rule, Rule | str):
                raise MifuzzyError(f"Each rule must be a Rule or text, not {rule!r}.")
        if not any(isinstance(rule, str) for rule in listed):
            return tuple(listed)
        from mifuzzy.logic.parsing import parse_rules

        context = self.inputs, self.outputs, decision, self.conjunction
        if all(isinstance(rule, str) for rule in listed):
            return tuple(parse_rules(rules if isinstance(rules, str) else listed, *context))
        groups = (parse_rules(r, *context) if isinstance(r, str) else (r,) for r in listed)
        return tuple(rule for group in groups for rule in group)

    @classmethod
    def from_text(cls, text: str) -> "FuzzySystem":
        """Make a system from what `to_text` writes."""
        from mifuzzy.logic.system_parsing import parse_system

        return cls(**parse_system(text))

    def replace(self, **changes: Any) -> "FuzzySystem":
        """Return a copy with some of the constructor's arguments changed."""
        arguments = self.__getstate__()
        for name in changes.keys() - arguments.keys():
            raise MifuzzyError(f"A system has no option {name!r}.{suggest(name, arguments)}")
        return type(self)(**arguments | changes)

    def replace_rule(self, index: int, rule: Rule | str) -> "FuzzySystem":
        """Return a copy in which the rule numbered `index`, from 0, is replaced."""
        if not -len(self.rules) <= index < len(self.rules):
            raise MifuzzyError(
                f"There is no rule {index}: the {len(self.rules)} rules count from 0."
            )
        rules: list[Rule | str] = list(self.rules)
        rules[index] = rule
        return self.replace(rules=rules)

    def evaluate(self, X: Any, n_jobs: int | None = None) -> NDArray:
        """Return the outputs, of shape (n, n_outputs); for classifier rules, each class's score."""
        outputs = self._few_rows(X)
        return self._run(X, "outputs", n_jobs) if outputs is None else outputs

    def __call__(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> dict[Any, Any]:
        """Evaluate inputs given by name, as in ``system(service=3, food=8)``.

        Return each output by name, or for classifier rules each class's score. Numbers and the
        names of categories give numbers. Arrays are broadcast against each other, and give arrays.
        """
        if values is not None:
            if not hasattr(values, "keys"):
                raise MifuzzyError("Give the inputs by name, or pass rows to evaluate().")
            named = {**values, **named}
        names, keys = self._names
        if named.keys() != names.keys():
            self._check_names(named)
        elif (outputs := self._few_rows([[named[n] for n in names]])) is not None:
            return dict(zip(keys, outputs.tolist()[0], strict=True))
        columns = broadcast_inputs(self.inputs, named)
        outputs = self.evaluate(np.stack([column.ravel() for column in columns], axis=1))
        shaped = outputs.T.reshape(-1, *columns[0].shape)
        return dict(zip(keys, shaped if columns[0].ndim else shaped.tolist(), strict=True))

    def strengths(self, X: Any, n_jobs: int | None = None) -> NDArray:
        """Return each rule's firing strength, times its weight, of shape (n, n_rules)."""
        return self._run(X, "strengths", n_jobs)

    def probabilities(self, X: Any, n_jobs: int | None = None) -> NDArray:
        """Return each class's probability, of shape (n, n_classes)."""
        return self._run(X, "probabilities", n_jobs)

    def classify(self, X: Any, n_jobs: int | None = None) -> NDArray:
        """Return the predicted labels, with None where a system written by hand has no answer."""
        return self.deciding.predictions(self.probabilities(X, n_jobs))

    def instance_scores(self, X: Any, n_jobs: int | None = None) -> NDArray:
        """Return what each instance would get from its own truths, before any pooling.

        That is one row of probabilities, or of outputs if there are no classes, for each instance,
        bag after bag.
        """
        wanted = "outputs" if self.decision is None else "probabilities"
        return self._run(X, wanted, n_jobs, pooled=False)

    def explain(self, X: Any, n_jobs: int | None = None, *, toward: Any = None) -> "Explanation":
        """Return each rule's strength, witness and contribution for each bag or row.

        Contributions are to the predicted class, or to the first output, unless `toward` names
        another.
        """
        from mifuzzy.inference.reasons import explain

        return explain(self, X, toward, n_jobs)

    def check(self) -> "Findings":
        """Look for gaps in coverage, and for rules that never fire or contradict each other."""
        from mifuzzy.inference.analysis.checks import check_system

        return check_system(self)

    def to_text(self) -> str:
        """Return the whole system as text that `from_text` reads back."""
        from mifuzzy.logic.system_text import format_system

        return format_system(self)

    def __str__(self) -> str:
        from mifuzzy.logic.system_text import summarize_system

        return summarize_system(self)

    def _repr_html_(self) -> str:
        from mifuzzy.logic.system_text import system_html

        return system_html(self)

    def __repr__(self) -> str:
        inputs, outputs = (first_few(v.name for v in vs) for vs in (self.inputs, self.outputs))
        return f"<FuzzySystem of {len(self.rules)} {self.kind} rules, from {inputs} to {outputs}>"

    @cached_property
    def _few_rows(self) -> Callable[[Any], NDArray | None]:
        def first_call(X: Any) -> NDArray | None:
            # Bags need other kernels, so the one for rows is not compiled until rows come.
            # Categories must be looked up first, even if their values are numbers.
            if not is_rows(X) or self.has_categories:
                return None
            from mifuzzy.inference.engine.evaluation import engine_of

            rows = engine_of(self).rows
            store(self, _few_rows=rows.few if rows else lambda X: None)
            return self._few_rows(X)

        return first_call

    @cached_property
    def _names(self) -> tuple[dict[str, None], tuple[Any, ...]]:
        """The names that `__call__` takes, and the keys that it returns."""
        outputs = tuple(output.name for output in self.outputs)
        keys = self.deciding.classes if self.kind == "classifier" else outputs
        return dict.fromkeys(variable.name for variable in self.inputs), keys

    def _check_names(self, given: Mapping[str, Any]) -> None:
        names = self._names[0]
        for name in given:
            if name not in names:
                raise MifuzzyError(f"There is no input {name!r}.{suggest(str(name), names)}")
        if absent := [each.name for each in self.used_inputs if each.name not in given]:
            raise MifuzzyError(f"Give a value for {first_few(absent)}.")

    def _run(self, X: Any, wanted: str, n_jobs: int | None, pooled: bool = True) -> NDArray:
        from mifuzzy.inference.engine.evaluation import Reader, engine_of  # It imports Numba.

        system, bags = needed_bags(X, self)
        engine = engine_of(system)
        return engine.answer(
            Reader(bags, engine.screen, pooled, tracked=not pooled), [wanted], n_jobs
        )[wanted]
