import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mifuzzy as mf

FIT = "fit bags.csv --bag bag --label label"


def test_fit_says_what_it_read_prints_results_and_saves_the_python_model(run):
    _, out, err = run(f"{FIT} -m mi-mamdani -o new.toml --folds 3")
    assert "60 bags" in err
    assert Path("new.toml").read_text() == Path("model.toml").read_text()
    assert out.startswith("rule 0: if")
    assert "of 3 refits" in out
    assert "softmax" not in out
    assert "3-fold" in out
    assert float(re.search(r"AUC +([\d.]+)", out)[1]) > 0.9
    assert float(re.search(r"accuracy +([\d.]+)", out)[1]) > 0.8


def test_the_operators_and_every_metric_wait_behind_full(run):
    out = run(f"{FIT} -o new.toml --folds 2 --full").out
    assert str(mf.load_system("new.toml")) in out
    assert "balanced accuracy" in out


def test_the_report_names_files_but_not_their_folders(run, tmp_path):
    pd.read_csv("bags.csv").groupby("bag")[["label"]].first().to_csv("labels.csv")
    paths = f"{tmp_path / 'bags.csv'} --labels {tmp_path / 'labels.csv'}"
    run(f"fit {paths} --bag bag --label label --folds 0 --report new.html")
    page = Path("new.html").read_text(encoding="utf-8")
    assert "Read bags.csv" in page
    assert tmp_path.name not in page


@pytest.mark.parametrize(
    ("options", "estimator", "expected"),
    [
        ("--two-stage --n-rules 2 --seed 3", "MIMamdaniClassifier", {"tune": False, "n_rules": 2}),
        ("--set conjunction=min --balanced", "MIMamdaniClassifier", {"conjunction": "min"}),
        ("-m fcmi --n-rules 2", "FCMI", {"n_concepts": 2}),
        ("--n-terms 3", "NeuroFuzzyClassifier", {"n_terms": 3}),
        ("-m neuro-fuzzy --init model.toml", "NeuroFuzzyClassifier", {"random_state": 0}),
        (
            "-m neuro-fuzzy-regressor --max-conditions 1",
            "NeuroFuzzyRegressor",
            {"max_conditions": 1},
        ),
        ("-m cluster-rules --set n-rules=4", "FuzzyRuleClassifier", {"n_rules": 4}),
    ],
)
def test_options_reach_the_estimator(run, options, estimator, expected):
    assert "AUC" not in run(f"{FIT} --folds 0 -o new.toml {options}").out
    model = mf.load_model("new.toml")
    assert type(model).__name__ == estimator
    assert model.get_params().items() >= expected.items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-m mi-mamdani --n-terms 3", "not an option of mi-mamdani"),
        ("--set conjuction=min", "Did you mean 'conjunction'"),
        ("--n-rules 0", "--n-rules must be"),
        ("--folds 1", "--folds must be 0 or"),
        ("--positive 2", "no class '2'"),
        ("--false-alarm-rate 0.1 --folds 0", "leave out --folds 0"),
        ("--false-alarm-rate 0.001", "999 negative bags"),
        ("--false-alarm-rate 0.1 -m neuro-fuzzy-regressor", "needs classes"),
    ],
)
def test_bad_options_are_refused_before_fitting(refused, options, message):
    error = refused(f"{FIT} -o model.toml {options}")
    assert message in error
    assert "Fitting" not in error


def test_the_positive_class_reaches_the_learner(run):
    frame = pd.read_csv("bags.csv")
    frame.assign(label=np.where(frame.label, "cancer", "normal")).to_csv("w.csv", index=False)
    out = run("fit w.csv --bag bag --label label --positive cancer --folds 0 -o new.toml").out
    assert mf.load_model("new.toml").pos_label == "cancer"
    assert "of them with label cancer" in out


def test_data_without_labels_names_the_option(refused):
    assert "--label" in refused("fit bags.csv --bag bag --drop label")


def test_a_false_alarm_rate_is_saved_and_reported(run):
    out = run(f"{FIT} --false-alarm-rate 0.2 --folds 2 -o new.toml --report new.html").out
    decision = mf.load_system("new.toml").decision
    assert decision.positive == 1
    assert repr(decision.threshold) in out
    assert "forest" in Path("new.html").read_text(encoding="utf-8")


def test_labels_and_groups_in_a_second_table_and_gaps_filled_by_the_median(run):
    frame = pd.read_csv("bags.csv")
    labels = frame.groupby("bag")[["label"]].first()
    labels.assign(patient=labels.index // 3).to_csv("labels.csv")
    frame.loc[4, "x1"] = np.nan
    frame.drop(columns="label").to_csv("gaps.csv", index=False)
    line = "fit gaps.csv --bag bag --labels labels.csv --label label --group patient --folds 2"
    assert "--missing median" in run(f"{line} --missing error", status=1).err
    assert "20 groups" in run(f"{line} --missing median -o new.toml").out
    assert mf.load_system("new.toml").inputs[0].fill == pytest.approx(frame["x1"].median())
    assert len(run("predict new.toml gaps.csv").rows) == 60


def test_two_labels_in_a_bag_are_refused_unless_they_are_instance_labels(run, refused):
    made = mf.datasets.make_concept_bags(bags_per_concept=15, n_negative=30, random_state=0)
    frame = pd.DataFrame(made.to_columns())
    frame.assign(label=np.where(made.instance_labels, "mine", "soil")).to_csv("in.csv", index=False)
    line = "fit in.csv --bag bag --label label --folds 0"
    assert "--instance-labels" in refused(line)
    assert "--positive" in refused(f"{line} --instance-labels")
    assert "mine (30 bags)" in run(f"{line} --instance-labels --positive mine").err


def test_a_large_folder_is_fitted_once_by_default(run, monkeypatch):
    monkeypatch.setattr("mifuzzy.bags.stores.SMALL_BYTES", 100)
    bags, y = mf.read_bags("bags.csv", bag="bag", label="label")
    Path("slides").mkdir()
    for name, instances in zip(bags.ids, bags, strict=True):
        np.save(f"slides/{name}.npy", instances)
    pd.DataFrame({"slide": bags.ids, "label": y}).to_csv("labels.csv", index=False)
    _, out, err = run("fit slides --labels labels.csv --bag slide --label label -o new.toml")
    assert "Not cross-validated" in err
    assert "AUC" not in out
    assert len(run("predict new.toml slides").rows) == 60


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_checkpoint_outlasts_an_interrupt_after_the_fit(run, monkeypatch, jobs):
    def interrupt(*_):
        raise KeyboardInterrupt

    line = f"fit bags.csv --bag bag --label label --folds 2 --jobs {jobs} -o new.toml"
    expected = run(line).out
    with monkeypatch.context() as patch:
        patch.setattr("mifuzzy.save", interrupt)
        run(f"{line} --checkpoint kept", 130)
    assert Path("kept").exists()
    assert run(f"{line} --checkpoint kept").out == expected
    assert not Path("kept").exists()


def test_a_fit_loads_neither_pandas_nor_the_baselines(samples):
    script = (
        "import sys; from mifuzzy.cli import main; main(sys.argv[1:]); "
        "sys.exit(bool({'pandas', 'sklearn.ensemble', 'matplotlib'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, *FIT.split(), "--folds", "2"]
    assert b"AUC" in subprocess.run(command, cwd=samples, capture_output=True, check=True).stdout
