"""Kernels that pool the scores of instances into the scores of bags, and find the witnesses."""

from collections.abc import Callable
from functools import cache
from math import exp, inf, log
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.compiled import (
    ANY_MATRIX,
    MATRIX,
    MAX,
    OFFSETS,
    POSITIONS,
    T_CONORM_CODES,
    assemble,
    inlined_part,
    join,
    lanes_of,
    load,
    part,
)
from mifuzzy.inference.log_truths import SMALL_LOG
from mifuzzy.logic.quantifiers import Quantifier, Some


@cache
def best_kernel(score: Callable[..., None], rules_type: Any) -> Callable[..., None]:
    """Return a kernel that scores instances a tile at a time, and keeps each bag's best.

    It fills `best` and `witnesses`, of shape (n_rules, n_bags). For bags of one it needs no
    offsets, and leaves the witnesses alone.
    """

    def pool_best(rules: Any, instances: Any, offsets: Any, tile: Any, best: Any, witnesses: Any):  # type: ignore[no-untyped-def]
        total, first_score = instances.shape
        first = bag = 0
        while first < total:
            n = min(lanes_of(tile), total - first)
            load(instances, first, tile, n)
            score(rules, tile, first_score, n)
            if best.shape[1] < total:
                bag = _keep_best(tile, first_score, first, n, offsets, bag, best, witnesses)
            else:
                for rule in range(len(best)):
                    for lane in range(n):
                        best[rule, np.uint64(first + lane)] = tile[first_score + rule, lane]
            first += n

    return assemble(pool_best, [rules_type, ANY_MATRIX, OFFSETS, MATRIX, MATRIX, POSITIONS], score)


@inlined_part
def _keep_best(
    tile: Any,
    first_score: int,
    first: int,
    n: int,
    offsets: Any,
    bag: int,
    best: Any,
    witnesses: Any,
) -> int:
    """Pool one tile, which starts inside `bag`. Return the bag that the next one starts in."""
    start = 0
    while start < n:
        origin, end = offsets[bag] - first, offsets[bag + 1] - first
        stop = min(end, n)
        for rule in range(len(best)):
            scores, top, at = tile[first_score + rule], -inf, origin
            if origin < 0:
                top, at = best[rule, bag], origin + witnesses[rule, bag]
            for lane in range(start, stop):
                score = scores[np.uint64(lane)]
                at = lane if score > top else at
                top = score if score > top else top
            best[rule, bag], witnesses[rule, bag] = top, at - origin
        bag += end <= n
        start = stop
    return bag


def pool(
    scores: NDArray, offsets: NDArray, quantifier: Quantifier, logarithmic: bool
) -> tuple[NDArray, NDArray]:
    """Return one rule's score and witness in each bag, from its score for each instance.

    The witness of a ranked quantifier is the instance of that rank, which sets the strength.
    Otherwise, and in a bag too small for the rank, it is the best instance.
    """
    sizes = np.diff(offsets)
    pooled, witnesses, spare = np.empty(len(sizes)), np.empty_like(sizes), np.empty(sizes.max())
    if isinstance(quantifier, Some):
        conorm, ranks = T_CONORM_CODES[quantifier.conorm], np.ones_like(sizes)
    else:
        conorm, ranks = MAX, quantifier.rank(sizes)
    _pool_kernel()(scores, offsets, conorm, ranks, logarithmic, spare, pooled, witnesses)
    return pooled, witnesses


@cache
def _pool_kernel() -> Callable[..., None]:
    def pool_rule(scores, offsets, conorm, ranks, logarithmic, spare, pooled, witnesses):  # type: ignore[no-untyped-def]
        for bag in range(len(pooled)):
            own, rank = scores[offsets[bag] : offsets[bag + 1]], ranks[bag]
            score = _ranked(own, rank if rank <= len(own) else 1, spare)
            witness = 0
            while witness < len(own) - 1 and own[witness] != score:
                witness += 1
            if rank > len(own):
                score = -inf if logarithmic else 0.0
            elif conorm != MAX and len(own) > 1 and score > -inf:
                score = _folded(own, conorm, logarithmic, score)
            pooled[bag], witnesses[bag] = score, witness

    floats = numba.float64[::1]
    return assemble(pool_rule, [floats, OFFSETS, 0, OFFSETS, False, floats, floats, OFFSETS])


@part
def _ranked(scores: Any, rank: int, heap: Any) -> float:
    """Return the score of a rank, keeping the largest so far in a heap with the least on top."""
    for slot in range(rank):
        heap[slot] = -inf
    for index in range(len(scores)):
        score, slot = scores[index], 0
        if score > heap[0]:
            while 2 * slot + 1 < rank:
                child = 2 * slot + 1
                child += child + 1 < rank and heap[child + 1] < heap[child]
                if heap[child] >= score:
                    break
                heap[slot], slot = heap[child], child
            heap[slot] = score
    return heap[0]


@part
def _folded(scores: Any, conorm: int, logarithmic: bool, best: float) -> float:
    shift, total = min(best - SMALL_LOG, 0.0), 0.0
    for index in range(len(scores)):
        truth = scores[index]
        if logarithmic and truth > -inf:
            truth = exp(max(truth - shift, -700.0))  # The drastic sum must see that it is not 0.
        total = join(conorm, total, max(truth, 0.0))
    if not logarithmic:
        return total
    return 0.0 if total == 1 else log(total) + shift
