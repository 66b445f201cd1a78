"""From the protected records behind swapped or TopDown tables to the true ones.

The exact attack gives the protected records. Each of those is a true one with some probability, and
the other true persons are draws from the prior. A class's true count is so a sum of Bernoulli
variables and a Poisson one. Where a count was rebuilt from noise of variance v, and the prior
expects m, its records are trusted by the factor m / (m + v), as by the best linear estimate.
"""

import numpy as np

from attack.arrays import occurrences, ranks_within
from attack.classes import Classes
from attack.compiled import kernel
from attack.guess import MOST_CONFIDENT, Found, PointMenu, most_probable
from attack.prior.space import Space
from attack.prior.urns import Prior, ancestors_of, chances, learn, prior_of_persons
from censuslab import Release, Retabulated

_LEARNING_ROUNDS = 5
_SMALL_BLOCK = 10
_RARE, _FEW = 0.02, 0.1
# The law states the noise on a class in one block. TopDown also measures margins and larger
# areas, so its counts are better than that. These shares of the variance come from simulations.
_CLASS_NOISE, _GROUP_NOISE, _PARENT_NOISE, _SIZE_NOISE = 0.15, 0.02, 0.004, 0.004


def true_records(
    classes: Classes, space: Space, menu: PointMenu, shard: Release, protected: Found
) -> Found:
    """`space` and `menu` are those of the finest level alone."""
    laws = [law for law in shard.noise.values() if isinstance(law, Retabulated)]
    law = Retabulated(min(law.kept for law in laws), max(law.variance for law in laws))
    blocks, width = len(shard.geography), np.int64(len(classes.block))
    block, kind, mean = _expected(space, shard, protected, law)
    keys = protected.block * width + classes.block.class_of[protected.point]
    order = np.lexsort((-protected.confidence, keys))
    expected_keys = block * width + classes.block.class_of[space.points[kind]]
    counted = classes.counted[space.points[kind]]
    pairs, which = np.unique(np.append(expected_keys[counted], keys), return_inverse=True)
    mean = np.bincount(which[: counted.sum()], mean[counted], len(pairs))
    trust = law.kept * _trust(mean, _CLASS_NOISE * law.variance)
    starts = np.searchsorted(keys[order], np.append(pairs, blocks * width))
    fresh = (1 - trust) * mean
    copies = np.diff(starts) + np.where(fresh > _RARE, fresh + 3 * np.sqrt(fresh) + 1, 0).astype(
        np.int64
    )
    present = protected.confidence[order] * np.repeat(trust, np.diff(starts))
    probability = _reach(starts, present, fresh, copies)

    # One threshold for all would leave small blocks without records, and make them look safe.
    sizes = np.bincount(protected.block, minlength=blocks)
    small, keep = sizes < _SMALL_BLOCK, np.zeros(len(probability), bool)
    for stratum in (small, ~small):
        inside = np.repeat(stratum[pairs // width], copies)
        keep[inside] = most_probable(probability[inside], int(sizes[stratum].sum()))
    pair, copy = np.repeat(np.arange(len(pairs)), copies)[keep], ranks_within(copies)[keep]
    block, item = np.divmod(pairs[pair], width)
    point = menu.choose(block, item)
    # A protected record keeps its point, which tables of larger areas may have informed.
    own = (copy < np.diff(starts)[pair]) & (trust[pair] > 0.25)
    point[own] = protected.point[order][(starts[pair] + copy)[own]]
    confidence = np.minimum(probability[keep], MOST_CONFIDENT)
    return Found.unproved(block, point, protected.status, confidence)._replace(
        unique=protected.unique
    )


def _trust(signal: np.ndarray, noise: float) -> np.ndarray:
    """The weight of an observation in the best linear estimate, from the two variances."""
    return (signal + 1e-9) / (signal + 1e-9 + noise)


def _expected(
    space: Space, shard: Release, protected: Found, law: Retabulated
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Blocks, kinds, and the prior's mean count of each, for the groups that a block may hold."""
    blocks, groups, ancestors = len(shard.geography), space.groups, ancestors_of(shard)
    person_block, person_kind = (
        protected.block.astype(np.int64),
        space.kinds(shard.schema, protected.point),
    )
    start = prior = prior_of_persons(space, blocks, person_kind)
    for _ in range(_LEARNING_ROUNDS):
        prior = learn(start, prior, space, person_block, person_kind, ancestors)
    own = np.bincount(
        person_block * groups + person_kind % groups, minlength=blocks * groups
    ).reshape(blocks, -1)
    members = _members(own, prior, shard.geography.housing, law)
    holder, group = np.nonzero(members > _FEW)
    profiles = len(space) // groups
    block, kind = (
        np.repeat(holder, profiles),
        (np.arange(profiles) * groups + group[:, None]).ravel(),
    )
    shares = chances(prior._replace(groups=np.ones_like(prior.groups)), space, block, kind)
    if law.variance:
        # The area above a block is measured far better than the block, so its own mix counts.
        parent = ancestors[-1].astype(np.int64)
        above = np.sort(parent[person_block] * len(space) + person_kind)
        seen = occurrences(above, parent[block] * len(space) + kind)
        totals = np.add.reduceat(own, np.flatnonzero(np.diff(parent, prepend=-1)))
        total = totals[parent[block], kind % groups]
        shares += _trust(total * shares, _PARENT_NOISE * law.variance) * (
            seen / np.maximum(total, 1) - shares
        )
    return block, kind, np.repeat(members[holder, group], profiles) * shares


def _members(own: np.ndarray, prior: Prior, housing: np.ndarray, law: Retabulated) -> np.ndarray:
    """Blocks by groups: the expected true persons, from the protected ones and the neighbours."""
    sizes, concentration = own.sum(axis=1, keepdims=True), prior.group_concentration
    usual = sizes.sum() / max(housing.sum(), 1) * housing[:, None]
    expected = usual + _trust(usual**2, _SIZE_NOISE * law.variance) * (sizes - usual)
    spread = (
        sizes * prior.groups * (1 - prior.groups) * (sizes + concentration) / (1 + concentration)
    )
    trust = _trust(spread, _GROUP_NOISE * law.variance)
    trust *= _trust(law.kept * sizes, concentration * (law.kept < 1))
    return expected * (
        trust * own / np.maximum(sizes, 1) + (1 - trust * (sizes > 0)) * prior.groups
    )


@kernel
def _reach(
    starts: np.ndarray, present: np.ndarray, fresh: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """For each count in turn, the probabilities that it reaches 1 to `copies`. Count i is a Poisson
    variable of mean `fresh[i]` plus the Bernoulli variables `present[starts[i]:starts[i + 1]]`."""
    reach, filled = np.zeros(copies.sum()), 0
    for count in range(len(copies)):
        mass = reach[filled : filled + copies[count]]
        log_mass = -fresh[count]
        for value in range(len(mass)):
            mass[value] = np.exp(log_mass)
            log_mass += np.log(fresh[count] / (value + 1))
        for chance in present[starts[count] : starts[count + 1]]:
            for value in range(len(mass) - 1, -1, -1):
                mass[value] = mass[value] * (1 - chance) + (
                    mass[value - 1] * chance if value else 0.0
                )
        left = 1.0
        for value in range(len(mass)):
            left -= mass[value]
            mass[value] = max(left, 0.0)
        filled += len(mass)
    return reach
