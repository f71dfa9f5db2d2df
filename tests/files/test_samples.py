"""Model files of each format, from simulated data. Every later release must open them."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mifuzzy as mf
from mifuzzy.files.models.saving import _LEARNERS

SAMPLES = Path(__file__).with_name("samples")
RECORDED = tomllib.loads(SAMPLES.with_name("sample_answers.toml").read_text(encoding="utf-8"))
DATA = {"bags": [np.array(bag) for bag in RECORDED["bags"]], "rows": np.array(RECORDED["rows"])}
DATA["raw_bags"] = [
    pd.DataFrame(bag, columns=["x1", "x2", "soil", "wet", "site"]) for bag in RECORDED["raw_bags"]
]
DATA["raw_rows"] = pd.concat(DATA["raw_bags"])[:6]
FITTED = {name: known for name, known in RECORDED["models"].items() if "estimator" in known}


def test_every_learner_has_a_sample_and_every_sample_its_answers():
    assert {known["estimator"] for known in FITTED.values()} == set(_LEARNERS)
    assert {path.stem for path in SAMPLES.glob("*.toml")} == set(RECORDED["models"])


@pytest.mark.parametrize("name", RECORDED["models"])
def test_the_rules_open_whole_and_explain_as_they_did(name):
    system, known = mf.load_system(SAMPLES / f"{name}.toml"), RECORDED["models"][name]
    assert [len(rule.conditions) for rule in system.rules] == known["conditions"]
    explanation = system.explain(DATA[known["data"]])
    assert explanation.rule.tolist() == known["rule"]
    assert explanation.instance.tolist() == known["instance"]
    if "base" in known:
        np.testing.assert_allclose(explanation.base, known["base"], atol=1e-6)


@pytest.mark.parametrize("name", FITTED)
def test_a_fitted_model_keeps_its_options_and_its_answers(name):
    path, known = SAMPLES / f"{name}.toml", FITTED[name]
    model, X = mf.load_model(path), DATA[known["data"]]
    fit = tomllib.loads(path.read_text(encoding="utf-8"))["fit"]
    assert type(model).__name__ == known["estimator"]
    assert fit["options"].items() <= model.get_params().items()
    assert model.feature_importances_.tolist() == fit["feature_importances"]
    if "labels" in known:
        assert list(map(repr, model.predict(X).tolist())) == list(map(repr, known["labels"]))
    numbers = model.predict_proba(X) if "labels" in known else model.predict(X)
    np.testing.assert_allclose(numbers, known["numbers"], atol=1e-6)


@pytest.mark.parametrize("name", sorted(RECORDED["models"].keys() - FITTED))
def test_a_hand_written_system_keeps_its_answers(name):
    known = RECORDED["models"][name]
    outputs = mf.load_system(SAMPLES / f"{name}.toml").evaluate(DATA[known["data"]])
    np.testing.assert_allclose(outputs, known["numbers"], atol=1e-4)


@pytest.mark.parametrize("name", FITTED)
def test_a_model_is_saved_again_in_the_present_format_with_the_same_answers(name, tmp_path):
    model, X = mf.load_model(SAMPLES / f"{name}.toml"), DATA[FITTED[name]["data"]]
    mf.save(model, tmp_path / "again.toml")
    again = mf.load_model(tmp_path / "again.toml")
    assert tomllib.loads((tmp_path / "again.toml").read_text(encoding="utf-8"))["format"] == 2
    assert (again.system_, again.record_) == (model.system_, model.record_)
    np.testing.assert_array_equal(again.explain(X).base, model.explain(X).base)
