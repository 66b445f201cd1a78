"""From the protected records behind swapped or TopDown tables to the true ones.

The exact attack gives the protected records. Each of those is a true one with some probability, and
the other true persons are draws from the prior. A class's true count is so a sum of Bernoulli
variables and a Poisson one. Where a count was rebuilt from noise of variance v, and the prior
expects m, its records are trusted by the factor m / (m + v), as by the best linear estimate.
"""

import numpy as np

from attack.arrays import ranks_within
from attack.classes import Classes
from attack.compiled import kernel
from attack.guess import MOST_CONFIDENT, Found, PointMenu, most_probable
from attack.prior.space import Space
from attack.prior.urns import ancestors_of, chances, learn, prior_of_persons
from censuslab import Release, Retabulated

_LEARNING_ROUNDS = 5
_RARE = 0.02
KAPPA = 1.0
KG = 0.0
KP = 20.0


def true_records(
    classes: Classes, space: Space, menu: PointMenu, shard: Release, protected: Found
) -> Found:
    laws = [law for law in shard.noise.values() if isinstance(law, Retabulated)]
    kept, variance = min(law.kept for law in laws), max(law.variance for law in laws)
    blocks, width = len(shard.geography), np.int64(len(classes.block))
    sizes = np.bincount(protected.block, minlength=blocks)
    block, kind, mean = _expected(space, shard, protected, kept, variance)
    keys = protected.block * width + classes.block.class_of[protected.point]
    order = np.lexsort((-protected.confidence, keys))
    expected_keys = block * width + classes.block.class_of[space.points[kind]]
    counted = classes.counted[space.points[kind]]
    pairs, which = np.unique(np.append(expected_keys[counted], keys), return_inverse=True)
    mean = np.bincount(which[: counted.sum()], mean[counted], len(pairs))
    trust = kept * (mean + 1e-9) / (mean + 1e-9 + KAPPA * variance)
    starts = np.searchsorted(keys[order], np.append(pairs, blocks * width))
    fresh = (1 - trust) * mean
    copies = np.diff(starts) + np.where(fresh > _RARE, fresh + 3 * np.sqrt(fresh) + 1, 0).astype(
        np.int64
    )
    present = protected.confidence[order] * np.repeat(trust, np.diff(starts))
    probability = _reach(starts, present, fresh, copies)

    keep = most_probable(probability, sizes.sum())
    pair, copy = np.repeat(np.arange(len(pairs)), copies)[keep], ranks_within(copies)[keep]
    block, item = np.divmod(pairs[pair], width)
    point = menu.choose(block, classes.fine.class_of[classes.block.first_points[item]])
    # A protected record keeps its point, which tables of larger areas may have informed.
    own = (copy < np.diff(starts)[pair]) & (trust[pair] > 0.5)
    point[own] = protected.point[order][(starts[pair] + copy)[own]]
    confidence = np.minimum(probability[keep], MOST_CONFIDENT)
    return Found.unproved(block, point, protected.status, confidence)._replace(
        unique=protected.unique
    )


def _expected(
    space: Space, shard: Release, protected: Found, kept: float, variance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Blocks, kinds, and the prior's mean count of each, for the groups that a block may hold."""
    blocks, groups = len(shard.geography), space.groups
    block, kind = protected.block.astype(np.int64), space.kinds(shard.schema, protected.point)
    start = prior = prior_of_persons(space, blocks, kind)
    ancestors = ancestors_of(shard)
    for _ in range(_LEARNING_ROUNDS):
        prior = learn(start, prior, space, block, kind, ancestors)
    own = np.bincount(block * groups + kind % groups, minlength=blocks * groups).reshape(blocks, -1)
    sizes = own.sum(axis=1, keepdims=True)
    around = sizes * prior.groups
    spread = (
        around
        * (sizes + prior.group_concentration)
        / (1 + prior.group_concentration)
        * (1 - prior.groups)
    )
    trust = (
        (spread + 1e-9)
        / (spread + 1e-9 + KG * variance)
        * (kept * sizes)
        / (kept * sizes + prior.group_concentration * (kept < 1) + 1e-9)
    )
    members = trust * own + (1 - trust) * around
    holder, group = np.nonzero(members > 0.1)
    profiles = len(space) // groups
    block, kind = (
        np.repeat(holder, profiles),
        (np.arange(profiles) * groups + group[:, None]).ravel(),
    )
    shares = chances(prior._replace(groups=np.ones_like(prior.groups)), space, block, kind)
    if variance:
        parent = ancestors[-1].astype(np.int64)
        tk = np.sort(
            parent[protected.block] * len(space) + space.kinds(shard.schema, protected.point)
        )
        k = parent[block] * len(space) + kind
        seen = np.searchsorted(tk, k, "right") - np.searchsorted(tk, k)
        total = np.add.reduceat(own, np.flatnonzero(np.diff(parent, prepend=-1)))[
            parent[block], kind % groups
        ]
        w = total * shares / (total * shares + variance / KP + 1e-9)
        shares = w * seen / np.maximum(total, 1) + (1 - w) * shares
    return block, kind, np.repeat(members[holder, group], profiles) * shares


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
