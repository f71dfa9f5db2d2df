"""Firing the rules on bags of any size, a run of bags at a time, on as many threads as pay."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.antecedents.scoring import Antecedents, Pooled
from mifuzzy.inference.engine.consequents.base import Fired
from mifuzzy.inference.engine.screening import Reader
from mifuzzy.runtime.threads import map_in_order, thread_count

_BLOCK_SIZE = 2**19  # Floats read, or scores kept, at a time.
_SHORTLISTED_BLOCK_SIZE = 2**22  # Larger, because each block yields a candidate for each rule.


def even_runs(total: int, most: int) -> list[tuple[int, int]]:
    """Cut the rows up to `total` into ranges."""
    return [(first, min(first + most, total)) for first in range(0, total, most)]


def runs_of(offsets: NDArray, most_instances: int, most_bags: int) -> list[tuple[int, int]]:
    """Cut bags into ranges of whole bags. A bag of more than `most_instances` comes alone."""
    runs, first = [], 0
    while first < len(offsets) - 1:
        fitting = int(offsets.searchsorted(offsets[first] + most_instances, "right")) - 1
        runs.append((first, max(min(first + most_bags, fitting), first + 1)))
        first = runs[-1][1]
    return runs


def fire(
    antecedents: Antecedents,
    reader: Reader,
    finish: Callable[[Fired, NDArray], tuple[NDArray, ...]],
    n_jobs: int | None,
    witnessed: bool,
) -> list[NDArray]:
    """Fire the rules on each run of bags, and join the arrays that `finish` makes of the runs.

    It is also given the witnesses, of shape (n_rules, n_bags), which mean nothing unless
    `witnessed`. Unless the reader is `pooled`, each instance stands alone, without quantifiers.
    """
    bags, n_rules = reader.bags, max(len(antecedents.quantifiers), 1)
    single, total = reader.single, reader.total
    shortlist = antecedents.shortlist
    large = not single and shortlist is not None and shortlist.pays(bags.n_instances, len(bags))
    most = (_SHORTLISTED_BLOCK_SIZE if large else _BLOCK_SIZE) // bags.n_features
    most = max(min(most, 4 * _BLOCK_SIZE // max(antecedents.exhaustive.sum(), 1)), 64)
    most_bags = min(max(_BLOCK_SIZE // 4 // n_rules, 64), most)
    runs = even_runs(total, most_bags) if single else runs_of(bags.offsets, most, most_bags)
    n_threads = thread_count(n_jobs, bags.n_instances * antecedents.work)
    # Threads share out the runs or, when these are too few, the pieces of each large bag.
    between, within = (n_threads, 1) if len(runs) >= n_threads else (1, n_threads)

    logarithmic = antecedents.logarithmic

    def fire_run(run: tuple[int, int]) -> tuple[NDArray, ...]:
        if not single:
            offsets = bags.offsets[run[0] : run[1] + 1]
            scores, witnesses = _pool_run(antecedents, reader, offsets, most, within, witnessed)
            return finish(Fired(scores, logarithmic, None, antecedents.settle(scores)), witnesses)
        rows = reader.checked(bags.read(*run), run[0])
        scores = antecedents.scores(rows)
        if reader.pooled:
            scores[antecedents.needs_several] = -np.inf if logarithmic else 0.0
        return finish(
            Fired(scores, logarithmic, rows, antecedents.settle(scores)),
            np.broadcast_to(np.int64(0), scores.shape),
        )

    if len(runs) == 1:
        return [part if part.flags.writeable else part.copy() for part in fire_run(runs[0])]
    results: list[NDArray] = []
    for (first, stop), parts in zip(runs, map_in_order(fire_run, runs, between), strict=True):
        results = results or [np.empty_like(part, shape=(total, part.shape[1])) for part in parts]
        for result, part in zip(results, parts, strict=True):
            result[first:stop] = part
        reader.progress(stop / total)
    return results


def _pool_run(
    antecedents: Antecedents,
    reader: Reader,
    offsets: NDArray,
    most: int,
    n_threads: int,
    witnessed: bool,
) -> Pooled:
    """Pool bags that are read as one block, or one bag that is read in pieces."""
    start, stop = int(offsets[0]), int(offsets[-1])

    def pool_piece(first: int) -> tuple[Pooled, NDArray]:
        block = reader.bags.read(first, min(first + most, stop))
        shortlist, rough, suspect = antecedents.shortlist, None, True
        if shortlist is not None and shortlist.pays(len(block), len(offsets) - 1):
            rough, suspect = shortlist.rough_distances(block, reader.screen.bounds_in(block.dtype))
        block = reader.checked(block, first, suspect)
        own = offsets - first if len(offsets) > 2 else np.array([0, len(block)])
        best = antecedents.best(block, own, rough, witnessed)
        return best, antecedents.scores(block, antecedents.exhaustive)

    firsts = range(start, stop, most)
    pieces = map_in_order(pool_piece, firsts, n_threads if len(firsts) > 1 else 1)
    (best, witnesses), scores = next(pieces)
    exhaustive = [scores]
    for first, ((own_best, own_witnesses), scores) in zip(firsts[1:], pieces, strict=True):
        better = own_best > best
        best[better], witnesses[better] = own_best[better], own_witnesses[better] + first - start
        exhaustive.append(scores)
    return antecedents.finish((best, witnesses), exhaustive, offsets - start)
