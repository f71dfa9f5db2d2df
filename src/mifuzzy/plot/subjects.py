"""What pictures need to know about a system and its data."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.evaluation.examples import bag_noun
from mifuzzy.evaluation.subject import model_bags
from mifuzzy.inference.showing import featured_class, system_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.printing import format_set
from mifuzzy.logic.rules import Antecedent, Conclusion, Condition, Not
from mifuzzy.logic.sets import FuzzySet
from mifuzzy.logic.terms import Missing, Nothing, OneOf
from mifuzzy.logic.variables import Variable

Span = tuple[float, float]
_N_SAMPLES = 129
_BROAD = 3  # Times the narrowest set.


class Clause(NamedTuple):
    """A condition or a conclusion, as a set on a variable."""

    variable: str
    fuzzy_set: FuzzySet
    text: str
    holds_if_empty: bool = False


def find_variable(variables: Iterable[Variable], name: str, role: str = "variable") -> Variable:
    by_name = {variable.name: variable for variable in variables}
    if name not in by_name:
        raise MifuzzyError(
            f"There is no {role} {name!r}, only {first_few(by_name)}.{suggest(str(name), by_name)}"
        )
    return by_name[name]


def clause_of(part: Condition | Conclusion, variable: Variable, negated: bool = False) -> Clause:
    hedges = ("not",) * negated + part.hedges
    term = part.term if isinstance(part.term, str) else format_set(part.term).replace("+-", "±")
    words = [hedge if isinstance(hedge, str) else f"power({hedge:g})" for hedge in hedges]
    fuzzy_set = variable.resolve(part.term).hedged(*hedges)
    if isinstance(part, Conclusion):
        return Clause(variable.name, fuzzy_set, " ".join([*words, term]))
    if isinstance(part.term, OneOf) and len(part.term.values) == 1:
        term = part.term.values[0]
    if_empty = part.holds_if_empty != negated
    also = ["or missing"] * (if_empty and not isinstance(part.term, Missing))
    return Clause(variable.name, fuzzy_set, " ".join([*words, term, *also]), if_empty)


def value_names(variable: Variable) -> tuple[str, ...]:
    """Return what the codes 0, 1, ... of an input stand for, or nothing if it is a number."""
    return (
        ("no", "yes")
        if variable.terms.keys() == {"no", "yes"} and not variable.range
        else variable.categories
    )


def premise_clauses(
    antecedent: Antecedent, inputs: Mapping[str, Variable], negated: bool = False
) -> Iterator[Clause]:
    """Yield the conditions in reading order, with any "not" moved down onto them."""
    if isinstance(antecedent, Condition):
        yield clause_of(antecedent, inputs[antecedent.variable], negated)
    elif isinstance(antecedent, Not):
        yield from premise_clauses(antecedent.part, inputs, not negated)
    else:
        for part in antecedent.parts:
            yield from premise_clauses(part, inputs, negated)


def sets_on(system: FuzzySystem, variable: Variable) -> dict[FuzzySet, list[int]]:
    """Return the sets that rules spell out for a variable, each with the numbers of its rules."""
    found: dict[FuzzySet, list[int]] = {}
    for number, rule in enumerate(system.rules):
        parts: list[Any] = [part for part in rule.conditions if part.variable == variable.name]
        parts += [
            part
            for part in rule.consequents
            if isinstance(part, Conclusion) and part.output == variable.name
        ]
        for part in parts:
            if not isinstance(part.term, str | Missing):
                found.setdefault(clause_of(part, variable).fuzzy_set, []).append(number)
    return found


def leading_inputs(system: FuzzySystem) -> list[str]:
    """Return the inputs in order of how often, and how early, the rules name them."""
    prominence = dict.fromkeys((variable.name for variable in system.inputs), 0.0)
    for rule in system.rules:
        for place, condition in enumerate(rule.conditions):
            prominence[condition.variable] += 1 / (place + 1)
    return sorted(prominence, key=lambda name: -prominence[name])


def two_inputs(system: FuzzySystem, names: Iterable[str] = ()) -> list[Variable]:
    """Return the inputs that are named, and then the leading ones, up to two."""
    given = [find_variable(system.inputs, name, "input") for name in names]
    if len(given) > 2 or len(set(given)) < len(given):
        raise MifuzzyError("A picture has room for two different inputs.")
    leading = [name for name in leading_inputs(system) if name not in {v.name for v in given}]
    return given + [v for v in system.inputs if v.name in leading[: 2 - len(given)]]


def span_of(variable: Variable, sets: Iterable[FuzzySet], values: Iterable[float] = ()) -> Span:
    """Return a variable's range or else the stretch where its sets change, widened to `values`."""
    seen = [float(value) for value in values if value == value]
    if names := value_names(variable):
        return min([0, *seen]) - 0.5, len(names) - 0.5
    marks = list(seen)
    if variable.range is not None:
        return min([variable.range[0], *marks]), max([variable.range[1], *marks])
    for fuzzy_set in [*variable.terms.values(), *sets]:
        if isinstance(getattr(fuzzy_set, "base", fuzzy_set), Nothing):
            marks += variable.training_range or ()
            continue
        knots = fuzzy_set.knots()
        x = np.union1d(knots, np.linspace(knots[0], knots[-1], 49))
        changing = np.flatnonzero(np.abs(np.diff(fuzzy_set(x))) > 0.005)
        ends = np.array([x[changing[0]], x[changing[-1] + 1]] if len(changing) else x[[0, -1]])
        past = ends + np.ptp(ends) * np.array([-0.4, 0.4])  # Show some of a side that stays true.
        marks += np.where(fuzzy_set(past) > 0.5, past, ends).tolist()
    if variable.training_range is not None:  # A set's tail beyond the data says nothing.
        inside = np.clip(marks, *variable.training_range).tolist()
        marks = seen + (inside if len(set(inside)) > 1 else list(variable.training_range))
    low, high = (min(marks), max(marks)) if marks else (0.0, 1.0)
    if low == high:
        low, high = min(low, 0.0), max(high, 0.0) or float(low == 0)
    step = 10.0 ** np.floor(np.log10(high - low) - 0.7)  # So that the ends print short.
    return float(np.floor(low / step + 1e-9) * step), float(np.ceil(high / step - 1e-9) * step)


def telling_span(variable: Variable, sets: Iterable[FuzzySet]) -> Span:
    """Return `span_of` without the tails of sets so broad that they would dwarf the others."""
    knots = {fuzzy_set: fuzzy_set.knots() for fuzzy_set in sets}
    limit = _BROAD * min((np.ptp(x) for x in knots.values() if len(x) > 1), default=0)
    narrow = [fuzzy_set for fuzzy_set, x in knots.items() if np.ptp(x) <= limit]
    middles = [float(np.median(x)) for x in knots.values()] if variable.range is None else []
    return span_of(variable, narrow, [within_training(variable, x) for x in middles])


def within_training(variable: Variable, value: float) -> float:
    """Return the nearest value inside the training range, if one is known."""
    return float(np.clip(value, *variable.training_range or (-np.inf, np.inf)))


def sample_points(sets: Iterable[FuzzySet], span: Span) -> NDArray:
    """Return points close enough to draw the sets, with their corners and vertical edges."""
    parts = [np.linspace(*span, _N_SAMPLES)]
    for fuzzy_set in sets:
        knots = fuzzy_set.knots()
        between = np.linspace(knots[:-1], knots[1:], 6).ravel()
        parts += [between, knots, np.nextafter(knots, -np.inf), np.nextafter(knots, np.inf)]
    x = np.unique(np.concatenate(parts))
    return x[(span[0] <= x) & (x <= span[1])]


def one_bag(model: Any, X: Any, bag: int | str) -> Bags:
    """Return one bag, by position or by its id as text, with the system's inputs as columns."""
    if isinstance(X, Mapping):
        inputs = {variable.name: variable for variable in system_of(model).inputs}
        columns = (_coded(inputs.get(name), cells) for name, cells in X.items())
        values = np.column_stack(np.broadcast_arrays(*columns))
        categories = [(inputs[name].categories or None) if name in inputs else None for name in X]
        X = Bags(values, [0, len(values)], feature_names=list(X), categories=categories)
    bags = model_bags(model, X)
    position = bag_position(bags, bag)
    return bags[position : position + 1]


def coded_bags(system: FuzzySystem, rows: NDArray) -> Bags:
    """Return one bag of rows that hold each input's value, or the code of its category."""
    return Bags(
        rows,
        [0, len(rows)],
        feature_names=[variable.name for variable in system.inputs],
        categories=[variable.categories or None for variable in system.inputs],
    )


def _coded(variable: Variable | None, cells: Any) -> Any:
    if variable is None or not variable.categories:
        return np.asarray(cells, float)
    return [np.nan if x is None else variable.codes.get(str(x), -1) for x in np.ravel(cells)]


def bag_title(bag: Bags) -> str:
    """Name the result of `one_bag` as its data does, such as "slide 17"."""
    return f"{bag_noun(bag)} {bag.ids[0]}"


def bag_position(bags: Bags, bag: int | str) -> int:
    """Return the position of a bag that is given by position, or by its id as text."""
    if not isinstance(bag, str):
        if not -len(bags) <= bag < len(bags):
            raise MifuzzyError(f"There is no bag {bag}: there are {len(bags)}, counted from 0.")
        return int(bag) % len(bags)
    ids = list(map(str, bags.ids.tolist()))
    if bag not in ids:
        raise MifuzzyError(f"There is no bag {bag!r}. The ids are {first_few(ids)}.")
    return ids.index(bag)


def scored_column(system: FuzzySystem, output: Any = None) -> tuple[int, str]:
    """Return the column of `instance_scores` for a class or an output, and what to call it."""
    decision = system.decision
    if decision is None:
        variable = (
            system.outputs[0] if output is None else find_variable(system.outputs, output, "output")
        )
        return system.outputs.index(variable), variable.name
    column = featured_class(decision, output)
    return column, f"probability that {decision.name} is {decision.classes[column]}"
