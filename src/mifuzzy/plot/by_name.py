"""Any picture of a system by its name, as the command line asks for it."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators.options import check_option
from mifuzzy.inference.showing import featured_class, system_of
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

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import picture
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> figure = picture("concepts", model, bags, y)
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
            roc(_evaluated(system, X, y, scored), ax=ax)
    return ax.figure  # type: ignore[return-value]


def _evaluated(model: Any, X: Any, y: Any, detected: Any) -> Any:
    """Judge a model as a detector: of two classes, of the one that other pictures feature."""
    from mifuzzy.evaluation import evaluate_fitted  # No other picture needs scikit-learn.

    decision = system_of(model).decision
    if decision is not None and len(decision.classes) == 2:
        detected = decision.classes[featured_class(decision, detected)]
    return evaluate_fitted(model, X, y, pos_label=detected)
