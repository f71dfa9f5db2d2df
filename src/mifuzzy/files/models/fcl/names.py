"""What the words of FCL mean here. Of two words for one thing, the first is written.

The standard knows only points and singletons. jFuzzyLogic keeps to its layout and adds shapes.
fuzzylite adds other words for shapes, moves ACCU, and leaves out the semicolons of rules. Neither
reads the other's files.
"""

from typing import NamedTuple

from mifuzzy.files.models.exchange import CONCAVE, CORNERS, RAMP, RECTANGLE, Shape
from mifuzzy.logic import sets


class Dialect(NamedTuple):
    """A tool's words for each option of a system, and for shapes."""

    title: str
    words: dict[str, dict[str, str]]
    shapes: dict[str, Shape]


_METHODS = {
    "COG": "centroid",
    "COA": "bisector",
    "LM": "smallest_maximum",
    "RM": "largest_maximum",
    "MM": "mean_maximum",
    "COGS": "weighted_average",
}
_NORMS = {"MIN": "min", "PROD": "product", "BDIF": "lukasiewicz"}
_CONORMS = {"MAX": "max", "ASUM": "algebraic_sum", "BSUM": "bounded_sum"}
_MORE_NORMS = _NORMS | {"DPROD": "drastic", "EPROD": "einstein", "HPROD": "hamacher"}
_MORE_CONORMS = _CONORMS | {"DSUM": "drastic", "ESUM": "einstein", "HSUM": "hamacher"}
_TRIANGLE = Shape(sets.Triangle, ("left", "peak", "right"))
_GAUSSIAN = Shape(sets.Gaussian, ("center", "width"))
_TWO_SIDED = Shape(
    sets.TwoSidedGaussian, ("left_center", "left_width", "right_center", "right_width")
)
_SIGMOIDS = ("left_center", "left_slope", "right_slope", "right_center")

JFUZZYLOGIC = Dialect(
    "jFuzzyLogic",
    {
        "conjunction": _NORMS | {"DMIN": "drastic", "HAMACHER": "hamacher"},
        "disjunction": _CONORMS | {"DMAX": "drastic", "EINSTEIN": "einstein"},
        "implication": {"MIN": "min", "PROD": "product"},
        # Both tools divide NSUM by itself where it is above 1, point by point.
        "aggregation": {"MAX": "max", "BSUM": "bounded_sum", "NSUM": "bounded_sum"}
        | {"PROBOR": "algebraic_sum", "SUM": "sum"},
        "defuzzifier": _METHODS | {"COGF": "weighted_average"},
    },
    {
        "TRIAN": _TRIANGLE,
        "TRAPE": Shape(sets.Trapezoid, CORNERS),
        "GAUSS": _GAUSSIAN,
        "GAUSS2": _TWO_SIDED,
        "GBELL": Shape(sets.Bell, ("width", "slope", "center")),
        "SIGM": Shape(sets.Sigmoid, ("slope", "center")),
        "DSIGM": Shape(
            sets.SigmoidDifference, ("left_slope", "left_center", "right_slope", "right_center")
        ),
    },
)
FUZZYLITE = Dialect(
    "fuzzylite",
    {
        "conjunction": _MORE_NORMS,
        "disjunction": _MORE_CONORMS,
        "implication": _MORE_NORMS,
        "aggregation": _MORE_CONORMS | {"UnboundedSum": "sum"},
        "defuzzifier": _METHODS | {"MM": "first_plateau", "COGSS": "weighted_sum"},
    },
    {
        "Triangle": _TRIANGLE,
        "Trapezoid": Shape(sets.Trapezoid, CORNERS),
        "Gaussian": _GAUSSIAN,
        "GaussianProduct": _TWO_SIDED,
        "Bell": Shape(sets.Bell, ("center", "width", "slope")),
        "Sigmoid": Shape(sets.Sigmoid, ("center", "slope")),
        "SigmoidDifference": Shape(sets.SigmoidDifference, _SIGMOIDS),
        "SigmoidProduct": Shape(sets.SigmoidProduct, _SIGMOIDS),
        "SShape": Shape(sets.SShape, ("left", "right")),
        "ZShape": Shape(sets.ZShape, ("left", "right")),
        "PiShape": Shape(sets.PiShape, CORNERS),
        "Ramp": RAMP,
        "Concave": CONCAVE,
        "Rectangle": RECTANGLE,
        "Constant": Shape(sets.Singleton, ("value",)),
    },
)
DIALECTS = {"jfuzzylogic": JFUZZYLOGIC, "fuzzylite": FUZZYLITE}

# The option of a system that each keyword sets.
OPTIONS = {
    "OR": "disjunction",
    "AND": "conjunction",
    "ACT": "implication",
    "ACCU": "aggregation",
    "METHOD": "defuzzifier",
}
# fuzzylite's "extremely" and "seldom" are not powers, so they are not ours.
HEDGES = ("not", "very", "somewhat")

# Words that one of the tools does not take as a name, in any case of letters.
RESERVED = frozenset(
    """abs accu acos act and any asin asum atan bdif bsum ceil coa cog cogf cogs cos cosh cosine
    default defuzzify dmax dmin dsigm einstein end_defuzzify end_function_block end_fuzzify
    end_ruleblock end_var eq exp extremely fabs floor fmod function function_block fuzzify gauss
    gauss2 gbell ge gt hamacher if inf is le lm ln log log10 lt max method min mm nan nc neq nipmax
    nipmin not nsum option or pow probor prod range real rm round rule ruleblock seldom sigm sin
    singletons sinh somewhat sqrt sum tan tanh term then trape trian var var_input var_output very
    with""".split()  # noqa: SIM905
)
