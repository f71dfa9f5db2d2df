from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from numpy.testing import assert_allclose

import mifuzzy as mf


def test_predictions_are_the_python_model_s(run):
    assert run("predict model.toml bags.csv -o scores.parquet --report new.html").out == ""
    table = pl.read_parquet("scores.parquet")
    model = mf.load_model("model.toml")
    bags, _ = mf.read_bags("bags.csv", bag="bag", label="label")
    assert table.columns == ["bag", "prediction", "p_0", "p_1", "rule", "instance"]
    assert table["prediction"].to_list() == model.predict(bags).tolist()
    assert table["p_1"].to_list() == model.predict_proba(bags)[:, 1].tolist()
    assert "model.toml on bags.csv" in Path("new.html").read_text(encoding="utf-8")


def test_large_data_gives_the_same_table_in_parts(run, monkeypatch):
    whole = run("predict model.toml bags.csv").out
    monkeypatch.setattr("mifuzzy.cli.predict._STRENGTHS_AT_ONCE", 50)
    assert run("predict model.toml bags.csv").out == whole


def test_instance_scores_follow_the_file_s_order(run):
    frame = pd.read_csv("bags.csv").sample(frac=1, random_state=0)
    frame.to_csv("shuffled.csv", index=False)
    table = pd.DataFrame(run("predict model.toml shuffled.csv --instances").rows).astype(float)
    assert table["bag"].tolist() == frame["bag"].tolist()
    assert table["instance"].tolist() == frame.groupby("bag").cumcount().tolist()
    assert_allclose(table["p_1"], mf.load_model("model.toml").instance_scores(frame)[:, 1])


def test_without_the_bag_column_only_instances_can_be_scored(run, refused):
    Path("new.csv").write_text("x2,alarm,x1\n0.1,007,0.2\n0.3,7,0.4\n0.5,7,0.6\n")
    assert "--bag" in refused("predict model.toml new.csv")
    assert len(run("predict model.toml new.csv --instances").rows) == 3
    assert [row["alarm"] for row in run("predict model.toml new.csv --bag alarm").rows] == [
        "007",
        "7",
    ]


def test_a_model_of_unnamed_bags_needs_to_be_told_the_bag_column(run, refused):
    bags, y = mf.read_bags("bags.csv", bag="bag", label="label")
    model = mf.FuzzyRuleClassifier(random_state=0).fit([bag[:, ::-1] for bag in bags], y)
    mf.save(model, "unnamed.toml")
    frame = pd.read_csv("bags.csv").rename(columns={"x2": "width", "x1": "depth"})
    frame[["bag", "width", "depth"]].to_csv("new.csv", index=False)
    assert "--bag" in refused("predict unnamed.toml new.csv --drop bag")
    scores = [float(row["p_1"]) for row in run("predict unnamed.toml new.csv --bag bag").rows]
    assert_allclose(scores, model.predict_proba([bag[:, ::-1] for bag in bags])[:, 1])


def test_a_hand_written_system_on_a_table_warns_in_one_line(run):
    Path("new.csv").write_text("room,heat\nhall,2.5\nloft,12\n")
    outcome = run("predict fan.toml new.csv")
    assert np.allclose([float(row["prediction"]) for row in outcome.rows], [25, 100])
    (warning,) = [line for line in outcome.err.splitlines() if line.startswith("Warning")]
    assert warning.startswith("Warning: In 1 of 2 rows")


def test_swapped_arguments_are_put_in_order(refused):
    assert "mifuzzy predict model.toml bags.csv" in refused("predict bags.csv model.toml")
