"""How this package's inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """It is cached on disk, lets other threads run, and may add in any order, so as to use SIMD."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz"})(
        function
    )
