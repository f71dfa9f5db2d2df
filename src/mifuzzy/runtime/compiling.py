"""The one policy for compiled code: cached, serial, free of the GIL, and strict about NaN."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NoReturn, cast

import numba

from mifuzzy.errors import MifuzzyError
from mifuzzy.runtime.cache import KernelCache

# These let sums vectorise. The flags left out (nnan, ninf) would delete checks for NaN.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}
# Dividing by zero gives infinity or NaN, as in NumPy.
ARITHMETIC = {"error_model": "numpy", "fastmath": False}

_dispatchers: list[Any] = []  # An entry lives only as long as its dispatcher.


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first call, with IEEE arithmetic unless Numba's `options` say otherwise.

    Kernels that call each other belong in one file: the cache misses edits made in another.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, _refuse_to_interpret)
    options = {"nogil": True, "no_cfunc_wrapper": True, **ARITHMETIC, **options}
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError):  # No cache folder is writable.
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def compile_for(
    function: Callable[..., Any], arguments: Iterable[Any], **options: Any
) -> Callable[..., Any]:
    """Compile a kernel now, for arguments that are each a Numba type or an example.

    The entry that is returned skips Numba's type dispatch, so callers must pass exactly these
    types. The cache knows a kernel by its `__qualname__` and its own file's contents.
    """
    dispatcher: Any = kernel(function, **options)
    if dispatcher is _refuse_to_interpret:
        _refuse_to_interpret()
    _dispatchers.append(dispatcher)
    types = (a if isinstance(a, numba.types.Type) else numba.typeof(a) for a in arguments)
    return cast(Callable[..., Any], dispatcher.compile(tuple(types)))


def reordering_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, letting the compiler reorder sums to vectorise them."""
    return kernel(function, fastmath=_REORDERING)


def reordering_part[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper of reordering kernels. Unmerged, it would round otherwise once cached."""
    return kernel(function, fastmath=_REORDERING, forceinline=True)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that only kernels call, and that is merged into their loops."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True)


def _refuse_to_interpret(*_: Any) -> NoReturn:
    raise MifuzzyError(
        "NUMBA_DISABLE_JIT is set, and without compiled code mifuzzy would be hundreds of times "
        "slower. Unset that environment variable, or set it to 0."
    )
