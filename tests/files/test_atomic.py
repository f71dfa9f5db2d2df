import pytest

from mifuzzy import MifuzzyError
from mifuzzy.files.atomic import replacing


def test_the_new_file_appears_only_when_whole(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("old")
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert (path.read_text(), temporary.suffix) == ("old", ".csv")
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("no/x.csv", "no folder")])
def test_a_place_that_cannot_be_written_is_named(tmp_path, name, message):
    with pytest.raises(MifuzzyError, match=message), replacing(tmp_path / name):
        pass


def test_a_write_protected_file_is_kept(tmp_path):
    (path := tmp_path / "model.toml").write_text("edited")
    path.chmod(0o444)
    (tmp_path / "link.toml").symlink_to(path)
    for name in ("model.toml", "link.toml"):
        with pytest.raises(MifuzzyError, match="write-protected"), replacing(tmp_path / name):
            pass
    assert path.read_text() == "edited"
