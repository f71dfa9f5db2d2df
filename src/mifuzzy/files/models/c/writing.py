"""Writing a header: the templates, and what they are told."""

import re
from functools import cache, partial
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from mifuzzy import __version__
from mifuzzy.files.models.c import lowering, syntax
from mifuzzy.inference.engine.antecedents import distances, interpreter
from mifuzzy.inference.engine.consequents.votes import Votes
from mifuzzy.inference.engine.kernels import FAINT, SMALL_LOG, T_CONORM_CODES, T_NORM_CODES
from mifuzzy.inference.engine.screening import Screen
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import settled_positive
from mifuzzy.logic import inverses
from mifuzzy.logic.norms import check_choice
from mifuzzy.logic.rules import Or, Rule
from mifuzzy.logic.sets import Singleton

# What counts as faint, as equal, and as the ends of a Tsukamoto curve, in each precision.
_LIMITS = {
    "double": (FAINT, SMALL_LOG, 1e-12, 1e-14, inverses.LOWEST, inverses.HIGHEST),
    "float": (1e-30, -30.0, 1e-6, 1e-6, 1e-37, 1 - 2.0**-24),
}
_RESOLUTIONS = 101, 201, 501, 1001, 2001, 5001, 10001
_FEWEST_SAMPLES = 8  # In the upper half of each output set, unless a resolution is given.


def format_c(
    system: FuzzySystem,
    name: str = "fuzzy",
    precision: str = "double",
    resolution: int | None = None,
) -> str:
    """Write a header in which every identifier begins with `name`."""
    check_choice("precision", precision, _LIMITS)
    if not system.rules:  # C has no empty arrays.
        system = system.replace(rules=[Rule(Or(()), ())])
    if resolution is not None or system.resolution is None:
        system = system.replace(resolution=resolution or _fine_enough(system))
    prefix, names = syntax.prefix_of(name), ("faint", "small", "tie", "slack", "lowest", "highest")
    context = lowering.antecedents(system) | dict(zip(names, _LIMITS[precision], strict=True))
    usual = np.array([rule.weight * (rule.usual_strength or 0.0) for rule in system.rules])
    with np.errstate(divide="ignore"):
        context["usual"] = np.log(usual) if context["logarithmic"] else usual
    context |= {
        "system": system,
        "p": prefix,
        "P": prefix.upper(),
        "real": precision,
        "f": "f" * (precision == "float"),
        "number": partial(syntax.number, precision=precision),
        "screen": Screen(system),
        "pools": lowering.pooling(system),
        "rivals": lowering.rivals(system),
        "conclusions": lowering.consequents(system),
        "aggregate": lowering.FUNCTIONS[T_CONORM_CODES[system.aggregation]],
        "imply": lowering.FUNCTIONS[T_NORM_CODES[system.implication]],
        **_classes(system),
    }
    body = _templates().get_template("body.jinja").render(context)
    body = f"{_formulas(body, context)}\n\n{body}"  # None of it is a user's text.
    if precision == "double":  # These two are floats, and strict compilers warn of widening.
        body = re.sub(r"\b(NAN|INFINITY)\b", r"(double)\1", body)
    return _templates().get_template("header.jinja").render(context, body=body)


def _fine_enough(system: FuzzySystem) -> int | None:
    """Return MATLAB's 101 samples, or more if a set could fall between them."""
    outputs = system.outputs if system.kind == "mamdani" else ()
    wide: list[tuple[Any, Any]] = [
        (shape, output.range)
        for output in outputs
        for shape in system.implied_sets(output)[0]
        if not isinstance(shape, Singleton)
    ]
    for count in _RESOLUTIONS if wide else ():
        sampled = (shape(np.linspace(ends[0], ends[1], count)) for shape, ends in wide)
        if all((own > own.max() / 2).sum() >= _FEWEST_SAMPLES for own in sampled):
            return count
    return _RESOLUTIONS[-1] if wide else None


def _classes(system: FuzzySystem) -> dict[str, Any]:
    if (decision := system.decision) is None:
        return {"classes": ()}
    names, count = [output.name for output in system.outputs], len(decision.classes)
    positive = (
        settled_positive(decision.classes) if decision.positive is None else decision.positive
    )
    return {
        "classes": decision.classes,
        "biases": decision.bias or (0.0,) * count,
        "slopes": decision.slope or (1.0,) * count,
        "sources": [None if name is None else names.index(name) for name in decision.sources],
        "positive": None if positive is None else decision.position(positive),
        "by_ratios": system.kind == "classifier" and Votes(system).by_ratios,
    }


def _formulas(body: str, context: dict[str, Any]) -> str:
    """Return the formulas that the body calls, and those that they call. Each is a paragraph."""
    paragraphs = _templates().get_template("formulas.jinja").render(context).split("\n\n")
    needed: list[str] = []
    for paragraph in reversed(paragraphs):
        call = re.findall(r"\w+\(", paragraph)[0]
        if call in body or any(call in later for later in needed):
            needed.append(paragraph.strip())
    return "\n\n".join(reversed(needed))


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__ or "")
    templates = Environment(
        loader=loader,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(vars(syntax), zip=zip, version=__version__, np=np)
    templates.globals.update(codes=interpreter, forms=distances, functions=lowering.FUNCTIONS)
    return templates
