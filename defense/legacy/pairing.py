"""Finding partners for households that are to be swapped.

Households are sorted by kind and then by block. Every area is a run of blocks, so the possible
partners of a household are one run of that order less a shorter run inside it, and four binary
searches draw one of them uniformly. All targets draw at once; where two pairs claim the same
household, the earlier in the queue wins and the other draws again.
"""

from typing import NamedTuple

import numpy as np

from defense.randomness import random_fractions


class Wishes(NamedTuple):
    """Household i lies at `place[i]`. Its partner must lie in the range `wanted[:, i]`, but not in
    the range `barred[:, i]` inside it. Ranges include their start and not their end."""

    place: np.ndarray
    wanted: np.ndarray
    barred: np.ndarray


def pair_up(
    wishes: Wishes, queue: np.ndarray, pairs: int, rng: np.random.Generator | None
) -> np.ndarray:
    """Each household's partner, or itself. Targets come from `queue` until there are `pairs`."""
    households = len(wishes.place)
    partner = np.arange(households)
    free = np.ones(households, bool)
    pool = np.argsort(wishes.place, kind="stable")
    while pairs and queue.size:
        # Looking ahead keeps the rounds few where most households have no partner.
        targets, later = np.split(queue, [max(pairs, households // 32)])
        places = wishes.place[pool]
        start, end = np.searchsorted(places, wishes.wanted[:, targets])
        gap_start, gap_end = np.searchsorted(places, wishes.barred[:, targets])
        choices = (end - start) - (gap_end - gap_start)
        drawn = start + (random_fractions(len(targets), rng) * choices).astype(np.int64)
        drawn += (drawn >= gap_start) * (gap_end - gap_start)
        targets, drawn = targets[choices > 0], drawn[choices > 0]

        proposals = np.array([targets[:pairs], pool[drawn[:pairs]]])
        turn = np.arange(proposals.shape[1])
        first_claim = np.full(households, households)
        for side in proposals:
            np.minimum.at(first_claim, side, turn)
        left, right = proposals[:, (first_claim[proposals] == turn).all(axis=0)]
        partner[left], partner[right] = right, left
        free[left] = free[right] = False
        pairs -= len(left)
        queue = np.concatenate([targets, later])
        queue, pool = queue[free[queue]], pool[free[pool]]
    return partner
