"""Sample the posterior on noisy tables, and learn its prior on the way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attack.noisy.chain import Chain
from attack.noisy.pooled import fit_pooled
from attack.noisy.problem import Problem
from attack.noisy.sizes import Sizes, fit_size_law
from attack.noisy.visit import Plan
from attack.prior.urns import Prior, ancestors_of, learn, regional_prior

_ROUNDS = 8
_REDRAWS, _REDRAW_VARIANCE = 2, 10_000.0
# Sweeps in a round of learning and in a round of sampling.
_SWEEPS, _SWEEPS_FROM_FIT = (8, 14), (2, 8)
_MIN_LENGTH, _MOST_DOUBT = 10, 30
# Costs per unit beyond which a chain would freeze, for block cells and for those of larger areas.
_STEEPEST, _STEEPEST_ABOVE = 20.0, 0.3


class Posterior(NamedTuple):
    """Candidate records with their probabilities, each block's expected size, and the chain's
    persons at the end of each round."""

    block: np.ndarray
    item: np.ndarray
    probability: np.ndarray
    sizes: np.ndarray
    samples: list[tuple[np.ndarray, np.ndarray]]


def sample_posterior(
    problem: Problem, start: tuple[np.ndarray, np.ndarray] | None, rng: np.random.Generator
) -> Posterior:
    """The chain begins with the blocks and kinds in `start`, or else with a draw of the prior."""
    first_prior, expected = _first_prior(problem)
    # A block whose size is in doubt needs further moves to wander over the sizes it could have.
    doubt = np.minimum(problem.sizes.error, _MOST_DOUBT)
    lengths = 4 * (expected + _MIN_LENGTH + doubt).astype(np.int64) * problem.housing
    block, kind = start or _draw(problem, first_prior, expected, rng)
    chain, prior = _tempered(problem).chain(block, kind, rng), first_prior
    ancestors = ancestors_of(problem.shard)
    learning, sampling = _SWEEPS_FROM_FIT if problem.small_noise else _SWEEPS
    # Larger areas bring more kinds to choose among, and the ends of intervals block many moves.
    effort = 1 + (len(problem.evidence) > 1) + 2 * problem.bounded
    learning, sampling = effort * learning, effort * sampling
    redraws = _REDRAWS * (problem.noise > _REDRAW_VARIANCE)
    plan = Plan(lengths, learning, problem.swap_share, 1.0, _STEEPEST, redraws)
    for warmth in np.geomspace(_STEEPEST if start else 1, _STEEPEST, _ROUNDS):
        chain.advance(prior, plan._replace(steepest=float(warmth)))
        prior = learn(
            first_prior, prior, problem.space, chain.block, chain.kind, ancestors, problem.noise
        )
    return average(chain, prior, plan._replace(sweeps=sampling), problem.class_of, _ROUNDS)


def average(chain: Chain, prior: Prior, plan: Plan, class_of: np.ndarray, rounds: int) -> Posterior:
    """The share of its time for which the chain holds each copy of each class."""
    stays, samples = [], []
    for _ in range(rounds):
        stays.append(chain.advance(prior, plan, class_of))
        samples.append((chain.block, chain.kind))
    rows = np.concatenate([stay.rows for stay in stays])
    shape = rows.max(axis=0, initial=0) + 1
    keys, which = np.unique(np.ravel_multi_index(rows.T, shape), return_inverse=True)
    probability = np.bincount(which, np.concatenate([stay.share for stay in stays])) / rounds
    block, item, _ = np.unravel_index(keys, shape)
    sizes = np.bincount(np.concatenate([s[0] for s in samples]), minlength=len(plan.lengths))
    return Posterior(block, item, np.minimum(probability, 1), sizes / rounds, samples)


def _tempered(problem: Problem) -> Problem:
    """The problem with precise cells of larger areas weakened to gentle Laplace noise.

    To keep such cells, persons in different blocks would have to move together, which they do not.
    """
    evidence = dict(problem.evidence)
    for level, cells in list(evidence.items())[1:]:
        steep = cells.linear + 3 * cells.quadratic > _STEEPEST_ABOVE
        evidence[level] = cells._replace(
            linear=np.where(steep, _STEEPEST_ABOVE, cells.linear),
            quadratic=cells.quadratic * ~steep,
        )
    return replace(problem, evidence=evidence)


def _first_prior(problem: Problem) -> tuple[Prior, np.ndarray]:
    """The prior from pooled tables alone, and each block's expected size."""
    shard, housing = problem.shard, problem.housing
    housed = {
        level: np.bincount(shard.areas(level).of_block, housing) > 0 for level in problem.evidence
    }
    pooled = fit_pooled(problem.space, problem.evidence, housed)
    sizes = Sizes(*(column[housing] for column in problem.sizes))
    inhabited = shard.geography.source != "listed"
    expected = np.zeros(len(housing))
    law, expected[housing] = fit_size_law(sizes, pooled.persons / max(housing.sum(), 1), inhabited)
    return regional_prior(
        problem.space, len(housing), law, pooled.groups, pooled.profiles
    ), expected


def _draw(
    problem: Problem, prior: Prior, sizes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    block = np.repeat(np.arange(len(sizes)), np.rint(sizes).astype(int))
    shares = np.outer(prior.profiles, prior.groups[0]).ravel() * problem.kinds.allowed
    if not shares.any():  # The tables count no kind of person who could live here.
        return block[:0], block[:0]
    return block, rng.choice(len(shares), len(block), p=shares / shares.sum())
