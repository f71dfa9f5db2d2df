"""What differs between numbers and classes: how lines are fitted to given premises."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import BayesianRidge

from mifuzzy.learning.anfis.rows import Rows
from mifuzzy.learning.anfis.solving import Fit
from mifuzzy.learning.losses import Loss, fit_head

_RIDGE = 0.5  # Of a classifier's lines, in standard units.


class NumberHead:
    """One line that all rules share, towards which the ridge draws each rule's own.

    The premises are then fitted to what that line leaves, which is `residual`.
    """

    def __init__(self, rows: Rows, loss: Loss) -> None:
        self.rows, self.loss, self.shared = rows, loss, self._shared_line(rows, loss)
        self.residual = replace(
            rows, targets=rows.targets - loss.expected(self.shared @ rows.terms)
        )

    def lines(self, fit: Fit) -> NDArray:
        """Return the rules' whole lines, of shape (outputs, rules, terms)."""
        return self.shared[:, None] + fit.lines * (fit.premises.n_rules > 1)

    @staticmethod
    def _shared_line(rows: Rows, loss: Loss) -> NDArray:
        if len(rows.terms) == 1 or np.ptp(rows.targets) == 0:
            mean = np.average(rows.targets[0], weights=rows.roots**2)
            return np.append(np.zeros(len(rows.terms) - 1), mean)[None]
        model = BayesianRidge().fit(rows.terms[:-1].T, rows.targets[0], rows.roots**2)
        return np.append(model.coef_, model.intercept_)[None]


class ClassHead(NumberHead):
    """The same for log odds. Least squares finds the premises, and the likelihood their lines."""

    def lines(self, fit: Fit) -> NDArray:
        if fit.premises.n_rules == 1:
            return self.shared[:, None]
        inputs = np.vstack([self.rows.terms, fit.design / self.rows.roots])
        weights = _logistic(inputs, self.rows, self.loss)
        lines = weights.reshape(len(weights), -1, len(self.rows.terms))
        return lines[:, 1:] + lines[:, :1]

    @staticmethod
    def _shared_line(rows: Rows, loss: Loss) -> NDArray:
        return _logistic(rows.terms, rows, loss)


def _logistic(inputs: NDArray, rows: Rows, loss: Loss) -> NDArray:
    """Return each output's weights, for inputs that begin with the rows' terms."""
    arrays = inputs[None], rows.targets, rows.roots[None] ** 2
    inputs, targets, weights = (array.astype(np.float32) for array in arrays)
    head = fit_head(inputs, targets, weights, loss, _RIDGE)
    found = head.weights[0].astype(float)
    found[:, len(rows.terms) - 1] += head.bias[0, :, 0]  # The term that is always 1.
    return found
