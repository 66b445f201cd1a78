"""Convex piecewise-linear costs with integer breakpoints, one for each variable."""

from typing import NamedTuple

import numpy as np

from attack.compiled import inlined


class Costs(NamedTuple):
    """Variable v has the slopes `slopes[starts[v]:starts[v + 1]]`, in ascending order. The first
    holds up to the value `first[v] + 1`, each further one for one unit, and the last for ever."""

    starts: np.ndarray
    first: np.ndarray
    slopes: np.ndarray


def linear_costs(slopes: np.ndarray) -> Costs:
    return Costs(np.arange(len(slopes) + 1), np.zeros(len(slopes), np.int64), slopes)


def distance_costs(centre: np.ndarray, rng: np.random.Generator) -> Costs:
    """The L1 distance from `centre`, with uneven weights so that the simplex method meets no
    ties."""
    slopes = (1 + rng.random((len(centre), 2))) * [-1, 1]
    return Costs(2 * np.arange(len(centre) + 1), centre - 1, slopes.ravel())


@inlined
def segment_from(costs: Costs, variable: int, value: float) -> int:
    """The place in `costs.slopes` of the step from `value` to `value + 1`."""
    begin = costs.starts[variable]
    last = costs.starts[variable + 1] - 1
    return min(max(begin + int(value) - costs.first[variable], begin), last)
