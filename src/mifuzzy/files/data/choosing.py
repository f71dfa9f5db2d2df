"""Which column of a table plays which part."""

import re
from dataclasses import dataclass, field

from mifuzzy.bags.columns import (
    Column,
    Columns,
    check_distinct,
    default_names,
    find_columns,
    folded,
    listed,
)
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.table import Table, position_name

_POSITION = re.compile(r"-?[0-9]+")
_MADE_UP = re.compile(r"x[0-9]+")


@dataclass
class Choice:
    """Positions in a table."""

    roles: dict[str, int]  # bag, label, group, instance, picture, truth.
    coordinates: list[int]
    dropped: list[int]
    kept: list[int]
    features: list[int] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    wanted: dict[int, str] = field(
        default_factory=dict
    )  # "number" or "category", where it is said.
    spare: list[int] = field(default_factory=list)  # No features, but their text may be shown.
    elsewhere: list[str] = field(default_factory=list)  # Features to take from the label table.
    embedded: list[str] | None = None  # A model's names for the columns of the embeddings.
    left_out: dict[str, str] = field(default_factory=dict)


def split(table: Table, given: Columns) -> list[Column]:
    """List columns. Text that names none may be a position, or a list."""
    known = set(map(folded, table.names)) if listed(given) else set()
    wanted: list[Column] = []
    for column in listed(given):
        if not isinstance(column, str) or folded(column) in known:
            wanted.append(column)
        else:
            parts = [part.strip() for part in column.split(",")]
            wanted += [int(p) if _POSITION.fullmatch(p) and p not in known else p for p in parts]
    return wanted


def find(table: Table, given: Columns, option: str) -> list[int]:
    """Find columns by name or position."""
    try:
        return find_columns(split(table, given), table.names, table.source)
    except MifuzzyError as error:
        how = "by name" if table.named else "by its position from 0, as there is no header"
        raise MifuzzyError(f"{error} Give --{option} a column {how}.") from None


def find_one(table: Table, given: Column, option: str) -> int:
    """Find a column that must be the only one of its name."""
    found = find(table, given, option)
    if len(found) != 1:
        raise MifuzzyError(f"--{option} takes one column, not {given!r}.")
    if isinstance(given, str) and not _POSITION.fullmatch(given):
        check_distinct(
            [name for name in table.names if name == table.names[found[0]]], table.source
        )
    return found[0]


def has_column(table: Table, given: Column | None) -> bool:
    """Tell whether `given` is a name in the table, or a position."""
    if not isinstance(given, str):
        return given is not None
    return bool(_POSITION.fullmatch(given)) or folded(given) in map(folded, table.names)


def is_name_in(table: Table, given: Column | None) -> bool:
    """Tell whether `given` is a name in the table."""
    return isinstance(given, str) and folded(given) in map(folded, table.names)


def choose_columns(table: Table, options: ReadOptions) -> Choice:
    """Give each column its part: one that the options or the file name, or else a feature."""
    elsewhere = _elsewhere(table, options)

    def here(option: str) -> list[int]:
        given = split(table, getattr(options, option))
        return find(table, [column for column in given if column not in elsewhere], option)

    choice = Choice(_roles(table, options), here("coordinates"), here("drop"), here("keep"))
    choice.elsewhere = elsewhere
    choice.wanted = {i: kind for i, kind in table.declared.items() if kind == "number"}
    choice.wanted |= dict.fromkeys(here("categorical"), "category")
    free = _free_columns(table, choice, options)
    if options.features is not None:
        _choose_inputs(table, choice, free, options)
    else:
        choice.features = [i for i in free if options.embeddings is None or i in choice.kept]
        choice.feature_names = [table.names[column] for column in choice.features]
        check_distinct(choice.feature_names, table.source)
    for column in sorted(set(free) - set(choice.features)):
        name = table.names[column]
        why = "not an input of the model" if options.features else "the embeddings are the features"
        is_input = name in (options.features or ())
        choice.left_out[name] = "no rule uses it" if is_input else why
        choice.spare += [] if is_input else [column]
    if not choice.features and options.embeddings is None and not (elsewhere and options.features):
        raise MifuzzyError(f"No column of {table.source} is left to be a feature.")
    return choice


def _elsewhere(table: Table, options: ReadOptions) -> list[str]:
    """Return the features that were asked for by name, and can only be in a table of labels."""
    if options.labels is None and options.slides is None:
        return []
    asked = split(table, options.keep) if options.features is None else options.needed
    known = set(map(folded, table.names))
    absent = [name for name in asked if isinstance(name, str) and folded(name) not in known]
    absent = [name for name in absent if not _is_position(name)]
    features = options.features or ()
    is_array = not table.named or options.embeddings is not None
    by_position = is_array and features and not any(map(_is_position, features))
    return [] if by_position else absent


def _is_position(name: str) -> bool:
    return _MADE_UP.fullmatch(name.replace("column", "x")) is not None


def _free_columns(table: Table, choice: Choice, options: ReadOptions) -> list[int]:
    """Return the columns that could be features, and note why others are left out."""
    for role in ("bag", "label"):
        if choice.roles.get(role) in choice.dropped:
            if getattr(options, role) is not None and not getattr(options, f"{role}_optional"):
                raise MifuzzyError(f"--drop names the column that --{role} needs.")
            del choice.roles[role]
    for role in ("bag", "instance"):  # The reader took it for a name, and the caller knows better.
        if choice.roles.get(role) in choice.kept and getattr(options, role) is None:
            del choice.roles[role]
    reasons = dict.fromkeys(table.spacers, "empty")
    if "label" in table.roles:
        reasons[table.roles["label"]] = "a label"
    reasons |= table.set_aside
    if options.labels is not None and is_name_in(table, options.label):
        reasons[find(table, options.label, "label")[0]] = "the labels come from their own table"
    inputs = {*map(folded, options.needed)} if reasons else ()
    reasons = {i: why for i, why in reasons.items() if folded(table.names[i]) not in inputs}
    reasons = {i: why for i, why in reasons.items() if i not in choice.kept}
    reasons |= dict.fromkeys(choice.dropped, "dropped")
    used = {*choice.roles.values(), *set(choice.coordinates) - set(choice.kept)}
    choice.left_out = {table.names[i]: why for i, why in reasons.items() if i not in used}
    return [i for i in range(len(table.names)) if i not in used and i not in reasons]


def _roles(table: Table, options: ReadOptions) -> dict[str, int]:
    roles = dict(table.roles)
    given = {
        role: getattr(options, role) for role in ("bag", "label", "group", "instance", "picture")
    }
    if options.labels is not None or not options.wants_labels:
        roles.pop("label", None)
        given["label"] = None
    if (options.labels or options.slides) and not is_name_in(table, options.group):
        given["group"] = None
    if isinstance(options.truth, str | int) and has_column(table, options.truth):
        given["truth"] = options.truth
    for role, column in given.items():
        is_optional = getattr(options, f"{role}_optional", False) and not has_column(table, column)
        if column is not None and not is_optional and role not in table.settled:
            roles[role] = find_one(table, column, role)
    if "bag" in roles and roles["bag"] == roles.get("label"):
        raise MifuzzyError(
            f"The column {table.names[roles['bag']]!r} cannot be both bag and label."
        )
    return roles


def _choose_inputs(table: Table, choice: Choice, free: list[int], options: ReadOptions) -> None:
    """Match a model's inputs by name, or in order where the table or the model has no names."""
    inputs = [name for name in options.features or () if name not in choice.elsewhere]
    known, needed = set(map(folded, table.names)), set(options.needed)
    if options.embeddings is not None:
        choice.embedded = [name for name in inputs if _MADE_UP.fullmatch(name)]
        choice.embedded = choice.embedded or [name for name in inputs if folded(name) not in known]
        inputs = [name for name in inputs if name not in choice.embedded]
    choice.feature_names = [name for name in inputs if name in needed]
    made_up = {position_name(column) for column in range(len(table.names) + len(inputs))}
    are_positions = set(inputs) <= made_up or inputs == default_names(len(inputs))
    # Names that are mere positions show that nothing has moved only if all of them are there.
    required = [n for n in inputs if n in needed or _is_position(n)]
    if (are_positions or not table.named) and not known >= {*map(folded, required)}:
        in_order = _in_order(table, inputs, free, options.bag in made_up)
        choice.features = [i for i, name in zip(in_order, inputs, strict=True) if name in needed]
        free[:] = choice.features
    else:
        wanted = set(map(folded, choice.feature_names))
        check_distinct([name for name in table.names if folded(name) in wanted], table.source)
        try:
            choice.features = find_columns(choice.feature_names, table.names, table.source)
        except MifuzzyError as error:
            raise MifuzzyError(
                f"{error} If an input has another name there, say so with --rename COLUMN=INPUT "
                "(rename=). If it is in a table of labels, give that with --labels."
            ) from None
    if dropped := [table.names[column] for column in choice.features if column in choice.dropped]:
        raise MifuzzyError(f"--drop names {first_few(dropped)}, which the model uses.")
    if options.kinds:
        kinds = map(options.kinds.__getitem__, choice.feature_names)
        choice.wanted = dict(zip(choice.features, kinds, strict=True))


def _in_order(table: Table, inputs: list[str], free: list[int], bag_is_position: bool) -> list[int]:
    if bag_is_position:
        raise MifuzzyError(
            f"The columns of {table.source} are not where they were in the model's own data, "
            "which had no header. Give the position of the bag ids with --bag."
        )
    if len(free) != len(inputs):
        raise MifuzzyError(
            f"The model has {len(inputs)} inputs, but {table.source} has {len(free)} columns for "
            f"them, and {first_few(inputs, 3)} cannot be matched by name. Leave out other columns "
            "with --drop, or give what the model was fitted with: --embeddings or --labels."
        )
    return list(free)
