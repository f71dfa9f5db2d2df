import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mifuzzy import Bags, MifuzzyError, PerInstance

ROWS = np.random.default_rng(0).normal(size=(12, 3))
Y = np.array([0, 1, 0, 1])


def make_bags(rows=ROWS):
    return Bags(
        rows,
        [0, 2, 7, 8, 12],
        ids=["007", "7", "x", "y"],
        feature_names=["a", "b", "c"],
        instance_names=list("ABCDEFGHIJKL"),
        bag_column="slide",
    )


def test_estimator_checks():
    results = check_estimator(PerInstance(StandardScaler()), on_skip=None)
    assert len(results) > 40


def test_instances_are_transformed_and_the_bags_keep_their_names():
    bags = make_bags()
    scaled = PerInstance(StandardScaler()).fit_transform(bags)
    assert_allclose(scaled.instances, (ROWS - ROWS.mean(axis=0)) / ROWS.std(axis=0))
    for name in ("offsets", "ids", "feature_names", "instance_names", "bag_column"):
        assert_array_equal(getattr(scaled, name), getattr(bags, name))


def test_features_take_the_transformer_s_names_if_it_has_any():
    assert PerInstance(PCA(2)).fit_transform(make_bags()).feature_names == ("pca0", "pca1")
    assert PerInstance(FunctionTransformer(np.abs)).fit_transform(make_bags()).feature_names is None


def test_a_supervised_transformer_sees_each_bag_s_label():
    rows = ROWS.copy()
    rows[:, 2] += 50 * np.repeat(Y, make_bags().sizes)
    assert PerInstance(SelectKBest(k=1)).fit_transform(make_bags(rows), Y).feature_names == ("c",)


def test_columns_are_picked_and_matched_by_name():
    picker = PerInstance(make_column_transformer(("passthrough", ["c", "a"]))).fit(make_bags())
    reordered = make_bags().select(["b", "c", "a"])
    assert_array_equal(picker.transform(reordered).instances, ROWS[:, [2, 0]])


def test_bags_on_disk_stay_there(tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    on_disk = make_bags(np.load(tmp_path / "rows.npy", mmap_mode="r"))
    reduced = pickle.loads(pickle.dumps(PerInstance(PCA(2)).fit_transform(on_disk)))
    assert reduced.streams
    assert_allclose(reduced[1], PCA(2).fit_transform(ROWS)[2:7])


def test_a_pipeline_that_asks_for_frames_still_gives_bags():
    pipeline = make_pipeline(PerInstance(PCA(2))).set_output(transform="pandas")
    assert isinstance(pipeline.fit_transform(make_bags()), Bags)


def test_a_class_is_not_a_transformer():
    with pytest.raises(MifuzzyError, match="needs a transformer"):
        PerInstance(PCA).fit(make_bags())


VISITS = pd.DataFrame(
    {"id": [1, 1, 2, 2], "edema": ["mild", "none", None, "severe"], "bili": [0.0, 2, 4, 8]}
)


@pytest.mark.parametrize("bag", ["id", None])
def test_categories_pass_by_a_transformer_of_numbers(bag):
    bags = Bags.from_frame(VISITS, bag, drop=None if bag else "id")
    step = PerInstance(make_pipeline(SimpleImputer(), MaxAbsScaler()))
    scaled = step.fit(bags[: len(bags) // 2]).transform(bags if bag else VISITS)
    assert scaled.feature_names == ("bili", "edema")
    assert scaled.categories == (None, ("mild", "none"))
    assert_array_equal(scaled.instances.T, [[0, 1, 2, 4], [0, 1, np.nan, -1]])


def test_an_encoder_is_given_the_text():
    bags = Bags.from_frame(VISITS, "id")
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["edema"]))
    encoded = PerInstance(columns).fit(bags[:1]).transform(bags)
    assert encoded.feature_names == ("onehotencoder__edema_mild", "onehotencoder__edema_none")
    assert (encoded.categories, encoded.instances.T.tolist()) == (None, np.eye(2, 4).tolist())


def test_a_scaler_is_never_given_codes():
    columns = make_column_transformer((MaxAbsScaler(), ["edema"]))
    with pytest.raises(ValueError, match="mild"):
        PerInstance(columns).fit(Bags.from_frame(VISITS, "id"))
