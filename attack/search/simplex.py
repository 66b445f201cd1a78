"""A dual simplex method for the small, nearly unimodular programs that presolve leaves.

It minimises a sum of convex piecewise-linear costs with integer breakpoints, over bounded
variables. A nonbasic variable sits at a breakpoint or a bound where no move pays. A basic variable
is assigned to one segment of its cost, and the method pivots until every basic value lies in its
segment. Bounds may change between calls, and the next call starts from the last basis: that takes
microseconds, where a call of a general solver takes a millisecond.
"""

import numpy as np

from attack.compiled import inlined, inner
from attack.search.costs import Costs, segment_from
from attack.search.parts import Packed
from attack.search.tableau import ZERO, Tableau, pivot, shift, write_row

SOLVED, IMPOSSIBLE, GAVE_UP = 0, 1, 2
TOLERANCE = 1e-6
# Past this the program is far from unimodular, and rounding errors would grow.
_WILDEST_PIVOT = 1000.0


@inlined
def _segment_ends(t: Tableau, costs: Costs, v: int, segment: int) -> tuple[float, float]:
    """The values that a segment covers, within the variable's bounds."""
    variable = t.offset + v
    start = float(costs.first[variable] + segment - costs.starts[variable])
    low = start if segment > costs.starts[variable] else t.lower[v]
    high = start + 1 if segment < costs.starts[variable + 1] - 1 else t.upper[v]
    return min(max(low, t.lower[v]), t.upper[v]), min(max(high, t.lower[v]), t.upper[v])


@inner
def _restore_optimality(t: Tableau, parts: Packed, costs: Costs) -> None:
    """After a change of bounds, put each nonbasic variable where no move pays."""
    n = len(t.nonbasic)
    for j in range(n):
        v = t.nonbasic[j]
        if v >= n:
            continue
        place = min(max(t.value[v], t.lower[v]), t.upper[v])
        while place < t.upper[v]:
            segment = segment_from(costs, t.offset + v, place)
            if costs.slopes[segment] + t.price[j] > -ZERO:
                break
            place = _segment_ends(t, costs, v, segment)[1]
        while place > t.lower[v]:
            segment = segment_from(costs, t.offset + v, place - 1)
            if costs.slopes[segment] + t.price[j] < ZERO:
                break
            place = _segment_ends(t, costs, v, segment)[0]
        if place != t.value[v]:
            shift(t, parts, j, place - t.value[v])
    for i in range(len(t.basic)):
        if t.basic[i] < n:
            t.low[i], t.high[i] = _segment_ends(t, costs, t.basic[i], t.segment[i])


@inner
def _refutes(t: Tableau, parts: Packed, row: int) -> bool:
    """Whether the row's combination of the original equations cannot hold within the bounds.

    This Farkas certificate is checked on the original numbers, so no rounding error that has built
    up in the tableau can make a false proof.
    """
    n, rhs = len(t.nonbasic), 0.0
    for j in range(-1, n):
        v, factor = (t.basic[row], -1.0) if j < 0 else (t.nonbasic[j], t.body[row, j])
        if v >= n and abs(factor) > ZERO:
            equation = t.first_row + v - n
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
def optimise(t: Tableau, costs: Costs, parts: Packed, budget: np.ndarray) -> int:
    """Solve the linear relaxation, and charge the arithmetic to `budget[0]`."""
    n = len(t.nonbasic)
    _restore_optimality(t, parts, costs)
    while budget[0] > 0:
        budget[0] -= len(t.value)
        row, worst = -1, TOLERANCE
        for i in range(len(t.basic)):
            outside = max(t.low[i] - t.value[t.basic[i]], t.value[t.basic[i]] - t.high[i])
            if outside > worst:
                row, worst = i, outside
        if row < 0:
            return SOLVED
        write_row(t, parts, row)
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
            if abs(effect) <= ZERO:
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
            return IMPOSSIBLE if _refutes(t, parts, row) else GAVE_UP
        for k in range(touched):
            t.price[t.touched[k]] -= step * direction * t.body[row, t.touched[k]]
        if column < 0:
            t.segment[row] -= direction
        elif not 1 / _WILDEST_PIVOT < abs(t.body[row, column]) < _WILDEST_PIVOT:
            return GAVE_UP
        else:
            shift(t, parts, column, (target - t.value[leaving]) / t.body[row, column])
            t.value[leaving] = target
            budget[0] -= pivot(t, parts, row, column, touched)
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
