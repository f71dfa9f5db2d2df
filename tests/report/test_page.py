import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hand_written import concept_system, tipper, voting_system
from sklearn.linear_model import LinearRegression

from mifuzzy import Bags, MifuzzyError
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import cross_validate
from mifuzzy.report import page, write_report


@pytest.fixture
def render(tmp_path):
    def rendered(*arguments, **options):
        write_report(tmp_path / "report.html", *arguments, **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return rendered


def embedded(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def test_ten_thousand_bags_that_fire_many_rules_fit_in_two_megabytes(render):
    system, _ = voting_system([f"feature {column}" for column in range(6)], 32, 6)
    bags = Bags(np.random.default_rng(0).random((30_000, 6)), np.arange(10_001) * 3)
    html = render(system, bags, y=["no", "yes"] * 5000)
    assert len(html.encode()) < 2e6
    assert len(embedded(html)["fired"]) == 10_000


def test_a_longer_list_is_cut_and_says_so(render, monkeypatch):
    monkeypatch.setattr(page, "MAX_BAGS", 40)
    made = make_concept_bags(random_state=0)
    html = render(concept_system(made), made.bags, y=made.y)
    assert "first 40 of 150" in html
    assert {len(column["values"]) for column in embedded(html)["columns"]} == {40}


def test_regression_on_rows_lists_outputs_and_held_out_predictions(render):
    X = np.random.default_rng(0).uniform(0, 10, (20, 2))
    held_out = cross_validate(LinearRegression(), X, X.sum(axis=1))
    html = render(tipper(), X, evaluation=held_out)
    columns = {column["title"]: column["values"] for column in embedded(html)["columns"]}
    assert columns["predicted tip"] == pytest.approx(tipper().evaluate(X)[:, 0], rel=1e-4)
    assert columns["held-out prediction"] == pytest.approx(X.sum(axis=1), rel=1e-4)
    assert 'class="dots"' in html


def test_labels_of_other_bags_are_refused(render):
    made = make_concept_bags(random_state=0)
    with pytest.raises(MifuzzyError, match="149 bags, but X has 150"):
        render(concept_system(made), made.bags, y=made.y[1:])


def test_a_report_of_predictions_needs_no_heavy_library(tmp_path):
    script = (
        "import sys; from hand_written import tipper; from mifuzzy.report import write_report; "
        "write_report(sys.argv[1], tipper(), [[3, 8]]); "
        "print({'sklearn', 'matplotlib', 'pandas'} & set(sys.modules))"
    )
    tests = Path(__file__).parents[1]
    assert (
        subprocess.check_output(
            [sys.executable, "-c", script, tmp_path / "report.html"], cwd=tests
        ).strip()
        == b"set()"
    )
