"""What the words of a ``.fis`` file mean here. Of two words for one thing, the first is written."""

from mifuzzy.files.models.exchange import CONCAVE, CORNERS, RAMP, RECTANGLE, Shape
from mifuzzy.logic import sets

T_NORMS = {
    "min": "min",
    "prod": "product",
    "algebraic_product": "product",
    "bounded_difference": "lukasiewicz",
    "einstein_product": "einstein",
    "hamacher_product": "hamacher",
    "drastic_product": "drastic",
}
T_CONORMS = {
    "max": "max",
    "probor": "algebraic_sum",
    "algebraic_sum": "algebraic_sum",
    "bounded_sum": "bounded_sum",
    "einstein_sum": "einstein",
    "hamacher_sum": "hamacher",
    "drastic_sum": "drastic",
}
MAMDANI_DEFUZZIFIERS = {
    "centroid": "centroid",
    "centroid_integral": "centroid",
    "bisector": "bisector",
    "som": "innermost_maximum",
    "mom": "mean_maximum",
    "lom": "outermost_maximum",
}
# MATLAB's som and lom go by magnitude. Above 0 that is the same as by sign, as fuzzylite's go.
BY_SIGN = {"innermost_maximum": "smallest_maximum", "outermost_maximum": "largest_maximum"}
SUGENO_DEFUZZIFIERS = {"wtaver": "weighted_average", "wtsum": "weighted_sum"}

# For each type of system: its keys, the option that each one sets, and the words that it takes.
_CONNECTIVES = {"AndMethod": ("conjunction", T_NORMS), "OrMethod": ("disjunction", T_CONORMS)}
METHODS = {
    "mamdani": {
        **_CONNECTIVES,
        "ImpMethod": ("implication", T_NORMS),
        "AggMethod": ("aggregation", T_CONORMS | {"sum": "sum"}),
        "DefuzzMethod": ("defuzzifier", MAMDANI_DEFUZZIFIERS),
    },
    # MATLAB always multiplies and sums a Sugeno system's conclusions, whatever the file says.
    "sugeno": {**_CONNECTIVES, "DefuzzMethod": ("defuzzifier", SUGENO_DEFUZZIFIERS)},
    # This type is fuzzylite's.
    "tsukamoto": {**_CONNECTIVES, "DefuzzMethod": ("defuzzifier", SUGENO_DEFUZZIFIERS)},
}

_SIGMOIDS = ("left_slope", "left_center", "right_slope", "right_center")
SHAPES = {
    "trimf": Shape(sets.Triangle, ("left", "peak", "right")),
    "trapmf": Shape(sets.Trapezoid, CORNERS),
    "gaussmf": Shape(sets.Gaussian, ("width", "center")),
    "gauss2mf": Shape(
        sets.TwoSidedGaussian, ("left_width", "left_center", "right_width", "right_center")
    ),
    "gbellmf": Shape(sets.Bell, ("width", "slope", "center")),
    "sigmf": Shape(sets.Sigmoid, ("slope", "center")),
    "dsigmf": Shape(sets.SigmoidDifference, _SIGMOIDS),
    "psigmf": Shape(sets.SigmoidProduct, _SIGMOIDS),
    "smf": Shape(sets.SShape, ("left", "right")),
    "zmf": Shape(sets.ZShape, ("left", "right")),
    "pimf": Shape(sets.PiShape, CORNERS),
}
# These are only read: older MATLABs lack the first two, and the rest are fuzzylite's.
OTHER_SHAPES = {
    "linsmf": Shape(sets.RightShoulder, ("left", "right")),
    "linzmf": Shape(sets.LeftShoulder, ("left", "right")),
    "rampmf": RAMP,
    "concavemf": CONCAVE,
    "rectmf": RECTANGLE,
}
