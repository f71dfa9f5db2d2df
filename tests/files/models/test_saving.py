import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from written_systems import fan, learned

import mifuzzy as mf
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.models import saving
from mifuzzy.inference.record import FitRecord

X = np.random.default_rng(0).normal(size=(40, 2))


def fitted(labels=("a", "b"), **options):
    return mf.FuzzyRuleClassifier(**options).fit(X, np.array(labels)[(X[:, 0] > 0) * 1])


@pytest.mark.parametrize("labels", [("1", "true"), (-1, 1), (0.0, 1.0), (False, True)])
def test_a_reloaded_model_predicts_the_same_labels_of_the_same_type(labels, tmp_path):
    model = fitted(labels, random_state=np.int64(3))
    mf.save(model, tmp_path / "model.toml")
    loaded = mf.load_model(tmp_path / "model.toml")
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    assert loaded.get_params() == model.get_params()
    assert mf.load_system(tmp_path / "model.toml") == model.system_


def test_an_option_that_no_file_can_hold_does_not_stop_saving(tmp_path):
    model = fitted(random_state=np.random.RandomState(0))
    mf.save(model, tmp_path / "model.toml")
    assert mf.load_model(tmp_path / "model.toml").system_ == model.system_


@pytest.mark.parametrize(("name", "module"), saving._LEARNERS.items())
def test_every_learner_that_a_file_can_name_exists(name, module):
    assert getattr(import_module(f"mifuzzy.estimators.{module}"), name) is getattr(mf, name)


@pytest.mark.parametrize("suffix", [".toml", ".FIS"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_again_on_windows_opens(suffix, encoding, tmp_path):
    system, path = fan(name="Dochód"), tmp_path / f"fan{suffix}"
    mf.save(system, path)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert mf.load_system(path) == system


def test_a_refused_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.fis"
    path.write_text("old")
    with pytest.raises(MifuzzyError, match=r"old\.fis.*cannot hold classes"):
        mf.save(learned(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("thing", "name", "message"),
    [
        (mf.FuzzyRuleClassifier(), "m.toml", "not fitted"),
        (mf.FuzzyCMeans(), "m.toml", "not a FuzzyCMeans"),
        (fan(), "m.pkl", r"end its name with \.toml"),
    ],
)
def test_what_cannot_be_saved(thing, name, message, tmp_path):
    with pytest.raises(MifuzzyError, match=message):
        mf.save(thing, tmp_path / name)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (None, "not a fitted model. Open it with load_system"),
        (FitRecord("sklearn.svm.SVC"), "'sklearn.svm.SVC', which is not one of"),
        (FitRecord("FuzzyRuleClassifier", {"n_job": 1}), "Did you mean 'n_jobs'"),
    ],
)
def test_what_load_model_refuses(record, message, tmp_path):
    saving.save_parts(learned(), record, tmp_path / "m.toml")
    with pytest.raises(MifuzzyError, match=message):
        mf.load_model(tmp_path / "m.toml")


@pytest.mark.parametrize(("suffix", "named"), [(".fll", "FLL"), (".t2fis", "type-2")])
def test_a_format_that_is_not_read_is_named(suffix, named, tmp_path):
    (tmp_path / f"fan{suffix}").write_text("Engine: fan")
    with pytest.raises(MifuzzyError, match=f"{named}.*which is not read"):
        mf.load_system(tmp_path / f"fan{suffix}")


def test_an_option_of_another_format_is_refused(tmp_path):
    with pytest.raises(MifuzzyError, match="no dialect to choose for MATLAB's format"):
        mf.save(fan(), tmp_path / "fan.fis", dialect="fuzzylite")


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(MifuzzyError, match=r"Cannot load .*m\.toml"):
        mf.load_system(tmp_path / "m.toml")
    with (tmp_path / "m.toml").open("wb") as file:
        file.truncate(32_000_001)
    with pytest.raises(MifuzzyError, match="limit of 32 MB"):
        mf.load_system(tmp_path / "m.toml")


def test_loading_parts_imports_nothing_heavy(tmp_path):
    saving.save_parts(learned(), FitRecord("FCMI"), tmp_path / "m.toml")
    script = (
        "import sys; from mifuzzy.files.models.saving import load_parts; load_parts(sys.argv[1]); "
        "print(*{'sklearn', 'pandas', 'matplotlib', 'scipy'} & set(sys.modules), end='')"
    )
    assert not subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.toml"])


def test_an_empty_file_gives_its_error_and_nothing_else(tmp_path, caplog):
    (tmp_path / "empty.toml").touch()
    with pytest.raises(MifuzzyError, match="starts with the line"):
        mf.load_system(tmp_path / "empty.toml")
    assert not caplog.records
