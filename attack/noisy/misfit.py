"""The records with the least weighted L1 misfit.

Where the noise is small, a true person is counted by hardly any cell that is not positive, so the
program on such persons alone is small, and branch and bound solves it. Where the noise is larger,
many sets of records fit nearly as well as the best, and simulated annealing finds one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attack.noisy.problem import Problem
from attack.noisy.program import misfit_program, misfit_weights
from attack.noisy.visit import Plan
from attack.prior.urns import regional_prior
from attack.search.branch import UNPROVED, search_parts
from attack.search.costs import linear_costs
from attack.search.parts import Parts
from attack.search.simplex import SOLVED
from attack.settings import Settings
from attack.shards import units
from censuslab import Status
from censuslab.solver import solve

# The inverse temperature of each round, for a cell of weight 1.
_COOLING = (1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 8, 20)
_SWEEPS = 14
_MIN_LENGTH = 10
_DEAREST = 1.0


class Fitted(NamedTuple):
    """Persons in the order of their blocks, and each unit's status."""

    block: np.ndarray
    kind: np.ndarray
    status: np.ndarray


def least_misfit(problem: Problem, settings: Settings, rng: np.random.Generator) -> Fitted:
    if not problem.small_noise:
        block, kind = _anneal(problem, np.zeros(0, int), np.zeros(0, int), _COOLING, rng)
    else:
        cooling = _COOLING[-1:] if len(problem.evidence) == 1 else _COOLING[-6:]
        block, kind = _anneal(problem, *fit_blocks(problem, settings.time_limit, rng), cooling, rng)
    misfit, exact_error = _unit_errors(problem, block, kind)
    status = np.where(misfit > 0, Status.FEASIBLE, Status.OPTIMAL).astype(np.int8)
    unit = units(problem.shard)
    replaced, found = np.zeros(len(status), bool), []
    for area in np.flatnonzero(exact_error) if settings.compiled else range(len(status)):
        blocks = range(unit.starts[area], unit.starts[area + 1])
        posed = misfit_program(problem.space, problem.shard, problem.evidence, blocks)
        status[area], values = solve(posed.program, settings.general_solver, settings.time_limit)
        if values is None:
            continue
        # What a solver holds when its time runs out can be far worse than the search's answer.
        better = posed.program.cost @ values + posed.constant < misfit[area]
        if better or status[area] == Status.OPTIMAL or exact_error[area]:
            replaced[area] = True
            found.append(posed.persons(values))
    kept = ~replaced[unit.of_block[block]]
    block, kind = map(np.concatenate, zip((block[kept], kind[kept]), *found, strict=True))
    order = np.argsort(block, kind="stable")
    return Fitted(block[order], kind[order], status)


def fit_blocks(
    problem: Problem, time_limit: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The best fit to the block tables alone, among persons whom at most one cell speaks
    against."""
    own = dict([next(iter(problem.evidence.items()))])
    kinds = np.unique(problem.class_of, return_index=True)[1]
    blocks = range(len(problem.housing))
    posed = misfit_program(problem.space, problem.shard, own, blocks, _DEAREST, kinds)
    matrix, rhs, cost = posed.program.matrix, posed.program.rhs, posed.program.cost
    parts = Parts.of(matrix, rhs, np.full(len(cost), 4 * rhs.max(initial=0)))
    values = np.zeros(len(parts.variables), np.int64)
    # Ties would stall the simplex method. The gap is far above what breaking them can add.
    costs = linear_costs(cost[parts.variables] + 1e-4 * rng.random(len(values)))
    outcomes = search_parts(parts.packed, costs, 0.9, values)
    unsettled = (outcomes != SOLVED) & (outcomes != UNPROVED)
    parts.hand_over(unsettled, values, time_limit, cost[parts.variables])
    return posed.persons(parts.whole(values))


def _anneal(
    problem: Problem,
    block: np.ndarray,
    kind: np.ndarray,
    cooling: tuple[float, ...],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    space, weights = problem.space, misfit_weights(problem.evidence)
    evidence = {
        level: cells._replace(
            linear=np.where(cells.exact, 5, weights[level]) * cells.published,
            quadratic=np.zeros_like(cells.quadratic),
        )
        for level, cells in problem.evidence.items()
    }
    chain = replace(problem, evidence=evidence).chain(block, kind, rng)
    # The prior is flat. It only breaks ties, since its weight vanishes as the chain cools.
    flat = [np.full(size, 1 / size) for size in (space.groups, len(space) // space.groups)]
    prior = regional_prior(space, len(problem.housing), np.ones(1), *flat)
    steepest = np.full(len(evidence), np.inf)
    for sharpness in cooling:
        size = np.maximum(chain.sizes, problem.sizes.estimate).astype(np.int64)
        lengths = (size + _MIN_LENGTH) * problem.housing
        chain.advance(prior, Plan(lengths, _SWEEPS, float(sharpness), steepest))
    return chain.block, chain.kind


def _unit_errors(
    problem: Problem, block: np.ndarray, kind: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's weighted misfit, and its total error in exact cells."""
    unit, weights = units(problem.shard), misfit_weights(problem.evidence)
    totals = np.zeros((len(unit.ids), 2))
    for level, errors in problem.errors(block, kind).items():
        of_area = unit.of_block[problem.shard.areas(level).starts[:-1]]
        np.add.at(
            totals,
            of_area,
            errors @ np.column_stack([weights[level], problem.evidence[level].exact]),
        )
    return totals[:, 0], totals[:, 1]
