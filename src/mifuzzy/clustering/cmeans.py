"""The c-means loop and its starts, for any space and any update."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import log

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.clustering.space import Space, Step, Update
from mifuzzy.errors import MifuzzyError
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.threads import map_in_order, thread_count

HARD = Update(m=1.0)

# Starts are compared before they have settled, which is early enough to tell them apart.
_ROUND, TRIAL_TOLERANCE = 8, 3e-3
_ROWS_SEEDED_AT_ONCE = 2**13  # Starts times rows. More would not stay in the cache.


class TooFewRows(MifuzzyError):
    """There are fewer distinct rows than clusters."""


@dataclass(frozen=True)
class Run:
    """Where the loop stopped."""

    last: Step
    update: Update
    n_iter: int
    converged: bool

    @property
    def objective(self) -> float:
        """The objective before the last step."""
        return float(self.last.scatters.sum())


def iterate(
    space: Space, centers: NDArray, update: Update, max_iter: int, tol: float, report: bool = False
) -> Run:
    """Alternate memberships and centres until no centre moves by `tol` of the clusters' radius.

    With `report`, this is a long run: it reports its progress, and a checkpoint keeps its steps.
    """
    done = 0.0
    for n_iter in range(1, max_iter + 1):
        step = _remembered_step(space, centers, update) if report else space.step(centers, update)
        centers = step.centers
        refilled = not update.typical_m and not step.totals.all() and _refill(space, step)
        if step.move < tol and not refilled:
            return Run(step, update, n_iter, converged=True)
        if report:
            # Moves shrink by about the same factor at each iteration.
            settled = log(min(step.move + tol, 1.0)) / log(min(tol, 0.1)) if tol else 0.0
            done = max(done, n_iter / max_iter, settled)
            progress.report(done)
    return Run(step, update, max_iter, converged=False)


def seed_centers(space: Space, n_clusters: int, randoms: Sequence[Generator]) -> list[NDArray]:
    """Choose centres by greedy k-means++, once for each generator, all in the same passes.

    Each centre then moves to the mean of its nearest rows. Left on a row, a centre in many
    dimensions is held there by that row's membership of 1.
    """
    n_candidates, each = 2 + int(log(n_clusters)), np.arange(len(randoms))
    chosen = [_draw([np.cumsum(space.weights)] * len(randoms), 1, randoms)[:, 0]]
    nearest = space.row_distances(chosen[0])
    while len(chosen) < n_clusters:
        ends = np.cumsum(nearest * space.weights, axis=1)
        if not ends[:, -1].min() > 0:
            raise TooFewRows(
                f"Cannot make {n_clusters} clusters from {len(chosen)} distinct row(s). "
                "Ask for fewer clusters."
            )
        candidates = _draw(ends, n_candidates, randoms)
        outcomes = space.row_distances(candidates.ravel()).reshape(*candidates.shape, -1)
        np.minimum(outcomes, nearest[:, None], out=outcomes)
        best = (outcomes @ space.weights).argmin(axis=1)
        chosen.append(candidates[each, best])
        nearest = outcomes[each, best]
    return [space.step(space.centers_at(rows), HARD).centers for rows in np.transpose(chosen)]


def best_start(
    space: Space,
    n_clusters: int,
    m: float,
    n_init: int,
    random: Generator,
    n_jobs: int | None = None,
) -> NDArray:
    """Return the best of `n_init` starts by successive halving.

    All make a few iterations, the better half make more, and so on until one is left.
    """
    if n_init == 1:
        return seed_centers(space, n_clusters, [random])[0]
    # Threads pay only if one iteration is long beside the interpreter's share of it.
    n_threads = thread_count(n_jobs, 10.0 * len(space.weights) * space.width * n_clusters)
    randoms, together = random.spawn(n_init), max(1, _ROWS_SEEDED_AT_ONCE // len(space.weights))
    batches = [randoms[first : first + together] for first in range(0, n_init, together)]
    seeded = map_in_order(partial(seed_centers, space, n_clusters), batches, n_threads)
    starts = list(chain.from_iterable(seeded))
    advance = partial(iterate, space, update=Update(m), max_iter=_ROUND, tol=TRIAL_TOLERANCE)
    while len(starts) > 1:
        runs = sorted(map_in_order(advance, starts, n_threads), key=lambda run: run.objective)
        starts = [run.last.centers for run in runs[: (len(runs) + 1) // 2]]
    return starts[0]


def _remembered_step(space: Space, centers: NDArray, update: Update) -> Step:
    def take_step() -> list[NDArray]:
        step = space.step(centers, update)
        return [step.centers, step.totals, step.scatters, np.array(step.move)]

    moved, totals, scatters, move = remembered(take_step, centers, update)
    return Step(moved, totals, scatters, float(move))


def _draw(ends: Iterable[NDArray], count: int, randoms: Sequence[Generator]) -> NDArray:
    """Draw rows with each generator, by the chances whose running sum is its row of `ends`."""
    pairs = zip(ends, randoms, strict=True)
    return np.array([own.searchsorted(one.random(count) * own[-1], "right") for own, one in pairs])


def _refill(space: Space, step: Step) -> bool:
    """Move a centre that nothing pulls on to the row that is served worst, if there is one."""
    costs = space.distances(step.centers).min(axis=0) * space.weights
    if costs.any():
        step.centers[step.totals.argmin()] = space.centers_at(costs.argmax(keepdims=True))[0]
    return bool(costs.any())
