import numpy as np
import pytest
from hand_written import concept_system, tipper
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from mifuzzy import FuzzySystem, Variable, plot
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import evaluate_fitted


def test_the_area_under_the_drawn_curve_is_the_auc(ax):
    made = make_concept_bags(spread=0.15, random_state=0)
    system = concept_system(made)
    plot.roc(evaluate_fitted(system, *made), ax=ax)
    auc = roc_auc_score(made.y, system.probabilities(made.bags)[:, 1])
    assert np.trapezoid(*ax.lines[-1].get_data()[::-1]) == pytest.approx(auc)
    assert ax.get_legend().get_texts()[0].get_text().startswith(f"{auc:.3f}")


def test_the_surface_spans_the_outputs(ax):
    plot.surface(tipper(), ["food", "service"], ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("food", "service")
    assert (ax.collections[0].zmin, ax.collections[0].zmax) == pytest.approx((5, 25))


def test_the_surface_in_relief():
    ax = plot.surface(tipper(), ax=Figure().add_subplot(projection="3d"))
    assert ax.get_zlabel() == "tip"


def test_one_input_gives_a_line(ax):
    x = Variable.evenly_spaced("x", (0, 4), 2)
    rules = ["if x is low then y = 0", "if x is high then y = 8"]
    plot.surface(FuzzySystem([x], [Variable("y")], rules), ax=ax)
    across, heights = ax.lines[0].get_data()
    assert np.allclose(heights, 2 * across)


def test_one_very_broad_set_does_not_stretch_the_surface(ax):
    rules = ["if x is near 0 +- 1 then z = 1", "if x is near 20 +- 900 then z = 2"]
    plot.surface(FuzzySystem(["x"], ["z"], rules), ax=ax)
    x = ax.lines[0].get_xdata()
    assert -6 < x[0] < -2 and 20 <= x[-1] < 25


def test_the_curve_says_which_class_it_detects(ax):
    made = make_concept_bags(random_state=0)
    plot.roc(evaluate_fitted(concept_system(made), *made, pos_label=0), ax=ax)
    assert ax.get_ylabel() == "detection rate of '0'"


def test_the_surface_states_no_value_for_an_input_that_no_rule_uses(ax):
    rules = [
        f"if x is near {x} +- 1 and y is near 0 +- 1 and w is near 7 +- 1 then z is {z}"
        for x, z in enumerate("ab")
    ]
    plot.surface(FuzzySystem(["x", "y", "w", "spare"], ["z"], rules), ax=ax)
    assert ax.get_title() == "With w = 7"


def test_a_surface_stays_where_the_training_data_was(ax):
    inputs = [Variable(name, training_range=(1, 4)) for name in "xyw"]
    rule = "if x is below -30 +- 20 and y is near 2 +- 1 and w is above 90 +- 50 then z = 1"
    plot.surface(FuzzySystem(inputs, ["z"], rule), ["x", "y"], ax=ax)
    assert (ax.get_xlim(), ax.get_title()) == ((1, 4), "With w = 4")
