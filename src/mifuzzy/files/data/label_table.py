"""Labels in a table of their own, joined to the bags by id, or to files through their patients."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.columns import Column, folded
from mifuzzy.bags.grouping import Grouping, group_rows
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.choosing import Choice, find_one, has_column, is_name_in, split
from mifuzzy.files.data.features import Features, read_features
from mifuzzy.files.data.labelling import one_for_each_bag, read_labels
from mifuzzy.files.data.lookup import Lookup, composed
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.decoding import Caution

_MOST_LISTED = 200


@dataclass
class Joined:
    """What the tables say of the units that were read: bags, or files."""

    units: NDArray  # The positions of those that were matched, bag by bag.
    offsets: NDArray  # Where each bag's units start.
    ids: NDArray | None = None  # The bags' own ids, where they are not the units'.
    per_bag: dict[str, NDArray] = field(default_factory=dict)
    features: Features | None = None  # A row for each unit.
    bag_column: str | None = None
    label_column: str | None = None
    notes: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)


class _Link(NamedTuple):
    """A table, and the id by which each unit is found in it."""

    lookup: Lookup
    ids: NDArray


def join_labels(
    ids: NDArray, choice: Choice, options: ReadOptions, of_files: bool, known: Collection[str]
) -> Joined:
    """Look up each bag or file. `known` are the roles that the data has filled itself."""
    notes: list[str] = []
    links, units, key, label = _link(composed(ids), choice, options, of_files, known, notes)
    first, last = links[0].lookup, links[-1].lookup
    joined = Joined(units, np.arange(len(units) + 1), notes=notes)
    joined.bag_column = first.table.names[first.column]
    bag = _bag_column(links, key, options) if of_files else None
    if bag is not None:
        link, column = bag
        owners = link.lookup.ids_in(column, link.ids, "bag id")
        grouping = group_rows(owners)
        links = [_Link(lookup, grouping.arrange(own)) for lookup, own in links]
        joined.units, joined.offsets = grouping.arrange(units), grouping.offsets
        joined.ids, joined.bag_column = owners[grouping.first_rows], link.lookup.table.names[column]

    def per_bag(values: NDArray, what: str) -> NDArray:
        files = links[0].ids
        by_bag = Grouping(joined.offsets, None)
        return one_for_each_bag(values, by_bag, joined.ids, lambda i: f"file {files[i]!r}", what)

    if label is not None:
        read = partial(
            read_labels, last.table, column=label, regression=options.regression, na=options.na
        )
        joined.per_bag["labels"] = per_bag(last.look_up(links[-1].ids, read, "value"), "value")
        joined.label_column = last.table.names[label]
    if options.group is not None and "group" not in known:
        link, column = _find(links, options.group, "group")
        joined.per_bag["groups"] = per_bag(link.lookup.ids_in(column, link.ids, "group"), "group")
    joined.features = _facts(links, choice.elsewhere, options)
    for lookup, _ in links:
        notes += [type(note)(f"{lookup.table.source}: {note}") for note in lookup.table.notes]
        joined.paths += lookup.table.paths
    return joined


def _link(
    ids: list[str],
    choice: Choice,
    options: ReadOptions,
    of_files: bool,
    known: Collection[str],
    notes: list[str],
) -> tuple[list[_Link], NDArray, int | None, int | None]:
    """Return the tables, the units that they all list, and the columns of patients and labels."""
    skip = options.skip_unmatched
    first = last = Lookup(options.slides or options.labels or "", ids, options, of_files)
    first.index(options.bag, skip)
    units, links, key = np.arange(len(ids)), [_Link(first, np.array(ids, object))], None

    def match(column: int | None, unit: str, lack: str) -> None:
        nonlocal units, links
        found = _matched(links[-1], column, unit, lack, skip, notes)
        units, links = units[found], [_Link(lookup, own[found]) for lookup, own in links]

    if options.slides is not None:
        if options.labels is not None:
            last = Lookup(options.labels, [], options)
        key = _patient_column(first, last, options)
        match(key, "file", "patient")
        if options.labels is not None:
            patients = composed(first.ids_in(key, links[0].ids, "patient"))
            last = Lookup(options.labels, patients, options)
            last.index(first.table.names[key], skip)
            links.append(_Link(last, np.array(patients, object)))
    label = None
    if options.labels is not None or options.label is not None:
        taken = [options.bag, None if "group" in known else options.group, *choice.elsewhere]
        label = _label_column(last, options, taken)
    if options.labels is not None:
        match(label, "bag" if last is first else "patient", "label")
    return links, units, key, label


def _matched(
    link: _Link, column: int | None, unit: str, lack: str, skip: bool, notes: list[str]
) -> NDArray:
    """Tell which units a table lists. Whatever is on one side only is an error, or a note."""
    lookup, source = link.lookup, link.lookup.table.source
    own = dict.fromkeys(link.ids)
    unknown = [key for key in dict.fromkeys(lookup.keys) if key and key not in own]
    if skip and column is not None:
        lookup.keys[lookup.lacks(column)] = ""
    listed = set(lookup.keys)
    absent = [key for key in own if key not in listed]
    most = _MOST_LISTED if skip else 5
    faults = []
    if absent:
        faults += [
            f"{len(absent)} {unit}(s) have no {lack} in {source}: {first_few(absent, most)}."
        ]
    if unknown:
        thing = "bag" if unit == "bag" else "file"
        faults += [f"{len(unknown)} id(s) in {source} have no {thing}: {first_few(unknown, most)}."]
    if faults and (not skip or len(absent) == len(own)):
        remedy = (
            ""
            if len(absent) == len(own)
            else " --skip-unmatched (skip_unmatched=True) goes on without them."
        )
        raise MifuzzyError(
            f"{' '.join(faults)} Ids are compared as typed, so 007 is not 7.{remedy}"
        )
    notes += [Caution(f"Skipped: {fault}") for fault in faults]
    return np.array([key in listed for key in link.ids])


def _patient_column(slides: Lookup, labels: Lookup, options: ReadOptions) -> int:
    """Return the column of the slide table that says whose each file is."""
    table = slides.table
    others = [i for i in range(len(table.names)) if i not in (slides.column, *table.unnamed)]
    found = [i for i in others if is_name_in(labels.table, table.names[i])] or others
    for given in (options.bag, options.group):
        found = [i for i in found if folded(table.names[i]) == folded(given)] or found
    if len(found) != 1:
        raise MifuzzyError(
            f"Name the column of patients in {table.source} with --bag (bag=). Its columns are "
            f"{first_few(table.names, 8)}."
        )
    return found[0]


def _bag_column(
    links: list[_Link], key: int | None, options: ReadOptions
) -> tuple[_Link, int] | None:
    """Return the column that gathers files into bags, or None if each file is a bag."""
    is_absent = not any(has_column(link.lookup.table, options.bag) for link in links)
    if options.bag is None or (options.bag_optional and is_absent):
        return None if key is None else (links[0], key)
    link, column = _find(links, options.bag, "bag")
    return None if link is links[0] and column == link.lookup.column else (link, column)


def _find(links: list[_Link], given: Column, option: str) -> tuple[_Link, int]:
    link = next((link for link in links if has_column(link.lookup.table, given)), links[-1])
    return link, find_one(link.lookup.table, given, option)


def _label_column(lookup: Lookup, options: ReadOptions, taken: list[Column | None]) -> int | None:
    table = lookup.table
    if options.label is not None:
        is_absent = options.label_optional and not has_column(table, options.label)
        return None if is_absent else find_one(table, options.label, "label")
    if not options.wants_labels:
        return None
    used = [
        find_one(table, given, "bag")
        for given in taken
        if given is not None and has_column(table, given)
    ]
    others = [i for i in range(len(table.names)) if i not in {lookup.column, *used, *table.unnamed}]
    if len(others) == 1:
        return others[0]
    if is_name_in(table, "label"):
        return find_one(table, "label", "label")
    raise MifuzzyError(
        f"Name the column of labels in {table.source} with --label (label=). Its columns are "
        f"{first_few(table.names, 8)}."
    )


def _facts(links: list[_Link], names: list[str], options: ReadOptions) -> Features | None:
    """Read the columns that were named as features, with a row for each unit."""
    facts = Features(np.empty((len(links[0].ids), 0)), [], [])
    for name in names:
        (lookup, ids), column = _find(links, name, "keep")
        table = lookup.table
        is_category = folded(name) in map(folded, split(table, options.categorical))
        kind = (options.kinds or {}).get(name, "category" if is_category else None)
        kept = [column] * (options.features is None or name in split(table, options.keep))
        choice = Choice({}, [], [], kept, [column], [name], {column: kind} if kind else {})
        cells = lookup.only_column(column, ids, f"{name!r} value")
        found = read_features(table, cells, choice, options)
        facts.matrix = np.hstack([facts.matrix, found.matrix])
        facts.names, facts.categories = (
            facts.names + found.names,
            facts.categories + found.categories,
        )
        facts.left_out |= found.left_out
    return facts if names else None
