"""A system lowered once, and the passes over data that its methods make."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags
from mifuzzy.errors import warn
from mifuzzy.inference.engine.antecedents.scoring import Antecedents
from mifuzzy.inference.engine.consequents.base import Consequents, Fired
from mifuzzy.inference.engine.consequents.exact.tabulation import is_straight
from mifuzzy.inference.engine.consequents.mamdani import Mamdani
from mifuzzy.inference.engine.consequents.sugeno import Sugeno
from mifuzzy.inference.engine.consequents.tsukamoto import Tsukamoto
from mifuzzy.inference.engine.consequents.votes import Votes
from mifuzzy.inference.engine.firing import fire
from mifuzzy.inference.engine.kernels import FAINT
from mifuzzy.inference.engine.rows import RowEvaluator
from mifuzzy.inference.engine.screening import Notice, Reader, Screen
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.runtime.delegation import delegate_for

Results = dict[str, NDArray]

CONSEQUENTS: dict[str, type[Consequents]] = {
    "mamdani": Mamdani,
    "sugeno": Sugeno,
    "tsukamoto": Tsukamoto,
    "classifier": Votes,
}


class Engine:
    """Evaluates one system. It keeps nothing from a call, so threads may share it."""

    def __init__(self, system: KnowledgeBase, in_logarithms: bool = False) -> None:
        self.system, self.screen, self.in_logarithms = system, Screen(system), in_logarithms
        self.antecedents = Antecedents(system, in_logarithms)
        self.consequents = CONSEQUENTS[system.kind](system)
        self.usual = np.array([rule.usual_strength or 0.0 for rule in system.rules])
        self.votes = isinstance(self.consequents, Votes)
        self._clipped = [(i, each.range) for i, each in enumerate(system.outputs) if each.clip]

    @cached_property
    def rows(self) -> RowEvaluator | None:
        """The fused kernel for rows, if the system has one."""
        if self.antecedents.needs_several.any() or self._clipped or not self.consequents.part:
            return None
        return RowEvaluator(self.antecedents, self.consequents.part, self.screen)

    @cached_property
    def sources(self) -> list[tuple[int, int]]:
        """Each class that has a raw value, with the consequents' column that gives it."""
        decision, names = self.system.deciding, [output.name for output in self.system.outputs]
        if self.votes:
            return [(column, column) for column in range(len(decision.classes))]
        return [
            (i, names.index(name)) for i, name in enumerate(decision.sources) if name is not None
        ]

    def answer(self, reader: Reader, wanted: list[str], n_jobs: int | None) -> Results:
        """Do as `run` does, refusing a column in other units and warning of what was noticed."""
        results = self.run(reader, wanted, n_jobs)
        reader.report()
        if np.count_nonzero(results.get("unfired", False)):
            self._warn_unfired(results["unfired"], reader.unit)
        return results

    def run(self, reader: Reader, wanted: list[str], n_jobs: int | None) -> Results:
        """Return what is wanted of each bag, with defaults filled in.

        That may be "outputs", "probabilities", "truths", "log_truths", "strengths" or "witnesses".
        With the first two comes "unfired", which tells where a default was due.
        """
        bags, pooled = reader.bags, reader.pooled
        if delegate := delegate_for(bags, self.antecedents.work):
            results = _joined(delegate(bags, _gather_part, self.system, wanted, pooled), reader)
        else:
            results = self._gather(reader, wanted, n_jobs)
        if np.count_nonzero(results.get("unfired", False)) and (twin := self.twin):
            again = np.flatnonzero(results["unfired"].any(axis=1))
            chosen = bags[again] if pooled else as_bags(bags.take(again))
            for name, values in twin._gather(
                Reader(chosen, self.screen, pooled), wanted, n_jobs
            ).items():
                results[name][again] = values
        if reader.notices and len(unanswered := reader.noticed("gaps")[0]):
            for name, values in results.items():
                values[unanswered] = self._without_answer(name)
        return results

    def _without_answer(self, name: str) -> NDArray | float:
        """Return a result for a bag with an unexpected gap.

        A learned system says as little as it can, yet in numbers, since scikit-learn needs them.
        """
        if name in ("unfired", "witnesses"):
            return 0
        if not self.system.trained:
            return np.nan
        if name == "probabilities":
            return 1 / len(self.system.deciding.classes)
        if name == "outputs" and self.votes:
            return 0.0
        means = np.array([[variable.training_mean or 0.0 for variable in self.system.inputs]])
        return self._results(Fired(self.usual[:, None], False, means), np.empty(0), [name])[name]

    def _gather(self, reader: Reader, wanted: list[str], n_jobs: int | None) -> Results:
        if reader.single and wanted == ["outputs"] and not self.in_logarithms and self.rows:
            return self._with_defaults(self.rows.many(reader, n_jobs))
        names = wanted + ["unfired"] * ("outputs" in wanted or "probabilities" in wanted)

        def finish(fired: Fired, witnesses: NDArray) -> tuple[NDArray, ...]:
            return tuple(map(self._results(fired, witnesses, wanted).__getitem__, names))

        arrays = fire(self.antecedents, reader, finish, n_jobs, "witnesses" in wanted)
        return dict(zip(names, arrays, strict=True))

    def _results(self, fired: Fired, witnesses: NDArray, wanted: list[str]) -> Results:
        makers: dict[str, Callable[[], NDArray]] = {
            "truths": lambda: fired.truths,
            "log_truths": lambda: fired.log_truths,
            "strengths": lambda: self.consequents.strengths(fired),
            "witnesses": lambda: witnesses,
        }
        results = {name: makers[name]().T for name in wanted if name in makers}
        if "outputs" in wanted or "probabilities" in wanted:
            conclude = self._count_votes if self.votes else self._conclude
            results |= conclude(fired, "probabilities" in wanted)
        return results

    def _conclude(self, fired: Fired, decides: bool) -> Results:
        results = self._with_defaults(self.consequents.values(fired))
        if decides:
            scores = self.class_scores(results["outputs"])
            results["probabilities"] = self.system.deciding.probabilities(scores)
        return results

    def _count_votes(self, fired: Fired, decides: bool) -> Results:
        decision, votes = self.system.deciding, self.consequents
        scores = decision.scores(votes.values(fired))
        results = {"outputs": scores, "unfired": np.zeros((len(scores), 1), bool)}
        if decides and votes.by_ratios:
            if (raised := votes.raised(fired)) is not fired:
                scores = decision.scores(votes.values(raised))
            results["unfired"] = ~(np.abs(scores.T) > FAINT).any(axis=0)[:, None]
        if decides:
            results["probabilities"] = decision.probabilities(scores)
        return results

    def class_scores(self, outputs: NDArray) -> NDArray:
        """Return each class's score, from the "outputs" of a system with a decision."""
        if self.votes:
            return outputs
        raw = np.zeros((len(self.system.deciding.classes), len(outputs)))
        for position, column in self.sources:
            raw[position] = outputs[:, column]
        return self.system.deciding.scores(raw.T)

    def _with_defaults(self, outputs: NDArray) -> Results:
        unfired = np.isnan(outputs)
        if np.count_nonzero(unfired):
            np.copyto(outputs, [output.default for output in self.system.outputs], where=unfired)
        for column, ends in self._clipped:
            outputs[:, column] = np.clip(outputs[:, column], *ends or ())
        return {"outputs": outputs, "unfired": unfired}

    @cached_property
    def twin(self) -> Engine | None:
        """The engine that tries again in logarithms, if truths could have underflowed here."""
        if not self.consequents.by_ratios:
            return None
        conditions = {condition for rule in self.system.rules for condition in rule.conditions}
        sets = (self.antecedents.inputs[c.variable].resolve(c.term) for c in conditions)
        exact = all(each.crisp or is_straight(each) for each in sets)
        return None if exact else Engine(self.system, in_logarithms=True)

    def _warn_unfired(self, unfired: NDArray, unit: str) -> None:
        outputs = [self.system.outputs[column] for column in np.flatnonzero(unfired.any(axis=0))]
        outcome = ", and ".join(f"{o.name!r} takes its default, {o.default:g}" for o in outputs)
        if self.votes:
            outcome = "all classes are equally probable"
        warn(
            f"No rule fired for {np.count_nonzero(unfired.any(axis=1)):,} of {len(unfired):,} "
            f"{unit}, where {outcome}. The system's check() shows gaps between its rules, and an "
            "input with clip=True is kept inside its range."
        )


def engine_of(system: KnowledgeBase) -> Engine:
    """Return a system's engine, which is made once."""
    if "_engine" not in vars(system):
        vars(system)["_engine"] = Engine(system)
    return vars(system)["_engine"]


def _joined(parts: Iterable[tuple[Results, list[Notice]]], reader: Reader) -> Results:
    """Join the results for consecutive parts of a reader's bags, and hand it their notices."""
    pieces, done = [], 0
    for results, notices in parts:
        pieces.append(results)
        reader.notices += [each._replace(bags=each.bags + done) for each in notices]
        done += len(next(iter(results.values())))
        reader.progress(done / reader.total)
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def _gather_part(
    bags: Bags, system: KnowledgeBase, wanted: list[str], pooled: bool
) -> tuple[Results, list[Notice]]:
    engine = engine_of(system)
    reader = Reader(bags, engine.screen, pooled)
    return engine._gather(reader, wanted, 1), reader.notices
