"""The choices that a user makes about an attack."""

import math
from dataclasses import dataclass

from censuslab import InputError
from censuslab.solver import check_solver

METHODS = ("bayes", "ilp")


@dataclass(frozen=True)
class Settings:
    method: str
    solver: str
    time_limit: float

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"unknown method '{self.method}'; choose from {', '.join(METHODS)}")
        if not 0 < self.time_limit < math.inf:
            raise InputError(f"the time limit must be a positive number, not {self.time_limit}")
        check_solver(self.general_solver)

    @property
    def compiled(self) -> bool:
        return self.solver == "auto"

    @property
    def general_solver(self) -> str:
        """The solver for whatever the compiled search does not settle."""
        return "highs" if self.compiled else self.solver
