"""Minimise `cost @ x` subject to `matrix @ x == rhs` and `0 <= x <= upper`, with x integer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from censuslab.reconstruction import Status

UNBOUNDED = 2**31
"""The upper bound, among integers, of a count that nothing limits."""


def unlimited(upper: np.ndarray) -> np.ndarray:
    """Which bounds stand for none, even after some counts were taken off them."""
    return upper > UNBOUNDED // 2


@dataclass(frozen=True, eq=False)
class Program:
    """An integer program. `implied` marks variables, such as slacks, that are integers whenever
    the others are, so that a solver need not branch on them."""

    matrix: sparse.csr_array
    rhs: np.ndarray
    upper: np.ndarray
    cost: np.ndarray
    implied: np.ndarray | None = None

    @property
    def integer(self) -> np.ndarray:
        return np.ones(len(self.upper), bool) if self.implied is None else ~self.implied

    @property
    def solver_upper(self) -> np.ndarray:
        """The bounds to hand to a solver. HiGHS can hang on one that is huge but finite."""
        return np.where(unlimited(self.upper), np.inf, self.upper)

    def holds(self, values: np.ndarray) -> bool:
        """Whether these integers are a solution, in exact arithmetic."""
        within = (values >= 0).all() and (values <= self.upper).all()
        return bool(within and (self.matrix @ values == self.rhs).all())


class Answer(NamedTuple):
    """How a solver ended, and its best solution if it has one."""

    status: Status
    values: np.ndarray | None = None
