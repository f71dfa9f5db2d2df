import numpy as np
import pytest

import mifuzzy as mf


def test_pooling_worked_by_hand():
    truths = [0.2, 0.9, 0.5]
    assert mf.Some()(truths) == 0.9
    assert mf.Some("algebraic_sum")(truths) == pytest.approx(1 - 0.8 * 0.1 * 0.5)
    assert [mf.AtLeast(count)(truths) for count in (1, 2, 3, 4)] == [0.9, 0.5, 0.2, 0]
    assert [mf.AtLeastShare(share)(truths) for share in (0.01, 0.5, 1)] == [0.9, 0.5, 0.2]


def test_a_share_rounds_up_but_not_for_float_error():
    sizes = np.arange(1, 2000)
    for percent in range(1, 101):
        np.testing.assert_array_equal(
            mf.AtLeastShare(percent / 100).rank(sizes), -(-percent * sizes // 100)
        )
