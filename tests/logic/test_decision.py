import numpy as np
import pytest

import mifuzzy as mf


def test_links():
    scores = np.array([[1000.0, 1000 + np.log(3)], [-1.0, 0.0], [1.0, 4.0]])
    softmax = mf.Decision("y", ("a", "b")).probabilities(scores)
    normalized = mf.Decision("y", ("a", "b"), "normalize").probabilities(scores)
    np.testing.assert_allclose(softmax[0], [0.25, 0.75])
    np.testing.assert_allclose(normalized[1:], [[0.5, 0.5], [0.2, 0.8]])


def test_a_threshold_overrides_the_most_probable_class():
    decision = mf.Decision("y", ("a", "b", "c"), threshold=0.6, positive="b")
    probabilities = np.array([[0.1, 0.6, 0.3], [0.2, 0.5, 0.3]])
    assert decision.labels(decision.choose(probabilities)).tolist() == ["b", "c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.5}, "positive class"),
        ({"bias": [1]}, "2 values"),
        ({"positive": 2}, "no class"),
    ],
)
def test_bad_fields_are_refused(options, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        mf.Decision("y", (0, 1), **options)
