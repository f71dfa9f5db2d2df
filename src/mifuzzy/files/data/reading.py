"""The one way in for data, which every command shares."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import Column, Columns
from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.files.data.assembling import read_table
from mifuzzy.files.data.dataset import Dataset
from mifuzzy.files.data.folders import read_folder
from mifuzzy.files.data.options import FilePath, ReadOptions

_OPTIONS = [option.name for option in fields(ReadOptions)]


def read_bags(
    path: FilePath,
    bag: Column | None = None,
    label: Column | None = None,
    drop: Columns = None,
    **options: Any,
) -> tuple[Bags, NDArray | None]:
    """Read bags and their labels from a file or a folder.

    Parameters
    ----------
    path : str or path
        CSV or TSV (plain or gzip), Parquet, a spreadsheet, ARFF, `.data`, `.mat`, `.npy`, a folder
        with a file for each bag, or "-" for standard input.
    bag, label : str or int, optional
        The columns of bag ids and of labels, by name or by position from 0. Files that describe
        themselves need neither. Without `bag`, each row is a bag of one.
    drop : column or list of columns, optional
        Columns that are not features.
    **options
        As for `read_dataset`.

    Returns
    -------
    bags : Bags
        In order of first appearance, with ids as they were typed.
    y : array with a label for each bag, or None
    """
    dataset = read_dataset(path, bag=bag, label=label, drop=drop, **options)
    return dataset.bags, dataset.y


def read_dataset(path: FilePath, **options: Any) -> Dataset:
    """Read bags as `read_bags` does, with their groups and an account of what was read.

    A column is given by name, or by position from 0.

    Parameters
    ----------
    path : str or path
    bag, label, drop
        As for `read_bags`.
    labels : str or path, optional
        A second table, joined by bag id, which holds `label` and perhaps `group`.
    group : column, optional
        Ids above the bag, such as the patient's.
    keep : column or list of columns, optional
        Features to accept although they copy the label or count the rows.
    instance : column, optional
        The name of each instance.
    coordinates : list of columns, optional
        The position of each instance. They are features too only if `keep` names them.
    instance_labels : bool, default False
        Whether `label` labels instances. A bag is then positive if any of its instances is.
    pos_label : optional
        The positive instance label, unless the labels are 0/1, ±1, booleans or yes/no.
    truth : column or path, optional
        True instance labels beside the bag labels: a column, or a file of one column.
    missing : {"error", "median"}, default "error"
        With "median", empty cells are read as NaN, for an estimator with the same option to fill.
    regression : bool, default False
        Whether the labels must be numbers.
    features : list of str, optional
        A model's inputs. Only these are read, in this order.
    labelled : bool, default False
        Whether, with `features`, a file that describes itself also gives its labels.
    bag_optional : bool, default False
        Whether a table without the `bag` column is read as rows.
    header : bool, optional
    separator, decimal, encoding : str, optional
    sheet : str or int, optional
        Found from the file unless given.

    Returns
    -------
    Dataset
    """
    for name in options.keys() - _OPTIONS:
        raise MifuzzyError(f"There is no option {name!r} for reading.{suggest(name, _OPTIONS)}")
    if not isinstance(path, str | os.PathLike):
        raise MifuzzyError(
            f"Expected the path of a file or a folder, not {type(path).__name__}. For a data "
            "frame, use Bags.from_frame."
        )
    if (folder := Path(path).expanduser()).is_dir():
        return read_folder(folder, ReadOptions(**options))
    return read_table(path, ReadOptions(**options))
