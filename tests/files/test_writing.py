import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from mifuzzy import MifuzzyError, write_table
from mifuzzy.files.writing import check_output

COLUMNS = {
    "id": np.array(["007", 'a "b", c'], object),
    "prediction": np.array([True, False]),
    "p": np.array([0.1, np.nan]),
    "rule": np.ma.masked_less([3, -1], 0),
}
TEXT = 'id,prediction,p,rule\n007,True,0.1,3\n"a ""b"", c",False,,\n'


def test_the_form_follows_the_suffix(tmp_path, capsys):
    for name in ("t.csv", "t.tsv.gz", "t.parquet"):
        write_table(COLUMNS, tmp_path / name)
    write_table(COLUMNS)
    assert (tmp_path / "t.csv").read_text() == capsys.readouterr().out == TEXT
    assert gzip.decompress((tmp_path / "t.tsv.gz").read_bytes()).startswith(b"id\tprediction\t")
    assert pl.read_parquet(tmp_path / "t.parquet").row(1) == ('a "b", c', False, None, None)
    with pytest.raises(MifuzzyError, match=r"use \.csv"):
        write_table(COLUMNS, tmp_path / "t.xlsx")


def test_text_runs_as_no_formula_and_ordinary_ids_stay_as_typed(capsys):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"]
    ordinary = ["-1", "+1", "-1.5e3", "007", "-", "<b>", "a=b", "Dochód"]
    write_table({"=name": risky + ordinary})
    assert capsys.readouterr().out.splitlines() == [f"'{t}" for t in ["=name", *risky]] + ordinary


def test_an_output_may_not_be_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").touch()
    check_output("out.csv", ["in.csv"])
    with pytest.raises(MifuzzyError, match="also an input"):
        check_output(tmp_path / "in.csv", ["in.csv"])
    with open("in.csv") as redirected, pytest.raises(MifuzzyError, match="also an input"):
        monkeypatch.setattr("sys.stdin", redirected)
        check_output("in.csv", ["-"])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no device that is full.")
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_a_full_disk_is_a_plain_error(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(MifuzzyError, match=r"Cannot write .* No space"):
        write_table({"x": np.arange(9999)}, tmp_path / name)
