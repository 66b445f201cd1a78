"""Households as swapping sees them: their kinds, and the order in which they become targets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from censuslab import InputError, Population
from defense.randomness import random_fractions

# From the rarest households on: each tier's chance of being a target, and where the first three
# end, in multiples of the number of targets.
_TIER_CHANCES = np.array([1, 0.6, 0.3, 0.1])
_TIER_ENDS = np.array([0.25, 0.75, 1.5])


class Households(NamedTuple):
    of_person: np.ndarray
    block: np.ndarray
    size: np.ndarray


def find_households(population: Population) -> Households:
    """The persons who share a block and a household label are one household."""
    if population.household is None:
        raise InputError(
            "swapping moves households, and these persons have none: add a `household` column "
            "to the person file, with one label for the members of each household"
        )
    labels = _numbered(population.household)
    _, first, of_person, size = np.unique(
        population.block.astype(np.int64) * len(population) + labels,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    return Households(of_person, population.block[first].astype(np.int64), size)


def compositions(households: Households, traits: Iterable[np.ndarray]) -> np.ndarray:
    """Equal numbers for households with equally many members of each code of each trait.

    A composition is told by the sum of a 64-bit hash of its members' codes.
    """
    hashes = np.random.default_rng(0)
    sums = np.zeros(len(households.size), np.uint64)
    for codes in traits:
        hash_of = hashes.integers(1 << 64, size=codes.max(initial=0) + 1, dtype=np.uint64)
        np.add.at(sums, households.of_person, hash_of[codes])
    return _numbered(sums)


def rare_first(
    households: Households, kinds: np.ndarray, targets: int, rng: np.random.Generator | None
) -> np.ndarray:
    """The households by how few of their kind share their block; those passed over come last."""
    count = len(kinds)
    peers = _numbered(households.block * count + kinds)
    ranking = np.argsort(np.bincount(peers)[peers] + random_fractions(count, rng))
    tier = np.searchsorted(_TIER_ENDS * targets, np.arange(count), side="right")
    chosen = random_fractions(count, rng) < _TIER_CHANCES[tier]
    return np.concatenate([ranking[chosen], ranking[~chosen]])


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
