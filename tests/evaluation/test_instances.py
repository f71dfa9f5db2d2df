import numpy as np
import pytest
from hand_written import concept_system
from sklearn.metrics import roc_auc_score

import mifuzzy as mf
from mifuzzy.evaluation import compare, evaluate_fitted

MADE = mf.datasets.make_concept_bags(bags_per_concept=20, n_negative=40, random_state=0)


def test_instance_metrics_agree_with_plain_formulas_where_some_truths_are_wrong_or_unknown():
    system, bags = concept_system(MADE), MADE.bags
    truth = MADE.instance_labels.astype(float)
    why = system.explain(bags)
    found = np.flatnonzero((MADE.y == 1) & (why.predictions == 1))
    rows = bags.offsets[found] + why.instance[found]
    truth[rows[:5]], truth[rows[5:8]] = 0, np.nan
    result = evaluate_fitted(system, *MADE, instance_labels=truth)
    known = ~np.isnan(truth)
    expected = roc_auc_score(truth[known], system.instance_scores(bags)[known, 1])
    assert result["instance_auc"].value == pytest.approx(expected)
    assert result["true_witnesses"].value == pytest.approx(np.nanmean(truth[rows]))
    assert result["true_witnesses"].value < 0.9


def test_every_method_with_rules_is_judged_on_its_held_out_instances():
    learner = mf.MIMamdaniClassifier(random_state=0)
    table = compare({"rules": learner}, *MADE, n_folds=2, instance_labels=MADE.instance_labels)
    own = table["rules"]
    scores = [None] * len(MADE.bags)
    for bag, fold in enumerate(own.trial.folds):
        scores[bag] = own.models[fold].instance_scores(MADE.bags[bag : bag + 1])[:, 1]
    expected = roc_auc_score(MADE.instance_labels, np.concatenate(scores))
    assert own["instance_auc"].value == pytest.approx(expected)
    assert "true_witnesses" in table["naive Mamdani"].instance_metrics
    assert "instance AUC" in str(table)
    assert np.isnan(table.to_columns()["instance_auc"][-1])
