import re

import numpy as np
import pytest

from mifuzzy import MifuzzyError
from mifuzzy.estimators.options import Number, Whole, check_option, draw_seed

COUNT = ("auto", Whole(1))


@pytest.mark.parametrize("value", ["auto", 1, np.int32(7)])
def test_allowed_values_pass(value):
    assert check_option("n_rules", value, COUNT) is None


@pytest.mark.parametrize("value", [0, 2.0, True, None, "3", [1], np.array([1, 2])])
def test_the_error_lists_what_is_allowed(value):
    message = f"n_rules must be 'auto' or a whole number of at least 1, not {value!r}."
    with pytest.raises(MifuzzyError, match=re.escape(message)):
        check_option("n_rules", value, COUNT)


def test_a_misspelt_choice_names_the_nearest():
    with pytest.raises(MifuzzyError, match="Did you mean 'product'"):
        check_option("conjunction", "Prodcut", ("min", "product"))


@pytest.mark.parametrize("value", [0, 1, np.nan, np.inf])
def test_a_strict_range_leaves_out_its_ends(value):
    with pytest.raises(MifuzzyError, match="above 0 and below 1"):
        check_option("rate", value, (Number(0, 1, strict=True),))


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_gives_a_repeatable_run_of_seeds(make):
    first, second = make(3), make(3)
    seeds = [draw_seed(first), draw_seed(first)]
    assert seeds == [draw_seed(second), draw_seed(second)]
    assert seeds[0] != seeds[1]
