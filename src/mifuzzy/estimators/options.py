"""The one way to check an estimator's options, and to keep them in a model file.

An estimator lists what each of its options may be::

    _allowed = {"n_rules": ("auto", Whole(1)), "tune": (True, False), "init": (None, FuzzySystem)}

An entry is a value, a type, a `Whole` or a `Number`. Lists are inherited, and the options that
estimators share need none.
"""

import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from mifuzzy.bags import Bags
from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.labels import plain_label
from mifuzzy.runtime.checkpoints import begin_fit


@dataclass(frozen=True)
class Number:
    """Finite numbers from `low` to `high`. With `strict`, the ends themselves are not allowed."""

    low: float = -math.inf
    high: float = math.inf
    strict: bool = False

    _kind: ClassVar[Any] = Real
    _noun = "a number"

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, self._kind) or abs(value) == math.inf:
            return False
        return self.low < value < self.high if self.strict else self.low <= value <= self.high

    def __str__(self) -> str:
        words = ("above", "below") if self.strict else ("of at least", "of at most")
        ends = zip(words, (self.low, self.high), strict=True)
        limits = " and ".join(f"{word} {end}" for word, end in ends if math.isfinite(end))
        return f"{self._noun} {limits}".strip()


class Whole(Number):
    """Whole numbers from `low` to `high`."""

    _kind = Integral
    _noun = "a whole number"


_SHARED: dict[str, tuple] = {
    "random_state": (None, Whole(0), np.random.RandomState, np.random.Generator),
    "n_jobs": (None, Whole(1), Whole(high=-1)),
    "missing": ("keep", "error", "median"),
    "class_weight": (None, "balanced", dict),
    "monotonic_cst": (None, dict, list, tuple, np.ndarray),
    "warm_start": (True, False),
}


def check_option(name: str, value: Any, allowed: tuple) -> None:
    """Refuse a value that no entry of `allowed` admits, naming the nearest choice."""
    if any(_admits(entry, value) for entry in allowed):
        return
    *others, last = map(_describe, allowed)
    choices = f"{', '.join(others)} or {last}" if others else last
    words = [entry for entry in allowed if isinstance(entry, str)]
    hint = suggest(value, words) if isinstance(value, str) else ""
    raise MifuzzyError(f"{name} must be {choices}, not {value!r:.80}.{hint}")


def check_options(estimator: Any) -> None:
    """Check every option of an estimator against the `_allowed` of its class and its bases."""
    allowed = _allowed(estimator)
    for name, value in estimator.get_params(deep=False).items():
        if name in allowed:
            check_option(name, value, allowed[name])
        if name == "monotonic_cst" and value is not None:
            for key, direction in value.items() if isinstance(value, dict) else enumerate(value):
                check_option(f"{name}[{key!r}]", direction, (-1, 0, 1))


def draw_seed(random_state: Any) -> int:
    """Return the seed of one fit. None gives a fresh one, and leaves NumPy's global state alone."""
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, Integral):
        return int(random_state)
    return int.from_bytes(random_state.bytes(4), "little")


def record_options(estimator: Any) -> dict[str, Any]:
    """Return the options that a model file can hold, as plain values."""
    recorded: dict[str, Any] = {}
    for name, value in estimator.get_params(deep=False).items():
        if isinstance(value, str | Real | np.bool_):
            recorded[name] = plain_label(value)
        elif isinstance(value, dict) and _are_plain([*value, *value.values()]):
            # As pairs, since keys in a file could only be text.
            recorded[name] = [list(map(plain_label, pair)) for pair in value.items()]
        elif isinstance(value, list | tuple | np.ndarray) and _are_plain(value):
            recorded[name] = [plain_label(item) for item in value]
    return recorded


def begin_checkpoint(estimator: Any, bags: Bags, *given: Any) -> None:
    """Tie any checkpoint to the bags, the options that decide the result, and all else `given`."""
    options = sorted({**record_options(estimator), "n_jobs": None}.items())
    begin_fit(bags, estimator.n_jobs, type(estimator).__name__, options, *given)


def restore_options(estimator: Any, recorded: Mapping[str, Any]) -> None:
    """Set and check the options that `record_options` returned, or that a person has edited."""
    known, allowed = estimator.get_params(deep=False), _allowed(estimator)
    for name, value in recorded.items():
        if name not in known:
            raise MifuzzyError(
                f"{type(estimator).__name__} has no option {name!r}.{suggest(name, known)}"
            )
        setattr(estimator, name, _paired(value) if dict in allowed.get(name, ()) else value)
    check_options(estimator)


def _allowed(estimator: Any) -> dict[str, tuple]:
    allowed = dict(_SHARED)
    for base in reversed(type(estimator).__mro__):
        allowed.update(vars(base).get("_allowed", {}))
    return allowed


def _are_plain(values: Any) -> bool:
    return all(isinstance(value, str | Real | np.bool_) for value in values)


def _paired(value: Any) -> Any:
    try:
        return dict(value)
    except (
        TypeError,
        ValueError,
    ):  # "balanced", a list of numbers, or something for the check to refuse.
        return value


def _admits(entry: Any, value: Any) -> bool:
    if isinstance(entry, Number):
        return value in entry
    if isinstance(entry, type):
        return isinstance(value, entry)
    plain = value.item() if isinstance(value, np.generic) else value
    return isinstance(plain, Real if type(entry) is int else type(entry)) and plain == entry


def _describe(entry: Any) -> str:
    if isinstance(entry, type):
        return "an array" if entry is np.ndarray else f"a {entry.__name__}"
    return str(entry) if isinstance(entry, Number) else repr(entry)
