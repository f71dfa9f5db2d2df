import pickle

import numpy as np
import pytest

import mifuzzy as mf


@pytest.mark.parametrize("shape", ["triangle", "gaussian"])
def test_even_terms_peak_in_order_and_cross_at_a_half(shape):
    low, medium, high = mf.Variable.evenly_spaced("x", (2, 10), shape=shape).terms.values()
    assert (low(2), medium(6), high(10)) == (1, 1, 1)
    assert (low(4), medium(4), medium(8), high(8)) == pytest.approx([0.5] * 4)


def test_variables_are_values():
    terms = {"on": mf.Singleton(1)}
    variable = mf.Variable("x", terms, [0, 1], default=np.nan, fill=0.5)
    terms.clear()
    assert {pickle.loads(pickle.dumps(variable))} == {variable}
    assert variable != mf.Variable("x", terms, (0, 1), fill=0.5)
    with pytest.raises(TypeError):
        variable.terms["off"] = mf.Singleton(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"range": (1, 1)}, "low to high"), ({"terms": {"a": (0, 1, 2)}}, "must be a fuzzy set")],
)
def test_bad_fields_are_refused(options, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        mf.Variable("x", **options)
