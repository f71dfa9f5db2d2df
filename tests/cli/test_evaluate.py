from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mifuzzy as mf

DATA = "bags.csv --bag bag --label label"


def test_learners_stand_beside_the_baselines(run):
    options = "-m mi-mamdani -m neuro-fuzzy --folds 2 --geometric-mean x1,x2"
    out = run(f"evaluate {DATA} {options} -o all.csv --report new.html").out
    table = pd.read_csv("all.csv", index_col="method")
    assert list(table.index[:2]) == ["mi-mamdani", "neuro-fuzzy"]
    assert table["auc"]["mi-mamdani"] > table["auc"]["x1 alone"]
    assert all(method in out for method in ["mi-mamdani", "naive Mamdani", "forest"])
    assert "neuro-fuzzy" in Path("new.html").read_text(encoding="utf-8")


def test_regression_without_baselines(run):
    out = run(f"evaluate {DATA} -m neuro-fuzzy-regressor --folds 2 --no-baselines").out
    assert "R2" in out
    assert "forest" not in out


def test_a_saved_model_is_tested_as_it_is(run, refused):
    new = mf.datasets.make_concept_bags(spread=0.1, random_state=1)
    pd.DataFrame(new.to_columns()).to_csv("new.csv", index=False)
    run("evaluate new.csv --fitted model.toml --label label -o all.csv")
    expected = roc_auc_score(new.y, mf.load_model("model.toml").predict_proba(new.bags)[:, 1])
    assert pd.read_csv("all.csv")["auc"].item() == pytest.approx(expected)
    assert "as it is" in refused(f"evaluate {DATA} --fitted model.toml --n-rules 3")


def test_a_saved_threshold_is_checked_on_new_data(run):
    mf.save(mf.load_model("model.toml").with_threshold(0.01), "low.toml")
    bags, y = mf.read_bags("bags.csv", bag="bag", label="label")
    alarms = mf.load_model("low.toml").predict(bags)
    expected = f"{alarms[y == 0].mean():.1%} false alarms and {alarms[y == 1].mean():.1%} detection"
    assert expected in run("evaluate bags.csv --fitted low.toml --label label").out


def test_a_file_that_describes_itself_gives_a_saved_model_its_labels(run):
    rows = "".join(f"{x},{'ab'[x > 5]}\n" for x in [1, 2, 3, 4, 7, 8, 9, 10])
    Path("t.arff").write_text(
        f"@relation t\n@attribute x real\n@attribute class {{a,b}}\n@data\n{rows}"
    )
    assert "--positive" in run("fit t.arff --folds 0 -o t.toml").err
    assert "1.000" in run("evaluate t.arff --fitted t.toml").out
    assert "Wrote" in run("plot t.toml t.arff --kind roc -o t.png").err


def test_true_instance_labels_judge_the_witnesses(run):
    made = mf.datasets.make_concept_bags(bags_per_concept=15, n_negative=30, random_state=0)
    pd.read_csv("bags.csv").assign(real=made.instance_labels).to_csv("true.csv", index=False)
    for line in ("evaluate true.csv --fitted model.toml", "fit true.csv --bag bag --folds 2"):
        out = run(f"{line} --label label --truth real").out
        assert "instance AUC" in out
        assert "true witnesses" in out


def test_a_fitted_start_is_said_to_flatter_the_figures(run):
    options = "-m neuro-fuzzy --init model.toml --folds 2"
    assert "too good" in run(f"evaluate {DATA} {options} --no-baselines").err
    assert "too good" in run(f"fit {DATA} {options}").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fitted model.toml --folds 3", "as it is"),
        ("--no-baselines --geometric-mean x1,x2", "for baselines"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(refused, options, message):
    assert message in refused(f"evaluate {DATA} {options}")
