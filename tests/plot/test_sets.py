import numpy as np
import pytest
from hand_written import concept_system, tipper
from matplotlib import pyplot

from mifuzzy import MifuzzyError, Variable, plot
from mifuzzy.datasets import make_concept_bags
from mifuzzy.logic.sets import Triangle


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_terms_are_drawn_by_their_formulas_over_the_range(ax):
    assert plot.terms(tipper(), "service", ax=ax) is ax
    assert legend_of(ax) == ["poor", "good", "great"]
    x, y = ax.lines[1].get_data()
    assert np.allclose(y, 1 - np.abs(x - 5) / 5)
    assert ax.get_xlim() == (0, 10)


def test_a_set_narrower_than_the_sampling_keeps_its_peak(ax):
    plot.terms(Variable("x", {"spike": Triangle(4.2, 4.2001, 4.2002)}, (0, 1000)), ax=ax)
    assert ax.lines[0].get_ydata().max() == 1


def test_a_learned_system_shows_the_sets_of_its_rules_on_new_axes():
    ax = plot.terms(concept_system(make_concept_bags()))
    assert (ax.get_xlabel(), legend_of(ax)) == ("x1", ["rule 0", "rule 1"])
    pyplot.close(ax.figure)


def test_an_unknown_variable_is_refused(ax):
    with pytest.raises(MifuzzyError, match="Did you mean 'service'"):
        plot.terms(tipper(), "servis", ax=ax)


def test_modus_ponens_clips_at_the_greatest_overlap(ax):
    instances = [Triangle(0, 1, 2), Triangle(2, 4, 6), Triangle(7, 8, 9)]
    plot.modus_ponens(instances, Triangle(3, 5, 7), Triangle(0, 1, 2), ax=ax)
    assert legend_of(ax.child_axes[1]) == ["C", "output: 0.75"]
