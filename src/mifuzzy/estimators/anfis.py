"""Linear consequents for the neuro-fuzzy estimators, from their training set to a system."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.estimators import translation
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.anfis import wording
from mifuzzy.learning.anfis.recipe import Anfis
from mifuzzy.learning.data.packing import encode_targets, measure_scaling
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rounding import round_significant
from mifuzzy.logic.variables import Variable

_ROUNDING = 0.01  # Each number of a line is rounded by this share of the error that is left.


def learn_anfis(
    data: TrainingSet,
    n_rules: int | None,
    length: int | None,
    start: FuzzySystem | None = None,
    positive: Any = None,
) -> tuple[FuzzySystem, NDArray]:
    """Return first-order Sugeno rules for a table, and each input's importance.

    `start` is a system learned on the same inputs. Its sets move, but not its named terms.
    """
    mean, spread, classes = 0.0, 1.0, data.classes
    if classes is None:
        mean = float(np.average(data.targets, weights=data.weights))
        spread = float(np.sqrt(np.average((data.targets - mean) ** 2, weights=data.weights)))
    standard = data.targets if classes else (data.targets - mean) / (spread or 1.0)
    targets, loss = encode_targets(standard, len(classes) if classes else None)
    scaling = measure_scaling(data, targets)
    inputs = _inputs(data, scaling, start)
    ready = replace(data, inputs=inputs, targets=targets if classes else standard[None])
    premises = wording.read_premises(start, scaling, n_rules) if start and start.rules else None
    model = Anfis(ready, scaling, loss).learn(n_rules, length, premises)
    rows, lines, step = model.rows, model.lines * spread, _ROUNDING / 10
    if classes is None:
        errors = rows.scores(rows.shares(model.premises), model.lines) - rows.targets
        step = _ROUNDING * max(errors.std(), 1e-6) * (spread or abs(mean) * 1e-6 or 1.0)
        outputs, decision = [Variable(data.output_name)], None
    else:  # Of two classes, the first keeps the score 0.
        names = translation.class_outputs(data)[-len(lines) :]
        sources = (None,) * (len(classes) - len(names)) + tuple(names)
        outputs = [Variable(name, default=0.0) for name in names]
        decision = Decision(data.output_name, classes, positive=positive, sources=sources)
    lines[:, :, -1] += mean
    formulas = [
        [
            wording.write_formula(output.name, line, rows, scaling[model.linear], step)
            for line in own
        ]
        for output, own in zip(outputs, lines, strict=True)
    ]
    rules = wording.write_rules(model.premises, rows, scaling, formulas)
    system = FuzzySystem(inputs, outputs, rules, conjunction="product", decision=decision)
    return system, wording.importances(model.premises, model.lines, rows, scaling, model.linear)


def _inputs(data: TrainingSet, scaling: Scaling, start: FuzzySystem | None) -> tuple[Variable, ...]:
    """Return the inputs. In a formula, a feature's mean stands in for a gap."""
    inputs = list(start.inputs if start else translation.write_inputs(data, scaling))
    for column, mean in zip(scaling.columns, scaling.means, strict=True):
        if inputs[column].gaps and not inputs[column].categories:
            inputs[column] = replace(inputs[column], fill=round_significant(mean, 8))
    return tuple(inputs)
