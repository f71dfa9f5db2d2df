"""Matching columns and filling empty cells, for estimators that have no rules."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mifuzzy.bags import Bags, as_bags, require_numbers
from mifuzzy.estimators.validation import match_remembered, remember_features, training_inputs


class RowEstimator(BaseEstimator):
    """An estimator that remembers its features, and finds them again by name or by position."""

    _allowed: ClassVar[dict[str, tuple]] = {"missing": ("error", "median")}
    missing: str

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "median"
        return tags

    def _training_rows(self, X: Any) -> tuple[Bags, NDArray | None]:
        """Return the rows, and the medians that fill their empty cells if that was asked for."""
        bags = require_numbers(as_bags(X), type(self).__name__)
        if self.missing != "median":
            return bags, None
        bags, inputs = training_inputs(bags, self.missing)
        return bags, np.array([variable.fill for variable in inputs])

    def _remember_features(self, bags: Bags, medians: NDArray | None) -> None:
        remember_features(self, bags.n_features, bags.feature_names)
        self._medians = medians

    def _matched(self, X: Any) -> Bags:
        check_is_fitted(self, "n_features_in_")
        bags = match_remembered(self, X)
        return bags if self._medians is None else bags.fill(self._medians)
