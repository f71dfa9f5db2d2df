import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import MifuzzyError, read_bags

X = np.arange(24, dtype="f4").reshape(6, 4)
PLACES = np.arange(12).reshape(6, 2)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int32"])
def test_a_tensor_is_a_bag(tmp_path, torch, dtype):
    tensor = torch.tensor(X.T.copy()).to(getattr(torch, dtype)).T
    torch.save(tensor, tmp_path / "a.pt")
    torch.save(tensor[None, 2:], tmp_path / "b.pt")
    bags, _ = read_bags(tmp_path)
    assert_array_equal(bags.read(1, 10), [*X[1:], *X[2:]])
    assert_array_equal(bags.take(np.array([5, 0, 6])), X[[5, 0, 2]])


def test_coordinates_come_from_the_file_or_from_slideflows_index(tmp_path, torch):
    features = torch.tensor(X, requires_grad=True)
    torch.save({"features": features, "coords": torch.tensor(PLACES)}, tmp_path / "a.pt")
    torch.save(features, tmp_path / "b.pt")
    np.savez(tmp_path / "b.index.npz", PLACES + 100)
    assert_array_equal(read_bags(tmp_path)[0].coordinates, [*PLACES, *PLACES + 100])


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_no_code_in_a_file_is_run(tmp_path, torch):
    torch.save({"features": Touches(tmp_path / "ran")}, tmp_path / "a.pt")
    with pytest.raises(MifuzzyError, match="more than tensors"):
        read_bags(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short"])
def test_a_damaged_file_is_named(tmp_path, torch, content):
    (tmp_path / "a.pt").write_bytes(content)
    with pytest.raises(MifuzzyError, match=r"a\.pt"):
        read_bags(tmp_path)


def test_without_pytorch_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "a.pt").touch()
    with pytest.raises(MifuzzyError, match=r"mifuzzy\[torch\]"):
        read_bags(tmp_path)


def test_the_old_format_is_refused_with_its_cause(tmp_path, torch):
    torch.save(torch.tensor(X), tmp_path / "a.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(MifuzzyError, match=r"before PyTorch 1\.6"):
        read_bags(tmp_path)
