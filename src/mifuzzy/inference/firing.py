"""Firing the rules on bags of any size, a run of bags at a time, on as many threads as pay."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.reading import Reader, even_runs, runs_of
from mifuzzy.inference.scoring import Pooled, Premises
from mifuzzy.runtime.threads import map_in_order, thread_count

_BLOCK_SIZE = 2**19  # Floats read, or scores kept, at a time.
_SHORTLISTED_BLOCK_SIZE = 2**22  # Larger, because each block yields a candidate for each rule.


class Fired(NamedTuple):
    """Scores and witnesses of shape (n_rules, n_bags), and the rows if the bags are of one."""

    scores: NDArray
    witnesses: NDArray
    rows: NDArray | None


def fire(
    premises: Premises,
    reader: Reader,
    finish: Callable[[Fired], tuple[NDArray, ...]],
    n_jobs: int | None,
    pooled: bool,
    witnessed: bool,
) -> list[NDArray]:
    """Fire the rules on each run of bags, and join the arrays that `finish` makes of the runs.

    Unless `pooled`, each instance stands alone, and quantifiers are ignored. Unless
    `witnessed`, the witnesses mean nothing.
    """
    bags, n_rules = reader.bags, max(len(premises.quantifiers), 1)
    single = not pooled or bags.n_instances == len(bags)
    total = bags.n_instances if single else len(bags)
    shortlist = premises.shortlist
    large = not single and shortlist is not None and shortlist.pays(bags.n_instances, len(bags))
    most = (_SHORTLISTED_BLOCK_SIZE if large else _BLOCK_SIZE) // bags.n_features
    most = max(min(most, 4 * _BLOCK_SIZE // max(premises.exhaustive.sum(), 1)), 64)
    most_bags = min(max(_BLOCK_SIZE // 4 // n_rules, 64), most)
    runs = even_runs(total, most_bags) if single else runs_of(bags.offsets, most, most_bags)
    n_threads = thread_count(n_jobs, bags.n_instances * premises.work)
    # Threads share out the runs or, when these are too few, the pieces of each large bag.
    between, within = (n_threads, 1) if len(runs) >= n_threads else (1, n_threads)

    def fire_run(run: tuple[int, int]) -> tuple[NDArray, ...]:
        if not single:
            offsets = bags.offsets[run[0] : run[1] + 1]
            return finish(
                Fired(*_pool_run(premises, reader, offsets, most, within, witnessed), None)
            )
        rows = reader.checked(bags.read(*run), run[0])
        scores = premises.scores(rows)
        if pooled:
            scores[premises.needs_several] = -np.inf if premises.logarithmic else 0.0
        return finish(Fired(scores, np.broadcast_to(np.int64(0), scores.shape), rows))

    results: list[NDArray] = []
    for (first, stop), parts in zip(runs, map_in_order(fire_run, runs, between), strict=True):
        results = results or [np.empty((total, *part.shape[1:]), part.dtype) for part in parts]
        for result, part in zip(results, parts, strict=True):
            result[first:stop] = part
    return results


def _pool_run(
    premises: Premises, reader: Reader, offsets: NDArray, most: int, n_threads: int, witnessed: bool
) -> Pooled:
    """Pool bags that are read as one block, or one bag that is read in pieces."""
    start, stop = int(offsets[0]), int(offsets[-1])

    def pool_piece(first: int) -> tuple[Pooled, NDArray]:
        block, shortlist, rough = (
            reader.bags.read(first, min(first + most, stop)),
            premises.shortlist,
            None,
        )
        if shortlist is not None and shortlist.pays(len(block), len(offsets) - 1):
            rough = shortlist.rough_distances(block)
        known_finite = rough is not None and bool(np.isfinite(rough[:, 0]).all())
        block = reader.checked(block, first, known_finite)
        own = offsets - first if len(offsets) > 2 else np.array([0, len(block)])
        best = premises.best(block, own, rough, witnessed)
        return best, premises.scores(block, premises.exhaustive)

    firsts = range(start, stop, most)
    pieces = map_in_order(pool_piece, firsts, n_threads if len(firsts) > 1 else 1)
    (best, witnesses), scores = next(pieces)
    exhaustive = [scores]
    for first, ((own_best, own_witnesses), scores) in zip(firsts[1:], pieces, strict=True):
        better = own_best > best
        best[better], witnesses[better] = own_best[better], own_witnesses[better] + first - start
        exhaustive.append(scores)
    return premises.finish((best, witnesses), exhaustive, offsets - start)
