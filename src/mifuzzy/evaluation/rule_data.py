"""Handing data to any model: some of its bags, or what a pipeline's rules see of them."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, is_rows

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem


def splittable(X: Any) -> Any:
    """Return tables as they are, and bags in the form whose subsets are views."""
    X = X.collect() if hasattr(X, "collect_schema") and hasattr(X, "collect") else X
    return X if is_rows(X) else as_bags(X)


def subset(data: Any, chosen: NDArray) -> Any:
    if isinstance(data, Bags):
        return data[chosen]
    from sklearn.utils import _safe_indexing

    return _safe_indexing(data, chosen)


def rules_and_data(model: Any, X: Any) -> tuple["FuzzySystem | None", Any]:
    """Return the rules inside a search or a pipeline, if any, and the data as it reaches them."""
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "steps"):
        return rules_and_data(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return getattr(model, "system_", None), X


def last_step(model: Any) -> Any:
    """Return the estimator at the end of a pipeline, or that a fitted search chose."""
    model = getattr(model, "best_estimator_", model)
    return last_step(model[-1]) if hasattr(model, "steps") else model
