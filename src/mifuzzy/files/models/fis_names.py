"""What the words of a ``.fis`` file mean here. Of two words for one thing, the first is written."""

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
    "som": "smallest_maximum",
    "mom": "mean_maximum",
    "lom": "largest_maximum",
}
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
}

_CORNERS = ("left", "top_left", "top_right", "right")
_SIGMOIDS = ("left_slope", "left_center", "right_slope", "right_center")
# Each membership function's kind of set, and that set's fields in the order of the file.
SHAPES: dict[str, tuple[type[sets.FuzzySet], tuple[str, ...]]] = {
    "trimf": (sets.Triangle, ("left", "peak", "right")),
    "trapmf": (sets.Trapezoid, _CORNERS),
    "gaussmf": (sets.Gaussian, ("width", "center")),
    "gauss2mf": (
        sets.TwoSidedGaussian,
        ("left_width", "left_center", "right_width", "right_center"),
    ),
    "gbellmf": (sets.Bell, ("width", "slope", "center")),
    "sigmf": (sets.Sigmoid, ("slope", "center")),
    "dsigmf": (sets.SigmoidDifference, _SIGMOIDS),
    "psigmf": (sets.SigmoidProduct, _SIGMOIDS),
    "smf": (sets.SShape, ("left", "right")),
    "zmf": (sets.ZShape, ("left", "right")),
    "pimf": (sets.PiShape, _CORNERS),
    "linsmf": (sets.RightShoulder, ("left", "right")),
    "linzmf": (sets.LeftShoulder, ("left", "right")),
}

UNREACHED = 1e300  # A gauss2mf with one centre this far away is `Above` or `Below` the other.


def unused_name(name: str, taken: dict[str, object]) -> str:
    """Return the name, numbered if it is taken. A file refers by position, so its names repeat."""
    while name in taken:
        name = f"{name}_{len(taken) + 1}"
    return name
