"""What a model file holds beside the system."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class FitRecord:
    """How a system was fitted, in plain values that a model file can hold.

    Attributes
    ----------
    estimator : str
        The name of the estimator's class.
    options : dict
        Its options. Those that are None, or that no file can hold, are left out, and a
        `class_weight` is a list of (class, weight) pairs.
    on_bags : bool
        Whether any training bag had more than one instance.
    named_features : bool
        Whether the training columns had names. If not, columns are matched by position.
    bag_column : str or None
        The column that the bag ids came from.
    na : tuple of str
        Further marks for an empty cell, which prediction reads as training did.
    feature_importances : tuple of float
        One for each input of the system.
    details : dict
        Whatever else the estimator learned, such as the class that its rules describe.
    """

    estimator: str
    options: dict[str, Any] = field(default_factory=dict)
    on_bags: bool = False
    named_features: bool = True
    bag_column: str | None = None
    feature_importances: tuple[float, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    na: tuple[str, ...] = ()
