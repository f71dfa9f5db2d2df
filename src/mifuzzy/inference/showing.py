"""What evaluation, pictures and the report all ask of a model."""

from typing import Any

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label, settled_positive
from mifuzzy.logic.decision import Decision


def system_of(model: Any) -> FuzzySystem:
    """Return a system, or that of a fitted rule learner."""
    system = getattr(model, "system_", model)
    if not isinstance(system, FuzzySystem):
        raise MifuzzyError(
            f"Expected a FuzzySystem or a fitted rule learner, not a {type(model).__name__} "
            "that has no rules."
        )
    return system


def featured_class(decision: Decision, named: Any = None) -> int:
    """Return the column of the class to show a probability of, where there is room for one.

    It is the class named, or the positive one, or one that the rules describe, or the last.
    """
    if named is not None:
        return decision.position(match_label(named, decision.classes))
    sources = zip(decision.classes, decision.sources, strict=False)
    described = [label for label, source in sources if source is not None]
    choices = (decision.positive, settled_positive(decision.classes), *described)
    label = next((choice for choice in choices if choice is not None), decision.classes[-1])
    return decision.position(label)
