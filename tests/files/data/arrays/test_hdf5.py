"""Whatever way a file is read, the answer is h5py's own."""

import pickle

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import MifuzzyError, read_bags
from mifuzzy.files.data.arrays import chunks as index
from mifuzzy.files.data.arrays.hdf5 import Hdf5Rows

X = np.random.default_rng(0).integers(1, 200, (301, 6)).astype("f4")


def stored(data=X, **options):
    return lambda file: file.create_dataset("features", data=data, **options)


def appended(file):
    """As CLAM does: a batch of features, then its coordinates, and so on."""
    sets = {"features": X, "coords": X[:, :2].astype(int)}
    for name, rows in sets.items():
        width = rows.shape[1]
        file.create_dataset(name, (0, width), rows.dtype, maxshape=(None, width), chunks=(1, width))
    for start in range(0, len(X), 7):
        for name, rows in sets.items():
            file[name].resize(min(start + 7, len(X)), axis=0)
            file[name][start:] = rows[start : start + 7]
        file.flush()


def backwards(file):
    dataset = file.create_dataset("features", X.shape, "f4", chunks=(4, 6))
    for row in reversed(range(len(X))):
        dataset[row] = X[row]
        file.flush()


def partly_written(file):
    file.create_dataset("features", X.shape, "f4", chunks=(1, 6), fillvalue=7)[::2] = X[::2]


def elsewhere(file):
    with h5py.File(path := f"{file.filename}.store", "w") as store:
        store["padding"], store["rows"] = np.ones(999), X
    return path


def linked(file):
    file["features"] = h5py.ExternalLink(elsewhere(file), "rows")
    file["thumbnail"] = np.ones(9999)


def virtual(file):
    layout = h5py.VirtualLayout(X.shape, "f4")
    layout[:] = h5py.VirtualSource(elsewhere(file), "rows", X.shape)
    file.create_virtual_dataset("features", layout)


def bfloat16(file):
    kind = h5py.h5t.IEEE_F32LE.copy()
    kind.set_fields(15, 7, 8, 0, 7), kind.set_precision(16), kind.set_size(2)
    h5py.h5d.create(file.id, b"features", kind, h5py.h5s.create_simple(X.shape))
    file["features"][:] = X


def shifted_integers(file):
    kind = h5py.h5t.STD_I32LE.copy()
    kind.set_precision(12), kind.set_offset(5)
    h5py.h5d.create(file.id, b"features", kind, h5py.h5s.create_simple(X.shape))
    file["features"][:] = X


QUICK = {
    "contiguous": stored(),
    "big-endian": stored(X.astype(">f8")),
    "half": stored(X.astype("f2"), chunks=(1, 6)),
    "integers": stored(X.astype("i2"), chunks=(32, 6)),
    "a row to a chunk": stored(chunks=(1, 6), maxshape=(None, 6)),
    "chunks taller than the data": stored(chunks=(500, 6), maxshape=(None, None)),
    "a batch of one": stored(X[None], chunks=(1, 1, 6)),
    "appended": appended,
    "written backwards": backwards,
}
OTHERS = {
    "compressed": stored(chunks=(1, 6), compression="gzip"),
    "shuffled": stored(chunks=(8, 6), shuffle=True),
    "checksummed": stored(chunks=(1, 6), fletcher32=True),
    "tiles": stored(chunks=(8, 4)),
    "chunks wider than the data": stored(chunks=(8, 9), maxshape=(None, None)),
    "a batch that can grow": stored(X[None], chunks=(2, 1, 6), maxshape=(None, None, 6)),
    "a batch whose rows can grow": stored(X[None], chunks=(1, 1, 6), maxshape=(1, None, 6)),
    "never written": lambda file: file.create_dataset("features", X.shape, "f4", fillvalue=3),
    "partly written": partly_written,
    "external link": linked,
    "external storage": lambda file: stored(external=f"{file.filename}.raw")(file),
    "virtual": virtual,
    "bfloat16": bfloat16,
    "shifted integers": shifted_integers,
}


@pytest.mark.filterwarnings("ignore:Not read as bags")
@pytest.mark.parametrize("options", [{}, {"libver": "latest"}, {"userblock_size": 512}])
@pytest.mark.parametrize("form", QUICK | OTHERS)
def test_every_layout_reads_as_h5py_reads_it(tmp_path, monkeypatch, form, options):
    with h5py.File(tmp_path / "s.h5", "w", **options) as file:
        (QUICK | OTHERS)[form](file)
    with h5py.File(tmp_path / "s.h5") as file:
        expected = file["features"][:].reshape(X.shape)
    if form in QUICK and "userblock_size" not in options:
        monkeypatch.delattr(Hdf5Rows, "read_by_library")
    bags = pickle.loads(pickle.dumps(read_bags(tmp_path)[0]))
    for start, stop in [(0, 301), (0, 1), (300, 301), (5, 131), (63, 65)]:
        assert_array_equal(bags.read(start, stop), expected[start:stop])
    rows = np.array([300, 0, 64, 64, 7])
    assert_array_equal(bags.take(rows), expected[rows])


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_file_that_this_process_has_open_is_read(tmp_path, mode):
    with h5py.File(tmp_path / "s.h5", "w") as file:
        stored(chunks=(1, 6))(file)
    with h5py.File(tmp_path / "s.h5", mode) as file:
        dataset = file["features"]
        if mode == "r+":
            dataset[0] = 5  # Not yet on disk.
        assert_array_equal(read_bags(tmp_path)[0][0], dataset[:])


def test_the_features_are_found_by_a_usual_name_or_the_one_given(tmp_path):
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file["patch_embeddings"], file["other"] = X, X[:5]
    assert read_bags(tmp_path)[0].n_instances == 301
    assert read_bags(tmp_path, array="other")[0].n_instances == 5
    with pytest.raises(MifuzzyError, match=r"no array 'Other'.*--array"):
        read_bags(tmp_path, array="Other")
    with h5py.File(tmp_path / "s.h5", "a") as file:
        file["feats"] = X
    with pytest.raises(MifuzzyError, match=r"more than one.*'feats'"):
        read_bags(tmp_path)


@pytest.mark.parametrize("form", [linked, virtual])
def test_a_link_to_a_lost_file_is_an_error(tmp_path, form):
    with h5py.File(tmp_path / "s.h5", "w") as file:
        form(file)
    (tmp_path / "s.h5.store").unlink()
    with pytest.raises(MifuzzyError, match=r"s\.h5"):
        read_bags(tmp_path)


@pytest.mark.parametrize("seed", range(4))
def test_the_index_of_chunks_is_the_librarys_own(tmp_path, monkeypatch, seed):
    """Three levels of tree, grown out of order beside another, with gaps and after shrinking."""
    generator, n_rows = np.random.default_rng(seed), 6000
    with h5py.File(tmp_path / "s.h5", "w", libver="earliest") as file:
        sets = [file.create_dataset(n, (n_rows, 2), "f2", chunks=(1, 2)) for n in "ab"]
        for start in generator.permutation(np.arange(0, n_rows, 50))[seed:]:
            for dataset in sets:
                dataset[start : start + 50] = start
            file.flush()
        sets[0].resize(n_rows - 77 * seed, axis=0)
    with h5py.File(tmp_path / "s.h5") as file:
        dataset, chunks = file["a"], []
        dataset.id.chunk_iter(chunks.append)
        walked, leaves = [], index._leaves
        monkeypatch.setattr(index, "_leaves", lambda *a: walked.append(leaves(*a)) or walked[0])
        rows, offsets = index.find_chunks(dataset)
    assert len(walked[0]) == len(chunks)
    assert rows.tolist() == [chunk.chunk_offset[0] for chunk in chunks]
    assert offsets.tolist() == [chunk.byte_offset for chunk in chunks]
