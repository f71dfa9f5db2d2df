"""The one policy for compiled code: cached, serial, free of the GIL, and strict about NaN."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# These let sums vectorise. The flags left out (nnan, ninf) would delete checks for NaN.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}


def _compile(function: Function, **options: Any) -> Function:
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile on first call, with IEEE arithmetic.

    Kernels that call each other belong in one file: the cache misses edits made in another.
    """
    return _compile(function, fastmath=False)


def reordering_kernel(function: Function) -> Function:
    """Compile on first call, letting the compiler reorder sums to vectorise them."""
    return _compile(function, fastmath=_REORDERING)


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, and that is merged into their loops."""
    return _compile(function, fastmath=False, forceinline=True, no_cpython_wrapper=True)
