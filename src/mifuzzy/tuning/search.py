"""`tune`: SciPy's optimisers on the engine, so that any system can be tuned."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf, log, sqrt
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, least_squares, minimize

from mifuzzy.errors import MifuzzyError, MifuzzyWarning, warn
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.inference.training_facts import with_training_facts
from mifuzzy.tuning.misfit import Misfit
from mifuzzy.tuning.parameters import Parameters, frozen_parts

Cost = Callable[[FuzzySystem], Any]

_STEPS = 60  # By default, the evaluations allowed for each parameter.
_EXPECTED_DRIFT = 0.5  # On its own scale, how far a number is thought to be from its best value.
_MOST_MODELLED = 60  # With more parameters, a quadratic model costs more than it saves.
_DIGITS = 3, 4, 6
_EXACT = 1e-9  # An error this small, beside the spread of the targets, is no error.


def tune(
    system: FuzzySystem,
    X: Any = None,
    y: Any = None,
    *,
    cost: Cost | None = None,
    freeze: Iterable[str | int | tuple[str, str]] | str = (),
    weights: bool = False,
    tied: bool | None = None,
    max_evaluations: int | None = None,
) -> FuzzySystem:
    """Return the same system, with its numbers moved to fit data or to lower a cost.

    Corners, centres, widths and slopes move, and so do the numbers that rules conclude. Names,
    ranges, kinds of set and the rules' words stay. Terms keep their order, and no gap opens between
    them. The result is never worse than the start, and is the same on every run.

    Parameters
    ----------
    system : FuzzySystem
    X, y : rows or bags, and the outputs or classes wanted for them
        Outputs are fitted by least squares, and classes by their likelihood.
    cost : callable, in place of X and y
        Takes a system and returns a number to make least, as from a closed-loop simulation. If
        it returns an array, its sum of squares is made least, which takes fewer evaluations.
    freeze : list, optional
        What must not move: a variable's name, a term as ``"variable.term"``, ``"inputs"``,
        ``"outputs"``, or a rule's number for the numbers written in that rule.
    weights : bool, default False
        Move the rules' weights too.
    tied : bool, optional
        Whether corners that terms share move together, so that memberships that summed to 1 still
        do. By default they do, unless data shows by Schwarz's criterion that they should part.
    max_evaluations : int, optional
        The most systems to try. By default 60 for each number that moves.

    Examples
    --------
    >>> import mifuzzy as mf
    >>> heat = mf.Variable.evenly_spaced("heat", (0, 40), 3)
    >>> speeds = {"low": 0.0, "medium": 50.0, "high": 100.0}
    >>> fan = mf.FuzzySystem([heat], ["speed"], mf.rule_table([heat], "speed", speeds.get))
    >>> rows, wanted = [0, 15, 30, 35, 40], [0, 25, 50, 75, 100]
    >>> tuned = tune(fan, rows, wanted, freeze="speed")
    >>> round(tuned.inputs[0].terms["medium"].peak, 3)
    30.0
    """
    _check_arguments(system, X is not None or y is not None, cost, max_evaluations)
    frozen = frozen_parts(system, freeze)
    misfit = Misfit(system, X, y) if cost is None else None
    extents = misfit.extents if misfit else {}
    parameters = Parameters(system, frozen, extents, weights, tied is not False)
    if tied is None and not parameters.space.start:
        parameters = Parameters(system, frozen, extents, weights, tied=False)
    if not parameters.space.start:
        raise MifuzzyError("Nothing is left to tune: freeze less, or tune the rules' weights.")
    if misfit is None:
        return _Search(parameters, cost, max_evaluations).run(on_data=False).best
    first = _Search(parameters, misfit, max_evaluations).run(on_data=True)
    best = first.best
    if tied is None and first.least >= misfit.targets.size * _EXACT**2:
        apart = Parameters(system, frozen, extents, weights, tied=False)
        best = _parted(first, apart, misfit, max_evaluations and max_evaluations - first.count)
    # Explanations are measured from the rules' usual strengths, which have changed.
    return with_training_facts(best, misfit.bags) if system.trained else best


def _parted(first: _Search, apart: Parameters, misfit: Misfit, budget: int | None) -> FuzzySystem:
    """Let shared corners part, if the better fit pays for the further parameters."""
    more, n = len(apart.space.start) - len(first.parameters.space.start), misfit.targets.size
    if more <= 0 or (budget is not None and budget <= 0) or len(apart.space.start) >= n:
        return first.best
    with warnings.catch_warnings(action="ignore", category=MifuzzyWarning):
        second = _Search(apart, misfit, budget).run(on_data=True)
    if first.best.decision is None:
        gain = n * log(first.least / max(second.least, 1e-300))
    else:
        gain = first.least - second.least  # That is in the deviance already.
    return second.best if gain > more * log(n) else first.best


def _check_arguments(system: Any, has_data: bool, cost: Any, max_evaluations: Any) -> None:
    if not isinstance(system, FuzzySystem):
        raise MifuzzyError(
            f"tune takes a FuzzySystem, not a {type(system).__name__}. A fitted learner's is its "
            "system_, and load_system reads one from a file."
        )
    if has_data == (cost is not None) or not (has_data or callable(cost)):
        raise MifuzzyError("Give tune either data, as X and y, or a function as cost=.")
    if max_evaluations is not None and not (
        isinstance(max_evaluations, Integral) and int(max_evaluations) > 0
    ):
        raise MifuzzyError(f"max_evaluations must be 1 or more, not {max_evaluations!r}.")


class _Spent(Exception):
    """The evaluations are used up."""


class _Search:
    """One run of an optimiser, which remembers the best system that it has seen."""

    def __init__(self, parameters: Parameters, cost: Any, budget: int | None) -> None:
        self.parameters, self.cost, self.count = parameters, cost, 1
        self.budget = budget or _STEPS * (len(parameters.space.start) + 1)
        self.best, self.first = parameters.system, self._measure(parameters.system)
        self.least = self._total(self.first)
        if self.least == inf:
            raise MifuzzyError(
                "The cost of the system as it stands is not finite, so nothing shows the way to a "
                "better one. Let a failed run cost more the sooner it fails."
            )

    def run(self, on_data: bool) -> _Search:
        space, given = self.parameters.space, self.best
        start, bounds = np.array(space.start), Bounds(*np.transpose(space.bounds))
        with warnings.catch_warnings(action="ignore", category=MifuzzyWarning):
            with suppress(_Spent):
                if self.first.ndim:
                    residuals = self._with_prior if on_data else self._try
                    tolerances = {"ftol": 1e-6, "xtol": 1e-12, "gtol": 1e-14}
                    least_squares(residuals, start, bounds=bounds, **tolerances)
                else:
                    self._descend(start, bounds)
            if self.best is not given:
                self._round()
        if self.best is given and self.least != 0 and not on_data:
            warn(
                f"None of the {self.count:,} systems that were tried cost less than the one given."
            )
        return self

    def _round(self) -> None:
        """Take the fewest digits that give up next to nothing, so that the numbers can be read."""
        gained = self._total(self.first) - self.least
        for digits in _DIGITS:
            self.parameters.space.digits, self.count = digits, self.count + 1
            system = self.parameters.at(self.best_point)
            total = self._total(self._measure(system))
            if total <= self.least + max(1e-3 * min(gained, abs(self.least)), 1e-20 * gained):
                self.best, self.least = system, total
                return

    def _descend(self, start: NDArray, bounds: Bounds) -> None:
        """Neither method takes derivatives, since a controller's cost has kinks and steps."""
        self.best_point, before = start, inf
        while self.least < before:
            before = self.least - 1e-4 * abs(self.least)
            if len(start) <= _MOST_MODELLED:
                options = {"initial_tr_radius": 0.2, "final_tr_radius": 1e-4}
                minimize(
                    self._try, self.best_point, method="COBYQA", bounds=bounds, options=options
                )
            # Powell's line searches cross their whole bounds, so they need some.
            near = Bounds(
                *np.clip([self.best_point - 1, self.best_point + 1], bounds.lb, bounds.ub)
            )
            options = {"xtol": 0.01, "ftol": 1e-3}
            minimize(self._try, self.best_point, method="Powell", bounds=near, options=options)

    def _with_prior(self, point: NDArray) -> NDArray:
        """Pull numbers back to their start as hard as the data is noisy, so exact data is met."""
        residuals = self._try(point)
        noise = sqrt(np.mean(residuals**2))
        return np.r_[residuals, noise / _EXPECTED_DRIFT * self.parameters.space.drift(point)]

    def _try(self, point: NDArray) -> NDArray:
        if self.count >= self.budget - len(_DIGITS):
            raise _Spent
        self.count += 1
        system = self.parameters.at(point)
        value = self._measure(system)
        if value.shape != self.first.shape:
            raise MifuzzyError(
                f"The cost gave {self.first.size:,} numbers and then {value.size:,}. Return as "
                "many each time, or just one."
            )
        if (total := self._total(value)) < self.least:
            self.best, self.best_point, self.least = system, point.copy(), total
        # A failed run is only much worse than the start, since optimisers cannot use infinity.
        return value if total < inf else self.first + 10 * np.abs(self.first).max() + 1

    def _measure(self, system: FuzzySystem) -> NDArray:
        given = self.cost(system)
        value = np.asarray(given)
        if value.dtype.kind not in "biuf" or not value.size:
            raise MifuzzyError(f"The cost must return a number or an array, not {given!r:.60}.")
        return (value.reshape(()) if value.size == 1 else value.ravel()).astype(float)

    @staticmethod
    def _total(value: NDArray) -> float:
        total = float(value @ value if value.ndim else value)
        return total if np.isfinite(total) else inf
