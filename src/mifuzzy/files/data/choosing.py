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
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.table import Table, position_name

_POSITION = re.compile(r"-?[0-9]+")


@dataclass
class Choice:
    """Positions in a table."""

    roles: dict[str, int] = field(default_factory=dict)  # bag, label, group, instance, truth.
    coordinates: list[int] = field(default_factory=list)
    features: list[int] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # Positions among the features.
    left_out: dict[str, str] = field(default_factory=dict)


def find(table: Table, given: Columns, option: str) -> list[int]:
    """Find columns by name or position. Text that names none may be a position, or a list."""
    known = set(map(folded, table.names)) if listed(given) else set()
    wanted: list[Column] = []
    for column in listed(given):
        if not isinstance(column, str) or folded(column) in known:
            wanted.append(column)
        else:
            parts = [part.strip() for part in column.split(",")]
            wanted += [int(p) if _POSITION.fullmatch(p) and p not in known else p for p in parts]
    try:
        return find_columns(wanted, table.names, table.source)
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
    choice = Choice(_roles(table, options), find(table, options.coordinates, "coordinates"))
    kept = find(table, options.keep, "keep")
    dropped = find(table, options.drop, "drop")
    for role in ("bag", "label"):
        if role in choice.roles and choice.roles[role] in dropped:
            if getattr(options, role) is not None:
                raise MifuzzyError(f"--drop names the column that --{role} needs.")
            del choice.roles[role]
    choice.left_out = {table.names[column]: "empty" for column in table.spacers}
    choice.left_out |= {table.names[column]: "dropped" for column in dropped}
    used = {*choice.roles.values(), *dropped, *table.spacers, *set(choice.coordinates) - set(kept)}
    if "label" in table.roles:
        used.add(table.roles["label"])
    if options.labels is not None and is_name_in(table, options.label):
        used.update(twin := find(table, options.label, "label"))
        choice.left_out[table.names[twin[0]]] = "the labels come from their own table"
    free = [column for column in range(len(table.names)) if column not in used]
    if options.features is None:
        choice.features, choice.feature_names = free, [table.names[column] for column in free]
        check_distinct(choice.feature_names, table.source)
    else:
        choice.feature_names = list(options.features)
        choice.features = _model_inputs(table, choice.feature_names, free, options.bag)
        unused = set(free) - set(choice.features)
        choice.left_out |= {table.names[i]: "not an input of the model" for i in sorted(unused)}
    choice.kept = [i for i, column in enumerate(choice.features) if column in kept]
    if not choice.features:
        raise MifuzzyError(f"No column of {table.source} is left to be a feature.")
    return choice


def _roles(table: Table, options: ReadOptions) -> dict[str, int]:
    roles = dict(table.roles)
    given = {role: getattr(options, role) for role in ("bag", "label", "group", "instance")}
    if options.labels is not None or not options.wants_labels:
        roles.pop("label", None)
        given["label"] = None
    if options.labels is not None and not is_name_in(table, options.group):
        given["group"] = None
    if isinstance(options.truth, str | int) and has_column(table, options.truth):
        given["truth"] = options.truth
    for role, column in given.items():
        # A file that describes itself knows its bags, whatever a model calls them.
        spare = (role == "bag" and options.bag_optional) or (
            role in table.roles and (role == "bag" or not table.named)
        )
        if column is not None and (has_column(table, column) or not spare):
            roles[role] = find_one(table, column, role)
    if "bag" in roles and roles["bag"] == roles.get("label"):
        raise MifuzzyError(
            f"The column {table.names[roles['bag']]!r} cannot be both bag and label."
        )
    return roles


def _model_inputs(
    table: Table, inputs: list[str], free: list[int], bag: Column | None
) -> list[int]:
    """Match by name, or in order where the table or the model has no names of its own."""
    made_up = [position_name(column) for column in range(len(table.names) + len(inputs))]
    nameless = not table.named or inputs == default_names(len(inputs)) or set(inputs) <= {*made_up}
    known = set(map(folded, table.names))
    if nameless and not all(folded(name) in known for name in inputs):
        if bag in made_up:
            raise MifuzzyError(
                f"The columns of {table.source} are not where they were in the model's own data, "
                "which had no header. Give the position of the bag ids with --bag."
            )
        if len(free) == len(inputs):
            return free
        raise MifuzzyError(
            f"The model has {len(inputs)} inputs, but {table.source} has {len(free)} columns for "
            "them, and they cannot be matched by name. Leave out the others with --drop."
        )
    wanted = set(map(folded, inputs))
    check_distinct([name for name in table.names if folded(name) in wanted], table.source)
    return find_columns(inputs, table.names, table.source)
