"""Rows straight to outputs in one kernel, with as little Python as one row can bear."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.antecedents.distances import Distances
from mifuzzy.inference.engine.antecedents.scoring import Antecedents, Scorer
from mifuzzy.inference.engine.firing import even_runs
from mifuzzy.inference.engine.kernels import new_tile
from mifuzzy.inference.engine.screening import Reader, Screen
from mifuzzy.inference.engine.tiles import OUT_OF_BOUNDS, ConsequentPart, Layout, rows_kernel
from mifuzzy.runtime.threads import map_in_order, thread_count

_FEW_ROWS = 32
_BLOCK_SIZE = 2**16  # Floats read at a time.
_CONCLUDING_WORK = 500  # Operations for one row.
_FLOAT = np.dtype(float)
_NUMBERS = (float, int, np.float64)


class RowEvaluator:
    """A Mamdani or Sugeno system's antecedents and consequents, fused."""

    def __init__(
        self, antecedents: Antecedents, consequents: ConsequentPart, screen: Screen
    ) -> None:
        self.scorer = scorer = Scorer(
            antecedents, np.ones_like(antecedents.dense), consequents.reads_inputs
        )
        first_spare = scorer.first_score + len(scorer.rules)
        self.n_rows = max(scorer.n_rows, first_spare + consequents.n_spare)
        self.n_inputs, self.n_outputs = len(antecedents.inputs), len(antecedents.system.outputs)
        self.work = antecedents.work + _CONCLUDING_WORK
        # The kernel checks the values itself when it loads them all.
        self.checks = scorer.columns is None
        bounds = screen.bounds if self.checks else screen.bounds[:0]
        layout = Layout(scorer.first_score, first_spare, antecedents.logarithmic, bounds)
        rules = scorer.lowered
        if isinstance(rules, Distances):  # Rows need no witness, and nothing settles their scores.
            rules = rules._replace(failure=np.inf)
        self.program = layout, rules, consequents.lowered
        self.kernel = rows_kernel(scorer.part, consequents.part, numba.typeof(self.program))
        self._one_row = (1, self.n_inputs) if self.checks else None
        self._idle_tiles: list[NDArray] = []

    def few(self, X: Any) -> NDArray | None:
        """Return the outputs for a few plain rows; None if they are more, or need any attention."""
        if type(X) is list or type(X) is tuple:
            row = X[0] if len(X) == 1 and type(X[0]) in (list, tuple) else X
            for value in row:
                if type(value) not in _NUMBERS:
                    return None
            X = np.array([row], float)
        elif type(X) is not np.ndarray or X.dtype is not _FLOAT:
            return None
        if X.shape == self._one_row:
            # Popping is atomic, so threads never share a tile.
            try:
                tile = self._idle_tiles.pop()
            except IndexError:
                tile = np.empty((self.n_rows, 1))
            outputs = np.empty((1, self.n_outputs))
            report = self.kernel(self.program, X, tile, outputs)
            self._idle_tiles.append(tile)
            return None if report else outputs
        if X.shape == (self.n_inputs,):
            return self.few(X[None])
        if not (self.checks and X.shape[1:] == (self.n_inputs,) and 0 < len(X) <= _FEW_ROWS):
            return None
        outputs = np.empty((len(X), self.n_outputs))
        report = self.kernel(self.program, X, np.empty((self.n_rows, len(X))), outputs)
        return None if report else outputs

    def many(self, reader: Reader, n_jobs: int | None) -> NDArray:
        """Return the outputs for each instance, with NaN where a default is due."""
        bags = reader.bags
        outputs = np.empty((bags.n_instances, self.n_outputs))

        def evaluate_run(run: tuple[int, int]) -> None:
            block, own = bags.read(*run), outputs[run[0] : run[1]]
            tile = new_tile(self.n_rows, len(block))
            if not self.checks:
                block = reader.checked(block, run[0])
            if self.kernel(self.program, self.scorer.narrowed(block), tile, own) & OUT_OF_BOUNDS:
                filled = reader.checked(block, run[0])
                if filled is not block:
                    self.kernel(self.program, self.scorer.narrowed(filled), tile, own)

        most = max(_BLOCK_SIZE // self.n_inputs, 256)
        n_threads = thread_count(n_jobs, bags.n_instances * self.work)
        runs = even_runs(bags.n_instances, most)
        for done, _ in enumerate(map_in_order(evaluate_run, runs, n_threads), 1):
            reader.progress(done / len(runs))
        return outputs
