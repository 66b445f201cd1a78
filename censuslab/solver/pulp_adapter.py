"""The route to CBC, Gurobi and other solvers, and to LP files, for PuLP 3 and PuLP 4."""

import time
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pulp

from censuslab.errors import InputError
from censuslab.reconstruction import Status
from censuslab.solver.program import Answer, Program

# PuLP 3 calls the CBC that it ships deprecated, though it is the only one that its users have.
warnings.filterwarnings("ignore", "PULP_CBC_CMD is deprecated", DeprecationWarning)

_CBC = ("PULP_CBC_CMD", "COIN_CMD")


@cache
def find_solver(name: str) -> str:
    """PuLP's name for an installed solver, such as COIN_CMD for "cbc"."""
    wanted = name.upper()
    aliases = _CBC if wanted == "CBC" else (wanted, f"{wanted}_CMD")
    installed = pulp.listSolvers(onlyAvailable=True)
    for candidate in installed:
        if candidate.upper() in aliases:
            return candidate
    hint = "; install CBC with: pip install 'pulp[cbc]'" if wanted == "CBC" else ""
    names = {"cbc" if s in _CBC else s.lower().removesuffix("_cmd") for s in installed}
    raise InputError(
        f"solver '{name}' is not installed; choose from "
        f"{', '.join(['auto', *sorted({'highs', *names})])}{hint}"
    )


def solve_with_pulp(program: Program, solver: str, time_limit: float) -> Answer:
    problem, variables = _problem(program, [f"x{j}" for j in range(len(program.upper))])
    started = time.monotonic()
    outcome = problem.solve(pulp.getSolver(find_solver(solver), msg=False, timeLimit=time_limit))
    # What a solver says as its time runs out is no proof: CBC then calls programs infeasible.
    in_time = time.monotonic() - started < time_limit
    if isinstance(outcome, int):  # PuLP 3, whose status is "optimal" for any solution
        optimal, infeasible = problem.sol_status == 1, outcome == -1
    else:  # PuLP 4 says GapLimit where a solver proves the optimum within its own tolerance
        optimal = outcome.status.name in ("Optimal", "GapLimit")
        infeasible = outcome.status == -1
    if infeasible and in_time:
        return Answer(Status.INFEASIBLE)
    values = np.array([variable.varValue or 0.0 for variable in variables])
    return Answer(Status.OPTIMAL if optimal and in_time else Status.TIMED_OUT, values)


def write_lp(program: Program, names: Sequence[str], path: Path) -> None:
    """Write the program in CPLEX LP format, with these names for its variables."""
    _problem(program, names)[0].writeLP(str(path))


def _problem(program: Program, names: Sequence[str]) -> tuple[Any, list[Any]]:
    problem = pulp.LpProblem("reconstruction", pulp.LpMinimize)
    variables = [
        problem.add_variable(
            name, 0, upper if np.isfinite(upper) else None, "Integer" if whole else "Continuous"
        )
        for name, upper, whole in zip(
            names, program.solver_upper.tolist(), program.integer, strict=True
        )
    ]
    # PuLP 4 builds an expression with a class method, and PuLP 3 with the constructor.
    expression = getattr(pulp.LpAffineExpression, "from_list", pulp.LpAffineExpression)
    problem.setObjective(expression(list(zip(variables, program.cost.tolist(), strict=True))))
    matrix = program.matrix
    for row, rhs in enumerate(program.rhs.tolist()):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        terms = zip(matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True)
        problem.addConstraint(expression([(variables[j], w) for j, w in terms]) == rhs, f"r{row}")
    return problem, variables
