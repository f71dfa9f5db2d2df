"""What makes a system well formed, checked once when it is built."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import isnan
from numbers import Integral

from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.logic import formulas
from mifuzzy.logic.algebra import FuzzySet, Term, check_set
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.inverses import inverse_of
from mifuzzy.logic.knowledge_base import MAMDANI_DEFUZZIFIERS, SUGENO_DEFUZZIFIERS, KnowledgeBase
from mifuzzy.logic.norms import T_CONORMS, T_NORMS, check_choice
from mifuzzy.logic.rules import Conclusion, Consequent, Rule, Vote
from mifuzzy.logic.sets import Above, Below, Gaussian, Singleton, as_singleton
from mifuzzy.logic.terms import Missing
from mifuzzy.logic.variables import Variable

MAX_RESOLUTION = 1_000_000
MAX_OUTPUT_SETS, MAX_OUTPUT_LINES, MAX_JOINED_SETS = 500, 1000, 20
_LEARNED_SETS = {Gaussian, Above, Below}  # Of which a system may have tens of thousands.
_INPUT_OPTIONS = {"categories", "gaps", "bag_level", "training_range", "training_mean"}
_LARGEST_RANGE = 1e100  # Moments go as its square.


def as_variables(given: object, role: str) -> tuple[Variable, ...]:
    """Return inputs or outputs as a tuple. A bare name is a variable without terms."""
    listed = [given] if isinstance(given, Variable | str) else given
    if isinstance(listed, Mapping) or not hasattr(listed, "__iter__"):
        raise MifuzzyError(f"The {role}s must be a list of Variable, not {given!r}.")
    variables = tuple(v if isinstance(v, Variable) else Variable(v) for v in listed)
    if not variables:
        raise MifuzzyError(f"A system needs at least one {role}.")
    name, count = Counter(variable.name for variable in variables).most_common(1)[0]
    if count > 1:
        raise MifuzzyError(f"There are {count} {role}s named {name!r}: rename all but one.")
    return variables


def validate(system: KnowledgeBase) -> set[str]:
    """Refuse a system that could not be evaluated, or whose answers would mislead.

    Return the names of the inputs of which a condition says "missing".
    """
    with_gaps: set[str] = set()
    _check_options(system)
    inputs = {variable.name: variable for variable in system.inputs}
    outputs = {variable.name: variable for variable in system.outputs}
    numbers = {variable.name for variable in system.inputs if not variable.categories}
    for index, rule in enumerate(system.rules):
        try:
            with_gaps.update(_check_conditions(rule, inputs, numbers))
            for consequent in rule.consequents:
                _check_consequent(system, consequent, inputs, outputs)
        except MifuzzyError as error:
            raise MifuzzyError(f"Rule {index}: {error}") from None
    for output in system.outputs:
        if idle := output.options.keys() & _INPUT_OPTIONS:
            raise MifuzzyError(f"The output {output.name!r} has {min(idle)}, which is for inputs.")
        if output.bias and system.defuzzifier not in SUGENO_DEFUZZIFIERS:
            raise MifuzzyError(f"{output.name!r} has a bias, which only a Sugeno output can have.")
        if system.kind == "mamdani":
            _check_output_sets(system, output)
        for fuzzy_set in system.implied_sets(output)[0] if system.kind == "tsukamoto" else ():
            inverse_of(fuzzy_set)
    if system.decision is not None:
        _check_decision(system, system.decision, outputs)
    return with_gaps


def _check_options(system: KnowledgeBase) -> None:
    check_choice("conjunction", system.conjunction, T_NORMS)
    check_choice("disjunction", system.disjunction, T_CONORMS)
    check_choice("implication", system.implication, T_NORMS)
    check_choice("aggregation", system.aggregation, [*T_CONORMS, "sum"])
    if system.kind == "sugeno" and system.defuzzifier in MAMDANI_DEFUZZIFIERS:
        raise MifuzzyError(
            f"A rule concludes a formula (z = ...), which {system.defuzzifier!r} cannot defuzzify. "
            "Conclude a term (z is ...), or use formulas throughout with 'weighted_average'."
        )
    if system.kind != "classifier":
        choices = MAMDANI_DEFUZZIFIERS if system.kind == "mamdani" else SUGENO_DEFUZZIFIERS
        check_choice(f"{system.kind.title()} defuzzifier", system.defuzzifier or "", choices)
    elif system.defuzzifier is not None or len(system.outputs) > 1:
        raise MifuzzyError("Classifier rules have one output and no defuzzifier.")
    resolution = system.resolution
    if resolution is not None and not (
        isinstance(resolution, Integral) and 2 <= resolution <= MAX_RESOLUTION
    ):
        raise MifuzzyError(
            f"resolution must be 2 to {MAX_RESOLUTION:,} samples, or None for exact answers, "
            f"not {resolution!r}."
        )


def _named(name: str, variables: Mapping[str, Variable], role: str) -> Variable:
    if name not in variables:
        raise MifuzzyError(f"There is no {role} {name!r}.{suggest(str(name), variables)}")
    return variables[name]


def _check_conditions(
    rule: Rule, inputs: Mapping[str, Variable], numbers: set[str]
) -> Iterator[str]:
    for condition in rule.conditions:
        if condition.or_missing:
            yield condition.variable
        if type(condition.term) in _LEARNED_SETS and condition.variable in numbers:
            continue
        name, term = condition.variable, condition.term
        variable = _named(name, inputs, "input")
        if not isinstance(term, str | Term):
            check_set(term, f"A term of {name!r} that is not a name")
        variable.resolve(term)
        if type(term) is Missing:
            if "missing" in variable.terms:
                raise MifuzzyError(f"{name!r} has a term called 'missing'. Rename it.")
            yield name


def _check_consequent(
    system: KnowledgeBase,
    consequent: Consequent,
    inputs: Mapping[str, Variable],
    outputs: Mapping[str, Variable],
) -> None:
    output = _named(consequent.output, outputs, "output")
    if isinstance(consequent, Vote):
        system.deciding.position(consequent.label)
        most = float("inf") if system.aggregation == "max" else 1
        if system.aggregation != "sum" and not 0 <= consequent.weight <= most:
            raise MifuzzyError(f'A vote of {consequent.weight} needs aggregation="sum".')
        if output.range is not None:
            raise MifuzzyError(
                f"{output.name!r} has a range but no term {consequent.label!r}. Give it that term, "
                "or conclude a number with '='. An output of classes has no range."
            )
    elif system.kind == "classifier":
        raise MifuzzyError("Votes for classes cannot be mixed with other kinds of consequent.")
    elif isinstance(consequent, Conclusion):
        fuzzy_set: FuzzySet = output.resolve(consequent.term)
        if system.kind == "sugeno" and ("not" in consequent.hedges or not as_singleton(fuzzy_set)):
            raise MifuzzyError(
                f"A Sugeno system concludes formulas and singletons, but {output.name!r} is given "
                "a wider or a negated set."
            )
    else:
        for name, _ in consequent.coefficients:
            if _named(name, inputs, "input").categories:
                raise MifuzzyError(f"{name!r} holds categories, which a formula cannot read.")


def _check_output_sets(system: KnowledgeBase, output: Variable) -> None:
    sets, _ = system.implied_sets(output)
    n_singletons = sum(isinstance(fuzzy_set, Singleton) for fuzzy_set in sets)
    if n_singletons == len(sets):
        return
    if output.range is None:
        raise MifuzzyError(f"The output {output.name!r} needs a range=(low, high) for its sets.")
    if n_singletons and (system.resolution or "maximum" not in str(system.defuzzifier)):
        raise MifuzzyError(
            f"The rules for {output.name!r} mix singletons with wider sets. A singleton has no "
            "area, so its rules would count for nothing: give it a narrow triangle."
        )
    low, high = output.range
    if high - low < 1 / _LARGEST_RANGE or max(-low, high) > _LARGEST_RANGE:
        raise MifuzzyError(
            f"The range of {output.name!r} is too wide or too narrow to integrate over: rescale it."
        )
    _check_size(sets, output.name)


def _check_size(sets: list[FuzzySet], name: str) -> None:
    shapes = [Counter(op for op, parameters in s.steps() if len(parameters) > 1) for s in sets]
    n_points = sum(own.pop(formulas.segment, 0) for own in shapes)
    for count, limit, what in [
        (len(sets), MAX_OUTPUT_SETS, "different sets"),
        (n_points, MAX_OUTPUT_LINES, "lines in piecewise-linear sets"),
        (max(own.total() for own in shapes), MAX_JOINED_SETS, "sets joined into one"),
    ]:
        if count > limit:
            raise MifuzzyError(
                f"The rules for {name!r} conclude {count:,} {what}, and the limit is {limit:,}. "
                "Share terms between rules, or use simpler sets or singletons."
            )


def _check_decision(
    system: KnowledgeBase, decision: Decision, outputs: Mapping[str, Variable]
) -> None:
    if (system.kind == "classifier") == any(source is not None for source in decision.sources):
        raise MifuzzyError(
            "A Decision takes its classes' values either from votes or from the outputs in its "
            "`sources`, one of the two."
        )
    always_defined = system.defuzzifier in ("weighted_centroid", "weighted_sum")
    for source in (source for source in decision.sources if source is not None):
        if isnan(_named(source, outputs, "output").default) and not always_defined:
            raise MifuzzyError(
                f"{source!r} decides a class, so it needs a default for when no rule fires."
            )
