import pickle

import numpy as np
import pytest
from large_bags import on_disk
from numpy.testing import assert_array_equal

from mifuzzy import Bags, MifuzzyError

ROWS = np.arange(60.0).reshape(20, 3)
WHOLE = Bags(ROWS, [0, 4, 9, 15, 20])


@pytest.fixture(params=["memory", "mapped", "folder", "hdf5"])
def bags(request, tmp_path):
    if request.param == "mapped":
        np.save(tmp_path / "x.npy", ROWS)
        return Bags(np.load(tmp_path / "x.npy", mmap_mode="r"), WHOLE.offsets)
    if request.param == "hdf5":
        file = pytest.importorskip("h5py").File(tmp_path / "x.h5", "w")
        request.addfinalizer(file.close)
        return Bags(file.create_dataset("x", data=ROWS), WHOLE.offsets)
    return on_disk(WHOLE, tmp_path / "bags") if request.param == "folder" else WHOLE


def test_scattered_rows_through_views(bags):
    rows = np.array([19, 0, 5, 6, 5, 14])
    assert_array_equal(bags.take(rows), ROWS[rows])
    assert_array_equal(bags.fill([0, 0, 0])[[2, 0]].take(np.array([7, 1])), ROWS[[1, 10]])


def test_thinned_bags_and_their_parts(bags):
    thinned = bags.thinned([[1], [0, 4], [2, 3, 5], [4]])
    assert_array_equal(thinned.sizes, [1, 2, 3, 1])
    assert_array_equal(thinned[[2, 0]].read(0, 4), ROWS[[11, 12, 14, 1]])
    assert_array_equal(thinned.part(1, 3)[0], ROWS[[4, 8]])


def test_a_part_copies_nothing_and_pickles_only_itself():
    part = WHOLE.part(1, 3)
    assert np.shares_memory(part.instances, ROWS)
    assert_array_equal(pickle.loads(pickle.dumps(part)).instances, ROWS[4:15])
    assert part.part(1, 2).first_row == 9


def test_a_map_whose_file_was_replaced_does_not_unpickle(tmp_path):
    rows, path = np.arange(12.0).reshape(6, 2), tmp_path / "rows.npy"
    np.save(path, rows)
    pickled = pickle.dumps(Bags(np.load(path, mmap_mode="r"), [0, 2, 6]))
    np.save(path, rows[::-1])
    with pytest.raises(MifuzzyError, match="not the file that was mapped"):
        pickle.loads(pickled)


def test_blocks_read_from_a_file_are_not_overwritten_by_later_reads(tmp_path):
    rows = np.arange(2.0**19).reshape(-1, 64)
    bags, step = on_disk([rows], tmp_path / "bags"), len(rows) // 4
    corners = [bags.read(start, start + step)[-1, 2:] for start in range(0, len(rows), step)]
    assert_array_equal(corners, rows[step - 1 :: step, 2:])
