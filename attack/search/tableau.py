"""A dense simplex tableau for one part, whose rows are written out only once a pivot needs them.

A search near a known solution touches few rows, so most of a large tableau never takes memory.
"""

from typing import NamedTuple

import numpy as np

from attack.compiled import builder, inner
from attack.search.parts import Packed

ZERO = 1e-9


class Tableau(NamedTuple):
    """One part's n variables, then one variable for the excess of each row, which is held at zero.
    Variable v and row i here are variable `offset + v` and row `first_row + i` of the parts.

    `body[i, j]` is the change in `basic[i]` for a unit of `nonbasic[j]`, and `price[j]` that in the
    basic variables' costs. Row i's variable is on the cost `segment[i]`, from `low[i]` to
    `high[i]`. The rows `live[:count[0]]` are `written`; the others still are their equations.
    `touched` and `combined` are scratch.
    """

    body: np.ndarray
    basic: np.ndarray
    nonbasic: np.ndarray
    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    price: np.ndarray
    segment: np.ndarray
    low: np.ndarray
    high: np.ndarray
    written: np.ndarray
    live: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    touched: np.ndarray
    combined: np.ndarray
    offset: int
    first_row: int


@builder
def new_tableau(parts: Packed, part: int) -> Tableau:
    """The basis of the rows' excesses, with every variable at zero."""
    offset, first_row = parts.starts[part], parts.row_starts[part]
    n, m = parts.starts[part + 1] - offset, parts.row_starts[part + 1] - first_row
    value, upper = np.zeros(n + m), np.zeros(n + m)
    for j in range(n):
        upper[j] = parts.span[offset + j]
    for i in range(m):
        value[n + i] = -parts.rhs[first_row + i]
    return Tableau(
        np.empty((m, n)),
        np.arange(n, n + m),
        np.arange(n),
        value,
        np.zeros(n + m),
        upper,
        np.zeros(n),
        np.zeros(m, np.int64),
        np.zeros(m),
        np.zeros(m),
        np.zeros(m, np.bool_),
        np.zeros(m, np.int64),
        np.zeros(1, np.int64),
        np.zeros(n, np.int64),
        np.zeros(n),
        offset,
        first_row,
    )


@inner
def write_row(t: Tableau, parts: Packed, row: int) -> None:
    """No variable of an unwritten row has ever been basic, so each is still in its own column."""
    if not t.written[row]:
        t.written[row], t.live[t.count[0]] = True, row
        t.count[0] += 1
        for j in range(len(t.nonbasic)):
            t.body[row, j] = 0
        equation = t.first_row + row
        for entry in range(parts.rows.starts[equation], parts.rows.starts[equation + 1]):
            t.body[row, parts.rows.index[entry] - t.offset] = parts.rows.weight[entry]


@inner
def shift(t: Tableau, parts: Packed, column: int, change: float) -> None:
    """Move a nonbasic variable of the part, and the basic ones with it."""
    variable = t.offset + t.nonbasic[column]
    t.value[t.nonbasic[column]] += change
    for i in t.live[: t.count[0]]:
        t.value[t.basic[i]] += t.body[i, column] * change
    for entry in range(parts.columns.starts[variable], parts.columns.starts[variable + 1]):
        i = parts.columns.index[entry] - t.first_row
        if not t.written[i]:
            t.value[t.basic[i]] += parts.columns.weight[entry] * change


@inner
def pivot(t: Tableau, parts: Packed, row: int, column: int, touched: int) -> int:
    """Exchange a row's variable with a column's, and return the number of entries changed.

    `t.touched[:touched]` lists the row's nonzero columns.
    """
    variable, inverse, work = t.offset + t.nonbasic[column], 1 / t.body[row, column], 0
    for entry in range(parts.columns.starts[variable], parts.columns.starts[variable + 1]):
        write_row(t, parts, parts.columns.index[entry] - t.first_row)
    for j in t.touched[:touched]:
        t.body[row, j] *= -inverse
    for i in t.live[: t.count[0]]:
        factor = t.body[i, column]
        if i != row and abs(factor) > ZERO:
            for k in range(touched):
                t.body[i, t.touched[k]] += factor * t.body[row, t.touched[k]]
            t.body[i, column] = factor * inverse
            work += touched
    t.body[row, column] = inverse
    t.basic[row], t.nonbasic[column] = t.nonbasic[column], t.basic[row]
    return work
