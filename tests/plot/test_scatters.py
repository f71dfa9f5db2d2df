import numpy as np
import pytest
from hand_written import concept_system

from mifuzzy import FuzzySystem, MifuzzyError, plot
from mifuzzy.datasets import make_concept_bags


def test_outlines_are_where_the_rules_are_half_true(ax):
    made = make_concept_bags(n_irrelevant=3, random_state=0)
    plot.concepts(concept_system(made), *made, highlight=4, ax=ax)
    negative, positive, circled, *outlines = ax.collections
    assert len(negative.get_offsets()) == made.bags.sizes[made.y == 0].sum()
    assert len(positive.get_offsets()) == made.bags.sizes[made.y == 1].sum()
    assert np.array_equal(circled.get_offsets(), made.bags[4][:, :2])
    for outline, center in zip(outlines[1::2], made.centers, strict=True):
        radii = np.linalg.norm(outline.get_paths()[0].vertices - center, axis=1)
        assert radii == pytest.approx(0.06 * np.sqrt(2 * np.log(2)), rel=0.01)


def test_a_row_that_belongs_less_is_paler(ax):
    X, degrees = np.eye(3), [[1, 0], [0.6, 0.4], [0, 1]]
    plot.memberships(X, degrees, centers=X[[0, 2]], ax=ax)
    sure, unsure = ax.collections[0].get_facecolors()[:, :3]
    assert (unsure > sure).all()
    assert np.allclose(ax.texts[1].xy, ax.collections[1].get_offsets()[0])


def test_memberships_of_other_rows_are_refused(ax):
    with pytest.raises(MifuzzyError, match="3 rows"):
        plot.memberships(np.eye(3), np.eye(2), ax=ax)


def test_numbers_are_shades_and_not_classes(ax):
    system = FuzzySystem(["x0", "x1"], ["z"], "if x0 is near 0.5 +- 0.1 then z = 1")
    rows = np.random.default_rng(0).uniform(size=(30, 2))
    plot.concepts(system, rows, rows.sum(axis=1), ax=ax)
    np.testing.assert_array_equal(ax.collections[0].get_array(), rows.sum(axis=1))
    assert [text.get_text() for text in ax.get_legend().texts] == ["a rule, half true"]
