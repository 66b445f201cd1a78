"""Find a solution by local search on an augmented Lagrangian.

Take a row that does not hold, and move the one of its variables by one step that most lowers the
sum over rows of `multiplier * excess + excess ** 2`. Where no step lowers it, raise that row's
multiplier, as a bidder raises a price, until some other row gives way. On tables, whose equations
are close to a flow network, this takes about two steps for each variable.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import below, builder, inlined, inner, kernel, uniform
from attack.search.parts import Packed

_STEPS_PER_UNKNOWN = 300


class Repair(NamedTuple):
    """Each row's excess over its right-hand side, and its multiplier. The rows that do not hold are
    `wrong[:count[0]]`, and `place` is a row's position there, or -1."""

    excess: np.ndarray
    multiplier: np.ndarray
    wrong: np.ndarray
    place: np.ndarray
    count: np.ndarray  # type: ignore[assignment]


@builder
def new_repair(rows: int) -> Repair:
    excess, wrong = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    return Repair(excess, np.zeros(rows), wrong, np.zeros(rows, np.int64), np.zeros(1, np.int64))


@inlined
def _add_excess(state: Repair, row: int, change: int) -> None:
    state.excess[row] += change
    if state.excess[row] and state.place[row] < 0:
        state.wrong[state.count[0]], state.place[row] = row, state.count[0]
        state.count[0] += 1
    elif not state.excess[row] and state.place[row] >= 0:
        state.count[0] -= 1
        last = state.wrong[state.count[0]]
        state.wrong[state.place[row]], state.place[last] = last, state.place[row]
        state.place[row] = -1


@inner
def repair(parts: Packed, part: int, values: np.ndarray, state: Repair, stream: np.ndarray) -> bool:
    """Move the part's `values` within their bounds, and say whether they now solve it."""
    rows, columns = parts.rows, parts.columns
    state.count[0], steps = 0, parts.starts[part + 1] - parts.starts[part]
    for row in range(parts.row_starts[part], parts.row_starts[part + 1]):
        state.excess[row], state.multiplier[row], state.place[row] = 0, 0.0, -1
        excess = -parts.rhs[row]
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            excess += rows.weight[entry] * values[rows.index[entry]]
        _add_excess(state, row, excess)
        steps += min(abs(excess), 1000)
    for _ in range(_STEPS_PER_UNKNOWN * steps):
        if not state.count[0]:
            break
        row = state.wrong[below(stream, state.count[0])]
        chosen, direction, least = -1, 0, 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            variable = rows.index[entry]
            step = -1 if state.excess[row] * rows.weight[entry] > 0 else 1
            if 0 <= values[variable] + step <= parts.span[variable]:
                change = 0.001 * uniform(stream)
                for other in range(columns.starts[variable], columns.starts[variable + 1]):
                    hit, shift = columns.index[other], step * columns.weight[other]
                    change += shift * (state.multiplier[hit] + 2 * state.excess[hit] + shift)
                if change < least:
                    chosen, direction, least = variable, step, change
        if chosen < 0:
            state.multiplier[row] += 1 if state.excess[row] > 0 else -1
            continue
        values[chosen] += direction
        for other in range(columns.starts[chosen], columns.starts[chosen + 1]):
            _add_excess(state, columns.index[other], direction * columns.weight[other])
    return not state.count[0]


@kernel
def repair_parts(parts: Packed, values: np.ndarray, stream: np.ndarray) -> np.ndarray:
    """Search from `values` in place, and return which parts they solve."""
    solved = np.zeros(len(parts.starts) - 1, np.bool_)
    state = new_repair(len(parts.rhs))
    for part in range(len(solved)):
        solved[part] = repair(parts, part, values, state, stream)
    return solved
