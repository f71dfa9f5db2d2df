from pathlib import Path

import pandas as pd
import pytest

import mifuzzy as mf


def test_the_full_text_reads_back(run):
    assert mf.FuzzySystem.from_text(run("rules model.toml --full").out) == mf.load_system(
        "model.toml"
    )


def test_rules_are_printed(run):
    assert "if heat is high then fan = 100" in run("rules fan.toml").out


def test_check_finds_a_gap(run):
    system = mf.load_system("fan.toml")
    mf.save(system.replace(rules="if heat is triangle(0, 1, 2) then fan = 1"), "gap.toml")
    assert "No gaps" in run("rules fan.toml --check").out
    assert "heat" in run("rules gap.toml --check").out


def test_data_shows_each_rules_sentences_under_the_name_given_in_the_file(run):
    frame = pd.read_csv("bags.csv")
    frame.assign(text=[f"the words of row {row}" for row in frame.index]).to_csv(
        "t.csv", index=False
    )
    text = Path("model.toml").read_text()
    Path("model.toml").write_text(text.replace("rule 0:", 'rule 0 "first spot":'))
    bags, y = mf.read_bags("bags.csv", bag="bag", label="label")
    card = mf.evaluation.describe_rules(mf.load_model("model.toml"), bags, y)[0]
    out = run("rules model.toml t.csv --instance text --examples 2").out
    assert out.startswith('rule 0 "first spot": if')
    assert f"holds for {card.support} of 60 bags, {card.precision:.0%} of them" in out
    assert f"the words of row {card.example_rows[1]}”" in out
    assert f"the words of row {card.example_rows[2]}”" not in out
    assert "refits" in run("rules model.toml t.csv --report new.html --folds 2").out
    assert "first spot" in Path("new.html").read_text(encoding="utf-8")


def test_data_without_labels_gives_no_precision_and_no_refits(run, refused):
    pd.read_csv("bags.csv").drop(columns="label").to_csv("new.csv", index=False)
    assert "of them" not in run("rules model.toml new.csv --report new.html").out
    assert "labels" in refused("rules model.toml new.csv --folds 2")
    assert "needs data" in refused("rules model.toml --report new.html")


@pytest.mark.parametrize(
    "command", ["predict {}", "rules {}", "plot {} -o p.png", "tune {} -o t.fis"]
)
@pytest.mark.parametrize("model", ["fan.toml", "fan.fis", "fan.FCL"])
def test_data_before_the_model_is_named_as_such(refused, command, model):
    advice = f"mifuzzy {command.split()[0]} {model} bags.csv"
    assert advice in refused(command.format(f"bags.csv {model}"))


def test_later_folds_keep_the_groups_of_the_fit(run):
    frame = pd.read_csv("bags.csv")
    frame.assign(site=frame.bag % 4).to_csv("sites.csv", index=False)
    run("fit sites.csv --bag bag --label label --group site --folds 0 -o sites.toml")
    assert "by group on 60 bags in 4 groups" in run("rules sites.toml sites.csv --folds 2").out
    assert "holds for" in run("rules sites.toml bags.csv").out
