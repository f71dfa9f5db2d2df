import pickle

import h5py
import numpy as np
import psutil
import pytest

from mifuzzy import MifuzzyError, read_bags, read_dataset, write_table

pytestmark = pytest.mark.filterwarnings("ignore:Not read as bags")

GENERATOR = np.random.default_rng(0)
PARTS = {f"s.{n}": GENERATOR.normal(size=(300 + n, 3)).astype("f4") for n in (1, 2, 10)}
MATRIX = np.concatenate(list(PARTS.values()))
LABELS = "patient,slide,y\np2,s.10.svs,tumour\np1,s.1.svs,normal\np1,s.2.svs,tumour\n"


def save_hdf5(path, rows, **options):
    with h5py.File(f"{path}.h5", "w") as file:
        file.create_dataset("features", data=rows, **options)
        file["coords"] = np.arange(2 * len(rows)).reshape(-1, 2)


def save_csv(path, rows):
    columns = {"a": rows[:, 0], "b": rows[:, 1], "c": rows[:, 2]}
    write_table(dict(reversed(columns.items())) if len(rows) == 302 else columns, f"{path}.csv")


SAVERS = {
    "npy": lambda path, rows: np.save(f"{path}.npy", rows),
    "npy by columns": lambda path, rows: np.save(f"{path}.npy", np.asfortranarray(rows)),
    "h5": save_hdf5,
    "h5 compressed": lambda path, rows: save_hdf5(path, rows, compression="gzip"),
    "csv": save_csv,
}


def make_folder(folder, form):
    for name, rows in PARTS.items():
        SAVERS[form](folder / name, rows)
    (folder / "slides.csv").write_text(LABELS)
    return folder


@pytest.mark.parametrize("form", SAVERS)
def test_a_folder_streams_and_pickles_as_paths(tmp_path, form):
    folder = make_folder(tmp_path, form)
    dataset = read_dataset(folder, labels=folder / "slides.csv", label="y", group="patient")
    bags = dataset.bags
    assert (list(bags.ids), bags.bag_column) == (["s.1", "s.2", "s.10"], "slide")
    assert list(dataset.y) == ["normal", "tumour", "tumour"]
    assert list(dataset.groups) == ["p1", "p1", "p2"]
    assert bags.streams and not hasattr(bags, "instances")
    assert bags.dtype == (np.float64 if form == "csv" else np.float32)
    np.testing.assert_allclose(bags.read(250, 700), MATRIX[250:700], rtol=1e-6)
    sent = pickle.dumps(bags[[2, 0]])
    assert b"s.2." not in sent and PARTS["s.1"][0].astype(bags.dtype).tobytes() not in sent
    np.testing.assert_allclose(pickle.loads(sent)[1], PARTS["s.1"], rtol=1e-6)


@pytest.mark.parametrize("small_bytes", [0, 2**20])
def test_coordinates_follow_their_instances(tmp_path, monkeypatch, small_bytes):
    monkeypatch.setattr("mifuzzy.bags.stores.SMALL_BYTES", small_bytes)
    bags = read_bags(make_folder(tmp_path, "h5"), drop=1)[0][[2, 0]]
    assert bags.coordinates[np.array([309, 310])].tolist() == [[618, 619], [0, 1]]
    assert bags.feature_names == ("x0", "x2")
    np.testing.assert_array_equal(bags[1], PARTS["s.1"][:, [0, 2]])


def test_no_file_stays_open(tmp_path):
    for number in range(50):
        np.save(tmp_path / f"{number}.npy", np.full((2, 2), number, np.float16))
    before = len(psutil.Process().open_files())
    every = list(read_bags(tmp_path)[0])
    assert len(psutil.Process().open_files()) == before
    assert [(bag.dtype, bag[0, 0]) for bag in every] == [(np.float16, n) for n in range(50)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.ones((2, 4)), r"t\.npy has 4 features, but s\.1\.npy has 3"),
        (np.ones((0, 3)), r"t\.npy is empty"),
        (np.ones(3), "2-D array"),
        (np.array([{}]), r"Cannot read .*t\.npy"),
        (np.ones((2, 3)), "no label .*: 't'"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, rows, message):
    np.save(make_folder(tmp_path, "npy") / "t.npy", rows)
    with pytest.raises(MifuzzyError, match=message):
        read_bags(tmp_path, labels=tmp_path / "slides.csv", label="y")


def test_a_file_cut_short_after_opening_is_an_error(tmp_path):
    bags, _ = read_bags(make_folder(tmp_path, "npy"))
    path = tmp_path / "s.2.npy"
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(MifuzzyError, match=r"Cannot read .*s\.2\.npy"):
        bags[1]


def test_files_that_hold_their_own_bag_ids_are_one_table(tmp_path):
    for name, ids in (("may", ["a", "b"]), ("june", ["b", "c"])):
        write_table({"id": ids, "x": [0.5, 1.5]}, tmp_path / f"{name}.parquet")
    bags, _ = read_bags(tmp_path, "id")
    assert (list(bags.ids), list(bags.sizes)) == (["b", "c", "a"], [2, 1, 1])


def test_the_parts_of_a_plain_table_are_rows(tmp_path):
    for number in range(2):
        write_table({"x": [0.5, 1.5], "y": [0, 1]}, tmp_path / f"part-{number}.parquet")
    bags, y = read_bags(tmp_path, label="y")
    assert bags.of_rows and list(y) == [0, 1, 0, 1]


def test_a_fault_in_a_table_is_placed_in_its_file(tmp_path, write):
    write("x\n" + "1.5\n2.5\n" * 9, "a.csv"), write("x\n1.5\n\noops\n", "b.csv")
    with pytest.raises(MifuzzyError, match=r"'oops' in line 4 in b\.csv"):
        read_bags(tmp_path)


def test_gaps_and_marks_leave_bags_on_disk(tmp_path, write):
    write("x,z\n1.5,\n", "tables/a.csv"), write("z,x\n2,3\n", "tables/b.csv")
    np.save(tmp_path / "a.npy", [[1.5, -9], [3, 2]])
    for bags, _ in (read_bags(tmp_path / "tables"), read_bags(tmp_path, na=-9)):
        assert bags.streams
        np.testing.assert_array_equal(bags.read(0, 2), [[1.5, np.nan], [3, 2]])
