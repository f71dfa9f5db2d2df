"""What a learned system keeps of its training data, so that it can explain and check new data."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.inference.engine.evaluation import engine_of
from mifuzzy.inference.engine.firing import even_runs
from mifuzzy.inference.engine.screening import Reader
from mifuzzy.inference.reading import needed_bags
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.variables import Variable

# Large data is sampled, so that the facts cost little beside the fit. These count values.
_FOR_STRENGTHS, _FOR_RANGES, _BLOCK_SIZE = 2**24, 2**26, 2**17
_FEWEST_BAGS, _MOST_BAGS = 32, 20_000


def with_training_facts(
    system: FuzzySystem, bags: Bags, weights: NDArray | None = None, n_jobs: int | None = None
) -> FuzzySystem:
    """Return the system with each rule's usual strength and each used input's training range."""
    if not system.rules:
        return system
    read, bags = needed_bags(bags, system)
    engine, chosen = engine_of(read), _sample(bags, _FOR_STRENGTHS, _MOST_BAGS)
    reader = Reader(bags if chosen is None else bags[chosen], engine.screen)
    truths = np.nan_to_num(engine.run(reader, ["truths"], n_jobs)["truths"])
    weights = weights if weights is None or chosen is None else weights[chosen]
    usual = np.average(truths, axis=0, weights=weights).round(4).tolist()
    rules = [replace(r, usual_strength=own) for r, own in zip(system.rules, usual, strict=True)]
    columns = np.flatnonzero(engine.screen.used & ~engine.screen.categorical)
    chosen = _sample(bags, _FOR_RANGES, len(bags)) if bags.streams else None
    ranges = _ranges(bags if chosen is None else bags[chosen], columns)
    known = {}
    for column, (low, high) in zip(columns.tolist(), ranges.T.tolist(), strict=True):
        variable = read.inputs[column]
        if low <= high:
            known[variable.name] = replace(variable, training_range=_rounded(low, high))
    if system.formula_inputs:
        rows = reader.bags.read(0, reader.bags.n_instances)
        for column, variable in enumerate(read.inputs):
            if variable.name in system.formula_inputs and variable.name in known:
                known[variable.name] = _with_mean(known[variable.name], rows[:, column])
    return system.replace(rules=rules, inputs=[known.get(v.name, v) for v in system.inputs])


def without_training_ranges(system: FuzzySystem) -> FuzzySystem:
    """Return the system ready to answer any values, as for held-out bags or a picture's grid."""
    return system.replace(inputs=[replace(each, training_range=None) for each in system.inputs])


def _sample(bags: Bags, n_values: int, most: int) -> NDArray | None:
    """Return the positions of bags that hold about so many values, or None for all of them."""
    count = min(len(bags) * n_values // (bags.n_instances * bags.n_features), most)
    if len(bags) <= (count := max(count, _FEWEST_BAGS)):
        return None
    return np.sort(np.random.default_rng(0).choice(len(bags), count, replace=False))


def _ranges(bags: Bags, columns: NDArray) -> NDArray:
    many = len(columns) > max(bags.n_features // 5, 64)  # Picking them costs more than it saves.
    before, after = (slice(None), columns) if many else (columns, slice(None))
    ranges = np.full((2, len(columns)), np.nan)
    for run in even_runs(bags.n_instances, max(_BLOCK_SIZE // bags.n_features, 1)):
        values = bags.read(*run)[:, before]
        values = values.astype(np.promote_types(values.dtype, "f4"), copy=False)
        ranges[0] = np.fmin(ranges[0], np.fmin.reduce(values)[after])
        ranges[1] = np.fmax(ranges[1], np.fmax.reduce(values)[after])
    return ranges


def _decimals(low: float, high: float) -> int:
    return 2 - math.floor(math.log10(high - low or abs(low) or 1))


def _rounded(low: float, high: float) -> tuple[float, float]:
    """Round outwards to a hundredth of the range or finer, so that it prints short."""
    decimals = _decimals(low, high)
    step, bottom, top = 10.0**-decimals, round(low, decimals), round(high, decimals)
    bottom, top = bottom - step * (bottom > low), top + step * (top < high)
    return round(bottom, decimals) + 0.0, round(top, decimals) + 0.0


def _with_mean(variable: Variable, values: NDArray) -> Variable:
    mean = np.nan_to_num(values.astype(float), nan=variable.fill or 0.0).mean()
    decimals = _decimals(*variable.training_range or (0, 0)) + 1
    return replace(variable, training_mean=round(float(mean), decimals))
