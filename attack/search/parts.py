"""What propagation leaves open, split into parts that share no equation."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from attack.arrays import starts_of
from attack.compiled import Sparse, inner, kernel
from attack.search.propagate import propagate
from censuslab.solver import Program


class Packed(NamedTuple):
    """Parts for kernels. Part p has the rows from `row_starts[p]` and the variables from
    `starts[p]`; each variable lies between 0 and its `span`."""

    rows: Sparse
    columns: Sparse
    rhs: np.ndarray
    span: np.ndarray
    starts: np.ndarray
    row_starts: np.ndarray


@dataclass(frozen=True, eq=False)
class Parts:
    """Every solution of the system is `lower`, plus a solution of the parts at `variables`.

    `broken` marks the system's rows that cannot hold.
    """

    lower: np.ndarray
    broken: np.ndarray
    variables: np.ndarray
    matrix: sparse.csr_array
    packed: Packed

    @classmethod
    def of(cls, matrix: sparse.csr_array, rhs: np.ndarray, upper: np.ndarray) -> "Parts":
        by_column = matrix.tocsc()
        lower, upper, _, broken = propagate(Sparse.of(matrix), Sparse.of(by_column), rhs, upper)
        variables = np.flatnonzero(lower < upper)
        rest = by_column[:, variables].tocsr()
        rows = np.flatnonzero(np.diff(rest.indptr))
        part = _label_parts(Sparse.of(rest), len(variables))
        row_part = part[rest.indices[rest.indptr[rows]]]
        order, rows = np.argsort(part, kind="stable"), rows[np.argsort(row_part, kind="stable")]
        variables, rest, count = variables[order], rest[rows][:, order], part.max(initial=-1) + 1
        packed = Packed(
            Sparse.of(rest),
            Sparse.of(rest.tocsc()),
            (rhs - matrix @ lower)[rows],
            (upper - lower)[variables],
            starts_of(part, count),
            starts_of(row_part, count),
        )
        return cls(lower, broken, variables, rest, packed)

    def __len__(self) -> int:
        return len(self.packed.starts) - 1

    @cached_property
    def part_of(self) -> np.ndarray:
        """The part of each of `variables`."""
        return np.repeat(np.arange(len(self)), np.diff(self.packed.starts))

    def all_in(self, marked: np.ndarray) -> np.ndarray:
        """Which parts lie among the system's `marked` variables, given that none lies across."""
        return marked[self.variables[self.packed.starts[:-1]]]

    def columns(self, part: int) -> slice:
        return slice(self.packed.starts[part], self.packed.starts[part + 1])

    def program(self, part: int) -> Program:
        rows = slice(self.packed.row_starts[part], self.packed.row_starts[part + 1])
        span = self.packed.span[self.columns(part)]
        matrix = self.matrix[rows, self.columns(part)]
        return Program(matrix, self.packed.rhs[rows], span, np.zeros(len(span)))

    def within(self, values: np.ndarray) -> np.ndarray:
        """The parts' values for these values of the system."""
        return values[self.variables] - self.lower[self.variables]

    def whole(self, values: np.ndarray) -> np.ndarray:
        """The system's values for these values of the parts."""
        result = self.lower.copy()
        result[self.variables] += values
        return result


@inner
def _root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _label_parts(rows: Sparse, count: int) -> np.ndarray:
    """Number the connected sets of variables, by union and find. A root is its set's lowest."""
    parent = np.arange(count)
    for row in range(len(rows.starts) - 1):
        for entry in range(rows.starts[row] + 1, rows.starts[row + 1]):
            one, other = _root(parent, rows.index[entry - 1]), _root(parent, rows.index[entry])
            parent[max(one, other)] = min(one, other)
    part = np.empty(count, np.int64)
    parts = 0
    for variable in range(count):
        root = _root(parent, variable)
        part[variable] = parts if root == variable else part[root]
        parts += root == variable
    return part
