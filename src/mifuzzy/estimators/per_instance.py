"""Any scikit-learn transformer, applied to the instances of bags."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from mifuzzy.bags import Bags, as_bags, is_rows
from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators import validation
from mifuzzy.estimators.targets import one_for_each_bag


class PerInstance(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Fit a transformer on the instances of bags, and transform bags into bags.

    Ids, instance names and coordinates are kept, and features take the transformer's names. A plain
    table comes back as a plain table. Bags that stream from disk are transformed as they are read;
    where they are too large to hold, the transformer is fitted on an even spread of instances.

    Parameters
    ----------
    transformer : scikit-learn transformer
        A supervised one is given each instance with its bag's label.

    Attributes
    ----------
    transformer_ : the fitted copy
    n_features_in_ : int
    feature_names_in_ : array of str
        Only where the training columns had names.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> bags = [np.eye(3), np.ones((2, 3))]
    >>> PerInstance(PCA(2)).fit_transform(bags).feature_names
    ('pca0', 'pca1')
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Fit the transformer.

        Parameters
        ----------
        X : Bags, list of arrays or frames, or a table
        y : array of shape (n_bags,), optional
        """
        if isinstance(self.transformer, type) or not hasattr(self.transformer, "transform"):
            raise MifuzzyError(
                f"PerInstance needs a transformer, such as PCA(10), not {self.transformer!r}."
            )
        bags = as_bags(X)
        instances, rows = validation.sample_instances(bags)
        if y is not None:
            y = one_for_each_bag(y, "y", bags)[bags.offsets.searchsorted(rows, "right") - 1]
        parts = [self.transformer, *self.transformer.get_params().values()]
        picks_columns = any(isinstance(part, ColumnTransformer) for part in parts)
        self._frame_columns = bags.feature_names if picks_columns else None
        self.transformer_ = clone(self.transformer).fit(_table(instances, self._frame_columns), y)
        validation.remember_features(self, bags.n_features, bags.feature_names)
        return self

    def transform(self, X: Any) -> Any:
        """Return the same bags, with the transformer's output as their features."""
        check_is_fitted(self)
        bags = validation.match_remembered(self, X)
        function = partial(_transformed, self.transformer_, self._frame_columns)
        if is_rows(X) and not isinstance(X, Bags):
            return function(bags.read(0, bags.n_instances))
        try:
            names = list(self.get_feature_names_out())
        except AttributeError:  # The transformer, or a step of it, does not name its output.
            names = None
        return bags.map_rows(function, names)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Return the transformer's names for its output."""
        check_is_fitted(self)
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", None)
        return self.transformer_.get_feature_names_out(input_features)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of container, which changes nothing: bags stay bags."""
        return self

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.transformer)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.positive_only = inner.input_tags.positive_only
        tags.target_tags.required = inner.target_tags.required
        return tags


def _transformed(transformer: Any, columns: tuple[str, ...] | None, instances: NDArray) -> NDArray:
    output = transformer.transform(_table(instances, columns))
    return output.toarray() if hasattr(output, "toarray") else np.asarray(output)


def _table(instances: NDArray, columns: tuple[str, ...] | None) -> Any:
    """Return instances as an array, or as a frame for a transformer that picks columns by name."""
    instances = instances.astype(np.promote_types(instances.dtype, np.float32), copy=False)
    if columns is None:
        return instances
    import polars

    return polars.DataFrame(instances, schema=list(columns), orient="row")
