"""Bound propagation: in an equation, each term is what the others leave over."""

import numpy as np

from attack.compiled import Sparse, kernel

# Bounds on unlimited counts can creep by one for ever; real tables settle within a few visits.
_VISITS_PER_ROW = 200


@kernel
def propagate(
    rows: Sparse, columns: Sparse, rhs: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """Tighten `lower` and `upper` in place, and return which rows cannot hold.

    No solution is ever cut off, and `lower <= upper` throughout.
    """
    count = len(rhs)
    broken = np.zeros(count, np.bool_)
    waiting = np.ones(count, np.bool_)
    for _ in range(_VISITS_PER_ROW):
        changed = False
        for row in range(count):
            if not waiting[row]:
                continue
            waiting[row] = False
            # How far the row's sum can rise from its least, and fall from its most.
            rise, fall = rhs[row], -rhs[row]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                variable, weight = rows.index[entry], rows.weight[entry]
                rise -= weight * (lower[variable] if weight > 0 else upper[variable])
                fall += weight * (upper[variable] if weight > 0 else lower[variable])
            if rise < 0 or fall < 0:
                broken[row] = True
                continue
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                variable, weight = rows.index[entry], rows.weight[entry]
                up, down = (rise, fall) if weight > 0 else (fall, rise)
                if abs(weight) > 1:
                    up, down = up // abs(weight), down // abs(weight)
                least = max(lower[variable], upper[variable] - down)
                most = min(upper[variable], lower[variable] + up)
                if least > most:
                    broken[row] = True
                elif most - least < upper[variable] - lower[variable]:
                    lower[variable], upper[variable] = least, most
                    changed = True
                    for other in range(columns.starts[variable], columns.starts[variable + 1]):
                        waiting[columns.index[other]] = True
        if not changed:
            break
    return broken
