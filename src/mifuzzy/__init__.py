"""Readable fuzzy rules learned from data labelled by the bag, and the classic fuzzy toolbox."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mifuzzy.bags import Bags as Bags
    from mifuzzy.estimators.per_instance import PerInstance as PerInstance

__version__ = "0.1.0"

# Public names by the module that defines them. Each loads on first use, to keep start-up short.
_EXPORTS = {
    "bags": ["Bags"],
    "errors": ["MifuzzyError", "MifuzzyWarning"],
    "estimators.per_instance": ["PerInstance"],
}
_SUBPACKAGES = ["datasets", "distributed", "evaluation", "plot", "report"]
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"mifuzzy.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'mifuzzy' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mifuzzy.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBPACKAGES])
