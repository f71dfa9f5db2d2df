"""The c-means loop and its starts, for any space and any update."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.space import Space, Step, Update
from mifuzzy.errors import MifuzzyError
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.threads import map_in_order, thread_count

HARD = Update(m=1.0)

# Starts are compared before they have settled, which is early enough to tell them apart.
_TRIAL_ITERATIONS = 60
_TRIAL_TOLERANCE = 3e-3


class TooFewRows(MifuzzyError):
    """There are fewer distinct rows than clusters."""


@dataclass(frozen=True)
class Run:
    """Where the loop stopped."""

    last: Step
    update: Update
    n_iter: int
    converged: bool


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
            settled = np.log(min(step.move + tol, 1.0)) / np.log(min(tol, 0.1)) if tol else 0.0
            done = max(done, n_iter / max_iter, float(settled))
            progress.report(done)
    return Run(step, update, max_iter, converged=False)


def seed_centers(space: Space, n_clusters: int, random: np.random.Generator) -> NDArray:
    """Choose centres by greedy k-means++, then move each to the mean of its nearest rows.

    Left on a row, a centre in many dimensions is held there by that row's membership of 1.
    """
    n_candidates = 2 + int(np.log(n_clusters))
    chosen = _draw(np.cumsum(space.weights), 1, random).tolist()
    nearest = space.row_distances(np.array(chosen))[0]
    while len(chosen) < n_clusters:
        ends = np.cumsum(nearest * space.weights)
        if not ends[-1] > 0:
            raise TooFewRows(
                f"Cannot make {n_clusters} clusters from {len(chosen)} distinct row(s). "
                "Ask for fewer clusters."
            )
        candidates = _draw(ends, n_candidates, random)
        outcomes = np.minimum(space.row_distances(candidates), nearest)
        best = (outcomes @ space.weights).argmin()
        chosen.append(candidates[best])
        nearest = outcomes[best]
    return space.step(space.centers_at(np.array(chosen)), HARD).centers


def best_start(
    space: Space,
    n_clusters: int,
    m: float,
    n_init: int,
    random: np.random.Generator,
    n_jobs: int | None = None,
) -> NDArray:
    """Return the centres of the best of `n_init` short runs, each from seeds of its own."""
    if n_init == 1:
        return seed_centers(space, n_clusters, random)

    def try_start(own_random: np.random.Generator) -> Run:
        seeds = seed_centers(space, n_clusters, own_random)
        return iterate(space, seeds, Update(m), _TRIAL_ITERATIONS, _TRIAL_TOLERANCE)

    # Threads pay only if one iteration is long beside the interpreter's share of it.
    n_threads = thread_count(n_jobs, 10.0 * len(space.weights) * space.width * n_clusters)
    runs = map_in_order(try_start, random.spawn(n_init), min(n_threads, n_init))
    return min(runs, key=lambda run: run.last.scatters.sum()).last.centers


def _remembered_step(space: Space, centers: NDArray, update: Update) -> Step:
    def take_step() -> list[NDArray]:
        step = space.step(centers, update)
        return [step.centers, step.totals, step.scatters, np.array(step.move)]

    moved, totals, scatters, move = remembered(take_step, centers, update)
    return Step(moved, totals, scatters, float(move))


def _draw(ends: NDArray, count: int, random: np.random.Generator) -> NDArray:
    """Draw rows by the chances whose running sum is `ends`."""
    return ends.searchsorted(random.random(count) * ends[-1], side="right")


def _refill(space: Space, step: Step) -> bool:
    """Move a centre that nothing pulls on to the row that is served worst, if there is one."""
    costs = space.distances(step.centers).min(axis=0) * space.weights
    if costs.any():
        step.centers[step.totals.argmin()] = space.centers_at(costs.argmax(keepdims=True))[0]
    return bool(costs.any())
