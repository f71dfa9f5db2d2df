import json
import re
import subprocess
import sys
import zlib
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from hand_written import concept_system, tipper, voting_system
from sklearn.linear_model import LinearRegression

from mifuzzy import Bags, MifuzzyError
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import cross_validate
from mifuzzy.report import charts, page, write_report


@pytest.fixture
def render(tmp_path):
    def rendered(*arguments, **options):
        write_report(tmp_path / "report.html", *arguments, **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return rendered


def unpacked(html):
    return json.loads(zlib.decompress(b64decode(re.search(r'"text/plain">(.*?)<', html)[1])))


def embedded(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def test_ten_thousand_bags_of_sentences_that_fire_many_rules_fit_in_three_megabytes(render):
    system, _ = voting_system([f"feature {column}" for column in range(12)], 32, 12)
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("etaoinshrdlu"), (3000, 6))]
    sentences = [" ".join(chosen) for chosen in random.choice(words, (100_000, 12)).tolist()]
    bags = Bags(random.random((100_000, 12)), np.arange(10_001) * 10, instance_names=sentences)
    html = render(system, bags, y=["no", "yes"] * 5000)
    assert len(html.encode()) < 3e6
    assert len(embedded(html)["columns"]["id"]["values"]) == 10_000


def test_a_longer_list_is_cut_and_says_so(render, monkeypatch):
    monkeypatch.setattr(page, "MAX_BAGS", 40)
    made = make_concept_bags(random_state=0)
    html = render(concept_system(made), made.bags, y=made.y)
    assert "first 40 of 150" in html
    assert {len(column["values"]) for column in embedded(html)["columns"].values()} == {40}
    assert "of 150 bags" in html  # The cards count them all.


def test_regression_on_rows_lists_outputs_and_held_out_predictions(render):
    X = np.random.default_rng(0).uniform(0, 10, (20, 2))
    held_out = cross_validate(LinearRegression(), X, X.sum(axis=1))
    html = render(tipper(), X, evaluation=held_out)
    columns = {column["title"]: column["values"] for column in embedded(html)["columns"].values()}
    assert columns["predicted tip"] == pytest.approx(tipper().evaluate(X)[:, 0], rel=1e-4)
    assert columns["held-out prediction"] == pytest.approx(X.sum(axis=1), rel=1e-4)
    assert 'class="dots"' in html


def test_the_page_is_the_same_when_bags_are_explained_a_few_at_a_time(render, monkeypatch):
    made = make_concept_bags(random_state=0)
    whole = render(concept_system(made), made.bags, y=made.y)
    monkeypatch.setattr("mifuzzy.evaluation.subject._STRENGTHS_AT_ONCE", 50)
    monkeypatch.setattr("mifuzzy.report.reasons._SCORES_AT_ONCE", 30)
    parts = render(concept_system(made), made.bags, y=made.y)
    assert embedded(parts) == embedded(whole)
    assert unpacked(parts) == unpacked(whole)


def test_a_cut_list_of_rules_gives_both_numbers(render, monkeypatch):
    monkeypatch.setattr(page, "MAX_RULES", 3)
    html = render(*voting_system(["a", "b"], 7, 2))
    assert "is 7 rules, numbered from 0, of which the first 3 are shown" in html


@pytest.mark.parametrize(
    "span", [(1007.1, 1013.9), (-121_700, 480_000), (1e-7, 3e-7), (1e9, 1e9 + 5)]
)
def test_ticks_are_told_apart_and_stand_at_their_values(span):
    places, labels = zip(*charts.ticks(span), strict=True)
    values = [float(label.replace(",", "")) for label in labels]
    assert len(set(values)) == len(values) > 1
    assert places == pytest.approx(np.interp(values, span, (0, charts.SIDE)), abs=0.1)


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
