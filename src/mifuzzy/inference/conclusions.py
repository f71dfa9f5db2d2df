"""From the rules' scores to a system's outputs, by whichever path its consequents need."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.compiled import new_tile
from mifuzzy.inference.defuzzifiers import piecewise
from mifuzzy.inference.discrete import DiscreteOutput, is_discrete, tally_votes
from mifuzzy.inference.firing import Fired
from mifuzzy.inference.mamdani import layered, lower_mamdani
from mifuzzy.inference.sugeno import lower_sugeno
from mifuzzy.inference.tiles import Consequents, Layout, already_scored, rows_kernel

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem


class Conclusions:
    """A system's consequents. `compiled` covers the outputs that are not in `discrete`."""

    def __init__(self, system: "FuzzySystem", logarithmic: bool) -> None:
        self.system, self.logarithmic = system, logarithmic
        self.weights = np.array([rule.weight for rule in system.rules]).reshape(-1, 1)
        self._unweighted = bool((self.weights == 1).all())
        self.votes = tally_votes(system) if system.kind == "classifier" else None
        self.discrete = {
            column: DiscreteOutput(system, output)
            for column, output in enumerate(system.outputs)
            if system.kind == "mamdani" and is_discrete(system, output)
        }
        self._columns = [c for c in range(len(system.outputs)) if c not in self.discrete]

    @cached_property
    def compiled(self) -> Consequents | None:
        """What a kernel concludes, if anything."""
        system, outputs = self.system, [self.system.outputs[column] for column in self._columns]
        if system.kind == "sugeno":
            return lower_sugeno(system)
        if system.kind == "classifier" or not outputs:
            return None
        mamdani = lower_mamdani(system, outputs)
        return layered(mamdani) or piecewise(mamdani)

    def strengths(self, scores: NDArray) -> NDArray:
        """Return the firing strengths, of shape (n_rules, n)."""
        if not self.logarithmic:
            return self.weights * scores
        strengths = np.exp(scores)
        return strengths if self._unweighted else np.multiply(strengths, self.weights, strengths)

    def log_strengths(self, scores: NDArray) -> NDArray:
        """Return the logarithms of the firing strengths."""
        with np.errstate(divide="ignore"):
            return np.log(self.weights) + (scores if self.logarithmic else np.log(scores))

    def outputs(self, fired: Fired) -> NDArray:
        """Return (n, n_outputs) values, NaN where a default is due; for votes, the class scores."""
        if self.votes is not None:
            return self.system.deciding.scores(self.votes(self.strengths(fired.scores)).T)
        outputs = np.empty((fired.scores.shape[1], len(self.system.outputs)))
        if self.compiled is not None:
            outputs[:, self._columns] = self._conclude(self.compiled, fired)
        if self.discrete:
            strengths = self.strengths(fired.scores)
            for column, output in self.discrete.items():
                outputs[:, column] = output(strengths)
        return outputs

    def _conclude(self, compiled: Consequents, fired: Fired) -> NDArray:
        loaded, n = fired.scores, fired.scores.shape[1]
        if compiled.reads_inputs:
            if fired.rows is None:
                raise MifuzzyError(
                    "A linear consequent needs one value of each input, but a bag has several "
                    "instances. Give rows, or use constant consequents."
                )
            loaded = np.vstack([fired.rows.T, loaded])
        kernel, program = self._kernel
        outputs = np.empty((n, len(self._columns)))
        kernel(program, loaded.T, new_tile(len(loaded) + compiled.n_spare, n), outputs)
        return outputs

    @cached_property
    def _kernel(self) -> tuple[Callable[..., int], Any]:
        compiled: Any = self.compiled
        first_score = len(self.system.inputs) if compiled.reads_inputs else 0
        layout = Layout(
            first_score, first_score + len(self.weights), self.logarithmic, np.empty((0, 2))
        )
        program = layout, 0, compiled.lowered
        return rows_kernel(already_scored, compiled.part, numba.typeof(program)), program
