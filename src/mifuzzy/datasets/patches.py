"""Images as bags of patches."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import Bags
from mifuzzy.datasets.simulated import require_at_least
from mifuzzy.errors import MifuzzyError

Describe = Callable[[NDArray], Mapping[str, ArrayLike]]


def patch_bags(
    images: Iterable[ArrayLike],
    size: int,
    *,
    step: int | None = None,
    describe: Describe | None = None,
    ids: ArrayLike | None = None,
) -> Bags:
    """Cut each image into square patches, and make it a bag with an instance for each patch.

    Parameters
    ----------
    images : list of arrays of shape (height, width) or (height, width, channels)
        They may differ in size. Unsigned integers are scaled to 0..1.
    size : int
        The side of a patch in pixels. A remainder at the right or the bottom is left out.
    step : int, optional
        Pixels from one patch to the next; `size` by default.
    describe : function, optional
        Takes patches of shape (n, size, size, channels) and returns a column for each feature,
        by name. By default `red`, `green` and `blue` (or `brightness`), and `contrast`.
    ids : one value for each image, optional

    Returns
    -------
    Bags
        Patches run along each row of the image. `coordinates` holds the (x, y) of their top left
        corners, which `mifuzzy.plot.evidence` draws over the image.

    Examples
    --------
    >>> from mifuzzy.datasets import patch_bags
    >>> patch_bags([np.zeros((16, 32))], 16).coordinates.tolist()
    [[0, 0], [16, 0]]
    """
    step = size if step is None else step
    require_at_least(1, size=size, step=step)
    parts, corners, names = [], [], None
    for index, image in enumerate(images):
        windows = sliding_window_view(_pixels(image, index, size), (size, size), axis=(0, 1))
        windows = np.moveaxis(windows[::step, ::step], 2, -1)
        # A row of patches at a time, because overlapping patches hold many copies of the image.
        rows = [(describe or _colour_and_contrast)(row) for row in windows]
        if names is not None and list(rows[0]) != names:
            raise MifuzzyError(
                f"Image {index} gives the features {list(rows[0])}, but those before it give "
                f"{names}. Convert all images to colour, or all to grey."
            )
        names = list(rows[0])
        parts.append(np.vstack([np.column_stack(list(row.values())) for row in rows]))
        corners.append(np.indices(windows.shape[:2]).reshape(2, -1)[::-1].T * step)
    if not parts:
        raise MifuzzyError("There are no images to cut.")
    return Bags.from_list(
        parts, ids=ids, feature_names=names, coordinates=np.vstack(corners), bag_column="image"
    )


def _pixels(image: ArrayLike, index: int, size: int) -> NDArray[np.floating]:
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or min(pixels.shape[:2]) < size:
        raise MifuzzyError(
            f"Image {index} has shape {pixels.shape}, which holds no patch of {size} by {size} "
            "pixels. Give a list of images, even for one image, or a smaller size."
        )
    full_scale = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    return np.atleast_3d(pixels / full_scale)


def _colour_and_contrast(patches: NDArray) -> dict[str, NDArray]:
    names = ("red", "green", "blue") if patches.shape[-1] >= 3 else ("brightness",)
    channels = patches[..., : len(names)]  # Without any alpha channel.
    means = dict(zip(names, channels.mean(axis=(1, 2)).T, strict=True))
    return {**means, "contrast": channels.mean(axis=3).std(axis=(1, 2))}
