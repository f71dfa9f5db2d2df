"""The one way in for data, which every command shares."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import Column, Columns
from mifuzzy.errors import MifuzzyError, first_few, suggest, warn
from mifuzzy.files.data.assembling import read_table
from mifuzzy.files.data.dataset import Dataset
from mifuzzy.files.data.features import LEFT_OUT
from mifuzzy.files.data.folders import read_folder
from mifuzzy.files.data.options import FilePath, ReadOptions
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.decoding import Caution

_OPTIONS = [option.name for option in fields(ReadOptions)]


def read_bags(
    path: FilePath,
    bag: Column | None = None,
    label: Column | None = None,
    drop: Columns = None,
    **options: Any,
) -> tuple[Bags, NDArray | None]:
    """Read bags and their labels from a file or a folder.

    Text columns are categories, and empty cells are gaps. It warns of what it leaves out unasked.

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

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("visits.csv").write_text("id,sick,sex,bili\\n7,1,f,3.5\\n7,1,f,\\n9,0,m,0.8\\n")
    >>> bags, y = read_bags("visits.csv", bag="id", label="sick")
    >>> bags.sizes, y, bags.categories
    (array([2, 1]), array([1, 0]), (('f', 'm'), None))
    """
    dataset = read_dataset(path, bag=bag, label=label, drop=drop, **options)
    if unasked := [name for name, why in dataset.left_out.items() if why in LEFT_OUT]:
        warn(f"{first_few(unasked, 8)} hold dates, free text or ids: they are notes, not features.")
    for note in dataset.notes:
        if isinstance(note, Caution):
            warn(note)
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
    slides : str or path, optional
        For a folder: a table that gives each file's patient, whose files then make one bag.
    skip_unmatched : bool, default False
        Whether to go on without the bags and the rows of those tables that have no match.
    group, categorical, na, instance
        As for `Bags.from_frame`.
    keep : column or list of columns, optional
        Columns to use as features although they would be left out or refused, or are in `labels`.
        Dates become days since 1970.
    rename : dict from column to name, optional
        New names, which the other options then use.
    embeddings : str or path, optional
        A `.npy` matrix with a row for each row of the table. Its columns are the features.
    picture : column, optional
        The image file of each instance, absolute or from the data's folder.
    coordinates : list of columns, optional
        The position of each instance. They are features too only if `keep` names them.
    instance_labels : bool, default False
        Whether `label` labels instances. A bag is then positive if any of its instances is.
    pos_label : optional
        The positive instance label, unless the labels are 0/1, ±1, booleans or yes/no.
    truth : column or path, optional
        True instance labels beside the bag labels: a column, or a file of one column.
    missing : {"keep", "error", "median"}, default "keep"
        Empty cells are read as NaN, for an estimator to keep or to fill, or else refused.
    regression : bool, default False
        Whether the labels must be numbers.
    features : list of str, optional
        A model's inputs. Only these are read, in this order.
    kinds : dict, optional
        "number" or "category" for those of `features` that the model uses. No other is read.
    with_gaps : list of str
        Those of `features` that had gaps in training, and so may be wholly empty in a few bags.
    labelled : bool, default False
        Whether, with `features`, a file that describes itself also gives its labels.
    bag_optional, label_optional : bool, default False
        Whether data without that column is read as if it had not been named.
    header : bool, optional
    separator, decimal, encoding : str, optional
    sheet : str or int, optional
        Found from the file unless given.
    array : str, optional
        The array of instances, in `.mat`, HDF5 and `.pt` files that leave a doubt.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("air.csv").write_text("site,dust\\nnorth,20\\nnorth,ND\\nsouth,60\\n")
    >>> print(read_dataset("air.csv", bag="site", na="ND").describe())
    Read air.csv: 2 bags, 3 instances (1 to 2 a bag), 1 feature.
    Features: 'dust'.
    Empty cells: 1, in 'dust'.
    """
    for name in options.keys() - _OPTIONS:
        raise MifuzzyError(f"There is no option {name!r} for reading.{suggest(name, _OPTIONS)}")
    if not isinstance(path, str | os.PathLike):
        raise MifuzzyError(
            f"Expected the path of a file or a folder, not {type(path).__name__}. For a data "
            "frame, use Bags.from_frame."
        )
    settings = ReadOptions(**options)
    if (folder := Path(path).expanduser()).is_dir():
        return read_folder(folder, settings)
    if settings.slides is not None:
        raise MifuzzyError(f"--slides lists the files of a folder, and {path} is not a folder.")
    return read_table(open_table(path, settings), settings).finish(settings)
