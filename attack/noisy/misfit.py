"""The records with the least weighted L1 misfit.

Where the noise is small, a true person is counted by hardly any cell that is not positive, so the
program on such persons alone is small. Branch and bound solves it, or local search where it is too
large for that. Where the noise is larger, many sets of records fit nearly as well as the best, and
simulated annealing finds one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attack.bounded.proofs import Counts
from attack.compiled import random_stream
from attack.noisy.evidence import Evidence
from attack.noisy.problem import Problem
from attack.noisy.program import misfit_program, misfit_weights
from attack.noisy.visit import Plan
from attack.prior.urns import regional_prior
from attack.search.branch import UNPROVED, search_parts
from attack.search.costs import linear_costs
from attack.search.parts import Parts
from attack.search.repair import repair_parts
from attack.search.simplex import SOLVED
from attack.settings import Settings
from attack.shards import units
from censuslab import Status
from censuslab.solver import solve

# The inverse temperature of each round, for a cell of weight 1.
_COOLING = (1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 8, 20)
_SWEEPS = 14
_MIN_LENGTH = 10
# Persons made of noise add to a block's moves only up to this many.
_MOST_INVENTED = 80
_GAP, _EFFORT = 0.9, 200
_GUIDANCE, _PATIENCE = 20.0, 40
# Cells of larger areas tie blocks together, so annealing needs more noise before it does as well.
_SMALL_VARIANCE_ABOVE = 1.0


class Fitted(NamedTuple):
    """Persons in the order of their blocks, and each unit's status."""

    block: np.ndarray
    kind: np.ndarray
    status: np.ndarray


def least_misfit(
    problem: Problem, settings: Settings, rng: np.random.Generator, known: Counts | None = None
) -> Fitted:
    """`known` persons fit their blocks' intervals, and stand in where the search does not."""
    block, kind = _search(problem, rng)
    if known:
        block, kind = _with_known(problem, block, kind, known, rng)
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


def _search(problem: Problem, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    several = len(problem.evidence) > 1
    if several and problem.noise < _SMALL_VARIANCE_ABOVE and not problem.bounded:
        fitted = _fit_plausible(problem, problem.evidence, None, rng)
        return _anneal(
            problem, *fitted, _COOLING[-1:] if problem.small_noise else _COOLING[-5:], rng
        )
    if problem.small_noise:
        return _anneal(problem, *fit_blocks(problem, rng), _COOLING[-1:], rng)
    nobody = np.zeros(0, int)
    return _anneal(problem, nobody, nobody, tuple(np.repeat(_COOLING, 3 if several else 1)), rng)


def _with_known(
    problem: Problem, block: np.ndarray, kind: np.ndarray, known: Counts, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    missed = next(iter(problem.errors(block, kind).values())).sum(axis=1) > 0
    missed &= np.bincount(known.block, minlength=len(missed)) > 0
    kinds = problem.first_kinds[known.item]
    block, kind = (
        np.append(ours[~missed[block]], theirs[missed[known.block]])
        for ours, theirs in ((block, known.block), (kind, kinds))
    )
    order = np.argsort(block, kind="stable")
    if len(problem.evidence) == 1:
        return block[order], kind[order]
    # The known persons take no account of larger areas. Fit those, and hold on to the blocks.
    level, cells = next(iter(problem.evidence.items()))
    held = problem.evidence | {level: cells._replace(exact=np.ones_like(cells.exact))}
    return _anneal(replace(problem, evidence=held), block[order], kind[order], _COOLING[-8:], rng)


def fit_blocks(problem: Problem, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The best fit of plausible persons to the block tables alone."""
    own = dict([next(iter(problem.evidence.items()))])
    return _fit_plausible(problem, own, problem.first_kinds, rng)


def _fit_plausible(
    problem: Problem,
    evidence: dict[str, Evidence],
    kinds: np.ndarray | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve the program on the persons whom at most one cell speaks against."""
    blocks = range(len(problem.housing))
    posed = misfit_program(problem.space, problem.shard, evidence, blocks, 1.0, kinds)
    matrix, rhs, cost = posed.program.matrix, posed.program.rhs, posed.program.cost
    parts = Parts.of(matrix, rhs, np.full(len(cost), 4 * rhs.max(initial=0)))
    # Ties would stall the simplex method. The gap is far above what breaking them can add.
    cost = cost[parts.variables] + 1e-4 * rng.random(len(parts.variables))
    values = np.zeros(len(cost), np.int64)
    outcomes = search_parts(parts.packed, linear_costs(cost), _GAP, _EFFORT, values)
    unsettled = (outcomes != SOLVED) & (outcomes != UNPROVED)
    # Wherever local search stops, its persons are a fit: the slacks follow from them.
    guide = linear_costs(_GUIDANCE * cost)
    repair_parts(parts.packed, values, guide, unsettled, _PATIENCE, random_stream(rng))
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
            linear=np.where(cells.exact, 10, weights[level]) * cells.published,
            quadratic=np.zeros_like(cells.quadratic),
        )
        for level, cells in problem.evidence.items()
    }
    chain = replace(problem, evidence=evidence).chain(block, kind, rng)
    # The prior is flat. It only breaks ties, since its weight vanishes as the chain cools.
    flat = [np.full(size, 1 / size) for size in (space.groups, len(space) // space.groups)]
    prior = regional_prior(space, len(problem.housing), np.ones(2), *flat)
    estimate, error = problem.sizes
    largest = np.maximum(estimate - 3 * error, 0) + _MOST_INVENTED
    for sharpness in cooling:
        size = np.minimum(np.maximum(chain.sizes, estimate), largest).astype(np.int64)
        lengths = 4 * (size + _MIN_LENGTH) * problem.housing
        chain.advance(prior, Plan(lengths, _SWEEPS, problem.swap_share, float(sharpness), np.inf))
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
