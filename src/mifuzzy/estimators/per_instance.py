"""Any scikit-learn transformer, applied to the instances of bags."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from mifuzzy.bags import Bags, as_bags, is_rows
from mifuzzy.bags.columns import default_names
from mifuzzy.bags.kinds import UNSEEN_TEXT, Categories
from mifuzzy.bags.recoding import with_seen_categories
from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators import validation
from mifuzzy.estimators.targets import one_for_each_bag


class PerInstance(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Fit a transformer on the instances of bags, and transform bags into bags.

    Ids, instance names and coordinates are kept, and features take the transformer's names. A plain
    table comes back as a plain table. Bags that stream from disk are transformed as they are read;
    where they are too large to hold, the transformer is fitted on an even spread of instances.

    An encoder or a `ColumnTransformer` is given categories as text, in a
    polars frame. Any other transformer is given the numbers only, and categories pass by it.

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
        bags = with_seen_categories(as_bags(X))
        instances, rows = validation.sample_instances(bags)
        if y is not None:
            y = one_for_each_bag(y, "y", bags)[bags.offsets.searchsorted(rows, "right") - 1]
        names = bags.feature_names or tuple(default_names(bags.n_features))
        parts = [self.transformer, *self.transformer.get_params().values()]
        picks_columns = any(isinstance(part, ColumnTransformer) for part in parts)
        encodes = any(_takes_categories(part) for part in parts)
        as_frame = (
            (picks_columns or encodes) if bags.categories else picks_columns and bags.feature_names
        )
        self._columns = _Columns(names, bags.categories, bool(as_frame))
        self.transformer_ = clone(self.transformer).fit(self._columns.given(instances), y)
        validation.remember_features(self, bags.n_features, bags.feature_names)
        return self

    def transform(self, X: Any) -> Any:
        """Return the same bags, with the transformer's output as their features."""
        check_is_fitted(self)
        columns = self._columns
        bags = validation.match_remembered(self, X, columns.categories)
        function = partial(columns.transformed, self.transformer_)
        if is_rows(X) and not isinstance(X, Bags) and not columns.passing:
            return function(bags.read(0, bags.n_instances))
        try:
            names = list(self.get_feature_names_out())
        except AttributeError:  # The transformer, or a step of it, does not name its output.
            names = None
        if not columns.passing:
            return bags.map_rows(function, names)
        made = function(bags.read(0, 1)).shape[1] - len(columns.passing)
        passed = [columns.categories[column] for column in columns.passing]  # type: ignore[index]
        return bags.map_rows(function, names, categories=(*[None] * made, *passed))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Return the transformer's names for its output, then those of categories that pass by."""
        check_is_fitted(self)
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", None)
        if not (passing := self._columns.passing):
            return self.transformer_.get_feature_names_out(input_features)
        names = np.array(self._columns.names if input_features is None else input_features, object)
        made = self.transformer_.get_feature_names_out(np.delete(names, passing))
        return np.concatenate([made, names[passing]])

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of container, which changes nothing: bags stay bags."""
        return self

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.transformer)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.positive_only = inner.input_tags.positive_only
        tags.target_tags.required = inner.target_tags.required
        return tags


def _takes_categories(part: Any) -> bool:
    # An imputer claims to take them, but only to fill gaps: what comes out must be numbers.
    if not isinstance(part, BaseEstimator) or hasattr(part, "missing_values"):
        return False
    return get_tags(part).input_tags.categorical


@dataclass(frozen=True)
class _Columns:
    """The training columns, and the form in which the transformer takes them."""

    names: tuple[str, ...]
    categories: Categories | None
    as_frame: bool

    @property
    def passing(self) -> list[int]:
        """The categories that the transformer does not see."""
        return [] if self.as_frame else [i for i, own in enumerate(self.categories or ()) if own]

    def given(self, instances: NDArray) -> Any:
        instances = instances.astype(np.promote_types(instances.dtype, np.float32), copy=False)
        if not self.as_frame:
            return np.delete(instances, self.passing, axis=1) if self.passing else instances
        import polars as pl

        frame = pl.DataFrame(instances, schema=list(self.names), orient="row")
        return frame.with_columns(
            frame[name].replace_strict(np.arange(-1.0, len(own)), [UNSEEN_TEXT, *own], default=None)
            for name, own in zip(self.names, self.categories or (), strict=False)
            if own
        )

    def transformed(self, transformer: Any, instances: NDArray) -> NDArray:
        output = transformer.transform(self.given(instances))
        output = output.toarray() if hasattr(output, "toarray") else np.asarray(output)
        if output.dtype.kind not in "biuf":
            try:
                output = output.astype(float)
            except ValueError as error:
                raise MifuzzyError(
                    f"PerInstance's transformer must give numbers ({error}). Encode each category "
                    "in it, or use one that is not a ColumnTransformer: categories pass by those."
                ) from None
        return np.hstack([output, instances[:, self.passing]]) if self.passing else output
