"""All the data but the wines is simulated."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import mifuzzy as mf

LINE = [[1.0], [2.0], [4.0], [50.0]]


@parametrize_with_checks(
    [mf.FuzzyKNeighborsClassifier(), mf.FuzzyKNeighborsClassifier(weights="distance")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["minkowski", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_crisp_labels_give_ordinary_neighbours(weights, metric):
    X, y = load_wine(return_X_y=True)
    y = np.array(["c", "a", "b"])[y]
    # At m = 3, Keller's weight is one over the distance.
    model = mf.FuzzyKNeighborsClassifier(weights=weights, m=3, metric=metric).fit(X[::2], y[::2])
    peer = KNeighborsClassifier(weights=weights, metric=metric).fit(X[::2], y[::2])
    assert_allclose(model.predict_proba(X[1::2]), peer.predict_proba(X[1::2]), atol=1e-7)
    assert_array_equal(model.predict(X[1::2]), peer.predict(X[1::2]))


def test_editing_the_training_rows_leaves_the_model_as_it_was():
    rows = np.array(LINE)
    model = mf.FuzzyKNeighborsClassifier(1).fit(rows, list("abcd"))
    rows *= -1
    assert model.predict(LINE).tolist() == list("abcd")


def test_fuzzy_labels_are_averaged_and_named_by_their_columns():
    labels = pd.DataFrame({"peach": [1, 0.2, 0.4, 1], "plum": [0, 0.8, 0.6, 0]})
    model = mf.FuzzyKNeighborsClassifier(3).fit(LINE, labels)
    assert_allclose(model.predict_proba([[0]]), [[1.6 / 3, 1.4 / 3]])
    assert model.predict([[0]]).tolist() == ["peach"]
    assert model.score([[0], [0]], labels[:2]) == 0.5


def test_possibilistic_labels_keep_their_scale():
    labels = [[1, 0], [0.2, 0.8], [0.5, 0.6], [0.1, 0.1]]
    model = mf.FuzzyKNeighborsClassifier(2).fit(LINE, labels)
    assert_allclose(model.memberships([[40]]), [[0.3, 0.35]])
    assert_allclose(model.predict_proba([[40]]), [[6 / 13, 7 / 13]])


def test_kellers_weights_by_hand():
    model = mf.FuzzyKNeighborsClassifier(3, weights="distance").fit(LINE, [0, 1, 1, 0])
    assert_allclose(model.memberships([[0], [2]]), [[16 / 21, 5 / 21], [0, 1]])
    assert_allclose(model.set_params(m=1.001).memberships([[0]]), [[1, 0]])


def test_a_large_offset_changes_nothing():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 20)), random.integers(3, size=300)
    near, far = (
        mf.FuzzyKNeighborsClassifier().fit(X[:200] + shift, y[:200]).memberships(X[200:] + shift)
        for shift in (0, 1e9)
    )
    assert_array_equal(near, far)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (LINE, [[1, 0], [0, 0], [0, 1], [0, 1]], "Row 1 of y is all zeros"),
        (LINE, [[1, 0], [0, 2], [0, 1], [0, 1]], "row 1, column 1 is 2"),
        (LINE, [[1, 0], [0, 1]], "2 values, but X has 4"),
        (LINE[:2], [0, 1], "3 neighbours among 2"),
        ([LINE, LINE], [0, 1], "takes a table"),
    ],
)
def test_bad_input_is_refused(X, y, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        mf.FuzzyKNeighborsClassifier(3).fit(X, y)
