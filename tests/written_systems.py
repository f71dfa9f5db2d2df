"""Small systems, and strategies for odd ones, that the tests of text and files share."""

from hypothesis import strategies as st

from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import algebra, sets
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, OnAverage, Some
from mifuzzy.logic.rules import And, Conclusion, Condition, Linear, Not, Or, Rule, Vote
from mifuzzy.logic.terms import Missing, OneOf
from mifuzzy.logic.variables import Variable

AWKWARD_NAMES = [
    *["<b>", "=1+1", "$x$", 'a "b"', "and", "IS", "Dochód", "two words", "12", "1e5", "", " "],
    *["a\nb", "a\r\nb", "\x1b[31m", "\\", "a\\n", "'", "''''", "# no", "\u2028", "\U000e0001"],
    *["near", "very", "weight", "in", "power", "always", "nothing", "true", "rule", "input", "inf"],
    *["missing", "Missing", "one", "one of", "on", "usual", "very near", "not very", "a: b"],
]

names = st.sampled_from(AWKWARD_NAMES) | st.text(max_size=6)
numbers = st.floats(-1e100, 1e100)
widths = st.floats(1e-100, 1e100)
hedges = st.lists(st.sampled_from(["not", "very", "somewhat"]) | widths, max_size=2).map(tuple)
labels = names | st.integers() | st.booleans() | st.floats(allow_nan=False)
fuzzy_sets = st.recursive(
    st.one_of(
        *(st.builds(kind, numbers, widths) for kind in (sets.Gaussian, sets.Above, sets.Below)),
        st.lists(numbers, min_size=3, max_size=3).map(lambda c: sets.Triangle(*sorted(c))),
        st.builds(sets.Bell, numbers, widths, numbers),
        numbers.map(lambda x: sets.PiecewiseLinear([(x, 0), (x, 0.5)])),
    ),
    lambda inner: (
        st.builds(algebra.Union, inner, inner, st.just("einstein"))
        | st.builds(algebra.Hedged, inner, hedges)
    ),
    max_leaves=2,
)
quantifiers = st.one_of(
    st.none(),
    st.just(OnAverage()),
    st.builds(Some, st.sampled_from(["max", "algebraic_sum"])),
    st.builds(AtLeast, st.integers(1, 9)),
    st.builds(AtLeastShare, st.floats(1e-9, 1)),
)


@st.composite
def systems(draw):
    """Any kind of system, with awkward names and numbers."""
    terms = st.dictionaries(names, fuzzy_sets, max_size=2)
    input_names = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    options = {"fill": st.none() | numbers, "bag_level": st.booleans(), "gaps": st.booleans()}
    inputs = [draw(st.builds(Variable, st.just(name), terms, **options)) for name in input_names]
    values = draw(st.lists(names, min_size=1, max_size=8, unique=True))
    sort = Variable("sort of", categories=values, bag_level=draw(st.booleans()))
    categories = st.sampled_from(values) | st.builds(
        OneOf, st.lists(st.sampled_from(values), min_size=1)
    )
    raw = st.builds(
        Condition, st.just(sort.name), categories | st.just(Missing()), hedges, st.booleans()
    )

    def clauses(kind, variable):
        named = st.sampled_from(list(variable.terms)) if variable.terms else st.nothing()
        return st.builds(kind, st.just(variable.name), named | fuzzy_sets, hedges)

    antecedents = st.recursive(
        st.one_of(clauses(Condition, variable) for variable in inputs) | raw,
        lambda inner: (
            st.builds(Not, inner)
            | st.builds(And, st.lists(inner, min_size=2, max_size=3) | st.just(()))
            | st.builds(Or, st.lists(inner, min_size=2, max_size=3) | st.just(()))
        ),
        max_leaves=4,
    )
    name, kind = draw(names), draw(st.sampled_from(["mamdani", "sugeno", "classifier"]))
    if kind == "mamdani":
        output = Variable(name, draw(terms), (0, 1), default=draw(numbers))
        consequents, options = clauses(Conclusion, output), {"resolution": 11}
    elif kind == "sugeno":
        slopes = st.lists(st.tuples(st.sampled_from(input_names), numbers), max_size=3)
        output = Variable(name, bias=draw(numbers))
        consequents = st.builds(Linear, st.just(name), numbers, slopes)
        options = {"defuzzifier": "weighted_sum"}
    else:
        classes = draw(st.lists(labels, min_size=2, max_size=3, unique=True))
        bias = [draw(numbers) for _ in classes]
        decision = Decision(name, classes, bias=bias, threshold=0.25, positive=classes[1])
        output = Variable(name)
        consequents = st.builds(Vote, st.just(name), st.sampled_from(classes), numbers)
        options = {"aggregation": "sum", "decision": decision}
    rules = st.builds(
        Rule,
        antecedents,
        st.lists(consequents, max_size=2),
        st.floats(0, 1),
        quantifiers,
        names,
        st.none() | st.floats(0, 1),
    )
    return FuzzySystem(
        [*inputs, sort], [output], draw(st.lists(rules, max_size=3)), name=draw(names), **options
    )


def fan(rules=None, **options):
    """A Mamdani system from heat and damp, each 0 to 10, to a speed of 0 to 90."""
    inputs = [Variable.evenly_spaced(name, (0, 10), ["low", "high"]) for name in ("heat", "damp")]
    speed = Variable.evenly_spaced("speed", (0, 90), ["slow", "fast"], default=45)
    usual = """
        if heat is low and damp is not high then speed is slow with weight 0.5
        if heat is very high or damp is high then speed is fast
    """
    return FuzzySystem(inputs, [speed], usual if rules is None else rules, **options)


def learned(n_features=12, classes=("clutter", "mine")):
    """A classifier shaped like a learned one: dense rules, signed votes and a bias."""
    names = [f"f{i}" for i in range(n_features)]
    rules = [
        Rule(
            And([Condition(name, sets.Gaussian(center, 2.5)) for name in names]),
            (Vote("label", classes[1], weight),),
            quantifier=Some(),
        )
        for center, weight in [(0.25, 3.5), (-1.5, -2.0)]
    ]
    decision = Decision("label", classes, bias=(0, -1.25), threshold=0.4, positive=classes[1])
    return FuzzySystem(
        names, ["label"], rules, conjunction="product", aggregation="sum", decision=decision
    )
