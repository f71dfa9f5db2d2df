import subprocess
import sys

import numpy as np
import pytest

from mifuzzy import MifuzzyError, read_bags, read_dataset

TABLE = "slide,patient,y,name,u,x,z\nb,p1,1,n1,0,1,2\na,p2,0,n2,1,3,4\nb,p1,1,n3,0,5,7\n"
ROLES = {"bag": "slide", "group": "patient", "instance": "name", "coordinates": "u"}


def test_every_part_of_a_table(write):
    dataset = read_dataset(write(TABLE), label="y", drop="z", **ROLES)
    bags = dataset.bags
    assert (list(bags.ids), list(dataset.y), list(dataset.groups)) == (
        ["b", "a"],
        [1, 0],
        ["p1", "p2"],
    )
    assert (bags.instances.tolist(), list(bags.source_rows)) == ([[1], [5], [3]], [0, 2, 1])
    assert list(bags.instance_names) == ["n1", "n3", "n2"]
    assert bags.coordinates.tolist() == [[0], [0], [1]]
    assert dataset.describe().partition(".csv: ")[2].splitlines() == [
        "2 bags, 3 instances (1 to 2 a bag), 1 feature.",
        "Features: 'x'.",
        "Classes in 'y': 0 (1 bag), 1 (1 bag).",
        "Groups: 2.",
        "Left out (dropped): 'z'.",
    ]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["1", "2"], [1, 2]),
        (["+1", "-1"], [1, -1]),
        (["0.5", "2"], [0.5, 2.0]),
        (["True", "False"], [True, False]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["007", "7"], ["007", "7"]),
        (["none", "mild"], ["none", "mild"]),
        (["A", "a"], ["A", "a"]),
    ],
)
def test_labels_are_the_users_own(write, typed, expected):
    _, y = read_bags(write(f"y,x\n{typed[0]},5\n{typed[1]},6\n"), label="y")
    assert [(label, type(label)) for label in y.tolist()] == [(e, type(e)) for e in expected]


def test_regression_targets_are_numbers(write):
    bags, y = read_bags(write("x;y\n1,5;1,250\n2;3\n"), label="y", regression=True)
    assert (bags.of_rows, y.tolist()) == (True, [1.25, 3.0])
    with pytest.raises(MifuzzyError, match=r"line 3 .* 'high', but regression"):
        read_bags(write("x,y\n1,2\n2,high\n"), label="y", regression=True)


def test_two_labels_in_a_bag_are_an_error_or_instance_labels(write):
    path = write("bag,y,x\na,normal,1\nb,normal,2\na,cancer,3\n")
    with pytest.raises(MifuzzyError, match=r"Bag 'a' has two labels.*line 4.*--instance-labels"):
        read_bags(path, "bag", "y")
    with pytest.raises(MifuzzyError, match="pos_label"):
        read_bags(path, "bag", "y", instance_labels=True)
    dataset = read_dataset(path, bag="bag", label="y", instance_labels=True, pos_label="cancer")
    assert list(dataset.y) == ["cancer", "normal"]
    assert list(dataset.instance_labels) == ["normal", "cancer", "normal"]


def test_true_instance_labels_come_from_a_column_or_a_file(write):
    path, truth = write(TABLE), write("truth\n0\n1\n0\n", "truth.csv")
    for given, drop in (("u", "patient,name"), (truth, [1, 3, 4])):
        dataset = read_dataset(path, bag="slide", label="y", truth=given, drop=drop)
        assert list(dataset.instance_labels) == [0, 0, 1]
        assert dataset.bags.feature_names == ("x", "z")


def test_a_model_takes_its_inputs_and_ignores_the_rest(write):
    bags, y = read_bags(write(TABLE), bag="SLIDE", features=["Z", "x"])
    assert (bags.feature_names, bags[1].tolist(), y) == (("Z", "x"), [[4, 3]], None)
    assert read_bags(write(TABLE), bag="case", bag_optional=True, features=["x"])[0].of_rows
    assert read_bags(write("1,2\n3,5\n"), features=["p", "q"])[0].feature_names == ("p", "q")
    with pytest.raises(MifuzzyError, match="no column 'w'"):
        read_bags(write(TABLE), features=["x", "w"])
    with pytest.raises(MifuzzyError, match=r"2 inputs, but .* 3 columns"):
        read_bags(write("1,2,3\n3,5,4\n"), features=["p", "q"])


def test_remembered_positions_are_not_trusted_once_columns_have_moved(write):
    unlabelled, inputs = write("7,5,6\n7,8,9\n"), ["column2", "column3"]
    with pytest.raises(MifuzzyError, match="position of the bag ids"):
        read_bags(unlabelled, bag="column1", features=inputs)
    assert read_bags(unlabelled, bag=0, features=inputs)[0][0].tolist() == [[5, 6], [8, 9]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bag": "slid"}, "Did you mean 'slide'"),
        ({"bag": 9}, "no column 9"),
        ({"bag": "y", "label": "y"}, "both bag and label"),
        ({"bag": "slide", "group": "name", "drop": 1}, "Bag 'b' has two groups"),
        ({"lable": "y"}, "no option 'lable'"),
        ({"missing": "mean"}, "missing must be"),
    ],
)
def test_faults_in_the_options_are_named(write, options, message):
    with pytest.raises(MifuzzyError, match=message):
        read_dataset(write(TABLE), **options)


@pytest.mark.parametrize(
    "labels", ["ID;y\n7;no\n007;yes\n", "7,no\n007,yes\n", "y,n\nno,7\nyes,007"]
)
def test_labels_in_a_second_table_are_joined_by_id(write, labels):
    path = write("id,x\n007,1\n7,2\n007,3\n")
    assert list(read_bags(path, bag="id", labels=write(labels, "y.csv"))[1]) == ["yes", "no"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,y\na,1\nc,0\n", "no label in .*: 'b'.*have no bag: 'c'"),
        ("id,y\na,1\nb,0\na,0\n", "Bag 'a' has two"),
        ("id,y,z\na,1,2\nb,0,2\n", "--label"),
    ],
)
def test_a_second_table_must_match(write, labels, message):
    with pytest.raises(MifuzzyError, match=message):
        read_bags(write("id,x\na,1\nb,2\n"), bag="id", labels=write(labels, "y.csv"))


def test_reading_a_csv_imports_nothing_heavy(write):
    script = (
        "import sys, mifuzzy; mifuzzy.read_bags(sys.argv[1]);"
        "print(sorted({'bs4', 'narwhals', 'numba', 'pandas', 'scipy', 'sklearn'} & {*sys.modules}))"
    )
    command = [sys.executable, "-c", script, write("größe,x\n1,2\n")]
    assert subprocess.run(command, capture_output=True, text=True).stdout.strip() == "[]"


def test_public_sets_are_read_as_numpy_reads_them(public_data):
    for name in ("musk1", "mutagenesis1", "corel2000", "trx", "newsgroups11"):
        path = public_data / "bags" / f"{name}.csv"
        expected = np.loadtxt(path, delimiter=",", skiprows=1)
        bags, y = read_bags(path, bag="bag", label="label")
        np.testing.assert_array_equal(bags.instances, expected[:, 2:])
        np.testing.assert_array_equal(np.repeat(y, bags.sizes), expected[:, 1])


@pytest.fixture
def join(tmp_path):
    def join(labels, ids="012", written_as="utf-8", **options):
        rows = "".join(f"{bag},0.{i}\n" for i, bag in enumerate(ids))
        (tmp_path / "x.csv").write_text(f"slide,x\n{rows}", encoding="utf-8")
        (tmp_path / "y.csv").write_text(labels, encoding=written_as)
        return read_bags(tmp_path / "x.csv", "slide", labels=tmp_path / "y.csv", **options)[1]

    return join


def test_the_index_of_a_second_table_is_not_its_ids(join):
    assert list(join(",case,dx\n0,2,c\n1,0,a\n2,1,b\n")) == ["a", "b", "c"]
    with pytest.raises(MifuzzyError, match=r"'no', 'case' .* could hold the bag ids"):
        join("no,case,dx\n0,2,c\n1,0,a\n2,1,b\n", label="dx")


def test_a_second_table_follows_the_given_encoding_and_decimal_mark(join):
    labels = "slide;Płaca\n0;1,234\n1;2\n2;3\n"
    options = {"encoding": "cp1250", "regression": True, "label": "Płaca"}
    with pytest.raises(MifuzzyError, match="decimal"):
        join(labels, written_as="cp1250", **options)
    assert join(labels, written_as="cp1250", decimal=".", **options)[0] == 1234


def test_accents_match_however_they_are_composed(join):
    y = join("slide,dx\n\u00e9,n\u00e9\nb,ne\u0301\n", ids=["e\u0301", "b"])
    assert list(y) == ["n\u00e9", "n\u00e9"]


def test_a_file_that_describes_itself_gives_its_labels_to_a_model_on_request(tmp_path):
    path = tmp_path / "t.arff"
    path.write_text("@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n1,a\n2,b\n")
    assert read_dataset(path, features=["x"]).y is None
    assert list(read_dataset(path, features=["x"], labelled=True).y) == ["a", "b"]
