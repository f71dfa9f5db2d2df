"""Refusing data that would be read without fault, and still give a worthless model."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import stores
from mifuzzy.bags.cells import cells_of
from mifuzzy.bags.columns import default_names
from mifuzzy.bags.kinds import ID_NAME, REPEATS_FOR_IDS, read_column
from mifuzzy.errors import MifuzzyError, warn

if TYPE_CHECKING:
    from mifuzzy.bags.collection import Bags

_INDEX_NAME = re.compile(r"column0|unnamed.*|_*index_*|id|idx|row([ _]?(id|no|num|number))?", re.I)
_NO_NAME = re.compile(r"|unnamed: ?\d+(\.\d+)?|__index_level_\d+__", re.I)  # As pandas calls them.
_BAG_NAME = re.compile(r"bag([ _]?id)?", re.I)
_RECORD_NAME = re.compile(
    rf"{ID_NAME.pattern}|(?i:.*[ _.-](no|nr)|(patient|subject|participant|donor|case|slide"
    r"|molecule|compound|image|file(name)?|document|specimen|sample|record(ing)?|session|serial"
    r"|account)([ _.-]?(no|nr|number))?)"
)
_PERSON_NAME = re.compile(
    rf"{ID_NAME.pattern}|(?i:(patient|subject|participant|donor)([ _.-]?(no|nr|number))?)"
)
_UNIT_NAME = re.compile(rf"{_RECORD_NAME.pattern}|(?i:(.*[ _.-])?(no|nr|number))")
# A table sorted by such a measure can be, cell for cell, a table of bags listed class by class.
_MEASURE_NAME = re.compile(
    r"(.*[ _.-])?(age|(year|month|week|day|hour|minute|second)s?|date|time|duration|dose|level"
    r"|size|count|score|grade|floor|income|salary|price|amount|weight|height|length|depth"
    r"|distance|speed|temperature|tenure|experience|rank)([ _.(-].*)?",
    re.I,
)
_CATEGORY_NAME = re.compile(
    r"(.*[ _.-])?(country|state|region|county|district|city|town|species|type|kind|category"
    r"|colou?r|brand|job|occupation|element)",
    re.I,
)

# The rows from which a pattern is no longer chance, nor a toy table typed by hand.
_ROWS_FOR_COPY = 6
_ROWS_FOR_CODES = 12
_ROWS_FOR_ANY_RECODING = 100
_ROWS_FOR_COUNT = 12
_ROWS_FOR_SHUFFLED_COUNT = 50
_BAGS_FOR_IDS = 20
_BAGS_FOR_NAMED_IDS = 8  # Where a name or text hints at ids.
_RETURNS_FOR_IDS = 5
_REPEATS_BY_CHANCE = 10  # Where a measure would have so many ties, values without any are ids.
_ROWS_IN_SCATTERED_BAG = 12  # Scattered values that repeat more may well be a category.

_FIRST_ROWS, _SAMPLE = 64, 1024


def check_leaks(
    bags: "Bags",
    labels: NDArray | None,
    *,
    regression: bool = False,
    dropped: Mapping[str, NDArray] | None = None,
    unnamed: Collection[str] = (),
) -> "Bags":
    """Refuse a feature that gives the label away, or that is an id. `bags.kept` are exempt.

    Parameters
    ----------
    bags : Bags
    labels : array with a value for each bag, or None
    regression : bool
        Whether the labels are known to be measurements.
    dropped : dict of arrays, optional
        The columns of a plain table that are no features.
    unnamed : names
        Features that the header left blank.

    Returns
    -------
    Bags
        The same, but with `groups` if a column that is no feature turns out to group the rows.
    """
    if stores.is_in_memory(bags._store):
        _check_counters(bags, unnamed)
    if labels is None:
        return bags
    for name in _suspects(bags).values() if bags.of_rows else ():
        if _BAG_NAME.fullmatch(name):
            raise _unused_ids(name, bags)
    if not (changes := labels[1:] != labels[:-1]).any():
        return bags
    check_copies(bags, labels, regression=regression)
    if stores.is_in_memory(bags._store):
        bags = _check_hidden_units(bags, labels, changes, dropped or {})
    _check_record_ids(bags, labels, regression)
    return bags


def check_copies(bags: "Bags", labels: NDArray, *, regression: bool = False) -> None:
    """Refuse a feature that equals the label of its bag, or that codes it."""
    if bags.n_instances < _ROWS_FOR_COPY or (labels == labels[0]).all():
        return
    names = _suspects(bags)
    columns = np.array(list(names), int)
    if labels.dtype.kind in "biuf":
        for column in _matching(bags, columns, lambda owners: labels[owners, None]):
            raise _refusal(names[column], "a copy of the label")
    if regression or bags.n_features == 1:
        return
    # The first rows of one class rule out nearly every column, before any sorting.
    head = bags.read(0, _FIRST_ROWS)
    head = head[labels[_owners(bags, 0, len(head))] == labels[0]]
    columns = columns[~(np.fmin.reduce(head) < np.fmax.reduce(head))[columns]]
    if not len(columns):
        return
    firsts, codes = _classes(labels)
    if bags.n_instances < max(_ROWS_FOR_CODES, 3 * len(firsts)) or not _are_classes(labels):
        return
    starts = (bags.offsets[np.flatnonzero(codes == code)[:8]] for code in range(len(firsts)))
    by_class = _marked(np.array([np.fmax.reduce(bags.take(rows)) for rows in starts]))
    steps = np.diff(np.sort(by_class, axis=0), axis=0)
    are_codes = (steps == 1).all(axis=0) | (np.abs(by_class) == 1).all(axis=0)
    recodes = (steps > 0).all(axis=0) & (are_codes | (bags.n_instances >= _ROWS_FOR_ANY_RECODING))
    for column in _matching(bags, columns[recodes[columns]], lambda own: by_class[codes[own]]):
        raise _refusal(names[column], "a copy of the label, with one value for each class")


def _check_counters(bags: "Bags", unnamed: Collection[str]) -> None:
    """Refuse a feature that counts the rows. A table's only feature may: it is a plain x axis."""
    if bags.n_instances < 3 or bags.n_features == 1:
        return
    head = np.sort(bags.read(0, _FIRST_ROWS), axis=0)
    whole, distinct = _are_whole(head), (head[1:] != head[:-1]).all(axis=0)
    for column, name in _suspects(bags, whole).items():
        is_unnamed = name in unnamed or _NO_NAME.fullmatch(name)
        is_narrow = head[-1, column] - head[0, column] < bags.n_instances
        may_count = distinct[column] and (is_narrow or _INDEX_NAME.fullmatch(name))
        if may_count and _counts_rows(_values(bags, column), name):
            raise _refusal(name, "just the row number")
        if is_unnamed and _are_whole(_values(bags, column)):  # Also after rows are cut or joined.
            raise _refusal(name, "unnamed and holds whole numbers, as a saved index does")


def _counts_rows(values: NDArray, name: str) -> bool:
    if _MEASURE_NAME.fullmatch(name):  # A row for each day, or each age.
        return False
    is_index = _INDEX_NAME.fullmatch(name) is not None
    from_the_start = len(values) >= _ROWS_FOR_COUNT and values[0] in (0, 1, 2)
    if (is_index or from_the_start) and (np.diff(values) == 1).all():
        return True
    if len(values) < _ROWS_FOR_SHUFFLED_COUNT:
        return False
    if not is_index and (values.min() not in (0, 1) or np.ptp(values) != len(values) - 1):
        return False
    return bool((np.diff(np.sort(values)) >= 1).all())


def _check_record_ids(bags: "Bags", labels: NDArray, regression: bool) -> None:
    """Refuse whole numbers that are called ids, or that number the bags class by class."""
    if len(bags) < _BAGS_FOR_IDS or bags.n_features == 1:
        return
    names = _suspects(bags, _are_whole(bags.read(0, _FIRST_ROWS)))
    if not names:
        return
    some = stores.spread_rows(len(bags), min(len(bags), _SAMPLE))
    few = bags.take(bags.offsets[:-1][:_FIRST_ROWS])
    for column, name in names.items():
        # Ties rule out most measures, and the labels of a sample in their order the rest.
        may_count = not regression and _seldom_tie(few[:, column])
        if may_count:
            sample = _first_values(bags, column, some)
            order = sample.argsort()[: np.count_nonzero(sample == sample)]
            may_count = len(order) > 0 and _are_listed_by_class(labels[some[order]])
        if not (may_count or _RECORD_NAME.fullmatch(name)):
            continue
        values = _first_values(bags, column)
        values = values[known := values == values]
        if known.mean() < 0.8 or not _are_whole(values):
            continue
        if may_count and _count_by_class(values, labels[known], name):
            unit = "row" if bags.of_rows else "bag"
            raise _refusal(name, f"just the {unit}'s number, in data that is listed class by class")
        if _RECORD_NAME.fullmatch(name) and _seldom_tie(values):
            raise _refusal(name, "an id")
        n_values = len(np.unique(values)) if _PERSON_NAME.fullmatch(name) else 0
        if n_values >= max(_BAGS_FOR_IDS, len(values) / REPEATS_FOR_IDS):
            raise _unused_ids(name, bags)


def _seldom_tie(values: NDArray) -> bool:
    return len(np.unique(values, equal_nan=False)) >= 0.9 * len(values)


def _count_by_class(values: NDArray, labels: NDArray, name: str) -> bool:
    """Tell ids that were dealt out to one class after another, from a measure that decides it."""
    ties = np.count_nonzero(np.diff(np.sort(values)) == 0)
    if _MEASURE_NAME.fullmatch(name) or ties > len(values) / 10:
        return False
    in_order = not 0.1 < np.mean(np.diff(values) > 0) < 0.9
    # After a shuffle they show only by having no ties, where a measure would have had many.
    are_dense = not ties and len(values) ** 2 / (2 * np.ptp(values)) >= _REPEATS_BY_CHANCE
    return (in_order or are_dense) and _are_listed_by_class(labels[values.argsort()])


def _are_listed_by_class(labels: NDArray) -> bool:
    """Tell whether the label changes far less often than it would in a shuffled table."""
    n_changes = np.count_nonzero(labels[1:] != labels[:-1])
    if n_changes > len(labels) / 4 or not _are_classes(labels):
        return False
    counts = np.bincount(_classes(labels)[1])
    by_chance = len(labels) - counts @ counts / len(labels)
    return bool(n_changes <= max(len(counts) - 1, by_chance / 5))


def _check_hidden_units(
    bags: "Bags", labels: NDArray, changes: NDArray, dropped: Mapping[str, NDArray]
) -> "Bags":
    """Look for a column that gathers rows into bags, or bags into groups, each of one label."""
    if len(bags) < 2 * _BAGS_FOR_IDS:
        return bags
    units, role = ("rows", "bag") if bags.of_rows else ("bags", "group")
    for name, values, is_text in _possible_ids(bags, changes, dropped):
        verdict = _groups_rows(name, values, is_text, labels, bags.of_rows)
        remedy = f"say so with --{role} {name!r} ({role}=)"
        if verdict and (name in dropped or (name in bags.notes and not bags.of_rows)):
            if bags.groups is None:
                warn(
                    f"Column {name!r} gathers the {units} into sets of one label each. If they are "
                    f"{role}s, {remedy}. Meanwhile each set stays on one side of every split."
                )
                bags = bags._changed(bags._store, groups=np.unique(values, return_inverse=True)[1])
        elif verdict == "surely":
            raise _unused_ids(name, bags)
        elif verdict:
            warn(
                f"Each value of column {name!r} has one label. If it holds {role} ids, the figures "
                f"will be too good: {remedy}. If not, --keep it (keep=)."
            )
    return bags


def _possible_ids(
    bags: "Bags", changes: NDArray, dropped: Mapping[str, NDArray]
) -> Iterator[tuple[str, NDArray, bool]]:
    """Yield the columns that could be ids, with a number for each bag, and whether each is text."""
    starts, ends = bags.offsets[:-1], bags.offsets[1:] - 1
    at = np.flatnonzero(changes)[: 4 * _FIRST_ROWS]
    before = bags.take(starts[at])
    possible = _are_whole(before) & (before != bags.take(starts[at + 1])).all(axis=0)
    possible &= (_marked(before) == _marked(bags.take(ends[at]))).all(axis=0)
    for column, name in _suspects(bags, possible, with_categories=True).items():
        is_text = bool(bags.categories and bags.categories[column])
        if is_text or bags.n_features > 1:
            yield name, _first_values(bags, column), is_text
    notes = {n: own for n, own in bags.notes.items() if bags.of_rows or _UNIT_NAME.fullmatch(n)}
    for name, values in {**notes, **dropped}.items():
        try:
            cells = cells_of(np.asarray(values)[starts], name)
        except MifuzzyError:  # A column of lists was dropped for that reason.
            continue
        is_text = not isinstance(cells, np.ndarray)
        if not isinstance(cells, np.ndarray) or _are_whole(cells):
            values = read_column(cells, name, wanted="category" if is_text else None).values
            yield name, values, is_text


def _groups_rows(name: str, values: NDArray, is_text: bool, labels: NDArray, of_rows: bool) -> str:
    """Return "surely" or "perhaps" if the values look like the ids of bags, and else nothing."""
    for count in (2**14, len(values)):  # A sample rules out most columns of a long table.
        rows = np.arange(0, len(values), max(1, len(values) // count))
        order = rows[np.argsort(values[rows])]
        same, differ = np.diff(values[order]) == 0, labels[order[1:]] != labels[order[:-1]]
        if (same & differ).any():
            return ""
    n_groups = len(values) - np.count_nonzero(same)
    if not _BAGS_FOR_NAMED_IDS <= n_groups <= len(values) / 2:
        return ""
    class_sizes = np.bincount(_classes(labels)[1])
    mixed_by_chance = (1 - class_sizes.max() / len(labels)) * (len(values) - n_groups)
    if mixed_by_chance < 5:  # A class this rare proves nothing.
        return ""
    ids = values[np.append(True, values[1:] != values[:-1])]
    in_runs, steps = len(ids) == n_groups, np.diff(ids)
    if _UNIT_NAME.fullmatch(name):
        return "surely"
    # A fact of each bag, or a plain category, may simply decide the label.
    if not of_rows or _CATEGORY_NAME.fullmatch(name):
        return "perhaps" if is_text else ""
    if in_runs and is_text:
        return "surely" if n_groups >= _BAGS_FOR_IDS else "perhaps"
    if n_groups < _BAGS_FOR_IDS:
        return ""
    # A number that decides the label gives such groups too, but it meets each class about once.
    returns = differ.sum() + 1 - len(class_sizes) >= _RETURNS_FOR_IDS
    if not in_runs:
        is_small = len(values) <= _ROWS_IN_SCATTERED_BAG * n_groups
        return "" if not (is_text or returns) else "surely" if is_small else "perhaps"
    counts = ids[0] in (0, 1) and (steps == 1).all() and not _MEASURE_NAME.fullmatch(name)
    return "surely" if returns or counts or not ((steps > 0).all() or (steps < 0).all()) else ""


def _refusal(name: str, fault: str) -> MifuzzyError:
    return MifuzzyError(
        f"Column {name!r} is {fault}, so a model could lean on it and fail on new data. Leave it "
        f"out with --drop {name!r} (drop=), or accept it with --keep {name!r} (keep=, in "
        "Bags.from_frame or read_bags)."
    )


def _unused_ids(name: str, bags: "Bags") -> MifuzzyError:
    role, others = ("bag", "--group, --keep") if bags.of_rows else ("group", "--keep")
    return MifuzzyError(
        f"Column {name!r} looks like {role} ids. If it holds them, say so with --{role} {name!r} "
        f"({role}=, in Bags.from_frame or read_bags). If not, name it with {others} or --drop."
    )


def _suspects(
    bags: "Bags", among: NDArray | None = None, with_categories: bool = False
) -> dict[int, str]:
    """Return the features that the user has not accepted. `among` are numbers, unless asked."""
    names = bags.feature_names or default_names(bags.n_features)
    columns = range(len(names)) if among is None else np.flatnonzero(among).tolist()
    codes = bags.categories if among is not None and not with_categories else None
    return {c: names[c] for c in columns if names[c] not in bags.kept and not (codes and codes[c])}


def _values(bags: "Bags", column: int) -> NDArray[np.float64]:
    if not bags.streams:
        return bags.instances[:, column].astype(float)
    blocks = stores.blocks(bags.read, bags.n_instances, bags.n_features)
    return np.concatenate([block[:, column].astype(float) for _, block in blocks])


def _first_values(bags: "Bags", column: int, chosen: NDArray | slice = slice(None)) -> NDArray:
    starts = bags.offsets[:-1][chosen]
    firsts = bags.take(starts)[:, column] if bags.streams else bags.instances[starts, column]
    return firsts.astype(float)


def _are_whole(values: NDArray) -> NDArray[np.bool_]:
    """Tell, for each column, whether all that is not empty is a whole number."""
    return ((values == np.floor(values)) | (values != values)).all(axis=0)


def _classes(labels: NDArray) -> tuple[NDArray, NDArray]:
    """Return where each label first stands, and a code for each bag."""
    if labels.dtype == object:  # Mixed types do not sort, and text sorts slowly.
        seen: dict[object, int] = {}
        labels = np.array([seen.setdefault(label, len(seen)) for label in labels.tolist()])
    return np.unique(labels, return_index=True, return_inverse=True)[1:]


def _are_classes(labels: NDArray) -> bool:
    """Tell classes from measurements, which nobody need declare just to read them."""
    are_fractions = labels.dtype.kind == "f" and (labels % 1).any()
    return not are_fractions and 2 * len(set(labels.tolist())) <= len(labels)


def _matching(bags: "Bags", columns: NDArray, expected: Callable[[NDArray], NDArray]) -> NDArray:
    """Return the columns in which every row holds what is `expected` of its bag, but for gaps."""
    n_gaps = np.zeros(bags.n_features, int)
    for start, block in stores.blocks(bags.read, bags.n_instances, bags.n_features, _FIRST_ROWS):
        differs = _marked(block) != expected(_owners(bags, start, start + len(block)))
        n_gaps += differs.sum(axis=0)
        is_copy = ~(differs & (block == block)).any(axis=0) & (n_gaps <= bags.n_instances // 5)
        if not len(columns := columns[is_copy[columns]]):
            break
    return columns


def _marked(block: NDArray) -> NDArray:
    """Make a gap a value: a column of ticks and blanks can copy the label too."""
    return np.where(block == block, block, -1)


def _owners(bags: "Bags", start: int, stop: int) -> NDArray:
    return bags.offsets.searchsorted(np.arange(start, stop), "right") - 1
