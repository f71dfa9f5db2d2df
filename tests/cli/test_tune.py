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


def test_a_tuned_model_of_bags_still_predicts_bags(run):
    run("tune model.toml bags.csv -o tuned.toml --max-evaluations 20")
    assert len(run("predict tuned.toml bags.csv").rows) == 60


def test_an_empty_input_is_refused(refused):
    Path("log.csv").write_text("heat,fan\n1,20\n,50\n9,70\n")
    assert "'heat' is empty in row 1" in refused("tune fan.toml log.csv -o tuned.toml")


def test_cases_without_an_answer_are_counted_beside_the_error(run):
    rule = "if heat is triangle(0, 1, 2) then fan = 1"
    mf.save(mf.load_system("fan.toml").replace(rules=rule), "gap.toml")
    Path("log.csv").write_text("heat,fan\n1,4\n1.5,4\n9,70\n")
    said = run("tune gap.toml log.csv -o tuned.toml --freeze inputs").err
    assert "RMSE 3 (and no answer for 1) before" in said
