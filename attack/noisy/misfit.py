"""The records with the least weighted L1 misfit, by simulated annealing or by a general solver."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attack.noisy.prior import regional_prior
from attack.noisy.problem import Problem
from attack.noisy.program import misfit_programs, misfit_weights
from attack.noisy.visit import Plan
from attack.settings import Settings
from attack.shards import units
from censuslab import Status
from censuslab.solver import solve

# The inverse temperature of each round, for a cell of weight 1.
_COOLING = (1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 8, 20)
_SWEEPS = 16
_MIN_LENGTH = 10


class Fitted(NamedTuple):
    """Persons in the order of their blocks, and each unit's status."""

    block: np.ndarray
    kind: np.ndarray
    status: np.ndarray


def least_misfit(problem: Problem, settings: Settings, rng: np.random.Generator) -> Fitted:
    block, kind = _anneal(problem, rng)
    misfit, exact_error = _unit_errors(problem, block, kind)
    status = np.where(misfit > 0, Status.FEASIBLE, Status.OPTIMAL).astype(np.int8)
    wanted = np.flatnonzero(exact_error) if settings.compiled else np.arange(len(status))
    unit_of_block = units(problem.shard).of_block
    replaced, found = np.zeros(len(status), bool), []
    programs = misfit_programs(problem.space, problem.shard, problem.evidence, wanted)
    for unit, (program, blocks, kinds) in zip(wanted, programs, strict=True):
        status[unit], values = solve(program, settings.general_solver, settings.time_limit)
        # What a solver holds when its time runs out can be far worse than annealing.
        if values is not None and (
            status[unit] == Status.OPTIMAL
            or exact_error[unit]
            or program.cost @ values < misfit[unit]
        ):
            replaced[unit] = True
            found.append([np.repeat(column, values[: len(kinds)]) for column in (blocks, kinds)])
    kept = ~replaced[unit_of_block[block]]
    block, kind = map(np.concatenate, zip([block[kept], kind[kept]], *found, strict=True))
    order = np.argsort(block, kind="stable")
    return Fitted(block[order], kind[order], status)


def _anneal(problem: Problem, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    space, weights = problem.space, misfit_weights(problem.evidence)
    evidence = {
        level: cells._replace(
            linear=np.where(cells.exact, 5, weights[level]) * cells.published,
            quadratic=np.zeros_like(cells.quadratic),
        )
        for level, cells in problem.evidence.items()
    }
    nobody = np.zeros(0, np.int64)
    chain = replace(problem, evidence=evidence).chain(nobody, nobody, rng)
    # The prior is flat. It only breaks ties, since its weight vanishes as the chain cools.
    groups, profiles = space.groups, len(space) // space.groups
    prior = regional_prior(
        space,
        len(problem.housing),
        np.ones(1),
        np.full(groups, 1 / groups),
        np.full(profiles, 1 / profiles),
    )
    steepest = np.full(len(evidence), np.inf)
    for sharpness in _COOLING:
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
