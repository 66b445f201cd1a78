"""Any one solution of a shard's exact tables."""

from typing import NamedTuple

import numpy as np

from attack.compiled import random_stream
from attack.exact.system import System, modest
from attack.search.costs import linear_costs
from attack.search.parts import Parts
from attack.search.repair import PATIENCE, repair_parts
from attack.settings import Settings
from censuslab import Status
from censuslab.solver import solve


class Solution(NamedTuple):
    """The system's values, and each unit's status. Where a unit has no solution, its values are
    the counts that every solution must reach."""

    values: np.ndarray
    status: np.ndarray


def solve_system(
    system: System,
    parts: Parts,
    unit_count: int,
    settings: Settings,
    rng: np.random.Generator,
    near: np.ndarray | None = None,
) -> Solution:
    """The compiled search starts from the values `near`, which need not be a solution."""
    status = np.zeros(unit_count, np.int8)
    status[system.row_unit[parts.broken]] = Status.INFEASIBLE
    if not settings.compiled:
        values = parts.lower.copy()
        for unit, (columns, program) in enumerate(system.programs(unit_count)):
            status[unit], solved = solve(program, settings.solver, settings.time_limit)
            if solved is not None:
                values[columns] = solved
        return Solution(values, status)
    values = np.clip(parts.within(parts.lower if near is None else near), 0, parts.packed.span)
    free, everywhere = linear_costs(np.zeros(len(values))), np.ones(len(parts), bool)
    solved_parts = repair_parts(
        parts.packed, values, free, everywhere, PATIENCE, random_stream(rng)
    )
    for part in np.flatnonzero(~solved_parts).tolist():
        answer = solve(modest(parts.program(part)), settings.general_solver, settings.time_limit)
        values[parts.columns(part)] = 0 if answer.values is None else answer.values
        unit = system.unit[parts.variables[parts.packed.starts[part]]]
        status[unit] = max(status[unit], answer.status)
    return Solution(parts.whole(values), status)
