"""Growing rules: those whose lines fit worst are split in two, as in Nelles's LOLIMOT."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.anfis.rows import SLOT, Premises, Rows
from mifuzzy.learning.anfis.solving import Fit
from mifuzzy.logic.rules import Condition
from mifuzzy.logic.terms import Missing, OneOf

_WIDE = 1 / 1.5  # The rate of a new condition that should change little.
# How far out a half's Gaussian lies, and its squared rate, in deviations of the rule's own rows.
_OFFSET, _SHARPNESS = 1.4, 0.5

Halves = tuple[Condition, Condition]


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits on `features` of the scaling, and crisply on categories, yes or no, and gaps."""

    rows: Rows
    features: NDArray
    length: int  # The most conditions in a rule.

    def split(self, fit: Fit, count: int) -> Premises:
        """Split up to `count` rules."""
        slots, fixed = fit.premises.slots.copy(), list(fit.premises.fixed)
        best = [self._best_cut(fit, rule) for rule in range(len(fixed))]
        for rule in np.argsort([-merit for merit, _ in best], kind="stable")[:count]:
            merit, cut = best[rule]
            if merit <= 0:
                break
            if isinstance(cut, int):
                slots = self._opened(slots, fixed, rule, cut)
            twin = slots[slots["rule"] == rule]
            twin["rule"] = len(fixed)
            if isinstance(cut, int):
                self._shift(slots, rule, cut, fit.shares[rule], -1)
                self._shift(twin, len(fixed), cut, fit.shares[rule], 1)
                fixed.append(fixed[rule])
            else:
                fixed.append((*fixed[rule], cut[1]))
                fixed[rule] = (*fixed[rule], cut[0])
            slots = np.concatenate([slots, twin])
        return Premises(slots, tuple(fixed))

    def _best_cut(self, fit: Fit, rule: int) -> tuple[float, int | Halves]:
        """Return the cut along which a rule's errors most call for two lines, by a score test."""
        rows, slots = self.rows, fit.premises.slots
        own, weights = slots["feature"][slots["rule"] == rule], fit.shares[rule] * rows.roots
        is_full = len(own) + len(fit.premises.fixed[rule]) >= self.length
        features = np.unique(own) if is_full else self.features
        errors = weights * fit.errors
        worst = errors[(errors**2).sum(axis=1).argmax()]
        crisp = [] if is_full else list(self._crisp_cuts(worst, weights > 1e-3))
        cuts = [*features.tolist(), *(halves for halves, _ in crisp)]
        if not cuts:
            return 0.0, 0
        sides = [rows.distance(halves[0]) == 0 for halves, _ in crisp]
        along = np.vstack([np.nan_to_num(rows.scaled[features]).clip(-6, 6), *sides])
        along, terms = (_centered(a, fit.shares[rule]) for a in (along, rows.terms))
        terms[-1] = 1
        scores = sum(((along * own) @ terms.T) ** 2 for own in errors)
        merits = (scores / ((along * weights) ** 2 @ (terms**2).T + 1e-9)).sum(axis=1)
        # A wave needs two cuts, and shows in no product of two features.
        waves = (along**3 - along * _ratio(along**4, along**2, fit.shares[rule]))[: len(features)]
        spreads = (waves * weights) ** 2
        merits[: len(features)] += ((waves @ errors.T) ** 2).sum(axis=1) / (
            spreads.sum(axis=1) + 1e-9
        )
        merits[len(features) :] -= np.mean(fit.errors**2) * np.array([luck for _, luck in crisp])
        return float(merits.max()), cuts[merits.argmax()]

    def _crisp_cuts(self, errors: NDArray, inside: NDArray) -> Iterator[tuple[Halves, int]]:
        """Yield pairs that share out a rule's rows, each with the merit that luck would give it."""
        for variable, cells in zip(self.rows.inputs, self.rows.cells, strict=True):
            if not (variable.categories or variable.gaps or variable.terms):
                continue
            name, known = variable.name, inside & ~np.isnan(cells)
            if known.any() and (inside & ~known).any():
                yield (Condition(name, Missing()), Condition(name, Missing(), ("not",))), 0
            values, codes = np.unique(cells[known], return_inverse=True)
            if len(values) > 1 and "yes" in variable.terms:
                yield (Condition(name, "yes"), Condition(name, "no", (), variable.gaps)), 0
            elif len(values) > 1 and variable.categories:
                means = np.bincount(codes, errors[known]) / np.bincount(codes)
                above = means > errors[known].mean()
                chosen = values[above if 2 * above.sum() <= len(values) else ~above]
                if len(chosen):
                    term = OneOf(tuple(variable.categories[int(code)] for code in chosen))
                    others = Condition(name, term, ("not",), variable.gaps)
                    yield (Condition(name, term), others), len(values) - 2

    def _opened(self, slots: NDArray, fixed: list, rule: int, feature: int) -> NDArray:
        """Give a rule a wide condition on a feature, and so every other rule with room to spare."""
        lengths = np.bincount(slots["rule"], minlength=len(fixed)) + list(map(len, fixed))
        wanted = lengths < self.length - (self.length < len(self.features))
        wanted[rule] = True
        wanted[slots["rule"][slots["feature"] == feature]] = False
        new = [(own, feature, 0, 0.0, _WIDE) for own in np.flatnonzero(wanted)]
        return np.concatenate([slots, np.array(new, SLOT)])

    def _shift(self, slots: NDArray, rule: int, feature: int, shares: NDArray, way: int) -> None:
        """Multiply a rule's Gaussian by another, to one side of the rows that it covers."""
        values = np.nan_to_num(self.rows.scaled[feature]).clip(-6, 6)
        mean = np.average(values, weights=shares)
        deviation = np.sqrt(np.average((values - mean) ** 2, weights=shares)) + 1e-3
        slot = slots[np.flatnonzero((slots["rule"] == rule) & (slots["feature"] == feature))[0]]
        old, new = slot["rate"] ** 2, _SHARPNESS / deviation**2
        target = mean + way * _OFFSET * deviation
        slot["center"] = (old * slot["center"] + new * target) / (old + new)
        slot["rate"] = np.sqrt(old + new)


def _ratio(above: NDArray, below: NDArray, weights: NDArray) -> NDArray:
    return (above @ weights / (below @ weights + 1e-9))[:, None]


def _centered(values: NDArray, weights: NDArray) -> NDArray:
    return values - (values @ weights / weights.sum())[:, None]
