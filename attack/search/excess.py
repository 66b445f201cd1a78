"""Keep track of the equations that do not hold while variables move."""

from typing import NamedTuple

import numpy as np

from attack.compiled import builder, inlined
from attack.search.parts import Packed


class Excess(NamedTuple):
    """Each row's `amount` over its right-hand side. The rows where that is not zero are
    `wrong[:count[0]]`, and `place` is such a row's position there."""

    amount: np.ndarray
    wrong: np.ndarray
    place: np.ndarray
    count: np.ndarray  # type: ignore[assignment]


@builder
def no_excess(rows: int) -> Excess:
    amount, wrong = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    return Excess(amount, wrong, np.zeros(rows, np.int64), np.zeros(1, np.int64))


@inlined
def add_excess(excess: Excess, row: int, change: int) -> None:
    before = excess.amount[row]
    excess.amount[row] += change
    if not before and change:
        excess.wrong[excess.count[0]], excess.place[row] = row, excess.count[0]
        excess.count[0] += 1
    elif before and not excess.amount[row]:
        excess.count[0] -= 1
        last = excess.wrong[excess.count[0]]
        excess.wrong[excess.place[row]], excess.place[last] = last, excess.place[row]


@inlined
def move(parts: Packed, excess: Excess, values: np.ndarray, variable: int, step: int) -> None:
    values[variable] += step
    for entry in range(parts.columns.starts[variable], parts.columns.starts[variable + 1]):
        add_excess(excess, parts.columns.index[entry], step * parts.columns.weight[entry])


@inlined
def forget(excess: Excess) -> None:
    for position in range(excess.count[0]):
        excess.amount[excess.wrong[position]] = 0
    excess.count[0] = 0
