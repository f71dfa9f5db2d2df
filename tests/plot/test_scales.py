import numpy as np
from hand_written import raw_system

from mifuzzy import plot


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_inference_names_categories_and_marks_what_was_not_measured(ax):
    said = [text.get_text() for text in plot.inference(*raw_system(), ax=ax).texts]
    assert {"Ely", "Rye", "Wye"} <= set(said)
    assert said.count("not measured") == 2
    assert any(text.startswith("old") for text in said)
    assert any("or missing" in text for text in said)


def test_the_main_reason_of_the_evidence_says_what_was_filled_in(ax):
    system, bags = raw_system()
    title = plot.evidence(system.replace(rules=system.rules[:1]), bags, ax=ax).get_title()
    assert title == 'bag 0: rule 0 "old", by instance 0 (age not measured)'


def test_every_instance_has_a_place_among_the_concepts(ax):
    plot.concepts(*raw_system(), features=["town", "dose"], ax=ax)
    assert labels(ax.xaxis) == ["Ely", "Rye", "Wye"]
    empty = ax.get_yticks()[labels(ax.yaxis).index("empty")]
    points = ax.collections[0].get_offsets()
    assert np.rint(points[:, 0]).tolist() == [0, 1, 2]
    assert abs(points[0, 1] - empty) < 0.05 < 2 - empty


def test_a_surface_steps_from_category_to_category(ax):
    system = raw_system()[0]
    one = system.replace(inputs=system.inputs[:1], rules="if town is not Rye then risk = 4")
    x, heights = plot.surface(one, ax=ax).lines[0].get_data()
    assert np.array_equal(heights, np.where(np.rint(x) == 1, 0, 4))


def test_the_terms_of_a_category_are_its_members(ax):
    plot.terms(raw_system()[0], "town", ax=ax)
    assert ax.lines[0].get_xdata().tolist() == [0, 2]
