"""The one engine: a system lowered once, and the passes over data that its methods make."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags
from mifuzzy.inference.conclusions import Conclusions
from mifuzzy.inference.firing import Fired, fire
from mifuzzy.inference.log_truths import SMALL_LOG
from mifuzzy.inference.reading import Reader, Screen, warn
from mifuzzy.inference.rows import RowEvaluator
from mifuzzy.inference.scoring import Premises
from mifuzzy.inference.sugeno import FAINT
from mifuzzy.inference.tabulation import is_straight
from mifuzzy.runtime.delegation import delegate_for

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem

Results = dict[str, NDArray]


class Engine:
    """Evaluates one system. It keeps nothing from a call, so threads may share it."""

    def __init__(self, system: "FuzzySystem", in_logarithms: bool = False) -> None:
        self.system, self.screen = system, Screen(system.inputs)
        self.premises = Premises(system, in_logarithms)
        self.conclusions = Conclusions(system, self.premises.logarithmic)
        self.in_logarithms = in_logarithms
        decision = system.decision
        # Then only the ratios of the strengths matter, however small the strengths are.
        self.normalizes_votes = (
            system.kind == "classifier"
            and decision is not None
            and (decision.link == "normalize" and not any(decision.bias))
        )

    @cached_property
    def rows(self) -> RowEvaluator | None:
        """The fused kernel for rows, if the system has one."""
        conclusions = self.conclusions
        if conclusions.discrete or self.premises.needs_several.any() or not conclusions.compiled:
            return None
        return RowEvaluator(self.premises, conclusions.compiled, self.screen)

    def run(
        self, bags: Bags, wanted: list[str], n_jobs: int | None, pooled: bool = True
    ) -> Results:
        """Return what is wanted of each bag, with defaults filled in, and give any warnings.

        That may be "outputs", "probabilities", "strengths", "log_strengths" or "witnesses".
        """
        reader = Reader(bags, self.screen)
        if delegate := delegate_for(bags, self.premises.work):
            parts = list(delegate(bags, _gather_part, self.system, wanted, pooled))
            results = {
                name: np.concatenate([own[name] for own, _ in parts]) for name in parts[0][0]
            }
            reader.outside = [note for _, notes in parts for note in notes]
        else:
            results = self._gather(reader, wanted, n_jobs, pooled)
        reader.report()
        unfired = results.pop("unfired", None)
        if unfired is not None and unfired.any() and (twin := self._twin):
            again = np.flatnonzero(unfired.any(axis=1))
            chosen = bags[again] if pooled else as_bags(bags.take(again))
            redone = twin._gather(Reader(chosen, self.screen), wanted, n_jobs, pooled)
            unfired[again] = redone.pop("unfired")
            for name, values in redone.items():
                results[name][again] = values
        if unfired is not None and unfired.any():
            self._warn_unfired(
                unfired, "rows" if bags.of_rows else "bags" if pooled else "instances"
            )
        return results

    def _gather(
        self, reader: Reader, wanted: list[str], n_jobs: int | None, pooled: bool
    ) -> Results:
        bags = reader.bags
        single = not pooled or len(bags) == bags.n_instances
        if single and wanted == ["outputs"] and not self.in_logarithms and self.rows is not None:
            return self._with_defaults(self.rows.many(reader, n_jobs))
        concludes = "outputs" in wanted or "probabilities" in wanted
        makers: dict[str, Callable[[Fired], NDArray]] = {
            "strengths": lambda fired: self.conclusions.strengths(fired.scores).T,
            "log_strengths": lambda fired: self.conclusions.log_strengths(fired.scores).T,
            "witnesses": lambda fired: fired.witnesses.T,
        }
        names = [*wanted, "unfired"] if concludes else wanted

        def finish(fired: Fired) -> tuple[NDArray, ...]:
            made = self._conclude(fired, "probabilities" in wanted) if concludes else {}
            return tuple(made[name] if name in made else makers[name](fired) for name in names)

        arrays = fire(self.premises, reader, finish, n_jobs, pooled, "witnesses" in wanted)
        return dict(zip(names, arrays, strict=True))

    def _conclude(self, fired: Fired, decides: bool) -> Results:
        outputs = self.conclusions.outputs(fired)
        if self.system.kind == "classifier":
            results = {"outputs": outputs, "unfired": np.zeros((len(outputs), 1), bool)}
        else:
            results = self._with_defaults(outputs)
        if decides:
            scores = self._class_scores(fired, outputs)
            if self.normalizes_votes:
                results["unfired"] = ~(np.abs(scores.T) > FAINT).any(axis=0)[:, None]
            results["probabilities"] = self.system.deciding.probabilities(scores)
        return results

    def _class_scores(self, fired: Fired, outputs: NDArray) -> NDArray:
        decision, names = self.system.deciding, [output.name for output in self.system.outputs]
        if self.system.kind != "classifier":
            raw = np.zeros((len(decision.classes), len(outputs)))
            for column, source in enumerate(decision.sources):
                if source is not None:
                    raw[column] = outputs[:, names.index(source)]
            return decision.scores(raw.T)
        if not (self.normalizes_votes and self.premises.logarithmic):
            return outputs
        largest = self.conclusions.log_strengths(fired.scores).max(axis=0, initial=-np.inf)
        faint = (largest < SMALL_LOG) & (largest > -np.inf)
        if not faint.any():
            return outputs
        raised = np.minimum(fired.scores - np.where(faint, largest, 0.0) + faint * SMALL_LOG, 0.0)
        return self.conclusions.outputs(fired._replace(scores=raised))

    def _with_defaults(self, outputs: NDArray) -> Results:
        unfired = np.isnan(outputs)
        if unfired.any():
            np.copyto(outputs, [output.default for output in self.system.outputs], where=unfired)
        return {"outputs": outputs, "unfired": unfired}

    @cached_property
    def _twin(self) -> "Engine | None":
        """The engine that tries again in logarithms, if truths could have underflowed here."""
        by_ratios = self.normalizes_votes or self.system.defuzzifier == "weighted_average"
        if self.premises.logarithmic or not by_ratios:
            return None
        conditions = {condition for rule in self.system.rules for condition in rule.conditions}
        sets = (self.premises.inputs[c.variable].resolve(c.term) for c in conditions)
        return None if all(map(is_straight, sets)) else Engine(self.system, in_logarithms=True)

    def _warn_unfired(self, unfired: NDArray, unit: str) -> None:
        outputs = [self.system.outputs[column] for column in np.flatnonzero(unfired.any(axis=0))]
        outcome = ", and ".join(f"{o.name!r} takes its default, {o.default:g}" for o in outputs)
        if self.system.kind == "classifier":
            outcome = "all classes are equally probable"
        warn(
            f"No rule fired for {np.count_nonzero(unfired.any(axis=1)):,} of {len(unfired):,} "
            f"{unit}, where {outcome}. The system's check() shows gaps between its rules."
        )


def _gather_part(
    bags: Bags, system: "FuzzySystem", wanted: list[str], pooled: bool
) -> tuple[Results, list]:
    reader = Reader(bags, system._engine.screen)
    return system._engine._gather(reader, wanted, 1, pooled), reader.outside
