import pytest

from mifuzzy import MifuzzyError, read_dataset

ROWS = "1.5,0,good\n2.5,1,bad.\n0.5,1,good | a comment\n"


@pytest.fixture
def read(write):
    def read(names, rows=ROWS, **options):
        write(names, "t.names")
        return read_dataset(write(rows, "t.data"), **options)

    return read


@pytest.mark.parametrize(
    "names",
    [
        "good, bad.\na: continuous.\nb: 0, 1.\n",
        "good, bad\na: continuous\nb: 0, 1",
        "good,\n bad. a: continuous. b: 0,\n 1. | why: not",
        "y.\na: continuous.\nb: 0, 1.\nc := a * 2.\ny: good, bad.\n",
    ],
)
def test_entries_end_at_a_stop_or_with_their_line(read, names):
    dataset = read(names)
    assert (dataset.bags.feature_names, list(dataset.y)) == (("a", "b"), ["good", "bad", "good"])


def test_an_ignored_attribute_is_no_feature(read):
    assert read("good,bad.\na: ignore.\nb: continuous.").bags.feature_names == ("b",)
    assert read("good,bad.\na: ignore.\nb: continuous.", keep="a").bags.n_features == 2


def test_discrete_attributes_are_categories_even_in_first_place(read):
    names = "good,bad.\nsize: 1, 2, 3.\nkind: discrete 5.\nx: continuous."
    bags = read(names, "1,a\\,b,5,good\n2,c  d,?,bad\n1,?,7,good\n").bags
    assert bags.of_rows and bags.categories == (("1", "2"), ("a,b", "c d"), None)


def test_the_class_may_be_any_attribute_that_the_first_entry_names(read):
    assert list(read("y.\ny: p, q.\nx: continuous.", "p,1\nq,2\n").y) == ["p", "q"]


def test_leading_names_are_the_bag_and_the_instance(read):
    names = "0,1.\nmolecule_name: a,b.\nshape_id: discrete 9.\nx: continuous."
    bags = read(names, "a,i,5,1\na,j,6,1\nb,i,2,0\n").bags
    assert (list(bags.ids), list(bags.instance_names)) == (["a", "b"], ["i", "j", "i"])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("good,poor.\na: continuous.\nb: continuous.", "'bad' in line 2.* declared"),
        ("good,bad.\na: continuous.", "3 cells, but .* 1 attributes"),
    ],
)
def test_rows_must_agree_with_the_names(read, names, message):
    with pytest.raises(MifuzzyError, match=message):
        read(names)


def test_names_in_prose_leave_a_plain_table(read):
    prose = "1. Title: Iris Plants\n\n2. Sources: R.A. Fisher\n\n3. Past usage: much. See below."
    assert read(prose, "1.5,0,2,a\n2.5,1,3,b\n", label=3).bags.n_features == 3


@pytest.mark.parametrize(
    "rest",
    [
        "b: 0, 1.\nattributes excluded:\nb.",
        "b: 0, 1.\nattributes included: a.",
        "case weight: continuous.",
    ],
)
def test_what_the_names_file_sets_aside_is_no_feature(read, rest):
    assert read(f"good, bad.\na: continuous.\n{rest}\n").bags.feature_names == ("a",)


def test_a_value_that_does_not_apply_is_a_gap(read):
    bags = read("good, bad.\nb: x, y.\n", "y,good\nN/A,bad\n").bags
    assert str(bags.instances.tolist()) == "[[0.0], [nan]]"
