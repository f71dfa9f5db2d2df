"""Monotonic constraints hold everywhere, even against the data, which is simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mifuzzy as mf

pytestmark = pytest.mark.filterwarnings("ignore::mifuzzy.MifuzzyWarning")
MODELS = [
    mf.AutoRuleClassifier(),
    mf.MIMamdaniClassifier(),
    mf.MIMamdaniClassifier(2, tune=False),
    mf.MIMamdaniClassifier(concept_class=0),
    mf.NeuroFuzzyClassifier(),
    mf.NeuroFuzzyClassifier(4, 2),
    mf.NeuroFuzzyClassifier(n_terms=3),
    mf.NeuroFuzzyRegressor(),
    mf.FuzzyRuleClassifier(),
]


def simulated(size, seed=0, spread=1):
    """Return bags whose label rises with x0, peaks in x1, and rises with the flag x2."""
    random = np.random.default_rng(seed)
    bags = spread * random.normal(size=(200, size, 4))
    bags[:, :, 2] = random.integers(2, size=(200, size))
    risk = (2 * bags[:, :, 0] - bags[:, :, 1] ** 2 + bags[:, :, 2]).max(axis=1)
    return bags, (risk + random.normal(0, 0.5, 200) > np.median(risk)).astype(int)


def scores(model, X):
    system = model.system_.replace(
        inputs=[v.__class__(v.name, v.terms) for v in model.system_.inputs]
    )
    return system.probabilities(X)[:, 1] if system.decision else system.evaluate(X)[:, 0]


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("size", [1, 4])
def test_the_score_moves_one_way_far_beyond_the_data(model, size):
    directions = [1, -1, -1, 0]
    model.set_params(monotonic_cst=directions).fit(*simulated(size))
    if getattr(model, "concept_class", None) is None:
        assert roc_auc_score(simulated(size, 1)[1], scores(model, simulated(size, 1)[0])) > 0.7
    for spread in (1, 5):
        bags = simulated(size, 2, spread)[0]
        for feature, direction in enumerate(directions[:3]):
            raised = bags.copy()
            raised[:, 0, feature] = 1 if feature == 2 else raised[:, 0, feature] + spread
            assert (direction * (scores(model, raised) - scores(model, bags)) >= -1e-12).all()


def test_it_is_about_the_class_that_is_named_positive():
    frame = pd.DataFrame({"bili": np.random.default_rng(0).normal(size=200)})
    y = np.where(frame.bili > 0.5, "cancer", "normal")
    model = mf.AutoRuleClassifier(pos_label="cancer", monotonic_cst={"bili": 1}).fit(frame, y)
    assert model.score(frame, y) > 0.95


@pytest.mark.parametrize(
    "model",
    [mf.MIMamdaniClassifier(consequent="share"), mf.NeuroFuzzyClassifier(consequent="linear")],
    ids=str,
)
def test_forms_that_cannot_keep_it_are_refused(model):
    bags, y = simulated(1)
    with pytest.raises(mf.MifuzzyError, match="monotonic_cst cannot hold"):
        model.set_params(monotonic_cst=[1, 0, 0, 0]).fit(bags[:, 0], y)
