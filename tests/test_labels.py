import numpy as np
import pytest

from mifuzzy import MifuzzyError
from mifuzzy.labels import match_label, positive_label, settled_positive


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        ([0, 1], 1),
        ([1.0, -1.0], 1.0),
        (["+1", "-1"], "+1"),
        (np.array([False, True]), True),
        (["YES", "No"], "YES"),
    ],
)
def test_conventions_settle_the_positive_class(classes, positive):
    found = positive_label(classes)
    assert found == positive
    assert type(found) is type(positive)


@pytest.mark.parametrize("classes", [[1, 2], ["mine", "clutter"], [0, 1, 2], ["yes", "0"], [1]])
def test_other_labels_need_pos_label(classes):
    assert settled_positive(classes) is None
    with pytest.raises(MifuzzyError, match="--positive"):
        positive_label(classes)
    assert positive_label(classes, classes[0]) == classes[0]


def test_a_falsy_pos_label_overrides_the_convention():
    assert positive_label([0, 1], 0) == 0


def test_typed_text_finds_numbers_and_booleans():
    assert match_label("2", np.array([1, 2])) == 2
    assert match_label("true", [False, True]) is True
    assert match_label("07", ["7", "07"]) == "07"


def test_an_unknown_class_names_the_nearest():
    with pytest.raises(MifuzzyError, match="Did you mean 'mine'"):
        match_label("mines", ["clutter", "mine"])
