import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mifuzzy as mf

# Sixty-fourths have exact complements, which the drastic pair needs.
truths = st.integers(0, 64).map(lambda count: count / 64)
PAIRS = list(zip(mf.T_NORMS.values(), mf.T_CONORMS.values(), strict=True))


@given(*[st.floats(0, 1, allow_subnormal=False)] * 3)
def test_axioms(x, y, z):
    for norms, identity in [(mf.T_NORMS, 1.0), (mf.T_CONORMS, 0.0)]:
        for norm in norms.values():
            assert norm(x, identity) == pytest.approx(x, rel=1e-15)
            assert norm(x, y) == norm(y, x)
            assert norm(x, norm(y, z)) == pytest.approx(norm(norm(x, y), z), abs=1e-12)
            assert 0 <= norm(x, min(y, z)) <= norm(x, max(y, z)) + 1e-15 <= 1 + 1e-15


@given(truths, truths)
def test_each_pair_obeys_de_morgan(x, y):
    for norm, conorm in PAIRS:
        assert 1 - norm(x, y) == pytest.approx(conorm(1 - x, 1 - y))


def test_values_worked_by_hand():
    expected = [(0.5, 0.8), (0.4, 0.9), (0.3, 1), (4 / 11, 13 / 14), (4 / 9, 5 / 6), (0, 1)]
    np.testing.assert_allclose([[f(0.5, 0.8) for f in pair] for pair in PAIRS], expected)
