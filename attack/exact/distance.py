"""The solution that lies farthest from a given one, in L1 distance.

|x - c| is linear where c is at a bound. Elsewhere it is x - c + 2 d, where a binary u lets d be the
shortfall c - x, or holds it at zero: d <= c u, and d + x + (span - c) u <= span.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from attack.search.parts import Parts
from censuslab import Status
from censuslab.solver import Program, solve


def farthest(
    parts: Parts, centre: np.ndarray, measured: np.ndarray, solver: str, time_limit: float
) -> tuple[np.ndarray, Status]:
    """Values of the system that are farthest from `centre` in the `measured` variables.

    Only those variables mean anything in the result. After a time-out it is the farthest found.
    """
    values, counted, worst = parts.within(centre), measured[parts.variables], Status.OPTIMAL
    for part in np.unique(parts.part_of[counted]).tolist():
        columns = parts.columns(part)
        program = _distance_program(parts.program(part), values[columns], counted[columns])
        status, solved = solve(program, solver, time_limit)
        worst = max(worst, status)
        if solved is not None:
            values[columns] = solved[: columns.stop - columns.start]
    return parts.whole(values), worst


def _distance_program(program: Program, centre: np.ndarray, counted: np.ndarray) -> Program:
    span = program.upper
    cost = np.where(centre == span, 1.0, -1.0) * counted
    inside = np.flatnonzero(counted & (centre > 0) & (centre < span))
    if not len(inside):
        return replace(program, cost=cost)
    count, centre, span = len(inside), centre[inside], span[inside]
    one = sparse.eye_array(count, dtype=np.int64)
    chosen = sparse.eye_array(len(cost), dtype=np.int64, format="csr")[inside]
    matrix = sparse.block_array(
        [
            [program.matrix, None, None, None, None],
            [None, one, -one * centre, one, None],
            [chosen, one, one * (span - centre), None, one],
        ],
        format="csr",
    )
    return Program(
        matrix,
        np.concatenate([program.rhs, np.zeros(count, np.int64), span]),
        np.concatenate([program.upper, centre, np.ones(count), centre, span]),
        np.concatenate([cost, np.full(count, -2.0), np.zeros(3 * count)]),
        implied=np.arange(matrix.shape[1]) >= len(cost) + 2 * count,
    )
