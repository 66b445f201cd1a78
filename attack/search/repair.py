"""Find a solution by local search on an augmented Lagrangian.

Take a row that does not hold, and move the one of its variables by one step that most lowers the
cost plus the sum over rows of `multiplier * excess + excess ** 2`. Where no step lowers it, raise
that row's multiplier, as a bidder raises a price, until some other row gives way. On tables, whose
equations are close to a flow network, this takes about two steps for each variable.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import below, builder, inlined, kernel, uniform
from attack.search.costs import Costs, segment_from
from attack.search.excess import Excess, add_excess, forget, move, no_excess
from attack.search.parts import Packed

PATIENCE = 300
"""Steps for each unknown, after which a search for any solution is given up."""


class Repair(NamedTuple):
    """The search's variables with their bounds and costs, and its rows' excesses and
    multipliers."""

    values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    costs: Costs
    excess: Excess
    multiplier: np.ndarray
    stream: np.ndarray


@builder
def new_repair(parts: Packed, values: np.ndarray, costs: Costs, stream: np.ndarray) -> Repair:
    lower, rows = np.zeros(len(values), np.int64), len(parts.rhs)
    return Repair(values, lower, parts.span.copy(), costs, no_excess(rows), np.zeros(rows), stream)


@inlined
def repair_step(parts: Packed, state: Repair) -> tuple[int, int, int]:
    """Work on one wrong row. Return it, the variable that moved and its step, which may be 0."""
    rows, columns, amount = parts.rows, parts.columns, state.excess.amount
    row = state.excess.wrong[below(state.stream, state.excess.count[0])]
    chosen, direction, least = 0, 0, 0.0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        variable = rows.index[entry]
        step = -1 if amount[row] * rows.weight[entry] > 0 else 1
        value = state.values[variable]
        if state.lower[variable] <= value + step <= state.upper[variable]:
            slope = state.costs.slopes[
                segment_from(state.costs, variable, min(value, value + step))
            ]
            change = step * slope + 0.001 * uniform(state.stream)
            for other in range(columns.starts[variable], columns.starts[variable + 1]):
                hit, shift = columns.index[other], step * columns.weight[other]
                change += shift * (state.multiplier[hit] + 2 * amount[hit] + shift)
            if change < least:
                chosen, direction, least = variable, step, change
    if direction:
        move(parts, state.excess, state.values, chosen, direction)
    else:
        state.multiplier[row] += 1 if amount[row] > 0 else -1
    return row, chosen, direction


@kernel
def repair_parts(
    parts: Packed,
    values: np.ndarray,
    costs: Costs,
    wanted: np.ndarray,
    patience: int,
    stream: np.ndarray,
) -> np.ndarray:
    """Search from `values` in place, in the `wanted` parts, and return which of those it solved."""
    solved = np.zeros(len(wanted), np.bool_)
    state = new_repair(parts, values, costs, stream)
    for part in range(len(wanted)):
        if not wanted[part]:
            continue
        steps = parts.starts[part + 1] - parts.starts[part]
        for row in range(parts.row_starts[part], parts.row_starts[part + 1]):
            excess = -parts.rhs[row]
            for entry in range(parts.rows.starts[row], parts.rows.starts[row + 1]):
                excess += parts.rows.weight[entry] * values[parts.rows.index[entry]]
            add_excess(state.excess, row, excess)
            steps += min(abs(excess), 1000)
        for _ in range(patience * steps):
            if not state.excess.count[0]:
                break
            repair_step(parts, state)
        solved[part] = not state.excess.count[0]
        forget(state.excess)
    return solved
