"""Choosing a subset of the variables of a regression, by exchanges on their Gram matrix."""

from numpy.typing import NDArray

from mifuzzy.runtime.compiling import kernel


@kernel
def _sweep(gram: NDArray, k: int) -> None:
    """Move a variable into or out of a regression (Goodnight's sweep, in its symmetric form)."""
    pivot, column = gram[k, k], gram[k].copy()
    for i in range(len(gram)):
        factor = column[i] / pivot
        for j in range(len(gram)):
            gram[i, j] -= factor * column[j]
    for i in range(len(gram)):
        gram[i, k] = gram[k, i] = column[i] / abs(pivot)
    gram[k, k] = -1 / pivot


@kernel
def exchange(gram: NDArray, costs: NDArray, chosen: NDArray, limit: int, n_moves: int) -> None:
    """Add, drop or swap the variables that most lower the squared error plus their `costs`.

    The rows of `gram` after those of the variables are the targets. At most `limit` variables stay
    `chosen`. In a move, -1 stands for no variable.
    """
    n, size = len(costs), 0
    for k in range(n):
        if chosen[k]:
            _sweep(gram, k)
            size += 1
    for _ in range(n_moves):
        best, leaving, entering = 1e-9, -1, -1
        for i in range(-1, n):
            if i >= 0 and not chosen[i]:
                continue
            saved = 0.0
            for o in range(n, len(gram) if i >= 0 else n):
                saved += gram[i, o] ** 2 / gram[i, i]
            saved += costs[i] if i >= 0 else 0.0
            if i >= 0 and saved > best:
                best, leaving, entering = saved, i, -1
            for j in range(n if size - (i >= 0) < limit else 0):
                if chosen[j]:
                    continue
                ratio, gain = gram[i, j] / gram[i, i] if i >= 0 else 0.0, 0.0
                for o in range(n, len(gram)):
                    gain += (gram[j, o] - ratio * gram[i, o]) ** 2
                gain = saved + gain / (gram[j, j] - ratio * gram[i, j]) - costs[j]
                if gain > best:
                    best, leaving, entering = gain, i, j
        if leaving < 0 and entering < 0:
            break
        for k in (leaving, entering):
            if k >= 0:
                _sweep(gram, k)
                chosen[k] = not chosen[k]
                size += 1 if chosen[k] else -1
