"""Solve a program with HiGHS, or through PuLP, and check what comes back."""

import numpy as np

from censuslab.reconstruction import Status
from censuslab.solver.program import Answer, Program

_HIGHS_ERROR = 4


def check_solver(solver: str) -> None:
    """Raise InputError unless `solver` is "highs" or a solver that PuLP finds."""
    if solver != "highs":
        from censuslab.solver.pulp_adapter import find_solver

        find_solver(solver)


def solve(program: Program, solver: str = "highs", time_limit: float = 60.0) -> Answer:
    """Solve to optimality within `time_limit` seconds. Any values returned are a true solution."""
    if program.rhs[np.diff(program.matrix.indptr) == 0].any():
        return Answer(Status.INFEASIBLE)
    if not len(program.upper):
        return Answer(Status.OPTIMAL, np.zeros(0, np.int64))
    if solver == "highs":
        status, values = _solve_with_highs(program, time_limit)
    else:
        from censuslab.solver.pulp_adapter import solve_with_pulp

        status, values = solve_with_pulp(program, solver, time_limit)
    if status == Status.INFEASIBLE:
        return Answer(status)
    # Some solvers claim success after a time-out, and leave a relaxation's values behind.
    integers = None if values is None else np.rint(values).astype(np.int64)
    if integers is None or not program.holds(integers):
        return Answer(Status.TIMED_OUT)
    return Answer(status if program.cost.any() else Status.OPTIMAL, integers)


def _solve_with_highs(program: Program, time_limit: float) -> Answer:
    from scipy.optimize import Bounds, LinearConstraint, milp

    # HiGHS's presolve ends some infeasible programs with an error, which is no time-out.
    for presolve in (True, False):
        result = milp(
            program.cost,
            constraints=LinearConstraint(program.matrix, program.rhs, program.rhs),
            integrality=program.integer,
            bounds=Bounds(0, program.solver_upper),
            options={"time_limit": time_limit, "mip_rel_gap": 0, "presolve": presolve},
        )
        if result.status != _HIGHS_ERROR:
            break
    status = {0: Status.OPTIMAL, 2: Status.INFEASIBLE}.get(result.status, Status.TIMED_OUT)
    return Answer(status, result.x)
