"""How the engine's kernels are assembled from parts, and the arithmetic that they share.

A system runs one small kernel, put together from just the parts that its rules need. Parts work
on a tile: a 2-D array with a row for each input, rule and intermediate value, and a lane (column)
for each of the first `n` instances in hand. Loops over lanes are what the compiler vectorises.
"""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

from mifuzzy.logic import formulas
from mifuzzy.logic.norms import T_CONORMS, T_NORMS
from mifuzzy.runtime.compiling import ARITHMETIC, compile_for

# Without reference counts, arrays cost next to nothing to pass. Parts cannot allocate.
_PART_OPTIONS = {"_nrt": False, **ARITHMETIC}

ANY_MATRIX = numba.types.Array(numba.float64, 2, "A", readonly=True)
MATRIX = numba.float64[:, ::1]
OFFSETS = numba.int64[::1]
POSITIONS = numba.int64[:, ::1]

NORMS = [*T_NORMS.values(), *T_CONORMS.values()]
MIN, PRODUCT, LUKASIEWICZ, EINSTEIN_PRODUCT, HAMACHER_PRODUCT, DRASTIC_PRODUCT = range(6)
MAX, ALGEBRAIC_SUM, BOUNDED_SUM, EINSTEIN_SUM, HAMACHER_SUM, DRASTIC_SUM, SUM = range(6, 13)
T_NORM_CODES = {name: NORMS.index(norm) for name, norm in T_NORMS.items()}
T_CONORM_CODES = {name: NORMS.index(norm) for name, norm in T_CONORMS.items()} | {"sum": SUM}

# Below this logarithm every norm scales with its arguments, so they can be raised to it first.
SMALL_LOG = -300.0
# A strength below this has lost digits to underflow, and is worked out again in logarithms.
FAINT = 1e-280

_TILE_SIZE = 2**15  # Floats, which is well inside a core's own cache.
_MOST_LANES = 256


def part[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that kernels call. It is compiled into them, and cached with them."""
    return cast(Function, register_jitable(**_PART_OPTIONS)(function))


def inlined_part[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a part that must be merged into its caller's loops."""
    return cast(Function, register_jitable(forceinline=True, **_PART_OPTIONS)(function))


def assemble(
    function: Callable[..., Any], arguments: list[Any], *parts: Any, **options: Any
) -> Callable[..., Any]:
    """Compile a kernel for arguments, each a Numba type or an example, and return its entry.

    The entry skips Numba's type dispatch, so callers must pass exactly these types.
    """
    names = [function.__name__, *(each.__name__ for each in parts), _stamp()]
    function.__qualname__ = "-".join(names)
    return compile_for(function, arguments, **_PART_OPTIONS | options)


@cache
def _stamp() -> str:
    """Numba's cache goes by name, and would miss both the choice of parts and edits to them."""
    sources = [*Path(__file__).parent.rglob("*.py"), Path(formulas.__file__)]
    return f"{sum(zlib.crc32(source.read_bytes()) for source in sources) % 2**32:x}"


def new_tile(n_rows: int, n_instances: int) -> np.ndarray:
    """Return an empty tile with as many lanes as suit the cache."""
    lanes = min(max(_TILE_SIZE // max(n_rows, 1) // 32 * 32, 32), _MOST_LANES)
    # Rows a power of two apart would compete for the same few lines of the cache.
    width = min(lanes + 8, n_instances)
    memory = np.empty(n_rows * width + 8)
    start = -memory.ctypes.data // 8 % 8  # No vector should straddle two lines either.
    return memory[start : start + n_rows * width].reshape(n_rows, width)


@inlined_part
def lanes_of(tile: Any) -> int:
    """Return how many of a tile's lanes to fill at a time."""
    width = tile.shape[1]
    return width - 8 if width > 32 and width % 32 == 8 else width


@inlined_part
def load(instances: Any, first: int, tile: Any, n: int) -> None:
    """Copy `n` instances, from row `first` on, into the top rows of a tile."""
    for column in range(instances.shape[1]):
        for lane in range(n):
            tile[column, lane] = instances[np.uint64(first + lane), column]


def reading_of(dtype: np.dtype) -> tuple[Callable[[Any], Any], Any, Any]:
    """Return the part that reads a stored float, the type stored, and the type that is read."""
    if dtype == np.float16:
        return _from_half, numba.uint16, numba.float32
    return _unchanged, numba.from_dtype(dtype), numba.from_dtype(dtype)


@inlined_part
def _unchanged(value: float) -> float:
    return value


@inlined_part
def _from_half(bits: Any) -> Any:
    """Return the value of a half-precision float, which Numba knows only as 16 bits."""
    moved = np.uint32(((bits & 0x8000) << 16) | ((bits & 0x7FFF) << 13)).view(np.float32)
    return np.float32(np.nan) if bits & 0x7C00 == 0x7C00 else moved * np.float32(2.0**112)


@inlined_part
def look_up(tables: Any, first: int, count: float, code: float) -> float:
    """Return a code's truth in a `Variable.table_of`. One that is not of `count` is unseen."""
    return tables[np.uint64(first + (np.int64(code) + 1 if 0 <= code < count else 0))]


@inlined_part
def decay(exponent: float) -> float:
    """Return `exp` of a number up to 0, to the last digit or so. Unlike `exp`, it vectorises."""
    x = exponent if exponent > -708.0 else -708.0
    halvings = np.floor(x * 1.4426950408889634 + 0.5)
    r = (x - halvings * 0.6931471803691238) - halvings * 1.9082149292705877e-10
    r2 = r * r
    r4 = r2 * r2
    low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600)
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    power_of_two = np.int64((np.int64(halvings) + 1023) << 52).view(np.float64)
    return series * power_of_two if exponent > -708.0 else 0.0  # type: ignore[return-value]


@inlined_part
def join(norm: int, a: float, b: float) -> float:
    """Apply the T-norm, T-conorm or sum that has the code `norm`."""
    if norm == MIN:
        return min(a, b)
    if norm == MAX:
        return max(a, b)
    if norm == PRODUCT:
        return a * b
    if norm == SUM:
        return a + b
    return _join_otherwise(norm, a, b)


@part
def _join_otherwise(norm: int, a: float, b: float) -> float:
    if norm == ALGEBRAIC_SUM:
        return formulas.algebraic_sum(a, b)
    if norm == LUKASIEWICZ:
        return formulas.lukasiewicz(a, b)
    if norm == BOUNDED_SUM:
        return formulas.bounded_sum(a, b)
    if norm == EINSTEIN_PRODUCT:
        return formulas.einstein_product(a, b)
    if norm == EINSTEIN_SUM:
        return formulas.einstein_sum(a, b)
    if norm == HAMACHER_PRODUCT:
        return formulas.hamacher_product(a, b)
    if norm == HAMACHER_SUM:
        return formulas.hamacher_sum(a, b)
    if norm == DRASTIC_PRODUCT:
        return formulas.drastic_product(a, b)
    return formulas.drastic_sum(a, b)


for _, formula in inspect.getmembers(formulas, inspect.isfunction):
    inlined_part(formula)
