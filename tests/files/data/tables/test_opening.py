import numpy as np
import polars as pl
import pytest
import xlsxwriter
from scipy import sparse
from scipy.io import savemat

from mifuzzy import MifuzzyError, read_bags, read_dataset

PARTS = [np.array([[1.5, 2], [3, 4]]), np.array([[5.0, 6]]), np.array([[7.0, 8], [9, 0]])]
MATRIX, IDS, LABELS = np.concatenate(PARTS), [1, 1, 2, 3, 3], [1, -1, 1]
ARFF = """% A comment
@RELATION toy
@attribute 'bag id' {a,'b c'}
@attribute bag relational
  @attribute "x 1" numeric
  @attribute y real
@end bag
@attribute class {no,yes}
@data
a,"1,2\\n3,?",yes,{2}
'b c', '5,6,', no
"""


def cells(*columns):
    array = np.empty((len(columns[0]), len(columns)), object)
    for position, column in enumerate(columns):
        for row, value in enumerate(column):
            array[row, position] = value
    return array


def summary(bags, y):
    """Each bag's label and size, with its sum, in an order that is the same for every form."""
    return sorted(zip(y.tolist(), bags.sizes.tolist(), [bag.sum() for bag in bags], strict=True))


@pytest.mark.parametrize(
    ("name", "options"),
    [("musk1.data", {}), ("musk1.arff", {}), ("musk1_headerless.csv", {"bag": 1, "label": 0})],
)
def test_native_forms_of_musk1_agree(public_data, name, options):
    plain = read_bags(public_data / "bags/musk1.csv", bag="bag", label="label")
    bags, y = read_bags(public_data / "native" / name, **options)
    assert (len(bags), y.sum(), bags.instances.shape) == (92, 47, (476, 166))
    assert summary(bags, y) == summary(*plain)


def test_public_files_with_quirks(public_data):
    native = public_data / "native"
    assert read_bags(native / "musk1.data")[0].instance_names[2] == "188_1+3"
    assert read_bags(native / "east_west.arff")[0].instances.shape == (213, 24)
    with pytest.raises(MifuzzyError, match="'x166' is a copy of the label"):
        read_bags(native / "musk1_cells.mat")
    bags, y = read_bags(native / "musk1_cells.mat", drop=166)
    assert (len(bags), y.sum(), bags.instances.shape) == (92, 47, (476, 166))
    with pytest.raises(MifuzzyError, match="MATLAB object"):
        read_bags(native / "fox_opaque.mat")


def test_relational_arff(tmp_path):
    (path := tmp_path / "toy.arff").write_text(ARFF)
    bags, y = read_bags(path, missing="median")
    assert (list(bags.ids), list(y)) == (["a", "b c"], ["yes", "no"])
    assert bags.feature_names == ("x 1", "y")
    np.testing.assert_array_equal(bags.instances, [[1, 2], [3, np.nan], [5, 6]])
    path.write_text(ARFF.replace(",yes,", ",?,").replace(", no", ",?"))
    assert read_bags(path, missing="median")[1] is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("@data", "", "Line 10"), ("5,6,", "5", "Line 11"), ("5,6,", "", "'b c' .* empty")],
)
def test_faults_in_arff_are_placed(tmp_path, old, new, message):
    (path := tmp_path / "toy.arff").write_text(ARFF.replace(old, new))
    with pytest.raises(MifuzzyError, match=message):
        read_bags(path)


def test_c45_without_bags_is_rows(tmp_path):
    (tmp_path / "t.names").write_text("| Toy\nlow, high.\nx: continuous. | cm\ny: continuous.\n")
    (tmp_path / "t.data").write_text("1.5, 2, low.\n3, 4, high.\n")
    bags, y = read_bags(tmp_path / "t.data")
    assert (bags.of_rows, bags.feature_names, list(y)) == (True, ("x", "y"), ["low", "high"])


@pytest.mark.parametrize(
    "variables",
    [
        {"data": cells(PARTS, LABELS)},
        {"data": cells(PARTS, LABELS).T},
        {"bags": cells(PARTS).T, "labels": LABELS},
        {"features": sparse.csc_array(MATRIX), "bag_ids": IDS, "labels": [1, 1, -1, 1, 1]},
        {"X": MATRIX.T, "bag": IDS, "y": LABELS},
        {"x": {"data": MATRIX, "nlab": LABELS, "ident": {"milbag": IDS}}},
    ],
)
def test_matlab_layouts(tmp_path, variables):
    savemat(tmp_path / "toy.mat", variables)
    bags, y = read_bags(tmp_path / "toy.mat")
    assert (list(bags.ids), list(bags.sizes), list(y)) == ([1, 2, 3], [2, 1, 2], LABELS)
    assert bags.feature_names is None
    np.testing.assert_array_equal(bags.instances, MATRIX)


def test_parquet_keeps_types(tmp_path):
    frame = pl.DataFrame({"id": [9, 9, 4], "y": [True, True, False], "x": np.float32([1, 2, 3])})
    frame.write_parquet(tmp_path / "toy.parquet")
    bags, y = read_bags(tmp_path / "toy.parquet", bag="id", label="y")
    assert (bags.ids.tolist(), y.tolist(), bags.dtype) == ([9, 4], [True, False], np.float32)


def test_a_spreadsheet_keeps_every_digit_and_finds_its_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "toy.xlsx") as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Read", "me"])
        sheet = book.add_worksheet("Data")
        rows = [["A title"], [], ["id", "y", "x"], ["007", 1, 1 / 3], [], [7, 0, 1.25e-12]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 1, row)
    dataset = read_dataset(tmp_path / "toy.xlsx", bag="id", label="y")
    assert (list(dataset.bags.ids), list(dataset.y)) == (["007", "7"], [1, 0])
    np.testing.assert_allclose(dataset.bags.instances, [[1 / 3], [1.25e-12]], rtol=1e-15)
    assert "sheet 'Data'" in dataset.describe()


@pytest.mark.parametrize("suffix", [".mat", ".xlsx", ".parquet", ".npy", ".arff"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 not what it says" * 9])
def test_a_damaged_file_gives_a_clear_error(tmp_path, suffix, content):
    (path := tmp_path / f"bad{suffix}").write_bytes(content)
    with pytest.raises(MifuzzyError, match="bad"):
        read_bags(path)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "alarms.csv").touch()
    with pytest.raises(MifuzzyError, match=r"no file .*Did you mean 'alarms\.csv'"):
        read_bags(tmp_path / "alarm.csv")


@pytest.mark.parametrize(
    ("typed", "decimal", "meant"),
    [("1,5", None, 1.5), ("1,5", ",", 1.5), ("1.234", ",", 1234), (7, ",", 7)],
)
def test_a_sheets_own_numbers_do_not_follow_the_decimal_mark(tmp_path, typed, decimal, meant):
    with xlsxwriter.Workbook(tmp_path / "toy.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["x", "y"], [1.234, 2.125], [typed, 3], [-2.345, 4.375]]):
            sheet.write_row(number, 0, row)
    bags, y = read_bags(tmp_path / "toy.xlsx", label="y", decimal=decimal, regression=True)
    assert bags.instances.ravel().tolist() == [1.234, meant, -2.345]
    assert y.tolist() == [2.125, 3, 4.375]


def test_an_arff_comment_may_follow_a_row(tmp_path):
    head = "@relation r\n@attribute x real % cm\n@attribute y {a,'b %','5%'}\n@data\n"
    (tmp_path / "toy.arff").write_text(
        head + "1,a % sure, I think\n2,'b %' %\n3,'5%'%x\n % it's over"
    )
    assert list(read_bags(tmp_path / "toy.arff")[1]) == ["a", "b %", "5%"]


def test_an_archive_is_not_taken_for_a_spreadsheet(tmp_path):
    np.savez(tmp_path / "toy.npz", x=MATRIX)
    with pytest.raises(MifuzzyError, match="is an archive"):
        read_bags(tmp_path / "toy.npz")


def test_further_sheets_with_the_same_columns_are_not_passed_over(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "toy.xlsx") as book:
        for name, header in (("May", ["x", "z"]), ("June", ["Z", "x"])):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, header), sheet.write_row(1, 0, [len(name), 2.5])
    with pytest.raises(MifuzzyError, match=r"'May', 'June' .* same columns.*--sheet"):
        read_bags(path)
    dataset = read_dataset(path, sheet="june")
    assert dataset.bags.instances.tolist() == [[4, 2.5]] and "not 'May'" in dataset.describe()


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "toy.xlsx") as book:
        hidden, shown = book.add_worksheet(), book.add_worksheet()
        hidden.write_column(0, 0, ["choices", 1.5]), shown.write_column(0, 0, ["x", 2.5])
        shown.activate(), hidden.hide()
    assert read_dataset(path).bags.feature_names == ("x",)
