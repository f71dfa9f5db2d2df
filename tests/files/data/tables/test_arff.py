import numpy as np
import pytest

from mifuzzy import MifuzzyError, read_bags, read_dataset

FLAT = "@relation r\n@attribute x numeric\n@attribute class {%s}\n@data\n"
RELATIONAL = """@relation r
@attribute id {a,b}
@attribute bag relational
@attribute x numeric
@end bag
@attribute toad {0,1}
@attribute frog {0,1}
@data
a,"1\\n?",0,1
b,"3",1,0
"""


@pytest.mark.parametrize(
    "classes", [["AA", "Aa", "aa"], ["EU", "NA"], ["1", "1.0"], ["none", "."], ["é", "x\x85y"]]
)
def test_each_declared_class_is_its_own(write, classes):
    rows = "".join(f"{i}.5,{name}\n" for i, name in enumerate(classes))
    assert list(read_bags(write(FLAT % ",".join(classes) + rows, "t.arff"))[1]) == classes


@pytest.mark.parametrize(
    "row", ["2,b%why", "2 b", "2\tb", "2, 'b' % it's, so", "2 '\\u0062'", "2,b,{3}", "2 b {3}"]
)
def test_rows_as_the_format_allows_them(write, row):
    bags, y = read_bags(write(FLAT % "a, b" + f"1,a\n{row}\n", "t.arff"))
    assert (bags.instances.tolist(), list(y)) == ([[1], [2]], ["a", "b"])


@pytest.mark.parametrize(
    ("row", "message"),
    [("2,A", "'A' in line 6.* declared"), ("two,a", "'two' in line 6"), ("2,?", "no label")],
)
def test_a_cell_must_be_what_was_declared(write, row, message):
    with pytest.raises(MifuzzyError, match=message):
        read_bags(write(FLAT % "a,b" + f"1,a\n{row}\n", "t.arff"))


def test_nominal_numbers_are_categories_and_a_string_is_no_number(write):
    head = "@relation r\n@attribute n {1,2,NA}\n@attribute f {0,1}\n@attribute s string\n"
    bags, _ = read_bags(
        write(f"{head}@attribute y real\n@data\nNA,1,07,5\n2,0,7,6\n?,?,?,7", "t.arff")
    )
    assert bags.categories == (("2", "NA"), None, ("07", "7"))
    np.testing.assert_array_equal(bags.instances, [[1, 1, 0], [0, 0, 1], [np.nan] * 3])


def test_other_labels_are_features_only_if_named(write):
    path = write(RELATIONAL, "t.arff")
    dataset = read_dataset(path)
    assert (dataset.bags.feature_names, dataset.left_out) == (("x",), {"toad": "another label"})
    assert list(dataset.bags.sizes) == [2, 1]
    assert read_bags(path, label="toad")[0].feature_names == ("x",)
    assert read_bags(path, keep="toad")[0].feature_names == ("x", "toad")
    with pytest.raises(MifuzzyError, match="no column 'case'"):
        read_bags(path, bag="case")


def test_the_relations_name_may_count_the_labels(write):
    head = "@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute x real\n@data\n"
    assert read_bags(write(head + "0,1,5\n1,0,6\n", "t.arff"), label="a")[0].feature_names == ("x",)


def test_two_lines_are_never_one_bag(write):
    with pytest.raises(MifuzzyError, match=r"Lines 9 and 11 .* both bag 'a'"):
        read_bags(write(RELATIONAL + 'a,"5",0,1\n', "t.arff"))


def test_a_declared_date_is_a_date_in_any_form(write):
    text = FLAT.replace("x numeric", "x numeric\n@attribute\td\tdate\tyyyyMMdd") % "a,b"
    dataset = read_dataset(write(text + "1,20240131,a\n2,20240201,b\n", "t.arff"))
    assert dataset.left_out == {"d": "dates"} and dataset.bags.notes["d"][1] == "20240201"
