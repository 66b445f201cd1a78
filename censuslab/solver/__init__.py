"""One sparse integer program, and the solvers that take it."""

from censuslab.solver.program import UNBOUNDED, Answer, Program, unlimited
from censuslab.solver.solve import check_solver, solve

__all__ = ["UNBOUNDED", "Answer", "Program", "check_solver", "solve", "unlimited"]
