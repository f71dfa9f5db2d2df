"""What a caller can say about a file of data."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mifuzzy.bags.columns import Column, Columns, listed
from mifuzzy.bags.kinds import marks_of
from mifuzzy.errors import MifuzzyError

FilePath = str | os.PathLike[str]

_NO_NAME = re.compile(r"-?[0-9]+|.*,.*")  # Probably a position, or a list.
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `read_dataset`, which describes them."""

    bag: Column | None = None
    bag_optional: bool = False
    label: Column | None = None
    label_optional: bool = False
    labels: FilePath | None = None
    slides: FilePath | None = None
    skip_unmatched: bool = False
    group: Column | None = None
    drop: Columns = None
    keep: Columns = None
    categorical: Columns = None
    na: Any = None
    rename: Mapping[Column, str] | None = None
    embeddings: FilePath | None = None
    features: Sequence[str] | None = None
    kinds: Mapping[str, str] | None = None
    with_gaps: Sequence[str] = ()
    labelled: bool = False
    instance: Column | None = None
    picture: Column | None = None
    coordinates: Columns = None
    instance_labels: bool = False
    pos_label: Any = None
    truth: Column | FilePath | None = None
    missing: Literal["keep", "error", "median"] = "keep"
    regression: bool = False
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    array: str | None = None

    def __post_init__(self) -> None:
        if self.missing not in ("keep", "error", "median"):
            raise MifuzzyError(
                f'missing must be "keep", "error" or "median", not {self.missing!r}.'
            )
        object.__setattr__(self, "na", marks_of(self.na))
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
    def na_words(self) -> list[str]:
        """The marks for a gap that are text. A number is a gap in a feature, but may be an id."""
        return [mark for mark in self.na if not _NUMBER.fullmatch(mark)]

    @property
    def needed(self) -> list[str]:
        """The `features` that must be there."""
        return [name for name in self.features or () if not self.kinds or name in self.kinds]

    @property
    def header_names(self) -> list[str]:
        """Names by which the header can be told from a title."""
        given = [None if self.bag_optional else self.bag, self.instance, *listed(self.drop)]
        if self.labels is None:
            given += [None if self.label_optional else self.label, self.group]
        names = [name for name in given if isinstance(name, str) and not _NO_NAME.fullmatch(name)]
        names += self.needed if self.labels is None and self.embeddings is None else []
        renamed = {*(self.rename or {}).values()}
        return [name for name in names if name not in renamed]
