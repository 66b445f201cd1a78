"""Depth-first branch and bound on each part's linear relaxation.

Its limits count arithmetic, not seconds, so a result does not depend on the machine's speed.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import builder, inner, kernel
from attack.search.costs import Costs
from attack.search.parts import Packed
from attack.search.simplex import (
    GAVE_UP,
    IMPOSSIBLE,
    SOLVED,
    TOLERANCE,
    objective,
    optimise,
)
from attack.search.tableau import Tableau, new_tableau

UNPROVED = 3
"""A solution was found, but the search for a better one was cut short."""

# A part whose dense tableau would pass 200 MB goes to a sparse solver.
MAX_TABLEAU = 25_000_000
_MAX_DEPTH = 512


class Branches(NamedTuple):
    """The path from the root: at each depth a variable, its bounds before, and the highest value of
    the lower branch, which is tried second. A search may spend `effort` operations for each entry
    of its tableau."""

    variable: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    split: np.ndarray
    budget: np.ndarray
    effort: int


@builder
def new_branches(effort: int) -> Branches:
    variable, budget = np.zeros(_MAX_DEPTH, np.int64), np.zeros(1, np.int64)
    return Branches(
        variable, np.zeros(_MAX_DEPTH), np.zeros(_MAX_DEPTH), np.zeros(_MAX_DEPTH), budget, effort
    )


@inner
def fits_tableau(parts: Packed, part: int) -> bool:
    rows = parts.row_starts[part + 1] - parts.row_starts[part]
    return rows * (parts.starts[part + 1] - parts.starts[part]) <= MAX_TABLEAU


@inner
def _most_nearly_up(t: Tableau) -> int:
    """The fractional variable that is closest to the next integer, or -1."""
    chosen, largest = -1, TOLERANCE
    for v in t.basic:
        fraction = t.value[v] - np.floor(t.value[v] + TOLERANCE)
        if fraction > largest and v < len(t.nonbasic):
            chosen, largest = v, fraction
    return chosen


@inner
def _holds(t: Tableau, parts: Packed) -> bool:
    """Whether the rounded values solve the part exactly, whatever rounding errors built up."""
    for row in range(t.first_row, t.first_row + len(t.basic)):
        total = 0
        for entry in range(parts.rows.starts[row], parts.rows.starts[row + 1]):
            value = t.value[parts.rows.index[entry] - t.offset]
            total += parts.rows.weight[entry] * int(value + 0.5)
        if total != parts.rhs[row]:
            return False
    return True


@inner
def branch(
    t: Tableau,
    costs: Costs,
    parts: Packed,
    path: Branches,
    gap: float,
    values: np.ndarray,
) -> int:
    """Write an integer solution to `values`: one that costs at most `gap` more than the best.

    IMPOSSIBLE is a proof that there is none. The tableau's bounds end as they began.
    """
    path.budget[0] = 1_000_000 + path.effort * min(t.body.size, 1_000_000)
    depth, least, outcome = 0, np.inf, IMPOSSIBLE
    while True:
        relaxation = optimise(t, costs, parts, path.budget)
        if relaxation == GAVE_UP or depth == _MAX_DEPTH:
            outcome = UNPROVED if outcome == SOLVED else GAVE_UP
            break
        cost = objective(t, costs) if gap < np.inf and relaxation == SOLVED else 0.0
        if relaxation == SOLVED and (outcome != SOLVED or cost < least - gap):
            v = _most_nearly_up(t)
            if v >= 0:
                path.variable[depth], path.split[depth] = v, np.floor(t.value[v])
                path.lower[depth], path.upper[depth] = t.lower[v], t.upper[v]
                t.lower[v] = path.split[depth] + 1
                depth += 1
                continue
            if not _holds(t, parts):
                path.budget[0] = 0
                continue
            for v in range(len(t.nonbasic)):
                values[t.offset + v] = int(t.value[v] + 0.5)
            least, outcome = cost, SOLVED
            if gap == np.inf:
                break
        # Go back to the deepest variable whose lower branch is still to try.
        while depth and t.upper[path.variable[depth - 1]] == path.split[depth - 1]:
            depth -= 1
            t.upper[path.variable[depth]] = path.upper[depth]
        if not depth:
            break
        v = path.variable[depth - 1]
        t.lower[v], t.upper[v] = path.lower[depth - 1], path.split[depth - 1]
    for level in range(depth - 1, -1, -1):
        v = path.variable[level]
        t.lower[v], t.upper[v] = path.lower[level], path.upper[level]
    return outcome


@kernel
def search_parts(
    parts: Packed, costs: Costs, gap: float, effort: int, values: np.ndarray
) -> np.ndarray:
    """Write a solution of each part to `values` where one is found, and return the outcomes."""
    outcomes = np.zeros(len(parts.starts) - 1, np.int64)
    path = new_branches(effort)
    for part in range(len(outcomes)):
        outcomes[part] = GAVE_UP
        if fits_tableau(parts, part):
            outcomes[part] = branch(new_tableau(parts, part), costs, parts, path, gap, values)
    return outcomes
