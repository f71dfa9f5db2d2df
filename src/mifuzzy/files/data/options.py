"""What a caller can say about a file of data."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mifuzzy.bags.columns import Column, Columns, listed
from mifuzzy.errors import MifuzzyError

FilePath = str | os.PathLike[str]

_NO_NAME = re.compile(r"-?[0-9]+|.*,.*")  # Probably a position, or a list.


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `read_dataset`, which describes them."""

    bag: Column | None = None
    bag_optional: bool = False
    label: Column | None = None
    labels: FilePath | None = None
    group: Column | None = None
    drop: Columns = None
    keep: Columns = None
    features: Sequence[str] | None = None
    labelled: bool = False
    instance: Column | None = None
    coordinates: Columns = None
    instance_labels: bool = False
    pos_label: Any = None
    truth: Column | FilePath | None = None
    missing: Literal["error", "median"] = "error"
    regression: bool = False
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        if self.missing not in ("error", "median"):
            raise MifuzzyError(f'missing must be "error" or "median", not {self.missing!r}.')
        if self.decimal not in (None, ".", ","):
            raise MifuzzyError(f'decimal must be "." or ",", not {self.decimal!r}.')
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise MifuzzyError(f'separator must be one character or "tab", not {self.separator!r}.')
        if self.regression and self.instance_labels:
            raise MifuzzyError("Instance labels are classes: they cannot be used in regression.")
        if not isinstance(self.labels, str | os.PathLike | None):
            raise MifuzzyError("labels is the path of a table that holds a label for each bag.")

    @property
    def wants_labels(self) -> bool:
        """Whether to read the labels that a file or a folder holds of itself."""
        return self.features is None or self.label is not None or self.labelled

    @property
    def header_names(self) -> list[str]:
        """Names by which the header can be told from a title."""
        given = [None if self.bag_optional else self.bag, self.instance, *listed(self.drop)]
        given += [self.label, self.group] if self.labels is None else []
        names = [name for name in given if isinstance(name, str) and not _NO_NAME.fullmatch(name)]
        return [*names, *(self.features or ())]
