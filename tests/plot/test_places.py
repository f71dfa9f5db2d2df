import numpy as np
import pytest

from mifuzzy import FuzzySystem, MifuzzyError, Variable, plot
from mifuzzy.datasets import patch_bags

IMAGE = np.zeros((16, 24))
IMAGE[8:, 16:] = 1
SYSTEM = FuzzySystem(
    [Variable("brightness")],
    [Variable("glare")],
    "if brightness is above 1 +- 0.2 then glare = 1",
    defuzzifier="weighted_sum",
)


def test_the_patch_that_fired_is_outlined_on_the_image(ax):
    plot.evidence(SYSTEM, patch_bags([IMAGE], 8), image=IMAGE, ax=ax)
    assert ax.patches[0].get_bbox().bounds == (16, 8, 8, 8)
    assert np.allclose(ax.collections[0].get_array(), [0, 0, 0, 0, 0, 1], atol=1e-5)
    assert ax.get_title() == "image 0: rule 0, by instance 5"


def test_instances_without_coordinates_are_bars(ax):
    plot.evidence(SYSTEM, [np.array([[0.8], [1.0], [0.6]])], ax=ax)
    heights = [segment[1, 1] for segment in ax.collections[0].get_segments()]
    assert heights == pytest.approx(np.exp([-0.5, 0, -2]))


def test_an_image_needs_coordinates(ax):
    with pytest.raises(MifuzzyError, match=r"no \(x, y\) coordinates"):
        plot.evidence(SYSTEM, [np.ones((3, 1))], image=IMAGE, ax=ax)


def test_of_several_classes_the_predicted_one_is_scored(ax):
    rules = [f"if x is near {i} +- 0.3 then pet is {pet}" for i, pet in enumerate("abc")]
    plot.evidence(FuzzySystem(["x"], ["pet"], rules), {"x": [1.0, 1.4]}, ax=ax)
    assert ax.get_ylabel() == "probability that pet is b"
