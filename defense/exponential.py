"""Exact decisions about an exponential variable, without ever rounding the variable itself.

E = -ln U, where U is uniform on (0, 1). The first b binary digits of U, its *prefix*, confine E to
an interval. A monotone function of E that has the same value at both ends has that value at E,
whatever the later digits are; if the ends differ, more digits are drawn. Rounding only widens the
interval, so it costs time and never changes a probability.
"""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from functools import cache

import numpy as np

from defense.randomness import random_words

# Over 250 units in the last place: covers NumPy's logarithm and the callers' few operations.
_MARGIN = 2.0**-44


def bounds(prefixes: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """A number below E and one above it, for each prefix of at most 53 bits."""
    step = 2.0**-bits
    start = prefixes * step
    with np.errstate(divide="ignore"):
        low, high = np.log(start + step), np.log(start)
    return low * (_MARGIN - 1) - _MARGIN, high * (-_MARGIN - 1) + _MARGIN


@cache
def all_bounds(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The `bounds` of every prefix of this length, as tables to look up."""
    return bounds(np.arange(2**bits), bits)


def settle(
    function: Callable[[Decimal], int], prefix: int, bits: int, rng: np.random.Generator | None
) -> int:
    """The value at E of a monotone step function, drawing as many more digits as that takes.

    `function` runs in a decimal context whose rounding is far below the interval's padding.
    """
    while True:
        prefix = prefix << 64 | int(random_words(1, "<u8", rng)[0])
        bits += 64
        if prefix == 0:
            continue
        with localcontext(Context(prec=bits // 3 + 20)):
            step = Decimal(2) ** -bits
            value = function(-((prefix + 1) * step).ln() - step)
            if value == function(-(prefix * step).ln() + step):
                return value
