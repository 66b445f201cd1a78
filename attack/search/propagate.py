"""Bound propagation: in an equation, each term is what the others leave over."""

from typing import NamedTuple

import numpy as np

from attack.compiled import Sparse, builder, inner, kernel

# Bounds on unlimited counts can creep by one for ever; real tables settle within a few visits.
_VISITS_PER_ROW = 200


class Bounds(NamedTuple):
    """The variables' bounds, the rows `waiting` for a visit, and the `broken` ones, which cannot
    hold."""

    lower: np.ndarray
    upper: np.ndarray
    waiting: np.ndarray
    broken: np.ndarray


@builder
def new_bounds(upper: np.ndarray, rows: int) -> Bounds:
    lower = np.zeros(len(upper), np.int64)
    return Bounds(lower, upper.copy(), np.zeros(rows, np.bool_), np.zeros(rows, np.bool_))


@inner
def narrow(columns: Sparse, bounds: Bounds, variable: int, least: int, most: int) -> None:
    bounds.lower[variable], bounds.upper[variable] = least, most
    for entry in range(columns.starts[variable], columns.starts[variable + 1]):
        bounds.waiting[columns.index[entry]] = True


@inner
def tighten(
    rows: Sparse, columns: Sparse, rhs: np.ndarray, bounds: Bounds, begin: int, end: int
) -> bool:
    """Visit the waiting rows from `begin` to `end` until nothing changes, and say if one broke.

    No solution is ever cut off, and `lower <= upper` throughout.
    """
    lower, upper, impossible = bounds.lower, bounds.upper, False
    for _ in range(_VISITS_PER_ROW):
        changed = False
        for row in range(begin, end):
            if not bounds.waiting[row]:
                continue
            bounds.waiting[row] = False
            # How far the row's sum can rise from its least, and fall from its most.
            rise, fall = rhs[row], -rhs[row]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                variable, weight = rows.index[entry], rows.weight[entry]
                rise -= weight * (lower[variable] if weight > 0 else upper[variable])
                fall += weight * (upper[variable] if weight > 0 else lower[variable])
            if rise < 0 or fall < 0:
                bounds.broken[row] = impossible = True
                continue
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                variable, weight = rows.index[entry], rows.weight[entry]
                up, down = (rise, fall) if weight > 0 else (fall, rise)
                if abs(weight) > 1:
                    up, down = up // abs(weight), down // abs(weight)
                least = max(lower[variable], upper[variable] - down)
                most = min(upper[variable], lower[variable] + up)
                if least > most:
                    bounds.broken[row] = impossible = True
                elif most - least < upper[variable] - lower[variable]:
                    narrow(columns, bounds, variable, least, most)
                    changed = True
        if not changed:
            break
    return impossible


@kernel
def propagate(rows: Sparse, columns: Sparse, rhs: np.ndarray, upper: np.ndarray) -> Bounds:
    """The bounds that follow from all the rows, for variables from zero to `upper`."""
    bounds = new_bounds(upper, len(rhs))
    for row in range(len(rhs)):
        bounds.waiting[row] = True
    tighten(rows, columns, rhs, bounds, 0, len(rhs))
    return bounds
