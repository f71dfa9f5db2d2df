from pathlib import Path
from typing import get_args

import pytest

import mifuzzy as mf
from mifuzzy.cli.plot import Kind


def test_every_kind_of_picture_is_offered():
    assert set(get_args(Kind)) == set(mf.plot.KINDS)


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("fan.toml -k terms --variables heat -o out.pdf", b"%PDF"),
        ("model.toml bags.csv -k inference --id 7 -o out.png", b"\x89PNG"),
        ("model.toml bags.csv -k concepts --variables x2,x1 --label label -o out.svg", b"<?xml"),
    ],
)
def test_the_suffix_chooses_the_format(run, arguments, start):
    run(f"plot {arguments}")
    assert Path(arguments.split()[-1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.toml -k inference", "needs data"),
        ("model.toml bags.csv -k roc", "--label"),
        ("model.toml bags.csv -k inference --id nobody", "nobody"),
        ("model.toml bags.csv -k evidence --image bags.csv", "bags.csv"),
    ],
)
def test_what_a_picture_lacks_is_named(refused, arguments, message):
    assert message in refused(f"plot {arguments} -o out.png")
