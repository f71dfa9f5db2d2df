import os

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import MifuzzyError, read_bags

X = np.arange(24.0).reshape(6, 4)


def save(folder, form, rows):
    if form.endswith("npy"):
        np.save(folder / "s.npy", np.asfortranarray(rows) if form == "by columns, npy" else rows)
        return folder / "s.npy"
    with h5py.File(folder / "s.h5", "w") as file:
        file.create_dataset("features", data=rows, compression="gzip" if form == "gzip" else None)
    return folder / "s.h5"


@pytest.mark.parametrize("form", ["npy", "by columns, npy", "h5", "gzip"])
def test_a_replaced_file_is_refused_unless_it_keeps_its_shape(tmp_path, form):
    before = save(tmp_path, form, X).stat()
    bags, _ = read_bags(tmp_path)
    # The same size and the same time, as within one tick of the clock.
    os.utime(save(tmp_path, form, X.reshape(4, 6)), ns=(before.st_atime_ns, before.st_mtime_ns))
    for read in (lambda: bags[0], lambda: bags.take(np.array([1]))):
        with pytest.raises(MifuzzyError, match=r"has changed.*\(6, 4\).*\(4, 6\)"):
            read()
    save(tmp_path, form, (X + 1).astype("i2"))
    assert_array_equal(bags[0], X + 1)
