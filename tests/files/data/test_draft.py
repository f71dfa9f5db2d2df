import numpy as np
import pytest

from mifuzzy import MifuzzyError, MifuzzyWarning, read_bags, write_table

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


@pytest.mark.parametrize("ids", [7 * BAG, np.char.add("m", BAG.astype(str))])
def test_forgotten_bags_are_offered_first_and_dropping_them_hides_nothing(read, ids):
    with pytest.raises(MifuzzyError, match="say so with --bag 'z'"):
        read(ids, bag=None, drop="bag")
    with pytest.warns(MifuzzyWarning, match="--bag 'bag'"):
        assert len(set(read(ids, bag=None, drop="bag,z").groups)) == 40
