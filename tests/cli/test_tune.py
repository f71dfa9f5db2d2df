from pathlib import Path

import numpy as np
import pytest

import mifuzzy as mf


@pytest.fixture
def logged(run):
    heat = np.linspace(0, 10, 21).tolist()
    Path("logged.csv").write_text("fan,heat\n" + "".join(f"{20 + 5 * x},{x}\n" for x in heat))


def test_a_system_is_fitted_to_a_table_and_saved_in_any_format(run, logged):
    run("tune fan.toml logged.csv -o tuned.fcl --freeze heat")
    tuned = mf.load_system("tuned.fcl")
    assert tuned(heat=3) == {"fan": pytest.approx(35)}
    assert tuned.inputs == mf.load_system("fan.toml").inputs


def test_mistakes_are_named(refused, logged):
    assert "Did you mean 'heat'" in refused("tune fan.toml logged.csv -o t.toml --freeze haet")
    assert "a column for each output" in refused("tune fan.toml logged.csv -o t.toml --label a,b")
    assert "end its name with" in refused("tune fan.toml logged.csv -o t.txt")
