"""What a column is, seen through every form in which a table can come."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import Bags, MifuzzyError, MifuzzyWarning
from mifuzzy.bags import as_bags

NAN = np.nan
FORMS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
}
forms = pytest.mark.parametrize("make", FORMS.values(), ids=FORMS)
RAW = {
    "edema": ["none", " mild", None, "NA", "mild", "none"],
    "bili": [1.5, None, 3.0, 4.0, 5.0, 6.0],
    "smokes": [True, False, None, True, True, False],
    "typed": ["1", "?", "2.5", "None", "-3", "1e2"],
}
MATRIX = [
    [1, 1.5, 1, 1],
    [0, NAN, 0, NAN],
    [NAN, 3, NAN, 2.5],
    [NAN, 4, 1, NAN],
    [0, 5, 1, -3],
    [1, 6, 0, 100],
]
CATEGORIES = (("mild", "none"), None, None, None)


def read(cells, name="z", **options):
    return Bags.from_frame(pd.DataFrame({name: cells, "x": 0.5}), **options)


@forms
def test_every_kind_of_frame_reads_alike(make):
    halves = [make({name: cells[i : i + 3] for name, cells in RAW.items()}) for i in (0, 3)]
    for bags in (as_bags(make(RAW)), as_bags(halves), Bags.from_frame(make(RAW))):
        assert (bags.feature_names, bags.categories) == (tuple(RAW), CATEGORIES)
        assert_array_equal(bags.instances, MATRIX)


def test_arrays_of_objects_read_as_frames_do():
    array = pd.DataFrame(RAW).convert_dtypes().to_numpy()  # Its gaps are pd.NA.
    for X in (array, array.tolist(), [array[:2], array[2:]], array.reshape(2, 3, 4)):
        assert as_bags(X).categories == CATEGORIES
        assert_array_equal(as_bags(X).instances, MATRIX)


@forms
def test_a_bag_in_which_a_column_is_empty_does_not_decide_its_kind(make):
    frames = [make({"a": [None], "b": [1]}), make({"b": [2.5], "a": ["wet"]})]
    assert as_bags(frames).categories == (("wet",), None)
    assert_array_equal(as_bags(frames).instances, [[NAN, 1], [0, 2.5]])


@pytest.mark.parametrize(
    "cells",
    [
        [20, "ND", 22],
        [0, 1] * 500 + ["yes"],
        [*range(30), *["ND"] * 70],
        [*range(100), "<5", "12 kg", "1O"],
        ["1,5", "2,25", "3,0"] * 9,
        [f"{weight / 2} kg" for weight in range(20)] * 9,
        [f"{share}%" for share in range(20)] * 9,
    ],
)
def test_numbers_with_other_cells_never_become_a_category(cells):
    with pytest.raises(MifuzzyError, match=r"'z' holds .* not a number.*--na.*--categorical"):
        read(cells)
    assert read(cells, categorical="z").categories[0]


def test_a_bad_cell_in_a_list_of_frames_is_placed():
    frames = [pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"a": [3, "ND"]})]
    with pytest.raises(MifuzzyError, match="'ND' in bag 1, row 1"):
        Bags.from_list(frames)
    assert_array_equal(Bags.from_list(frames, na="ND").instances[:, 0], [1, 2, 3, NAN])


def test_a_category_may_have_numerals_among_its_values():
    assert read([2, 4, "more"] * 9).categories[0] == ("2", "4", "more")


@pytest.mark.parametrize("cells", [[1.0, -9999.0, 3.0], ["1", "-9999.0", "3"], [1, "nd", 3]])
def test_the_user_s_own_marks_are_gaps(cells):
    assert_array_equal(read(cells, na=["ND", -9999]).instances[:, 0], [1, NAN, 3])


def test_numeric_codes_can_be_declared_categories():
    codes = [30, 4, None, 30]
    halves = [pd.DataFrame({"z": pd.Categorical(half)}) for half in (codes[:2], codes[2:])]
    for bags in (read(codes, categorical="z"), read(pd.Categorical(codes)), as_bags(halves)):
        assert bags.categories[0] == ("30", "4")
        assert_array_equal(bags.instances[:, 0], [0, 1, NAN, 0])


def test_spellings_of_a_word_are_one_value_but_symbols_keep_their_case():
    bags = read(["Very mild", "VERY  MILD", "Very mild", "caf\u00e9", "cafe\u0301", "NO", "no"] * 3)
    assert bags.categories[0] == ("Very mild", "caf\u00e9", "no")
    assert bags.instances[:7, 0].tolist() == [0, 0, 0, 1, 1, 2, 2]
    for symbols in (("AA", "Aa", "aa"), ("AABB", "Aabb", "aabb"), ("CO", "Co")):
        assert read(symbols).categories[0] == symbols


def test_a_declared_value_is_no_mark():
    assert read(pd.Categorical(["NA", "EU", None])).categories[0] == ("EU", "NA")


@forms
@pytest.mark.parametrize(
    ("cells", "days"),
    [
        ([datetime.date(1970, 1, 11), None, datetime.date(1971, 1, 1)], [10, NAN, 365]),
        ([datetime.datetime(1970, 1, 2, 12), None, datetime.datetime(1970, 1, 1)], [1.5, NAN, 0]),
        (["1970-01-11", "", "1970/02/01"], [10, NAN, 31]),
    ],
)
def test_dates_are_notes_unless_they_are_kept_as_days(make, cells, days):
    frame = make({"seen": cells, "x": [1, 2, 3]})
    with pytest.warns(MifuzzyWarning, match=r"Left out: 'seen' \(dates\)"):
        bags = as_bags(frame)
    assert bags.feature_names == ("x",)
    assert [note[:7] for note in bags.notes["seen"][:2]] == ["1970-01", ""]
    assert_array_equal(Bags.from_frame(frame, keep="seen").instances[:, 0], days)


@forms
def test_a_duration_is_a_number_of_days(make):
    frame = make({"stay": [datetime.timedelta(hours=36), None]})
    assert_array_equal(as_bags(frame).instances[:, 0], [1.5, NAN])


def test_a_date_with_two_readings_is_not_guessed():
    with pytest.raises(MifuzzyError, match=r"'01/02/2024'.* 2024-12-31"):
        read(["01/02/2024", "03/04/2024"], keep="z")


def test_text_that_repeats_only_within_a_bag_is_a_note_that_follows_its_rows():
    bag = np.arange(120) % 12
    frame = pd.DataFrame({"bag": bag, "file": [f"scan {i}" for i in bag], "x": bag + 0.5})
    with pytest.warns(MifuzzyWarning, match=r"'file' \(free text\)"):
        bags = Bags.from_frame(frame, "bag")
    assert bags[[5, 2]].notes["file"].tolist() == ["scan 5"] * 10 + ["scan 2"] * 10
    assert len(Bags.from_frame(frame, "bag", keep="file").categories[0]) == 12
    assert len(as_bags(frame).categories[1]) == 12  # As rows, its values do repeat.


def test_stock_phrases_do_not_make_a_category_but_rare_values_do_not_undo_one():
    with pytest.warns(MifuzzyWarning, match=r"'z' \(free text\)"):
        read(["no remarks"] * 200 + [f"remark {i}" for i in range(100)])
    towns = np.random.default_rng(0).zipf(1.5, 2000) % 300
    assert len(read([f"town {town}" for town in towns]).categories[0]) == len(set(towns))


@pytest.mark.parametrize("declare", [list, pd.Categorical])
def test_ids_that_repeat_are_no_category(declare):
    with pytest.warns(MifuzzyWarning, match=r"'patient_id' \(ids\)"):
        bags = read(declare([f"p{i % 30}" for i in range(300)]), "patient_id")
    assert bags.feature_names == ("x",)
    assert read(declare(list("abc" * 9)), "site_id").feature_names == ("site_id", "x")


@forms
def test_a_column_of_lists_is_named(make):
    with pytest.raises(MifuzzyError, match="'v' holds lists"):
        as_bags(make({"v": [[1, 2], [3, 4]], "x": [1, 2]}))
