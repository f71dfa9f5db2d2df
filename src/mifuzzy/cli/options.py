"""The groups of options that commands share. Each docstring is the group's help."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from cyclopts import Group, Parameter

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
    """Which columns are not features.

    Parameters
    ----------
    bag
        The column of bag ids. A table without one has a case in each row.
    drop
        Columns to leave out. Separate them with commas, or repeat the option.
    instance
        A column that names the instances.
    coordinates
        Columns that place the instances, such as x,y.
    """

    bag: str | None = None
    drop: list[str] | None = None
    instance: str | None = None
    coordinates: list[str] | None = None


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
    positive
        The class to detect, where the labels are not 0/1, -1/1, true/false or yes/no.
    instance_labels
        The labels belong to instances: a bag is positive if any of its instances is.
    """

    label: str | None = None
    labels: Path | None = None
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
        Features to accept although they look like the label or the row number.
    missing
        Whether an empty cell is an error, or is filled with its column's training median.
    truth
        A column, or a file of one column, of true instance labels. Only a baseline sees them.
    """

    group: str | None = None
    keep: list[str] | None = None
    missing: Literal["error", "median"] = "error"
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
    """

    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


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
        from numba.core.event import install_listener

        from mifuzzy.cli.progress import CompileNotice

        with ExitStack() as stack:
            stack.enter_context(install_listener("numba:compile", CompileNotice()))
            if self.scheduler is not None:
                from mifuzzy.distributed import cluster

                stack.enter_context(cluster(self.scheduler))
            yield


def split_names(given: Sequence[str] | None, known: Sequence[str] | None) -> list[str]:
    """Split an option's values at commas, unless the comma is part of a known name."""
    parts = ([text] if text in (known or ()) else text.split(",") for text in given or ())
    return [name.strip() for names in parts for name in names]


def read_data(path: Path, *groups: Any, **options: Any) -> "Dataset":
    """Read a data file as the groups of options say, or `options` where they are silent."""
    from mifuzzy.files.data.reading import read_dataset

    for group in groups:
        options.update({name: value for name, value in asdict(group).items() if value is not None})
    options["pos_label"] = options.pop("positive", None)
    return read_dataset(path, **options)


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
