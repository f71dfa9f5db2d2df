import polars as pl
import pytest

from mifuzzy import Bags, MifuzzyError, read_bags


def readings(write, cells, role):
    frame = pl.DataFrame({"x": [0.5] * len(cells), "z": cells})
    yield lambda: Bags.from_frame(frame, **{role: "z"})
    yield lambda: read_bags(write(frame.write_csv()), **{role: "z"})[0]


@pytest.mark.parametrize("role", ["bag", "label"])
@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b", "#VALUE!"],
        ["a", "b", "\\N"],
        ["0", "1", "None"],
        ["0", "1", "-"],
        ["0", "1", ".a"],
    ],
)
def test_a_cell_that_stands_in_for_a_value_is_no_id_or_label(write, cells, role):
    for read in readings(write, cells, role):
        with pytest.raises(MifuzzyError, match=r"line 4|row 2"):
            read()


@pytest.mark.parametrize("cells", [["+", "-"], ["none", "mild", "severe"]])
def test_a_dash_or_none_among_words_is_a_class(write, cells):
    for read in readings(write, cells, "label"):
        assert list(read().labels) == cells
