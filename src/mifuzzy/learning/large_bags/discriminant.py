"""Fisher's discriminant from the labels of bags, fitted for each fold without it."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from mifuzzy.learning import defaults

N_FOLDS = 8


def within_folds(values: NDArray, folds: NDArray) -> NDArray:
    """Subtract each fold's mean from values (bags, any), since each has its own discriminant."""
    means = np.bincount(folds, values.mean(axis=1)) / np.bincount(folds).clip(1)
    return values - means.astype(values.dtype)[folds, None]


def merit(columns: NDArray, targets: NDArray, folds: NDArray) -> float:
    """Return the highest correlation, within folds, of a column (bags,) with the targets."""
    centered = [within_folds(each[:, None], folds)[:, 0] for each in (targets, *columns)]
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(centered)[0, 1:]).max())


def contrasts(targets: NDArray, folds: NDArray) -> NDArray[np.float32]:
    """Return the centred targets (folds, bags) that each fold may see, and 0 for its own."""
    seen = _seen(folds)
    return ((targets - (seen @ targets / seen.sum(axis=1))[:, None]) * seen).astype(np.float32)


def fisher_slopes(
    gaps: NDArray, sample: NDArray, summaries: NDArray, folds: NDArray
) -> NDArray[np.float32]:
    """Divide gaps between means (any, folds, features) by the covariance of the sample.

    `summaries` (bags, features) are sums of such instances, scaled so that they would vary as
    single instances do if bags were alike. What more they vary, as slides do with their stain, is
    discounted too. The slopes give the sample a variance of 1.
    """
    summaries, sample = summaries - summaries.mean(axis=0), sample - sample.mean(axis=0)
    summaries *= np.float32(np.sqrt(defaults.BETWEEN_BAGS / len(folds)))
    both = _over_covariance(np.vstack([summaries, *gaps]), sample)
    divided, slopes = both[: len(folds)], both[len(folds) :].reshape(gaps.shape)
    gram = summaries @ divided.T + np.eye(len(folds))
    for fold, seen in enumerate(_seen(folds)):  # Woodbury's identity.
        shares = np.linalg.solve(gram[seen][:, seen], summaries[seen] @ slopes[:, fold].T)
        slopes[:, fold] -= shares.T.astype(np.float32) @ divided[seen]
    return slopes / ((slopes @ sample.T).std(axis=2, keepdims=True) + np.float32(1e-20))


def _seen(folds: NDArray) -> NDArray[np.bool_]:
    others = folds != np.arange(N_FOLDS)[:, None]
    return others | ~others.any(axis=1, keepdims=True)


def _over_covariance(vectors: NDArray, sample: NDArray) -> NDArray[np.float32]:
    """Divide vectors by the shrunk covariance of a centred sample, solving the smaller system."""
    shrinkage = _shrinkage(sample)
    ridge = np.float32(shrinkage * np.vecdot(sample, sample).mean() / sample.shape[1] + 1e-9)
    if shrinkage == 1:
        return vectors / ridge
    rows = sample * np.float32(np.sqrt((1 - shrinkage) / len(sample)))
    by_rows = len(rows) < rows.shape[1]
    gram = rows @ rows.T if by_rows else rows.T @ rows
    gram.flat[:: len(gram) + 1] += ridge
    factor = cho_factor(gram, check_finite=False)
    if by_rows:
        return (vectors - cho_solve(factor, rows @ vectors.T).T @ rows) / ridge
    return cho_solve(factor, vectors.T).T


def _shrinkage(sample: NDArray) -> float:
    """Return how far to shrink a covariance toward a sphere: its noise, as a share of its shape.

    This is Ledoit and Wolf's (2004) share for normal data. A part of the sample is enough for it.
    """
    part = sample[: len(sample) // 4]
    products = (part @ part.T).astype(float)
    trace = products.trace() / len(part)
    squares = ((products**2).sum() - (products.diagonal() ** 2).sum()) / len(part) ** 2
    noise, shape = (squares + trace**2) / len(sample), squares - trace**2 / sample.shape[1]
    return 1.0 if shape <= noise / 20 else max(noise / (noise + shape), defaults.LEAST_SHRINKAGE)
