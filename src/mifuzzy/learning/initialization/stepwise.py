"""Stepwise regression on rules: propose changes to a rule base, and keep those that pay.

This finds crisp, deep conjunctions and sets of values, which gradients cannot.
"""

from dataclasses import replace

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import CRISP, Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.defaults import Schedule
from mifuzzy.learning.initialization.proposals import Proposer, Residuals
from mifuzzy.learning.optimization.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.optimization.subsets import exchange
from mifuzzy.runtime import progress


def stepwise_rules(
    packed: PackedBags,
    start: Premises,
    conditions: Premises,
    n_rules: int,
    length: int,
    schedule: Schedule,
) -> Models:
    """Improve `start` into at most `n_rules` rules of `length` conditions, leaving spares empty."""
    proposer, rounds = Proposer(packed, conditions, length), defaults.STEPWISE_ROUNDS
    empty = Premises.of(0, 0, 0, np.zeros((packed.n_models, n_rules, 1)))
    models = fit_models(
        packed, concatenate([start, empty])[:, :n_rules].compacted(), SUM, schedule.ridge
    )
    runners_up = empty[:, :1]
    for turn in range(rounds):
        with progress.stage(turn / rounds, (turn + 1) / rounds):
            residuals = Residuals.of(packed, models)
            proposals = proposer.propose(models, residuals, runners_up, turn)
            rules, runners_up = _compete(packed, models, proposals, residuals, length)
            ridge = _evident_ridge(packed, models) if models.size else schedule.ridge
            if turn % 2 and ((rules.scales > 0) & (rules.sides != CRISP)).any():
                steps = schedule.steps * (3 if turn == rounds - 1 else 1)
                models = tune(packed, rules, SUM, replace(schedule, steps=steps, ridge=ridge))
            else:
                models = fit_models(packed, rules, SUM, ridge)
    return models


def _evident_ridge(packed: PackedBags, models: Models) -> float:
    """Return the ridge whose prior has the variance of the weights: MacKay's update."""
    count = np.count_nonzero(models.premises.lengths) * len(packed.targets)
    variance = (models.head.weights**2).sum() / count + 1e-9
    return float(np.clip(models.dispersion(packed).mean() / variance, 0.01, 3))


def _compete(
    packed: PackedBags, models: Models, proposals: Premises, residuals: Residuals, length: int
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
    prices = 2 * defaults.STEPWISE_PRICE * models.dispersion(packed)[:, None]
    costs, chosen = (
        np.where(lengths > 0, prices * lengths, np.inf),
        (np.arange(n) < n_rules) & (lengths > 0),
    )
    for gram, cost, own in zip(grams, costs, chosen, strict=True):
        exchange(gram, cost, own, n_rules, max(defaults.STEPWISE_MOVES, n_rules // 2))
    order = np.argsort(~chosen, axis=1, kind="stable")[:, :n_rules]
    rules = pool.with_scales(pool.scales * chosen[:, :, None]).take_rules(order)
    promise = (grams[:, :n, n:] ** 2).sum(axis=2) / np.abs(grams[:, range(n), range(n)])
    promise *= ~chosen & (lengths > 0) & (lengths < length)
    runners_up = pool.take_rules(np.argsort(-promise, axis=1)[:, : defaults.STEPWISE_RUNNERS_UP])
    return rules.compacted(), runners_up.compacted()
