"""Any picture of a system by its name, as the command line asks for it."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators.options import check_option
from mifuzzy.plot.charts import roc, surface
from mifuzzy.plot.places import evidence
from mifuzzy.plot.rule_grid import inference, rules
from mifuzzy.plot.scatters import concepts
from mifuzzy.plot.sets import terms
from mifuzzy.plot.style import blank_axes

KINDS = ("rules", "terms", "inference", "concepts", "roc", "surface", "evidence")
_WITHOUT_DATA = ("rules", "terms", "surface")


def picture(
    kind: str,
    system: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    bag: int | str | None = None,
    variables: Sequence[str] = (),
    output: Any = None,
    image: ArrayLike | None = None,
    pos_label: Any = None,
) -> Figure:
    """Draw one of `KINDS` on a new figure, without pyplot.

    The options go to the function of the same name. "roc" is that of the system on `X` and `y`.

    Returns
    -------
    Figure
    """
    check_option("The kind of picture", kind, KINDS)
    if X is None and kind not in _WITHOUT_DATA:
        raise MifuzzyError(f"The picture {kind!r} needs data as well as a model.")
    if kind == "terms" and len(variables) > 1:
        raise MifuzzyError("The picture 'terms' shows one variable at a time.")
    ax, chosen = blank_axes(), 0 if bag is None else bag
    scored = pos_label if output is None else output
    match kind:
        case "rules":
            rules(system, ax=ax)
        case "terms":
            terms(system, variables[0] if variables else output, ax=ax)
        case "inference":
            inference(system, X, chosen, ax=ax)
        case "concepts":
            concepts(system, X, y, features=variables, highlight=bag, ax=ax)
        case "surface":
            surface(system, variables, scored, ax=ax)
        case "evidence":
            evidence(system, X, chosen, image=image, output=scored, ax=ax)
        case "roc":
            from mifuzzy.evaluation import evaluate_fitted  # Only this one needs scikit-learn.

            roc(evaluate_fitted(system, X, y, pos_label=pos_label), ax=ax)  # type: ignore[arg-type]
    return ax.figure  # type: ignore[return-value]
