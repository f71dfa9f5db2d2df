"""Stepwise regression on rules: propose changes to a rule base, and keep those that pay.

This finds crisp, deep conjunctions and sets of values, which gradients cannot.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import CRISP, Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.proposals import Proposer, Residuals
from mifuzzy.learning.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models, fit_models, retune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.optimization.subsets import exchange
from mifuzzy.runtime import progress


def stepwise_rounds(
    packed: PackedBags,
    starts: list[Premises],
    conditions: Premises,
    n_rules: int,
    length: int,
    price: float = defaults.STEPWISE_PRICE,
) -> Iterator[Models]:
    """Yield the best start, and then what each round of exchanges and tuning makes of it.

    There are at most `n_rules` rules of `length` conditions. Spare rules are left empty.
    """
    searches = (_Search(packed, start, n_rules, length, price) for start in starts)
    search = min(searches, key=lambda each: each.models.losses(packed).sum())
    yield search.models
    proposer, rounds = Proposer(packed, conditions, length), defaults.STEPWISE_ROUNDS
    for done in range(rounds):
        with progress.stage(done / rounds, (done + 1) / rounds):
            for turn in (2 * done, 2 * done + 1):
                search.exchange(proposer, turn)
            search.tune()
        yield search.models


class _Search:
    """The rules so far, the runners-up that may yet grow, and how many moves each model dares."""

    def __init__(
        self, packed: PackedBags, start: Premises, n_rules: int, length: int, price: float
    ) -> None:
        self._packed, self._length, self._price = packed, length, price
        empty = Premises.of(0, 0, 0, np.zeros((packed.n_models, n_rules, 1)))
        rules = concatenate([start, empty])[:, :n_rules].compacted()
        self.models, self._runners_up = (
            fit_models(packed, rules, SUM, defaults.STEPWISE.ridge),
            empty[:, :1],
        )
        self._most = max(defaults.STEPWISE_MOVES, n_rules // 2)
        self._moves = np.full(packed.n_models, self._most)

    def exchange(self, proposer: Proposer, turn: int) -> None:
        packed, models, n_rules = self._packed, self.models, self.models.premises.shape[1]
        residuals = Residuals.of(packed, models)
        proposals = proposer.propose(models, residuals, self._runners_up, turn)
        prices = self._price * models.dispersion(packed)
        rules, self._runners_up = _compete(
            packed, models, proposals, residuals, self._moves, self._length, prices
        )
        ridge = _evident_ridge(packed, models) if models.size else models.ridge
        self.models = trial = fit_models(packed, rules, SUM, ridge)
        # Least squares misjudges the log loss of bags that are fitted well. Then move less.
        worse = _cost(packed, trial, prices) > _cost(packed, replace(models, ridge=ridge), prices)
        self._moves = np.where(worse, np.maximum(self._moves // 3, 1), self._most)
        if worse.any():
            both = concatenate([trial.premises, models.premises])
            rules = both.take_rules(np.arange(n_rules) + n_rules * worse[:, None]).compacted()
            self.models = fit_models(packed, rules, SUM, ridge)

    def tune(self) -> None:
        rules, schedule = self.models.premises, defaults.STEPWISE
        if ((rules.scales > 0) & (rules.sides != CRISP)).any():
            schedule = replace(schedule, ridge=self.models.ridge)
            self.models = retune(self._packed, self.models, schedule)


def _cost(packed: PackedBags, models: Models, prices: NDArray) -> NDArray:
    """Return what each model minimises: its loss, its ridge and the prices of its conditions."""
    ridges = models.ridge / 2 * (models.head.weights**2).sum(axis=(1, 2))
    return models.losses(packed) + ridges + prices * models.premises.lengths.sum(axis=1)


def _evident_ridge(packed: PackedBags, models: Models) -> float:
    """Return the ridge whose prior has the variance of the weights: MacKay's update."""
    count = np.count_nonzero(models.premises.lengths) * len(packed.targets)
    variance = (models.head.weights**2).sum() / count + 1e-9
    return float(np.clip(models.dispersion(packed).mean() / variance, *defaults.STEPWISE_RIDGES))


def _compete(
    packed: PackedBags,
    models: Models,
    proposals: Premises,
    residuals: Residuals,
    moves: NDArray,
    length: int,
    prices: NDArray,
) -> tuple[Premises, Premises]:
    """Exchange rules for proposals by weighted least squares, at a price for each condition.

    Return the rules, and the best of the rest that could yet grow.
    """
    pool, (errors, curvatures) = concatenate([models.premises, proposals]), residuals
    lengths, n_rules, n = pool.lengths, models.premises.shape[1], pool.shape[1]
    responses = models.scores + errors / (curvatures[:, None] + 1e-12)
    rows = np.concatenate([models.inputs, packed.strengths(proposals), responses], axis=1)
    rows -= weighted_mean(rows, curvatures)
    rows *= np.sqrt(curvatures)[:, None]
    grams = (rows @ rows.mT).astype(float)
    grams[:, range(n), range(n)] *= 1 + 1e-5  # This outweighs single-precision rounding.
    grams[:, range(n), range(n)] += models.ridge
    costs = np.where(lengths > 0, 2 * prices[:, None] * lengths, np.inf)
    chosen = (np.arange(n) < n_rules) & (lengths > 0)
    for gram, cost, own, count in zip(grams, costs, chosen, moves, strict=True):
        exchange(gram, cost, own, n_rules, count)
    order = np.argsort(~chosen, axis=1, kind="stable")[:, :n_rules]
    rules = pool.with_scales(pool.scales * chosen[:, :, None]).take_rules(order)
    promise = (grams[:, :n, n:] ** 2).sum(axis=2) / np.abs(grams[:, range(n), range(n)])
    promise *= ~chosen & (lengths > 0) & (lengths < length)
    runners_up = pool.take_rules(np.argsort(-promise, axis=1)[:, : defaults.STEPWISE_RUNNERS_UP])
    return rules.compacted(), runners_up.compacted()
