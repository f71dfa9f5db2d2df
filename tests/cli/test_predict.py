import re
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


def test_fit_and_predict_say_the_same_of_the_data(run):
    frame = pd.read_csv("bags.csv")
    Path("new").mkdir()
    for number, rows in frame.groupby("bag"):
        rows.to_csv(f"new/{number}.{'txt' if number == 3 else 'csv'}", index=False)
    fitted = run("fit new --label label --bag bag --folds 0 --n-rules 1").err
    predicted = run("predict model.toml new").err
    for start in ("Read new", "Features", "Not read as bags: '3.txt'"):
        (line,) = (line for line in fitted.splitlines() if line.startswith(start))
        assert line in predicted


def test_a_column_is_mapped_to_an_input_and_a_gap_gives_no_answer(run, refused):
    Path("new.csv").write_text("day,warmth\nmon,2\ntue,\nwed,7\n")
    assert "--rename COLUMN=INPUT" in refused("predict fan.toml new.csv")
    outcome = run("predict fan.toml new.csv --rename warmth=heat")
    answers = [row["prediction"] and round(float(row["prediction"])) for row in outcome.rows]
    assert answers == [20, "", 70]
    assert [row["unexpected_gap"] for row in outcome.rows] == ["", "heat", ""]
    assert "In 1 of 3 rows a cell is empty" in outcome.err


def test_marks_are_the_same_in_parts(run, monkeypatch):
    Path("new.csv").write_text("heat,z\n2,1\n3,1\n,1\n4,1\n5,1\n")
    whole = run("predict fan.toml new.csv").out
    monkeypatch.setattr("mifuzzy.cli.predict._STRENGTHS_AT_ONCE", 4)
    assert run("predict fan.toml new.csv").out == whole


def test_columns_that_no_rule_uses_may_be_absent_or_faulty(run):
    fan = mf.load_system("fan.toml")
    mf.save(fan.replace(inputs=[mf.Variable("damp"), *fan.inputs]), "two.toml")
    for text in ("heat\n2.5\n5\n", "damp,heat\n,2.5\noops,5\n", "9,2.5\n9,5\n"):
        Path("new.csv").write_text(text)
        answers = [float(row["prediction"]) for row in run("predict two.toml new.csv").rows]
        assert_allclose(answers, [25, 50])


def test_a_model_remembers_its_marks_and_shows_what_was_filled_or_is_far(run):
    frame = pd.read_csv("bags.csv").astype({"x1": object})
    frame.loc[::9, "x1"], frame.loc[::11, "x2"] = "ND", -9999
    frame["remark"] = [f"row {row} of many" for row in range(len(frame))]
    frame.to_csv("raw.csv", index=False)
    options = "--na ND --na -9999 --missing median --folds 0 --model mi-mamdani"
    run(f"fit raw.csv --bag bag --label label {options} -o raw.toml")
    frame.loc[1, "x2"] = 1e4
    frame.to_csv("raw.csv", index=False)
    rows = run("predict raw.toml raw.csv").rows
    assert [row["far_outside"] for row in rows] == ["x2"] + [""] * (len(rows) - 1)
    firsts = frame.reset_index().groupby("bag")["index"].first()
    witnessed = [row for row in rows if int(row["instance"]) >= 0]
    for row in witnessed:
        line = firsts[int(row["bag"])] + int(row["instance"])
        assert row["remark"] == f"row {line} of many"
        assert bool(row.get("not_measured")) == (line % 9 == 0 or line % 11 == 0)
    assert witnessed


def test_a_witness_names_its_file_and_other_embeddings_are_refused(run, refused):
    generator = np.random.default_rng(0)
    Path("slides").mkdir()
    for number in range(40):
        tiles = generator.normal(size=(6, 2))
        tiles[4, 0] += 9 * (number % 4 == 3)
        np.save(f"slides/s{number}.npy", tiles)
    Path("s.csv").write_text("case,file\n" + "".join(f"p{n // 2},s{n}\n" for n in range(40)))
    Path("p.csv").write_text("case,dx\n" + "".join(f"p{n},{n % 2}\n" for n in range(20)))
    run("fit slides --slides s.csv --labels p.csv --folds 0 -o slides.toml")
    rows = run("predict slides.toml slides --slides s.csv").rows[1::2]
    found = [(row["case"], row["file"], row["instance_in_file"]) for row in rows]
    assert found == [(f"p{n}", f"s{2 * n + 1}", "4") for n in range(1, 20, 2)]
    Path("wide").mkdir()
    np.save("wide/s.npy", np.ones((3, 5)))
    assert "5 features, but the model has 2" in refused("predict slides.toml wide")


def test_long_work_shows_its_progress(run, monkeypatch):
    monkeypatch.setattr("mifuzzy.cli.progress._SECONDS_BETWEEN_LINES", 0)
    Path("slides").mkdir()
    for number in range(4):
        np.save(f"slides/{number}.npy", np.ones((300_000, 2), "f2"))
    messages = run("predict model.toml slides").err
    assert "50% reading" in messages
    assert re.search(r" [1-9]\d% predicting, about", messages)


def test_facts_from_a_label_table_serve_a_fit_and_its_predictions(run, refused):
    generator = np.random.default_rng(0)
    Path("slides").mkdir()
    for number in range(80):
        tiles = generator.normal(size=(6, 2))
        tiles[4, 0] += 9 * (number % 2)
        np.save(f"slides/s{number}.npy", tiles)
    rows = [f"s{n},{'fm'[n // 2 % 2]},{int(n % 4 == 1)}\n" for n in range(80)]
    Path("p.csv").write_text("slide,sex,dx\n" + "".join(rows))
    assert "sex is f" in run("fit slides --labels p.csv --keep sex --folds 0 -o s.toml").out
    assert "--labels" in refused("predict s.toml slides")
    answers = [row["prediction"] for row in run("predict s.toml slides --labels p.csv").rows]
    assert answers == ["0", "1", "0", "0"] * 20


def test_advice_and_options_fit_a_column_that_the_model_uses(refused):
    Path("new.csv").write_text("heat\n1\nwarm\n")
    advice = refused("predict fan.toml new.csv")
    assert "--na 'warm'" in advice and "--drop" not in advice
    assert "which the model uses" in refused("predict fan.toml new.csv --drop heat")


def test_a_date_is_shown_without_its_midnight(run):
    pd.DataFrame({"heat": [1.0], "day": [pd.Timestamp("2024-01-31")]}).to_parquet("new.parquet")
    assert run("predict fan.toml new.parquet").rows[0]["day"] == "2024-01-31"
