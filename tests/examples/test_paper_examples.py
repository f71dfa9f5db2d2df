import runpy
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from mifuzzy import datasets, read_bags
from mifuzzy.datasets.radar import make_radar_alarms

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, tmp_path):
    def ran(name, picture, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), str(tmp_path)])
        results = runpy.run_path(str(EXAMPLES / name))
        assert imread(tmp_path / picture).std() > 0
        return results

    return ran


def test_the_two_concepts_are_found(run):
    results = run("synthetic_concepts.py", "overview.png")
    assert len(results["model"].system_.rules) == 2
    assert results["model"].predict(results["three"]).tolist() == [1, 1, 0]


def test_the_flower_fires_a_rule_and_the_temple_does_not(run):
    results = run("image_patches.py", "patches.jpg")
    assert results["model"].predict(results["bags"]).tolist() == ["flower", "flower", "other"]


def test_fusion_beats_each_detector_on_fewer_simulated_alarms(run, monkeypatch):
    counts = {"n_high_metal": 40, "n_low_metal": 50, "n_clutter": 120}
    monkeypatch.setattr(
        datasets, "make_radar_alarms", lambda **seed: make_radar_alarms(**counts, **seed)
    )
    table = run("radar_alarms.py", "radar_roc.png")["table"]
    assert table["MI-Mamdani"].roc_area > table.features[0].roc_area + 0.05


def test_birdsong_is_heard_in_the_first_recordings(run, public_data, tmp_path):
    source = public_data / "bags" / "brown_creeper.csv"
    n_lines = 1 + read_bags(source, bag="bag", label="label")[0].offsets[100]
    for name in ("brown_creeper.csv", "brown_creeper.truth.csv"):
        lines = source.with_name(name).read_text().splitlines(keepends=True)
        (tmp_path / name).write_text("".join(lines[:n_lines]))
    table = run("birdsong.py", "birdsong_roc.png", tmp_path / source.name)["table"]
    assert min(result.roc_area for result in table.learners) > 0.7
