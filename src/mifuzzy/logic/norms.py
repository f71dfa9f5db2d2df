"""T-norms (and) and T-conorms (or) by name, and the pair that `&` and `|` use."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic import formulas
from mifuzzy.logic.formulas import Values

Norm = Callable[[Values, Values], Values]

# Both tables are in one order, so that a norm and its dual share a position.
T_NORMS: dict[str, Norm] = {
    "min": formulas.minimum,
    "product": formulas.product,
    "lukasiewicz": formulas.lukasiewicz,
    "einstein": formulas.einstein_product,
    "hamacher": formulas.hamacher_product,
    "drastic": formulas.drastic_product,
}
T_CONORMS: dict[str, Norm] = {
    "max": formulas.maximum,
    "algebraic_sum": formulas.algebraic_sum,
    "bounded_sum": formulas.bounded_sum,
    "einstein": formulas.einstein_sum,
    "hamacher": formulas.hamacher_sum,
    "drastic": formulas.drastic_sum,
}
DUAL_CONORM = dict(zip(T_NORMS, T_CONORMS, strict=True))

chosen_norms = ContextVar("chosen_norms", default=("min", "max"))


def check_choice(role: str, name: str, choices: Collection[str]) -> None:
    """Refuse a name that is not one of the choices for its role."""
    if not isinstance(name, str) or name not in choices:
        raise MifuzzyError(f"Unknown {role} {name!r}: choose from {', '.join(choices)}.")


@contextmanager
def use_norms(norm: str, conorm: str | None = None) -> Iterator[None]:
    """Choose the norms with which `&` and `|` join sets inside a `with` block.

    A set keeps the norms that it was made with. Outside any block they are min and max.

    Parameters
    ----------
    norm : {"min", "product", "lukasiewicz", "einstein", "hamacher", "drastic"}
    conorm : {"max", "algebraic_sum", "bounded_sum", "einstein", "hamacher", "drastic"}, optional
        By default the dual of `norm`.

    Examples
    --------
    >>> from mifuzzy import Triangle
    >>> with use_norms("product"):
    ...     both = Triangle(0, 2, 4) & Triangle(2, 4, 6)
    >>> both(3)
    0.25
    """
    check_choice("T-norm", norm, T_NORMS)
    conorm = DUAL_CONORM[norm] if conorm is None else conorm
    check_choice("T-conorm", conorm, T_CONORMS)
    token = chosen_norms.set((norm, conorm))
    try:
        yield
    finally:
        chosen_norms.reset(token)
