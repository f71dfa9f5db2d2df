from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

import mifuzzy as mf


def test_the_demo_runs_the_main_job(run):
    out = run("demo").out
    assert "simulated" in out
    assert "$ mifuzzy fit" in out
    assert "$ mifuzzy predict" in out
    assert Path("demo/report.html").stat().st_size > 10_000
    new = mf.datasets.make_radar_alarms(
        n_high_metal=10, n_low_metal=10, n_clutter=30, random_state=1
    )
    assert roc_auc_score(new.y, pd.read_csv("demo/scores.csv")["p_1"]) > 0.8


def test_a_second_demo_replaces_only_its_own_files(run, monkeypatch):
    def write_files(*paths):
        for path in paths:
            Path(path).write_text("from the demo")

    monkeypatch.setattr("mifuzzy.cli.demo._run", write_files)
    run("demo")
    run("demo")
    assert not Path("demo-2").exists()
    Path("demo/mines.toml").write_text("edited")
    assert "demo-2" in run("demo").err
    assert Path("demo/mines.toml").read_text() == "edited"
    assert Path("demo-2/mines.toml").exists()
