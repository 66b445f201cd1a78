"""What exact tables prove.

The k-th copy of a class is *certain* if no solution has fewer than k. A block is *unique* if all
its records are certain and no class can gain a person. A class that some published cell of the
block counts can only gain what another loses, so only the others need a search of their own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attack.exact.system import System, modest
from attack.search.minima import Minima, find_minima
from attack.search.parts import Parts
from censuslab import Status
from censuslab.solver import UNBOUNDED, solve


class Proofs(NamedTuple):
    """`least` is what each of the system's variables is proved to reach, and `unfinished` marks
    those whose proof ran out of time. `unique` is by block."""

    least: np.ndarray
    unfinished: np.ndarray
    unique: np.ndarray


def prove(
    system: System,
    parts: Parts,
    values: np.ndarray,
    seen: np.ndarray,
    solved: np.ndarray,
    time_limit: float,
    rng: np.random.Generator,
) -> Proofs:
    """`values` is a solution for the variables marked `solved`, and `seen` holds the least value of
    each in any solution met so far."""
    persons = len(system.persons.kind)
    wanted = solved[parts.variables] & (parts.variables < persons)
    solution = parts.within(values)
    minima = find_minima(parts.packed, solution, parts.within(seen), wanted, rng)
    _finish_with_highs(parts, wanted, minima, time_limit)

    least = parts.whole(minima.proved) * solved
    unfinished = np.zeros(len(values), bool)
    unfinished[parts.variables] = wanted & (minima.proved < minima.seen)
    unique = ~system.open_blocks
    unique[system.persons.area[((least < values) | ~solved)[:persons]]] = False
    for variable in np.flatnonzero(wanted & (system.upper[parts.variables] == UNBOUNDED)).tolist():
        block = system.persons.area[parts.variables[variable]]
        if unique[block]:
            outcome = _raise(parts, variable, solution[variable] + 1, time_limit)
            unique[block] = outcome == Status.INFEASIBLE
            unfinished[parts.variables[variable]] = outcome == Status.TIMED_OUT
    return Proofs(least, unfinished, unique)


def _finish_with_highs(parts: Parts, wanted: np.ndarray, minima: Minima, time_limit: float) -> None:
    """Minimise each variable that is still open. A part is given up at its first time-out."""
    given_up = -1
    for variable in np.flatnonzero(wanted & (minima.proved < minima.seen)).tolist():
        part = parts.part_of[variable]
        program, columns = parts.program(part), parts.columns(part)
        while part != given_up and minima.proved[variable] < minima.seen[variable]:
            upper = program.upper.copy()
            upper[variable - columns.start] = minima.seen[variable] - 1
            status, witness = solve(modest(replace(program, upper=upper)), "highs", time_limit)
            if status == Status.INFEASIBLE:
                minima.proved[variable] = minima.seen[variable]
            elif witness is not None:
                minima.seen[columns] = np.minimum(minima.seen[columns], witness)
            else:
                given_up = part


def _raise(parts: Parts, variable: int, value: int, time_limit: float) -> Status:
    """How the search ends for a solution in which the variable is at least `value`."""
    part = parts.part_of[variable]
    program = parts.program(part)
    floor = np.zeros(len(program.upper), np.int64)
    floor[variable - parts.columns(part).start] = value
    raised = replace(program, rhs=program.rhs - program.matrix @ floor, upper=program.upper - floor)
    return (
        Status.INFEASIBLE if raised.upper.min() < 0 else solve(raised, "highs", time_limit).status
    )
