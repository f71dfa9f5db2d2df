import numpy as np
import pandas as pd
import pytest

from mifuzzy import Bags, MifuzzyError, MifuzzyWarning

pytestmark = pytest.mark.filterwarnings("error", "ignore:Left out")
RANDOM = np.random.default_rng(0)
BAG = np.arange(120) // 3
Y = BAG % 2
NOISE = RANDOM.normal(size=120)
SHUFFLED = RANDOM.permutation(120)
MOLECULE = np.char.add("m", BAG.astype(str))
RISING = 1000 + RANDOM.integers(1, 9, 40).cumsum()[BAG]


def read(suspect, name="z", y=Y, rows=slice(None), **options):
    frame = pd.DataFrame({"bag": BAG, "y": y, "x": NOISE, name: suspect}).iloc[rows]
    return Bags.from_frame(frame, **{"bag": "bag", "label": "y", **options})


def read_rows(suspect, name="z", y=Y, rows=slice(None), **options):
    frame = pd.DataFrame({"y": y, "x": NOISE, name: suspect}).iloc[rows]
    return Bags.from_frame(frame, label="y", **options)


@pytest.mark.parametrize(
    ("suspect", "y", "fault"),
    [
        (Y, Y, "a copy of the label"),
        (1 - Y, np.where(Y, "yes", "no"), "a copy of the label"),
        (np.where(Y, "dead", "alive"), Y, "a copy of the label"),
        (np.where(Y, "dead", None), Y, "a copy of the label"),
        (0.7 * Y - 0.3, Y, "a copy of the label"),
        (np.where(BAG % 20 == 1, np.nan, Y), Y, "a copy of the label"),
        (np.where(BAG % 20, np.where(Y, "dead", "alive"), None), Y, "a copy of the label"),
        (BAG / 7, BAG / 7, "a copy of the label"),
        (np.arange(120), Y, "just the row number"),
        (SHUFFLED + 1, Y, "just the row number"),
        (BAG + 100, BAG // 25, "just the bag's number"),
        (RISING, BAG // 25, "just the bag's number"),
        (np.where(BAG == 7, RISING[0], RISING), BAG // 25, "just the bag's number"),
        (RISING - 5000 * (BAG // 25), BAG // 25, "just the bag's number"),
        (-RISING, BAG // 10 % 2, "just the bag's number"),
        (np.where(BAG == 7, np.nan, RISING), BAG // 25, "just the bag's number"),
        (RANDOM.integers(1, 9, 120).cumsum(), BAG // 25, "just the bag's number"),
    ],
)
def test_a_giveaway_is_refused_unless_it_is_named(suspect, y, fault):
    with pytest.raises(MifuzzyError, match=f"'z' is {fault}.*--drop.*--keep"):
        read(suspect, y=y)
    assert read(suspect, y=y, keep="z").feature_names == ("x", "z")
    assert read(suspect, y=y, drop="z").feature_names == ("x",)


@pytest.mark.parametrize("name", ["record_id", "Case No", "patient", "SlideID"])
def test_a_record_id_is_refused_in_any_order(name):
    with pytest.raises(MifuzzyError, match=f"'{name}' is an id"):
        read(RISING, name, rows=SHUFFLED)
    assert read(RISING, "atomic_number").n_features == 2
    assert read(BAG % 3, "site_id").n_features == 2


def test_a_record_id_of_rows_listed_class_by_class_is_refused():
    with pytest.raises(MifuzzyError, match="'z' is just the row's number"):
        read_rows(RANDOM.integers(1, 9, 120).cumsum(), y=BAG > 22)


@pytest.mark.parametrize(
    ("name", "values", "n_rows"), [("index", np.arange(120) + 500, 5), ("Unnamed: 0", BAG % 7, 14)]
)
def test_a_saved_index_is_refused_even_in_a_short_table(name, values, n_rows):
    with pytest.raises(MifuzzyError, match=f"'{name}' is"):
        read(values, name, rows=slice(n_rows))


@pytest.mark.parametrize(
    ("suspect", "name", "y", "n_rows"),
    [
        (10 * Y + NOISE / 100, "z", Y, 120),
        (np.where(np.arange(120) == 110, 1 - Y, Y), "z", Y, 120),
        (np.arange(120) % 3, "z", Y, 120),
        (np.ones(120), "z", Y, 120),
        (np.arange(120), "z", Y, 9),
        (5.0 * Y, "z", Y, 30),
        (BAG + 100, "z", Y, 120),
        (RISING, "z", np.isin(BAG, [9, 30]), 120),
        (BAG + 18, "age", BAG > 22, 120),
        (np.arange(120), "day", Y, 120),
        (BAG % 25 + 100, "z", BAG // 25, 120),
        (RANDOM.integers(0, 10**6, 40)[BAG], "z", Y, 120),
        (BAG + 1, "z", np.sin(BAG), 120),
        (BAG + 1, "z", BAG**2 + 5, 120),
        (RANDOM.permutation(900)[:120], "index_finger", Y, 120),
    ],
)
def test_honest_features_and_toy_tables_pass(suspect, name, y, n_rows):
    assert read(suspect, name, y, slice(n_rows)).n_features == 2


@pytest.mark.parametrize(
    ("name", "ids", "y", "rows"),
    [
        ("bag", NOISE, Y, slice(None)),
        ("alarm", 7 * BAG, Y, slice(None)),
        ("alarm", 7 * BAG, Y, SHUFFLED),
        ("z", MOLECULE, Y, slice(None)),
        ("z", MOLECULE, Y, SHUFFLED),
        ("z", MOLECULE, np.sin(BAG), slice(None)),
        ("patient_id", MOLECULE, Y, SHUFFLED),
        ("patient", BAG // 4, BAG // 4 % 2, SHUFFLED),
        ("z", BAG + 1, BAG > 22, slice(None)),
        ("SlideID", BAG + 500, BAG > 22, slice(None)),
        ("z", 7 * BAG % 41, BAG > 22, slice(None)),
    ],
)
def test_a_forgotten_bag_column_is_offered_as_the_bag_first(name, ids, y, rows):
    with pytest.raises(MifuzzyError, match=f"^[^-]*--bag '{name}'"):
        read_rows(ids, name, y, rows)
    assert read_rows(ids, name, y, rows, keep=name).of_rows


@pytest.mark.parametrize("ids", [7 * BAG, MOLECULE])
def test_a_dropped_bag_column_still_keeps_its_rows_together(ids):
    with pytest.warns(MifuzzyWarning, match="--bag 'z'"):
        bags = read_rows(ids, drop="z")
    assert len(set(bags.groups)) == len(set(zip(bags.groups, BAG, strict=True))) == 40


@pytest.mark.parametrize("option", ["group", "drop"])
def test_naming_the_groups_settles_the_matter(option):
    frame = pd.DataFrame({"y": Y, "x": NOISE, "z": MOLECULE, "site": BAG // 10})
    bags = Bags.from_frame(frame, label="y", **{"group": "site", option: "z"})
    assert len(set(bags.groups)) == (40 if option == "group" else 4)


@pytest.mark.parametrize("y", [BAG > 22, BAG // 10, np.sqrt(BAG), NOISE > 0])
@pytest.mark.parametrize("rows", [slice(None), SHUFFLED])
def test_a_feature_that_decides_the_label_passes_sorted_or_not(y, rows):
    for name, values in (("age", BAG), ("age", BAG + 18), ("rpm", 3000 - 50 * BAG)):
        assert read_rows(values, name, y, rows).groups is None


@pytest.mark.parametrize("n_rows", [300, 2000])
def test_a_category_that_decides_the_label_is_only_questioned(n_rows):
    country = RANDOM.integers(0, 40, n_rows)
    frame = pd.DataFrame({"country": np.char.add("c", country.astype(str)), "y": country % 3 == 0})
    with pytest.warns(MifuzzyWarning, match="Each value of column 'country' has one label"):
        assert Bags.from_frame(frame, label="y").feature_names == ("country",)


def test_a_few_runs_of_text_with_one_label_each_are_questioned():
    with pytest.warns(MifuzzyWarning, match="--bag 'z'"):
        read_rows(MOLECULE[BAG // 4 * 12], y=BAG // 4 % 2)


def test_ids_dealt_out_class_by_class_are_refused_after_a_shuffle():
    with pytest.raises(MifuzzyError, match="'z' is just the row's number"):
        read_rows(RANDOM.integers(1, 4, 120).cumsum() + 50, y=BAG > 22, rows=SHUFFLED)
    measure = RANDOM.integers(0, 10**6, 120)
    assert read_rows(measure, y=measure > 5e5).n_features == 2


def test_numbered_patients_are_no_feature_though_their_labels_vary():
    with pytest.raises(MifuzzyError, match="--bag 'patient_id'"):
        read_rows(7 * BAG, "patient_id", y=NOISE > 0)


def test_a_forgotten_group_column_is_offered_as_the_group():
    bag = np.arange(360) // 3
    patient = 7 * (bag // 4) % 31
    frame = pd.DataFrame({"bag": bag, "y": patient % 2, "x": RANDOM.normal(size=360)})
    for ids in (patient, np.char.add("p", patient.astype(str))):
        with pytest.raises(MifuzzyError, match="--group 'donor'"):
            Bags.from_frame(frame.assign(donor=ids), bag="bag", label="y")
    with pytest.warns(MifuzzyWarning, match="--group 'z'"):
        assert Bags.from_frame(frame.assign(z=ids), bag="bag", label="y").n_features == 2
    with pytest.warns(MifuzzyWarning, match="--group 'donor_id'"):
        bags = Bags.from_frame(frame.assign(donor_id=ids), bag="bag", label="y")
    assert len(set(bags.groups)) == 30
