"""A dual simplex method for the small, nearly unimodular programs that presolve leaves.

It minimises a sum of convex piecewise-linear costs with integer breakpoints, over bounded
variables. A nonbasic variable sits at a breakpoint or a bound where no move pays. A basic variable
is assigned to one segment of its cost, and the method pivots until every basic value lies in its
segment. Bounds may change between calls, and the next call starts from the last basis: that takes
microseconds, where a call of a general solver takes a millisecond.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import builder, inlined, inner
from attack.search.costs import Costs, segment_from
from attack.search.parts import Packed

SOLVED, IMPOSSIBLE, GAVE_UP = 0, 1, 2
TOLERANCE = 1e-6
_ZERO = 1e-9
# Past this the program is far from unimodular, and rounding errors would grow.
_WILDEST_PIVOT = 1000.0


class Tableau(NamedTuple):
    """One part's n variables, then one variable for the excess of each row, which is held at zero.

    `body[i, j]` is the change in `basic[i]` for a unit of `nonbasic[j]`, and `price[j]` that in the
    basic variables' costs. Row i's variable has the cost `slope[i]` from `low[i]` to `high[i]`.
    Variable v here is variable `offset + v` of the parts.
    """

    body: np.ndarray
    basic: np.ndarray
    nonbasic: np.ndarray
    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    price: np.ndarray
    segment: np.ndarray
    low: np.ndarray
    high: np.ndarray
    touched: np.ndarray
    combined: np.ndarray
    offset: int


@builder
def new_tableau(parts: Packed, part: int) -> Tableau:
    """The basis of the rows' excesses, with every variable at zero."""
    offset, first_row = parts.starts[part], parts.row_starts[part]
    n, m = parts.starts[part + 1] - offset, parts.row_starts[part + 1] - first_row
    body, value, upper = np.zeros((m, n)), np.zeros(n + m), np.zeros(n + m)
    for j in range(n):
        upper[j] = parts.span[offset + j]
    for i in range(m):
        value[n + i] = -parts.rhs[first_row + i]
        for entry in range(parts.rows.starts[first_row + i], parts.rows.starts[first_row + i + 1]):
            body[i, parts.rows.index[entry] - offset] = parts.rows.weight[entry]
    return Tableau(
        body,
        np.arange(n, n + m),
        np.arange(n),
        value,
        np.zeros(n + m),
        upper,
        np.zeros(n),
        np.zeros(m, np.int64),
        np.zeros(m),
        np.zeros(m),
        np.zeros(n, np.int64),
        np.zeros(n),
        offset,
    )


@inlined
def _segment_ends(t: Tableau, costs: Costs, v: int, segment: int) -> tuple[float, float]:
    """The values that a segment covers, within the variable's bounds."""
    variable = t.offset + v
    start = float(costs.first[variable] + segment - costs.starts[variable])
    low = start if segment > costs.starts[variable] else t.lower[v]
    high = start + 1 if segment < costs.starts[variable + 1] - 1 else t.upper[v]
    return min(max(low, t.lower[v]), t.upper[v]), min(max(high, t.lower[v]), t.upper[v])


@inner
def _shift(t: Tableau, column: int, change: float) -> None:
    t.value[t.nonbasic[column]] += change
    for i in range(len(t.basic)):
        t.value[t.basic[i]] += t.body[i, column] * change


@inner
def _restore_optimality(t: Tableau, costs: Costs) -> None:
    """After a change of bounds, put each nonbasic variable where no move pays."""
    n = len(t.nonbasic)
    for j in range(n):
        v = t.nonbasic[j]
        if v >= n:
            continue
        place = min(max(t.value[v], t.lower[v]), t.upper[v])
        while place < t.upper[v]:
            segment = segment_from(costs, t.offset + v, place)
            if costs.slopes[segment] + t.price[j] > -_ZERO:
                break
            place = _segment_ends(t, costs, v, segment)[1]
        while place > t.lower[v]:
            segment = segment_from(costs, t.offset + v, place - 1)
            if costs.slopes[segment] + t.price[j] < _ZERO:
                break
            place = _segment_ends(t, costs, v, segment)[0]
        if place != t.value[v]:
            _shift(t, j, place - t.value[v])
    for i in range(len(t.basic)):
        if t.basic[i] < n:
            t.low[i], t.high[i] = _segment_ends(t, costs, t.basic[i], t.segment[i])


@inner
def _pivot(t: Tableau, row: int, column: int, touched: int, budget: np.ndarray) -> None:
    """Exchange a row's variable with a column's. `t.touched` lists the row's nonzero columns."""
    inverse = 1 / t.body[row, column]
    for k in range(touched):
        t.body[row, t.touched[k]] *= -inverse
    for i in range(len(t.basic)):
        factor = t.body[i, column]
        if i != row and abs(factor) > _ZERO:
            for k in range(touched):
                t.body[i, t.touched[k]] += factor * t.body[row, t.touched[k]]
            t.body[i, column] = factor * inverse
            budget[0] -= touched
    t.body[row, column] = inverse
    t.basic[row], t.nonbasic[column] = t.nonbasic[column], t.basic[row]


@inner
def _refutes(t: Tableau, parts: Packed, part: int, row: int) -> bool:
    """Whether the row's combination of the original equations cannot hold within the bounds.

    This Farkas certificate is checked on the original numbers, so no rounding error that has built
    up in the tableau can make a false proof.
    """
    n, rhs = len(t.nonbasic), 0.0
    for j in range(-1, n):
        v, factor = (t.basic[row], -1.0) if j < 0 else (t.nonbasic[j], t.body[row, j])
        if v >= n and abs(factor) > _ZERO:
            equation = parts.row_starts[part] + v - n
            rhs += factor * parts.rhs[equation]
            for entry in range(parts.rows.starts[equation], parts.rows.starts[equation + 1]):
                t.combined[parts.rows.index[entry] - t.offset] += factor * parts.rows.weight[entry]
    least, most = 0.0, 0.0
    for v in range(n):
        least += min(t.combined[v] * t.lower[v], t.combined[v] * t.upper[v])
        most += max(t.combined[v] * t.lower[v], t.combined[v] * t.upper[v])
        t.combined[v] = 0
    return rhs < least - 1e-4 or rhs > most + 1e-4


@inner
def optimise(t: Tableau, costs: Costs, parts: Packed, part: int, budget: np.ndarray) -> int:
    """Solve the linear relaxation, and charge the arithmetic to `budget[0]`."""
    n = len(t.nonbasic)
    _restore_optimality(t, costs)
    while budget[0] > 0:
        budget[0] -= len(t.value)
        row, worst = -1, TOLERANCE
        for i in range(len(t.basic)):
            outside = max(t.low[i] - t.value[t.basic[i]], t.value[t.basic[i]] - t.high[i])
            if outside > worst:
                row, worst = i, outside
        if row < 0:
            return SOLVED
        leaving = t.basic[row]
        direction = 1 if t.value[leaving] < t.low[row] else -1
        target = t.low[row] if direction > 0 else t.high[row]
        slope = costs.slopes[t.segment[row]] if leaving < n else 0.0
        # The row's slope changes by `step`, until its next segment or some column is reached.
        step, column, entering_segment, touched = np.inf, -1, 0, 0
        if target != (t.lower[leaving] if direction > 0 else t.upper[leaving]):
            step = abs(costs.slopes[t.segment[row] - direction] - slope)
        for j in range(n):
            effect = t.body[row, j] * direction
            if abs(effect) <= _ZERO:
                continue
            t.touched[touched] = j
            touched += 1
            v = t.nonbasic[j]
            if t.value[v] < t.upper[v] if effect > 0 else t.value[v] > t.lower[v]:
                segment = segment_from(costs, t.offset + v, t.value[v] - (effect < 0))
                ratio = max((costs.slopes[segment] + t.price[j]) / effect, 0.0)
                if ratio < step:
                    step, column, entering_segment = ratio, j, segment
        if step == np.inf:
            return IMPOSSIBLE if _refutes(t, parts, part, row) else GAVE_UP
        for k in range(touched):
            t.price[t.touched[k]] -= step * direction * t.body[row, t.touched[k]]
        if column < 0:
            t.segment[row] -= direction
        elif not 1 / _WILDEST_PIVOT < abs(t.body[row, column]) < _WILDEST_PIVOT:
            budget[0] = 0
        else:
            _shift(t, column, (target - t.value[leaving]) / t.body[row, column])
            t.value[leaving] = target
            _pivot(t, row, column, touched, budget)
            t.price[column] = direction * step - slope
            t.segment[row] = entering_segment
        t.low[row], t.high[row] = _segment_ends(t, costs, t.basic[row], t.segment[row])
    return GAVE_UP


@inner
def objective(t: Tableau, costs: Costs) -> float:
    """The total cost of the current values, counted from zero."""
    total = 0.0
    for v in range(len(t.nonbasic)):
        variable, place = t.offset + v, 0.0
        for segment in range(costs.starts[variable], costs.starts[variable + 1]):
            end = t.value[v]
            if segment < costs.starts[variable + 1] - 1:
                end = min(end, costs.first[variable] + segment - costs.starts[variable] + 1.0)
            total += costs.slopes[segment] * (end - place)
            place = end
    return total
