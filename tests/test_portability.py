"""The main job on a system whose text is not UTF-8 by default, as on Windows."""

import os
import subprocess
import sys

import numpy as np

import mifuzzy as mf

NARROW = {
    "LC_ALL": "C",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONUTF8": "0",
    "PYTHONIOENCODING": "cp1252",
}


def test_names_outside_the_code_page_survive(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "mifuzzy", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | NARROW, capture_output=True)
        assert done.returncode == 0, done.stderr

    bags, y = mf.datasets.make_concept_bags(random_state=0)
    labels, (depth, width) = np.where(y, "地雷", "żwir"), bags.instances.T
    table = {"bag": np.repeat(bags.ids, bags.sizes), "głębokość": depth, "ширина": width}
    mf.write_table(table | {"label": np.repeat(labels, bags.sizes)}, tmp_path / "my data.csv")
    columns = ["--bag", "bag", "--label", "label"]
    run("fit", "my data.csv", *columns, "--folds", "0", "-o", "model.toml", "--report", "fit.html")
    run("predict", "model.toml", "my data.csv", "-o", "scores.csv")

    for name in ("model.toml", "fit.html"):
        assert "głębokość" in (tmp_path / name).read_text(encoding="utf-8")
    rows = (tmp_path / "scores.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert np.mean(labels == [row.split(",")[1] for row in rows]) > 0.9
