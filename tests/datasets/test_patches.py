import numpy as np
import pytest

from mifuzzy import MifuzzyError
from mifuzzy.datasets import patch_bags


def test_a_red_square_is_found_at_its_coordinates():
    image = np.zeros((9, 13, 3), dtype=np.uint8)
    image[4:8, 8:12, 0] = 255
    bags = patch_bags([image, image[:4]], 4)
    assert bags.sizes.tolist() == [6, 3]
    assert bags.feature_names == ("red", "green", "blue", "contrast")
    assert bags.coordinates[bags.instances[:, 0] == 1].tolist() == [[8, 4]]


def test_overlapping_patches_with_the_users_own_features():
    image = np.arange(12.0).reshape(3, 4)
    bags = patch_bags([image], 2, step=1, describe=lambda patches: {"corner": patches[:, 0, 1, 0]})
    assert bags.instances[:, 0].tolist() == [1, 2, 3, 5, 6, 7]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((8, 8, 3)), "list of images"),
        ([np.zeros((8, 8, 3)), np.zeros((8, 8))], "all to grey"),
        ([], "no images"),
    ],
)
def test_unusable_images_are_refused(images, message):
    with pytest.raises(MifuzzyError, match=message):
        patch_bags(images, 4)
