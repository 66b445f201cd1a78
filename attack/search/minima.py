"""The least value of each variable over all solutions.

Each solution seen is a witness that a variable can be that low. To go one lower, local search looks
for another witness nearby. Where it finds none, propagation may refute the lower value, and
otherwise branch and bound either finds a witness or proves that there is none. What neither settles
is left open, and is never taken as proved.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import inner, kernel, random_stream
from attack.search.branch import branch, fits_tableau, new_branches
from attack.search.costs import Costs, distance_costs, linear_costs
from attack.search.excess import forget, move
from attack.search.parts import Packed
from attack.search.propagate import narrow, new_bounds, tighten
from attack.search.repair import Repair, new_repair, repair_step
from attack.search.simplex import GAVE_UP, IMPOSSIBLE, SOLVED
from attack.search.tableau import new_tableau

_PATIENCE, _EFFORT = 1500, 15


class Minima(NamedTuple):
    """No solution has variable v below `proved[v]`, and some solution has it at `seen[v]`."""

    proved: np.ndarray
    seen: np.ndarray


def find_minima(
    parts: Packed,
    solution: np.ndarray,
    seen: np.ndarray,
    wanted: np.ndarray,
    rng: np.random.Generator,
) -> Minima:
    """The minima of the `wanted` variables, whose parts `solution` solves. `seen` is lowered in
    place."""
    minima = Minima(np.zeros(len(solution), np.int64), seen)
    free = linear_costs(np.zeros(len(solution)))
    witness_minima(parts, solution, wanted, seen, free, random_stream(rng))
    probe_minima(parts, wanted, minima)
    prove_minima(parts, wanted, minima, distance_costs(solution, rng))
    return minima


@inner
def _step_down(
    parts: Packed, state: Repair, variable: int, seen: np.ndarray, trail: np.ndarray
) -> bool:
    """Move to a solution in which the variable is lower by one, or else stay."""
    move(parts, state.excess, state.values, variable, -1)
    state.upper[variable] = state.values[variable]
    trail[0, 0], trail[0, 1], trail[0, 2] = 0, variable, -1
    length = 1
    while state.excess.count[0] and length < len(trail):
        trail[length, 0], trail[length, 1], trail[length, 2] = repair_step(parts, state)
        length += 1
    found = not state.excess.count[0]
    for row, moved, step in trail[:length]:
        state.multiplier[row] = 0
        if found:
            seen[moved] = min(seen[moved], state.values[moved])
        else:
            state.values[moved] -= step
    forget(state.excess)
    state.upper[variable] = parts.span[variable]
    return found


@kernel
def witness_minima(
    parts: Packed,
    values: np.ndarray,
    wanted: np.ndarray,
    seen: np.ndarray,
    costs: Costs,
    stream: np.ndarray,
) -> None:
    """Lower `seen` for the `wanted` variables, by walking on from the solution `values`."""
    state = new_repair(parts, values.copy(), costs, stream)
    trail = np.zeros((_PATIENCE, 3), np.int64)
    for part in range(len(parts.starts) - 1):
        size = parts.starts[part + 1] - parts.starts[part]
        for variable in range(parts.starts[part], parts.starts[part + 1]):
            while wanted[variable] and seen[variable] > 0:
                if not _step_down(parts, state, variable, seen, trail[: 20 + 4 * size]):
                    break


@kernel
def probe_minima(parts: Packed, wanted: np.ndarray, minima: Minima) -> None:
    """Prove each minimum for which propagation refutes one less."""
    proved, seen = minima
    bounds = new_bounds(parts.span, len(parts.rhs))
    for part in range(len(parts.starts) - 1):
        rows = (parts.row_starts[part], parts.row_starts[part + 1])
        for variable in range(parts.starts[part], parts.starts[part + 1]):
            if wanted[variable] and proved[variable] < seen[variable]:
                for other in range(parts.starts[part], parts.starts[part + 1]):
                    bounds.lower[other], bounds.upper[other] = proved[other], parts.span[other]
                narrow(parts.columns, bounds, variable, proved[variable], seen[variable] - 1)
                if tighten(parts.rows, parts.columns, parts.rhs, bounds, rows[0], rows[1]):
                    proved[variable] = seen[variable]


@kernel
def prove_minima(parts: Packed, wanted: np.ndarray, minima: Minima, costs: Costs) -> None:
    """Close the gap between `proved` and `seen` for the `wanted` variables, where it can.

    `costs` should be the distance from a solution, which keeps each search close to it.
    """
    proved, seen = minima
    path, witness = new_branches(_EFFORT), np.zeros(len(seen), np.int64)
    for part in range(len(parts.starts) - 1):
        variable, end = parts.starts[part], parts.starts[part + 1]
        while variable < end and fits_tableau(parts, part):
            if not wanted[variable] or proved[variable] == seen[variable]:
                variable += 1
                continue
            # A tableau fills up as it is used, so a search that fails gets a fresh one, once.
            tableau, fresh = new_tableau(parts, part), True
            while variable < end:
                if not wanted[variable] or proved[variable] == seen[variable]:
                    variable += 1
                    continue
                local = variable - tableau.offset
                tableau.upper[local] = seen[variable] - 1
                outcome = branch(tableau, costs, parts, path, np.inf, witness)
                tableau.upper[local] = parts.span[variable]
                if outcome == IMPOSSIBLE:
                    tableau.lower[local] = proved[variable] = seen[variable]
                elif outcome == SOLVED:
                    for other in range(tableau.offset, end):
                        seen[other] = min(seen[other], witness[other])
                elif outcome == GAVE_UP:
                    variable += fresh
                    break
                fresh = False
