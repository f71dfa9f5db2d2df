"""Kernels that pool the scores of instances into the scores of bags, and find the witnesses."""

from collections.abc import Callable
from functools import cache
from math import inf, log
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.kernels import (
    ANY_MATRIX,
    MATRIX,
    MAX,
    OFFSETS,
    POSITIONS,
    SMALL_LOG,
    SUM,
    T_CONORM_CODES,
    assemble,
    decay,
    inlined_part,
    join,
    lanes_of,
    load,
)
from mifuzzy.logic.quantifiers import OnAverage, Quantifier, Some


@cache
def best_kernel(score: Callable[..., None], rules_type: Any) -> Callable[..., None]:
    """Return a kernel that scores instances a tile at a time, and keeps each bag's best.

    It fills `best`, of shape (n_rules, n_bags), and `witnesses` too unless that is empty. For bags
    of one it needs no offsets, and leaves the witnesses alone.
    """

    def pool_best(
        rules: Any, instances: Any, offsets: Any, tile: Any, best: Any, witnesses: Any
    ) -> None:
        total, first_score = instances.shape
        first = bag = 0
        while first < total:
            n = min(lanes_of(tile), total - first)
            load(instances, first, tile, n)
            score(rules, tile, first_score, n)
            scores = tile[first_score:]
            if best.shape[1] == total:
                for rule in range(len(best)):
                    for lane in range(n):
                        best[rule, np.uint64(first + lane)] = scores[rule, lane]
            elif len(witnesses):
                bag = _keep_best(scores, first, n, offsets, bag, best, witnesses, True)
            else:  # Given the constant, the compiler drops the tracking of witnesses.
                bag = _keep_best(scores, first, n, offsets, bag, best, witnesses, False)
            first += n

    return assemble(pool_best, [rules_type, ANY_MATRIX, OFFSETS, MATRIX, MATRIX, POSITIONS], score)


@inlined_part
def _keep_best(
    scores: Any, first: int, n: int, offsets: Any, bag: int, best: Any, witnesses: Any, track: bool
) -> int:
    """Pool one tile, which starts inside `bag`. Return the bag that the next one starts in."""
    last, next_bag = len(best) - 1, bag
    for rule in range(0, len(best), 4):  # Four at a time keep the processor's units busy.
        rules = rule, min(rule + 1, last), min(rule + 2, last), min(rule + 3, last)
        start, next_bag = 0, bag
        while start < n:
            own = np.uint64(next_bag)
            origin, end = offsets[own] - first, offsets[np.uint64(next_bag + 1)] - first
            a = b = c = d = -inf, origin
            for lane in range(start, min(end, n)):
                a = _better(a, scores[rules[0], np.uint64(lane)], lane)
                b = _better(b, scores[rules[1], np.uint64(lane)], lane)
                c = _better(c, scores[rules[2], np.uint64(lane)], lane)
                d = _better(d, scores[rules[3], np.uint64(lane)], lane)
            _record(a, origin, rules[0], own, best, witnesses, track)
            _record(b, origin, rules[1], own, best, witnesses, track)
            _record(c, origin, rules[2], own, best, witnesses, track)
            _record(d, origin, rules[3], own, best, witnesses, track)
            start, next_bag = end, next_bag + (end <= n)
    return next_bag


@inlined_part
def _better(leader: tuple[float, int], score: float, lane: int) -> tuple[float, int]:
    return max(leader[0], score), lane if score > leader[0] else leader[1]


@inlined_part
def _record(
    leader: tuple[float, int],
    origin: int,
    rule: int,
    bag: Any,
    best: Any,
    witnesses: Any,
    track: bool,
) -> None:
    """Keep a tile's leader, unless the bag began in an earlier tile that had as good a one."""
    if origin >= 0 or leader[0] > best[rule, bag]:
        best[rule, bag] = leader[0]
        if track:
            witnesses[rule, bag] = leader[1] - origin


def pool(
    scores: NDArray, offsets: NDArray, quantifier: Quantifier, logarithmic: bool, usual: float
) -> tuple[NDArray, NDArray]:
    """Return one rule's score and witness in each bag, from its score for each instance.

    The witness of a ranked quantifier is the instance of that rank, which sets the strength.
    Otherwise, and in a bag too small for the rank, it is the best instance; but of an average
    that is below its `usual` strength, it is the worst, which does most to pull it down.
    """
    sizes = np.diff(offsets)
    pooled, witnesses, spare = np.empty(len(sizes)), np.empty_like(sizes), np.empty(sizes.max())
    if isinstance(quantifier, Some):
        conorm, ranks = T_CONORM_CODES[quantifier.conorm], np.ones_like(sizes)
    elif isinstance(quantifier, OnAverage):
        conorm, ranks = SUM, np.ones_like(sizes)
    else:
        conorm, ranks = MAX, quantifier.rank(sizes)
    truths = np.exp(np.maximum(scores, -700.0)) if logarithmic and conorm != MAX else scores
    _pool_kernel()(scores, truths, offsets, conorm, ranks, logarithmic, spare, pooled, witnesses)
    if conorm == SUM:
        pooled = pooled - np.log(sizes) if logarithmic else pooled / sizes
        if (low := (np.exp(pooled) if logarithmic else pooled) < usual).any():
            worst = pool(-scores, offsets, Some(), False, 0.0)[1]
            witnesses[low] = worst[low]
    return pooled, witnesses


@cache
def _pool_kernel() -> Callable[..., None]:
    def pool_rule(
        scores: Any,
        truths: Any,
        offsets: Any,
        conorm: int,
        ranks: Any,
        logarithmic: bool,
        spare: Any,
        pooled: Any,
        witnesses: Any,
    ) -> None:
        for bag in range(len(pooled)):
            own, rank = scores[offsets[bag] : offsets[bag + 1]], ranks[bag]
            score = _ranked(own, rank if rank <= len(own) else 1, spare)
            witness = len(own) - 1
            for index in range(len(own) - 1, -1, -1):  # To stop early would cost a wrong guess.
                witness = index if own[index] == score else witness
            if rank > len(own):
                score = -inf if logarithmic else 0.0
            elif conorm != MAX and len(own) > 1 and score > -inf:
                score = _folded(own, truths[offsets[bag] :], conorm, logarithmic, score)
            pooled[bag], witnesses[bag] = score, witness

    floats = numba.float64[::1]
    return assemble(
        pool_rule, [floats, floats, OFFSETS, 0, OFFSETS, False, floats, floats, OFFSETS]
    )


@inlined_part
def _ranked(scores: Any, rank: int, heap: Any) -> float:
    """Return the score of a rank, keeping the largest so far in a heap with the least on top."""
    if rank == 1:
        best = -inf
        for index in range(len(scores)):
            best = max(best, scores[index])
        return best
    for slot in range(rank):
        heap[slot] = -inf
    if rank <= 8:  # A short sorted list needs no branches.
        for index in range(len(scores)):
            score = scores[index]
            for slot in range(rank):
                heap[slot], score = max(heap[slot], score), min(heap[slot], score)
        return heap[rank - 1]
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


@inlined_part
def _folded(scores: Any, truths: Any, conorm: int, logarithmic: bool, best: float) -> float:
    shift, total = min(best - SMALL_LOG, 0.0) if logarithmic else 0.0, 0.0
    for index in range(len(scores)):
        # The drastic sum must see that a truth is not 0, however small it is.
        truth = decay(max(scores[index] - shift, -700.0)) if shift else truths[index]
        total = join(conorm, total, truth * (scores[index] > -inf))
    if not logarithmic:
        return total
    return 0.0 if total == 1 and conorm != SUM else log(total) + shift
