"""What a reason is: a rule's contribution to a score, measured from its usual strength."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.inference.engine.consequents.base import Fired, leaders
from mifuzzy.inference.engine.evaluation import Engine, Results, engine_of
from mifuzzy.inference.engine.firing import even_runs
from mifuzzy.inference.engine.screening import Reader
from mifuzzy.inference.explanation import Explanation
from mifuzzy.inference.reading import needed_bags
from mifuzzy.labels import match_label, settled_positive
from mifuzzy.logic.knowledge_base import KnowledgeBase

_NO_NAMES = np.fromiter([()], object)
_BLOCK_SIZE = 2**16  # Contributions worked out at a time, to stay in the cache.


def explain(system: KnowledgeBase, X: Any, toward: Any, n_jobs: int | None) -> Explanation:
    """Evaluate bags, and find the reasons for each."""
    narrowed, bags = needed_bags(X, system)
    engine, decision = engine_of(narrowed), system.decision
    reader = Reader(bags, engine.screen, tracked=True)
    truths = "log_truths" if engine.antecedents.logarithmic or engine.twin else "truths"
    wanted = ["outputs", truths, "witnesses"] + ["probabilities"] * (decision is not None)
    results = engine.answer(reader, wanted, n_jobs)
    outputs, witnesses = results["outputs"], results["witnesses"]
    reasons = (_Amounts if decision is None else _Classes)(engine, results, toward)
    strengths, base, contributions, rule = reasons.find(bags)
    gaps = reader.noticed("gaps")
    if decision is not None and system.trained:
        reasons.scores[gaps[0]] = 0.0  # Without an answer, the classes are equally probable.
    base[gaps[0]], contributions[gaps[0]], rule[gaps[0]] = reasons.scores[gaps[0]], 0.0, -1
    return Explanation(
        system,
        bags.ids,
        reasons.predictions,
        results.get("probabilities"),
        outputs=outputs,
        strengths=strengths,
        witnesses=witnesses,
        contributions=contributions,
        rule=rule,
        base=base,
        scores=reasons.scores,
        toward=reasons.toward,
        filled=_filled(narrowed, bags, witnesses),
        gaps=_names_by_bag(narrowed, len(bags), *gaps),
        far=_names_by_bag(narrowed, len(bags), *reader.noticed("far")),
        unseen=_names_by_bag(narrowed, len(bags), *reader.noticed("unseen")),
        notes={name: _at(bags, witnesses, values) for name, values in (bags.notes or {}).items()},
        witness_names=_at(bags, witnesses, bags.instance_names),
        witness_coordinates=_at(bags, witnesses, bags.coordinates),
        bag_column=bags.bag_column,
        of_rows=bags.of_rows,
    )


class _Reasons:
    """Splits each bag's score, which is a constant plus a mixture of the consequents' columns.

    Both are in a row of `constants` and `mixtures`, and `chosen` holds each bag's row.
    """

    predictions: NDArray
    toward: NDArray
    scores: NDArray
    chosen: NDArray
    constants: NDArray
    mixtures: NDArray

    def __init__(self, engine: Engine, results: Results, toward: Any) -> None:
        self.engine, self.results, self.consequents = engine, results, engine.consequents

    def find(self, bags: Bags) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Return each bag's strengths, base, contributions and leading rule."""
        system, logarithmic = self.engine.system, "log_truths" in self.results
        scores = self.results["log_truths" if logarithmic else "truths"].T
        n, usual = scores.shape[1], self.engine.usual
        base, rule, contributions = (
            self.constants[self.chosen],
            np.full(n, -1),
            np.empty(scores.shape),
        )
        for first, stop in even_runs(n, max(_BLOCK_SIZE // (len(scores) or 1), 64)):
            rows, run = None, slice(first, stop)
            if system.formula_inputs:
                rows = Reader(bags, self.engine.screen).checked(bags.read(first, stop), first)
            known = np.fmax(scores[:, run], -np.inf if logarithmic else 0.0, order="C")
            fired, chosen = Fired(known, logarithmic, rows), self.chosen[run]
            own_base, own = self.consequents.split_mixture(fired, usual, self.mixtures, chosen)
            base[run] += own_base
            np.add(own, 0.0, out=contributions[:, run])  # Never -0.
            if len(own):
                rule[run] = self.leading(fired, own, chosen)
            np.copyto(
                scores[:, run], self.consequents.strengths(fired), where=known == scores[:, run]
            )
        contributions = contributions.T
        # What a default or a clipped output changes is no rule's doing.
        if self.results["unfired"].any() or any(output.clip for output in system.outputs):
            silent = (self.results["unfired"] | (self.mixtures[self.chosen] == 0)).all(axis=1)
            contributions[silent], rule[silent] = 0.0, -1
            base = self.scores - contributions.sum(axis=1)
        return scores.T, base, contributions, rule

    def leading(self, fired: Fired, contributions: NDArray, chosen: NDArray) -> NDArray:
        """Return the rule that is each bag's chief reason, or -1."""
        raise NotImplementedError


class _Amounts(_Reasons):
    """The score is one of the outputs."""

    def __init__(self, engine: Engine, results: Results, toward: Any) -> None:
        super().__init__(engine, results, toward)
        outputs, names = results["outputs"], [output.name for output in engine.system.outputs]
        if toward is not None and toward not in names:
            raise MifuzzyError(f"There is no output {toward!r}.{suggest(str(toward), names)}")
        self.name = names[0] if toward is None else toward
        self.predictions = outputs[:, 0] if len(names) == 1 else outputs
        self.toward = np.broadcast_to(np.array(self.name), len(outputs))
        self.chosen = np.full(len(outputs), names.index(self.name))
        self.scores = outputs[:, names.index(self.name)]
        self.constants, self.mixtures = np.zeros(len(names)), np.eye(len(names))

    def leading(self, fired: Fired, contributions: NDArray, chosen: NDArray) -> NDArray:
        system = self.engine.system
        if system.trained or not self.consequents.by_ratios:
            return leaders(np.abs(contributions), 0.0)
        # An average measured from 0 would lead with its largest value, not its weightiest rule.
        speaks = np.zeros((len(system.rules), 1), bool)
        speaks[[rule for rule, _, _ in system.consequents_of(self.name)]] = True
        ranks = self.consequents.ranks(fired, self.engine.usual)
        return leaders(np.where(speaks, ranks, -np.inf), -1e300 if fired.logarithmic else 0.0)


class _Classes(_Reasons):
    """The score is how far a class's own is above the mean of the others'."""

    def __init__(self, engine: Engine, results: Results, toward: Any) -> None:
        super().__init__(engine, results, toward)
        decision, probabilities = engine.system.deciding, results["probabilities"]
        count, self.predictions = len(decision.classes), decision.predictions(probabilities)
        if toward is None:
            self.chosen = decision.choose(probabilities)
        else:
            column = decision.position(match_label(toward, decision.classes))
            self.chosen = np.full(len(probabilities), column)
        self.toward = decision.labels(self.chosen)
        contrasts = (np.eye(count) * count - 1) / (count - 1) if count > 1 else np.ones((1, 1))
        scores = engine.class_scores(results["outputs"])
        self.scores = np.einsum("nc,nc->n", scores, contrasts.take(self.chosen, axis=0))
        self.constants = contrasts @ np.array(decision.bias or np.zeros(count))
        self.mixtures = np.zeros((count, results["outputs"].shape[1]))
        for position, column in engine.sources:
            slope = decision.slope[position] if decision.slope else 1.0
            self.mixtures[:, column] += contrasts[:, position] * slope
        # Where nothing says which class is the alarm, any class of a learned system may be.
        positive = (
            settled_positive(decision.classes) if decision.positive is None else decision.positive
        )
        alarms = [
            engine.system.trained if positive is None else c == positive for c in decision.classes
        ]
        self.alarms = np.array(alarms)

    def leading(self, fired: Fired, contributions: NDArray, chosen: NDArray) -> NDArray:
        """Take the largest contribution for the class. An alarm has a reason even without one.

        That is the rule which does most for it, measured from 0 and however faint; or else the
        one that does least against it; or else the strongest.
        """
        rule, alarms = leaders(contributions, 0.0), self.alarms[chosen]
        lacking = np.flatnonzero((rule < 0) & (alarms | (not self.engine.system.trained)))
        if not len(lacking):
            return rule
        rows = None if fired.rows is None else fired.rows[lacking]
        faint = Fired(fired.scores.take(lacking, axis=1), fired.logarithmic, rows)
        raised, zeros = self.consequents.raised(faint), np.zeros(len(contributions))
        _, support = self.consequents.split_mixture(raised, zeros, self.mixtures, chosen[lacking])
        rule[lacking] = best = leaders(support, 0.0)
        if (unsupported := (best < 0) & alarms[lacking]).any():
            own = contributions.take(lacking, axis=1)
            least = leaders(np.where(own == 0, -np.inf, own), -np.inf)
            last = np.where(least < 0, leaders(self.consequents.ranks(faint, zeros)), least)
            rule[lacking[unsupported]] = last[unsupported]
        return rule


def _at(bags: Bags, witnesses: NDArray, values: Any) -> Any:
    if values is None:
        return None
    if bags.n_instances == len(bags):  # Every rule has the same witness, so nothing is copied.
        own = np.asarray(values[np.arange(len(bags))])
        return np.broadcast_to(own[:, None], (*witnesses.shape, *own.shape[1:]))
    rows = bags.offsets[:-1, None] + witnesses
    picked = np.asarray(values[rows.ravel()])
    return picked.reshape(*rows.shape, *picked.shape[1:])


def _filled(system: KnowledgeBase, bags: Bags, witnesses: NDArray) -> NDArray:
    """Return, for each bag and rule, the inputs of the rule that were filled in at its witness."""
    columns = {v.name: i for i, v in enumerate(system.inputs) if v.fill is not None}
    filled = np.broadcast_to(_NO_NAMES, witnesses.shape)
    if not columns or not witnesses.size:
        return filled
    rows = bags.offsets[:-1, None] + witnesses
    needed, where = (
        (rows[:, 0], None)
        if bags.n_instances == len(bags)
        else np.unique(rows, return_inverse=True)
    )
    step = max(_BLOCK_SIZE * 8 // bags.n_features, 1)
    pieces = (bags.take(needed[first:stop]) for first, stop in even_runs(len(needed), step))
    empty = np.concatenate([np.isnan(piece) for piece in pieces])
    if not empty.any():
        return filled
    filled = filled.copy()
    for number, rule in enumerate(system.rules):
        read = {name for part in rule.consequents for name, _ in getattr(part, "coefficients", ())}
        tested = {c.variable for c in rule.conditions if c.variable in columns}
        read |= {name for name in tested if not system.inputs[columns[name]].gaps}
        own = np.array(sorted(columns[name] for name in read if name in columns), int)
        bag, which = (empty[:, own] if where is None else empty[:, own][where[:, number]]).nonzero()
        filled[:, number] = _names_by_bag(system, len(rows), bag, own[which])
    return filled


def _names_by_bag(system: KnowledgeBase, n_bags: int, bags: NDArray, columns: NDArray) -> NDArray:
    """Return a tuple of inputs' names for each bag, from pairs of a bag and a column."""
    if not len(bags):
        return np.broadcast_to(_NO_NAMES, n_bags)
    (marked, row), (present, column) = (np.unique(a, return_inverse=True) for a in (bags, columns))
    mask = np.zeros((len(marked), len(present)), bool)
    mask[row, column] = True
    packed = np.packbits(mask, axis=1)
    _, firsts, which = np.unique(packed.view(f"V{packed.shape[1]}"), True, True)
    patterns = (tuple(system.inputs[c].name for c in present[mask[first]]) for first in firsts)
    names = np.repeat(_NO_NAMES, n_bags)
    names[marked] = np.fromiter(patterns, object, len(firsts))[which.ravel()]
    return names
