"""What was read from a file, and how to say so."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.errors import counted, first_few
from mifuzzy.files.decoding import Caution

_MOST_LISTED = 8


@dataclass(frozen=True)
class Dataset:
    """Bags, with everything else that their file held.

    Attributes
    ----------
    bags : Bags
        A table without a bag column gives bags of one, which estimators take as rows.
    y, groups : array with a value for each bag, or None
    instance_labels : array with a value for each instance, in the order of the bags, or None
    pictures : array with the path of an image for each instance, in that order, or None
    left_out : dict
        Why each column that plays no part was left out.
    notes : list of str
        What was skipped or assumed.
    paths : list of Path
        Every file that was read.
    """

    source: str
    bags: Bags
    y: NDArray | None = None
    groups: NDArray | None = None
    instance_labels: NDArray | None = None
    pictures: NDArray | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    regression: bool = False

    def describe(self) -> str:
        """Say what was read: bags, instances, features, classes, and what was left out."""
        bags = self.bags
        size = counted(len(bags), "row")
        if not bags.of_rows:
            least, most = bags.sizes.min(), bags.sizes.max()
            each = f"{least:,}" if least == most else f"{least:,} to {most:,}"
            instances = counted(bags.n_instances, "instance")
            size = f"{counted(len(bags), 'bag')}, {instances} ({each} a bag)"
        lines = [f"Read {self.source}: {size}, {counted(bags.n_features, 'feature')}."]
        if bags.feature_names:
            lines.append(f"Features: {first_few(bags.feature_names, _MOST_LISTED)}.")
        pairs = zip(bags.feature_names or (), bags.categories or (), strict=False)
        if categories := [name for name, values in pairs if values]:
            lines.append(f"Categories: {first_few(categories, _MOST_LISTED)}.")
        if self.y is not None:
            lines.append(self._describe_labels(self.y))
        if self.groups is not None:
            lines.append(f"Groups: {len(set(self.groups.tolist())):,}.")
        for reason in dict.fromkeys(self.left_out.values()):
            names = [name for name, why in self.left_out.items() if why == reason]
            lines.append(f"Left out ({reason}): {first_few(names, _MOST_LISTED)}.")
        if bags.notes:
            unit = "row" if bags.of_rows else "witness"
            lines.append(f"Shown beside each {unit}: {first_few(bags.notes, _MOST_LISTED)}.")
        others = [note for note in self.notes if not isinstance(note, Caution)]
        if len(others) > _MOST_LISTED:
            others[_MOST_LISTED:] = [f"There are {len(others) - _MOST_LISTED:,} more such notes."]
        return "\n".join([*lines, *others, *(n for n in self.notes if isinstance(n, Caution))])

    def _describe_labels(self, y: NDArray) -> str:
        column = f" in {self.bags.label_column!r}" if self.bags.label_column else ""
        if self.regression or (y.dtype.kind == "f" and np.any(y % 1)):
            return f"Target{column}: from {y.min():g} to {y.max():g}."
        counts = sorted(Counter(y.tolist()).items())
        unit = "row" if self.bags.of_rows else "bag"
        listed = [f"{label} ({counted(count, unit)})" for label, count in counts[:_MOST_LISTED]]
        more = f" and {len(counts) - len(listed)} more" if len(counts) > len(listed) else ""
        return f"Classes{column}: {', '.join(listed)}{more}."
