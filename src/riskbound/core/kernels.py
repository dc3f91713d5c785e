"""Compile a kernel on first use, and keep the machine code for later runs."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit`, free of the GIL. The cache lies beside the source, or else in the user's cache."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # Neither place is writable, so each run compiles.
            return njit(nogil=True, **options)(function)

    return compiled
