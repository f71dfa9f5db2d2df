import pytest

from mifuzzy import MifuzzyError, MifuzzyWarning, read_bags

TEXT = "id,y,größe\n" + "a,bénin,1.5\n" * 3000


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content)
        return read_bags(tmp_path / "t.csv", "id", "y", **options)

    return read


@pytest.mark.parametrize("n_lines", [2, 3000])
def test_a_row_may_not_contradict_the_mark(read, n_lines):
    start = "".join(TEXT.splitlines(keepends=True)[:n_lines]).encode("utf-8-sig")
    with pytest.raises(MifuzzyError, match=r"as utf-8.*near .*b,b.nin"):
        read(start + "b,bénin,2\n".encode("cp1252"))


def test_an_option_may_not_contradict_the_mark(read):
    with pytest.raises(MifuzzyError, match="marked as UTF-8, not cp1250"):
        read(TEXT.encode("utf-8-sig"), encoding="cp1250")
    assert read(TEXT.encode("utf-16"), encoding="utf16")[1] == ["bénin"]


def test_any_other_encoding_than_utf_is_named(read):
    with pytest.warns(MifuzzyWarning, match="read as Windows-1252.*--encoding"):
        assert read(TEXT.encode("cp1252"))[1] == ["bénin"]
    japanese = "id,y,深さ\na,陽性,1.5\n".encode("cp932")
    with pytest.raises(MifuzzyError, match="--encoding"):
        read(japanese)
    assert read(japanese, encoding="cp932")[1] == ["陽性"]
