import csv
import io
import shlex
import shutil
from typing import NamedTuple

import pytest

import mifuzzy as mf
from mifuzzy.cli import main
from mifuzzy.files.writing import write_table


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Simulated bags with a model of them, and a system whose answers are easy to work out."""
    folder = tmp_path_factory.mktemp("samples")
    made = mf.datasets.make_concept_bags(bags_per_concept=15, n_negative=30, random_state=0)
    write_table(made.to_columns(), folder / "bags.csv")
    bags, y = mf.read_bags(folder / "bags.csv", bag="bag", label="label")
    mf.save(mf.MIMamdaniClassifier(random_state=0).fit(bags, y), folder / "model.toml")
    heat = mf.Variable.evenly_spaced("heat", (0, 10), ["low", "high"])
    rules = ["if heat is low then fan = 0", "if heat is high then fan = 100"]
    mf.save(
        mf.FuzzySystem([heat], [mf.Variable("fan", range=(0, 100))], rules), folder / "fan.toml"
    )
    return folder


@pytest.fixture
def run(samples, tmp_path, monkeypatch, capsys):
    """Run a command line beside copies of the samples, and check its exit status."""
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        outcome = Outcome(main(shlex.split(line)), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture
def refused(run, tmp_path):
    """Run a command line that must fail and change no file, and return its message."""

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def refused(line, status=1):
        before = files()
        outcome = run(line, status)
        assert (outcome.out, files()) == ("", before)
        return outcome.err

    return refused
