"""One sparse integer program, and the solvers that take it."""

from censuslab.solver.program import Answer, Program
from censuslab.solver.solve import check_solver, solve

__all__ = ["Answer", "Program", "check_solver", "solve"]
