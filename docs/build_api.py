"""Write api.md from the docstrings. `make docs` runs this, and a test checks that it has been run.

Only the package's own text is used, so the page is the same with any Python or scikit-learn.
"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any

import mifuzzy

# A name goes under the topic that lists its module, or else its package, and in that order.
TOPICS = {
    "Bags and files": ["bags", "files.data.reading", "files"],
    "Rule learners": [
        "estimators.auto",
        "estimators.mi_mamdani",
        "estimators.neuro_fuzzy",
        "estimators.fcmi",
        "estimators.rule_classifier",
        "estimators.per_instance",
    ],
    "Clustering and neighbours": ["estimators.cmeans", "estimators", "clustering"],
    "Systems and reasoning": ["inference.system", "inference", "tuning"],
    "Variables and rules": ["logic.variables", "logic.rules", "logic.terms", "logic"],
    "Fuzzy sets": ["logic.algebra", "logic.sets", "logic.norms"],
    "Evaluation": ["evaluation.cross_validation", "evaluation"],
    "Pictures and the report": ["plot", "report"],
    "Data to try": ["datasets"],
    "Clusters of machines": ["distributed"],
    "Progress": ["runtime"],
    "Errors": ["errors"],
}
INTRODUCTION = """# API reference

Every name is an attribute of `mifuzzy`. Estimators also have scikit-learn's `get_params`,
`set_params`, `score` and the like. The examples assume `from mifuzzy import *` and
`import numpy as np`. `make docs` builds this page from the docstrings."""

_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ITEM = re.compile(r"^- `(.*?)`", re.MULTILINE)
_PROSE_SECTIONS = {"Notes", "References"}
# Methods that the package's layers call on each other, and users do not.
_PLUMBING = {"restore", "of", "steps", "knots", "part", "thinned", "deciding", "n_unshown"}
_PLUMBING |= {"over", "crisp", "codes", "options", "table_of", "set_of", "holds_if_empty"}
_PLUMBING |= {"narrowed", "unchecked", "formula_inputs", "has_categories", "implied_sets"}
_PLUMBING |= {"operators", "idle_operators"}


def page() -> str:
    """Return the whole reference as Markdown."""
    homes = [home for listed in TOPICS.values() for home in listed]
    names = sorted(public_names(mifuzzy), key=lambda pair: _place(pair[1], homes))
    index, entries, described = ["| Topic | Names |", "|---|---|"], [], {}
    for topic, listed in TOPICS.items():
        own = [pair for pair in names if homes[_place(pair[1], homes)[0]] in listed]
        index.append(f"| {topic} | {', '.join(_link(name) for name, _ in own)} |")
        entries.append(f"## {topic}")
        for name, thing in own:
            entries.append(f"### {name}")
            if described.setdefault(thing, name) != name:
                entries.append(f"The same as {_link(described[thing])}.")
                continue
            entries.append(_without_repeats(_describe(name, thing), name, described))
            entries += _members(name, thing, described)
    return "\n\n".join([INTRODUCTION, "\n".join(index), *entries]) + "\n"


def public_names(module: ModuleType, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each public class and function, with its name below `mifuzzy`."""
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.ismodule(thing):
            yield from public_names(thing, f"{name}.")
        elif callable(thing):
            yield prefix + name, thing


def _place(thing: Any, homes: list[str]) -> tuple[int, str, int]:
    """Order by topic, and then as in the source."""
    module = thing.__module__.removeprefix("mifuzzy.")
    home = module if module in homes else module.partition(".")[0]
    return homes.index(home), module, list(vars(inspect.getmodule(thing))).index(thing.__name__)


def _members(name: str, thing: Any, described: dict[Any, str]) -> Iterator[str]:
    """Describe a class's methods and properties. One that classes share is described once."""
    members: dict[str, Any] = {}
    for base in reversed(getattr(thing, "__mro__", ())):
        members |= {key: member for key, member in vars(base).items() if _is_listed(key, member)}
    shared: dict[str, list[str]] = {}
    for key, member in members.items():
        function = _function(member)
        if described.setdefault(function, name) != name:
            shared.setdefault(described[function], []).append(f"`{key}`")
        elif isinstance(member, property | cached_property):
            yield f"**`.{key}`**: {_markdown(function.__doc__)}"
        else:
            call = _signature(function, bound=not isinstance(member, staticmethod))
            yield f"**`.{key}{call}`**: {_markdown(function.__doc__)}"
    if not inspect.isclass(thing) or not issubclass(thing, mifuzzy.FuzzySet):  # Sets share all.
        for owner, keys in shared.items():
            yield f"As for {_link(owner)}: {', '.join(keys)}."


def _without_repeats(text: str, name: str, described: dict[Any, str]) -> str:
    """Refer to an earlier entry for each run of options that it describes in the same words."""

    def owner(line: str) -> str:
        is_long_item = _ITEM.match(line) and len(line.split()) > 10
        return described.setdefault(line, name) if is_long_item else name

    lines: list[str] = []
    for first, run in groupby(text.split("\n"), owner):
        if first == name:
            lines += run
        else:
            options = ", ".join(_ITEM.findall("\n".join(run)))
            lines.append(f"- `{options}`: As for {_link(first)}.")
    return "\n".join(lines)


def _is_listed(key: str, member: Any) -> bool:
    function = _function(member)
    return (
        (key == "__call__" or not key.startswith("_"))
        and key not in _PLUMBING
        and inspect.isfunction(function)
        and function.__module__.startswith("mifuzzy.")
        and bool(function.__doc__)
    )


def _function(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    return inspect.unwrap(member.func if isinstance(member, cached_property) else member)


def _describe(name: str, thing: Any) -> str:
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    if is_error or inspect.isabstract(thing):
        return _markdown(thing.__doc__)
    return f"`{name}{_signature(thing)}`\n\n{_markdown(thing.__doc__)}"


def _signature(function: Any, bound: bool = False) -> str:
    """Leave out the annotations: the docstrings give the types in words."""
    parameters = list(inspect.signature(function).parameters.values())[bound:]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return str(bare).replace("<factory>", "...")


def _markdown(docstring: str) -> str:
    """Turn numpydoc's sections into lists."""
    opening, *rest = _SECTION.split(inspect.cleandoc(docstring).replace("``", "`"))
    parts = [opening.strip()]
    for title, body in zip(rest[::2], map(str.strip, rest[1::2]), strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{body}\n```")
        elif title in _PROSE_SECTIONS:
            parts.append(body)
        else:
            entries = re.split(r"\n+(?=\S)", body)
            parts.append("\n".join([f"*{title}*", *map(_list_item, entries)]))
    return "\n\n".join(parts)


def _list_item(entry: str) -> str:
    head, _, text = entry.partition("\n")
    name, colon, kind = head.partition(" : ")
    label = f"`{name}` ({kind})" if colon else re.sub(r"^[\w*]+(, \w+)*$", r"`\g<0>`", name)
    text = " ".join(text.split())
    return f"- {label}: {text}" if text else f"- {label}"


def _link(name: str) -> str:
    return f"[{name}](#{name.lower().replace('.', '')})"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8", newline="\n")
