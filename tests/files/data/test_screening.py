import numpy as np
import pytest

from mifuzzy import MifuzzyError, read_bags, write_table

GENERATOR = np.random.default_rng(0)
BAG = np.arange(120) // 3
Y = BAG % 2
NOISE = GENERATOR.normal(size=120)


@pytest.fixture
def read(tmp_path):
    def read(suspect, name="z", y=Y, n_rows=120, **options):
        columns = {"bag": BAG, "y": y, "x": NOISE, name: suspect}
        write_table({key: values[:n_rows] for key, values in columns.items()}, tmp_path / "t.csv")
        return read_bags(tmp_path / "t.csv", **{"bag": "bag", "label": "y", **options})[0]

    return read


@pytest.mark.parametrize(
    ("suspect", "y", "fault"),
    [
        (Y, Y, "a copy of the label"),
        (1 - Y, np.where(Y, "yes", "no"), "a copy of the label"),
        (0.7 * Y - 0.3, Y, "a copy of the label"),
        (BAG / 7, BAG / 7, "a copy of the label"),
        (np.arange(120), Y, "just the row number"),
        (GENERATOR.permutation(120) + 1, Y, "just the row number"),
    ],
)
def test_a_giveaway_is_refused_unless_it_is_named(read, suspect, y, fault):
    with pytest.raises(MifuzzyError, match=f"'z' is {fault}.*--drop.*--keep"):
        read(suspect, y=y)
    assert read(suspect, y=y, keep="z").feature_names == ("x", "z")
    assert read(suspect, y=y, drop="z").feature_names == ("x",)


def test_an_index_is_refused_even_in_a_short_table(read):
    with pytest.raises(MifuzzyError, match="'index' is just the row number"):
        read(np.arange(120) + 500, name="index", n_rows=5)


@pytest.mark.parametrize(
    ("suspect", "n_rows"),
    [
        (10 * Y + NOISE / 100, 120),
        (np.where(np.arange(120) == 110, 1 - Y, Y), 120),
        (np.arange(120) % 3, 120),
        (np.ones(120), 120),
        (np.arange(120), 9),
        (5.0 * Y, 30),
    ],
)
def test_honest_features_and_toy_tables_pass(read, suspect, n_rows):
    assert read(suspect, n_rows=n_rows).n_features == 2


def test_a_forgotten_bag_column_is_no_feature(read):
    with pytest.raises(MifuzzyError, match="--bag 'bag'"):
        read(NOISE**2, bag=None)


def test_totals_are_known_without_the_word(tmp_path):
    rows = GENERATOR.uniform(size=(8, 2))
    np.savetxt(tmp_path / "t.csv", [*rows, rows.sum(axis=0)], delimiter=",", header="a,b")
    with pytest.raises(MifuzzyError, match="line 10, holds the totals"):
        read_bags(tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_an_index_is_refused_after_two_tables_were_joined(tmp_path, name):
    rows = [f"{i % 7},{i // 2},{i // 8},{NOISE[i]}" for i in range(14)]
    (tmp_path / "t.csv").write_text("\n".join([f"{name},bag,y,x", *rows]))
    with pytest.raises(MifuzzyError, match="as a saved index does"):
        read_bags(tmp_path / "t.csv", bag="bag", label="y")
    assert read_bags(tmp_path / "t.csv", bag="bag", label="y", keep=0)[0].n_features == 2


def test_a_count_of_bags_that_are_sorted_by_class_is_refused(read):
    with pytest.raises(MifuzzyError, match="'z' is just the bag's number"):
        read(BAG + 100, y=BAG // 25)
    assert read(BAG + 100, y=BAG // 25, keep="z").n_features == 2
    assert read(BAG + 100).n_features == 2


def test_forgotten_bag_ids_are_known_under_any_name(read):
    options = {"name": "alarm", "bag": None, "drop": "bag"}
    with pytest.raises(MifuzzyError, match="--bag 'alarm'"):
        read(7 * BAG, **options)
    assert read(7 * BAG, keep="alarm", **options).of_rows
    assert read(7 * BAG, y=NOISE > 0, **options).of_rows  # A sorted feature, such as an age.


@pytest.mark.parametrize("y", [BAG > 22, BAG // 10, np.sqrt(BAG)])
def test_a_table_sorted_by_the_feature_that_decides_its_label_passes(read, y):
    options = {"y": y, "bag": None, "drop": "bag"}
    assert read(BAG + 18, name="age", **options).of_rows
    assert read(3000 - 50 * BAG, name="rpm", **options).of_rows


@pytest.mark.parametrize(
    ("name", "ids"), [("z", BAG + 1), ("SlideID", BAG + 500), ("z", 7 * BAG % 41)]
)
def test_forgotten_ids_of_bags_listed_class_by_class_are_refused(read, name, ids):
    with pytest.raises(MifuzzyError, match=f"--bag '{name}'"):
        read(ids, name=name, y=BAG > 22, bag=None, drop="bag")


@pytest.mark.parametrize("y", [np.sin(BAG), BAG**2 + 5])
def test_a_feature_of_the_whole_bag_is_no_copy_of_a_measured_label(read, y):
    assert read(BAG + 1, name="day", y=y).n_features == 2


def test_a_name_that_only_begins_with_index_is_no_row_number(read):
    assert read(GENERATOR.permutation(900)[:120], name="index_finger").n_features == 2
