"""The solution with the most expected matches.

The k-th copy of a class matches with the probability that its count reaches k. That falls with k,
so the expected matches are a concave function of the counts, and the best solution is that of an
integer program with convex costs.
"""

import numpy as np

from attack.arrays import ranks_within
from attack.compiled import random_stream
from attack.exact.posterior import Marginals
from attack.search.branch import search_parts
from attack.search.costs import Costs
from attack.search.parts import Parts
from attack.search.repair import PATIENCE, repair_parts
from attack.search.simplex import SOLVED
from attack.settings import Settings
from censuslab import Status
from censuslab.solver import Program, solve

# Expected matches that the search may leave unclaimed in a part. The marginals are less exact.
_GAP = 0.01
_EFFORT = 50
# How strongly local search follows the gains, against 1 for an equation that is off by one.
_GUIDANCE = 6.0


def most_matches(
    parts: Parts,
    marginals: Marginals,
    persons: int,
    values: np.ndarray,
    solved: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The best solution for the matches of the first `persons` variables, given one in `values` for
    those marked `solved`. The second result lists the variables where it is not proved the best."""
    free = parts.variables
    widths = np.diff(marginals.starts)[free] - 1
    variable = np.repeat(free, widths)
    gains = marginals.chance(variable, marginals.first[variable] + ranks_within(widths) + 1)
    gains *= variable < persons
    starts, first = np.append(0, np.cumsum(widths)), marginals.first[free] - parts.lower[free]
    costs = Costs(starts, first, np.repeat(1e-6 * rng.random(len(free)), widths) - gains)
    best, wanted = parts.within(values), parts.all_in(solved)
    if settings.compiled:
        unproved = wanted & (search_parts(parts.packed, costs, _GAP, _EFFORT, best) != SOLVED)
    else:
        unproved = wanted.copy()
        for part in np.flatnonzero(wanted).tolist():
            program, owner = _stepwise(parts, part, costs)
            status, steps = solve(program, settings.solver, settings.time_limit)
            if status == Status.OPTIMAL:
                best[parts.columns(part)], unproved[part] = np.bincount(owner, steps), False
    # For the rest, start each count at its median and mend the equations where that costs least.
    median = first + np.add.reduceat(np.append(gains >= 0.5, False), starts[:-1])
    median = np.minimum(median, parts.packed.span)
    guide = costs._replace(slopes=_GUIDANCE * (costs.slopes + 0.5 * (variable < persons)))
    mended = repair_parts(parts.packed, median, guide, unproved, PATIENCE, random_stream(rng))
    best = np.where(mended[parts.part_of], median, best)
    return np.where(solved, parts.whole(best), values), free[unproved[parts.part_of]]


def _stepwise(parts: Parts, part: int, costs: Costs) -> tuple[Program, np.ndarray]:
    """The part's program with a variable for each segment of a cost, and each one's owner."""
    program, columns = parts.program(part), parts.columns(part)
    starts = costs.starts[columns.start : columns.stop + 1]
    widths = np.diff(starts)
    owner = np.repeat(np.arange(len(widths)), widths)
    ends = np.minimum(costs.first[columns][owner] + ranks_within(widths) + 1, program.upper[owner])
    ends[np.cumsum(widths) - 1] = program.upper
    lengths = np.where(ranks_within(widths) > 0, np.diff(ends, prepend=0), ends)
    slopes = costs.slopes[starts[0] : starts[-1]]
    return Program(program.matrix[:, owner], program.rhs, lengths, slopes), owner
