"""The one policy for compiled code: cached, serial, free of the GIL, and strict about NaN."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# These let sums vectorise. The flags left out (nnan, ninf) would delete checks for NaN.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}
# Dividing by zero gives infinity or NaN, as in NumPy.
ARITHMETIC = {"error_model": "numpy", "fastmath": False}


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first call, with IEEE arithmetic unless Numba's `options` say otherwise.

    Kernels that call each other belong in one file: the cache misses edits made in another.
    """
    options = {"nogil": True, "no_cfunc_wrapper": True, **ARITHMETIC, **options}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**options)(function))


def reordering_kernel(function: Function) -> Function:
    """Compile on first call, letting the compiler reorder sums to vectorise them."""
    return kernel(function, fastmath=_REORDERING)


def reordering_part(function: Function) -> Function:
    """Compile a helper of reordering kernels. Unmerged, it would round otherwise once cached."""
    return kernel(function, fastmath=_REORDERING, forceinline=True)


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, and that is merged into their loops."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True)
