"""The groups of options that commands share. Each docstring is the group's help."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from cyclopts import Group, Parameter

from mifuzzy.cli.progress import announcing_compilation, showing_progress
from mifuzzy.cli.terminal import say
from mifuzzy.errors import MifuzzyError
from mifuzzy.labels import match_label, settled_positive

if TYPE_CHECKING:
    from mifuzzy.files.data.dataset import Dataset

Output = Annotated[Path | None, Parameter(alias="-o")]
Flag = Annotated[bool, Parameter(show_default=False)]


def option_group(title: str, position: int) -> Parameter:
    """Return the decorator that spreads a dataclass's fields into options under one heading."""
    return Parameter(name="*", group=Group(title, sort_key=(position,)))


@option_group("Columns (by name, or by position from 0)", 1)
@dataclass(frozen=True, kw_only=True)
class Columns:
    """What the columns hold. Any that no option names is a feature.

    Parameters
    ----------
    bag
        The column of bag ids. A table without one has a case in each row.
    drop
        Columns to leave out. Separate them with commas, or repeat the option.
    instance
        A column that names the instances.
    picture
        A column of image files, which the report shows for instances.
    coordinates
        Columns that place the instances, such as x,y.
    categorical
        Columns of numbers that are codes, not amounts. Text is a category anyway.
    na
        More marks for an empty cell, such as ND or -9999. A saved model remembers them.
    rename
        A new name for a column, as OLD=NEW, such as that of a system's input.
    embeddings
        A .npy matrix with a row for each row of the table. Its columns are the features.
    """

    bag: str | None = None
    drop: list[str] | None = None
    instance: str | None = None
    picture: str | None = None
    coordinates: list[str] | None = None
    categorical: list[str] | None = None
    na: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    rename: list[str] | None = None
    embeddings: Path | None = None


@option_group("Labels", 2)
@dataclass(frozen=True, kw_only=True)
class Labels:
    """Where the right answers are.

    Parameters
    ----------
    label
        The column of labels, or of numbers to predict.
    labels
        A second table that holds the labels, joined by bag id.
    slides
        For a folder: a table of each file's patient. A patient's files then make one bag.
    skip_unmatched
        Go on without the bags and the rows of those tables that have no match, and list them.
    positive
        The class to detect, where the labels are not 0/1, -1/1, true/false or yes/no.
    instance_labels
        The labels belong to instances: a bag is positive if any of its instances is.
    """

    label: str | None = None
    labels: Path | None = None
    slides: Path | None = None
    skip_unmatched: Flag = False
    positive: str | None = None
    instance_labels: Flag = False


@option_group("Training data", 3)
@dataclass(frozen=True, kw_only=True)
class Training:
    """What else the data holds.

    Parameters
    ----------
    group
        A column, such as the patient, whose bags stay on one side of every split.
    keep
        Columns to use as features although they would be left out or refused, or are in --labels.
    missing
        Whether an empty cell is a gap that rules can name, an error, or the training median.
    truth
        A column or a file of true instance labels, to judge the witnesses. No learner sees them.
    """

    group: str | None = None
    keep: list[str] | None = None
    missing: Literal["keep", "error", "median"] = "keep"
    truth: str | None = None


@option_group("File format (found from the file unless given)", 5)
@dataclass(frozen=True, kw_only=True)
class Format:
    """How a table is written.

    Parameters
    ----------
    header
        Whether the table has a row of column names.
    separator
        The character between cells.
    decimal
        The decimal mark: a point or a comma.
    encoding
        The text encoding, such as cp1250.
    sheet
        The sheet of a workbook.
    array
        The array of instances, in .mat, HDF5 and .pt files that leave a doubt.
    """

    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    array: str | None = None


@option_group("Running", 6)
@dataclass(frozen=True, kw_only=True)
class Running:
    """Where the work is done.

    Parameters
    ----------
    jobs
        Threads to use. By default large data uses every core. Results do not depend on it.
    scheduler
        The address of a Dask scheduler whose workers do the work.
    """

    jobs: int | None = None
    scheduler: str | None = None

    @contextmanager
    def context(self) -> Iterator[None]:
        """Run the enclosed work on the cluster if there is one, and say when it compiles."""
        with ExitStack() as stack:
            stack.enter_context(announcing_compilation())
            if self.scheduler is not None:
                from mifuzzy.distributed import cluster

                stack.enter_context(cluster(self.scheduler))
            yield


def split_names(given: Sequence[str] | None, known: Sequence[str] | None) -> list[str]:
    """Split an option's values at commas, unless the comma is part of a known name."""
    parts = ([text] if text in (known or ()) else text.split(",") for text in given or ())
    return [name.strip() for names in parts for name in names]


def read_data(path: Path, *groups: Any, marks: Sequence[str] = (), **options: Any) -> "Dataset":
    """Read a data file as the groups of options say, or `options` where they are silent."""
    from mifuzzy.files.data.reading import read_dataset

    for group in groups:
        options.update({name: value for name, value in asdict(group).items() if value is not None})
    options["pos_label"] = options.pop("positive", None)
    options["na"] = [*marks, *_split_marks(options.get("na", ()))]
    options["rename"] = dict(map(_renaming, options.get("rename", ())))
    with showing_progress("Reading", at_once=False):
        return read_dataset(path, **options)


def _split_marks(given: Sequence[str]) -> list[str]:
    for text in given:
        if re.fullmatch(r"-?\d+,\d+", text):
            raise MifuzzyError(
                f"--na {text} could be one number or two. Write a decimal with a point, or give "
                "--na once for each mark."
            )
    return split_names(given, None)


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in text.rpartition("="))
    if not old or not new:
        raise MifuzzyError(f"--rename takes OLD=NEW, not {text!r}.")
    return old, new


def read_labelled(
    path: Path, estimator: Any, columns: Columns, labels: Labels, training: Training, form: Format
) -> "Dataset":
    """Read data for an estimator to learn from, and say what was read."""
    from sklearn.base import is_regressor

    dataset = read_data(path, columns, labels, training, form, regression=is_regressor(estimator))
    check_labelled(path, dataset, labels)
    classes = () if dataset.regression else set(cast(Any, dataset.y).tolist())
    if len(classes) == 2 and labels.positive is None and settled_positive(classes) is None:
        say("Name the class to detect with --positive, and the figures will include its detection.")
    return dataset


def check_labelled(path: Path, dataset: "Dataset", labels: Labels) -> None:
    """Refuse data without labels or without the positive class, and say what was read."""
    if dataset.y is None:
        raise MifuzzyError(
            f"There are no labels for {path}. Name their column with --label, or a table of them "
            "with --labels."
        )
    say(dataset.describe())
    if labels.positive is not None:
        match_label(labels.positive, dict.fromkeys(dataset.y.tolist()))
