"""Fill blocks with households, and households with persons."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from synthdata.blocks import Blocks
from synthdata.calibration import model
from synthdata.families import ADULT, AGES
from synthdata.identities import GROUP_OF, GROUPS, TURNS, identities
from synthdata.neighbourhoods import AGE_BY_HOUSEHOLD, Neighbourhoods
from synthdata.sampling import cumulative, expand, pick

# The chance that a child, or an adult other than the householder, comes from another family.
_CHILD_FROM_ELSEWHERE, _ADULT_FROM_ELSEWHERE = 0.03, 0.1


class Households(NamedTuple):
    block: np.ndarray
    group: np.ndarray
    entry: np.ndarray
    size: np.ndarray


def draw_residents(
    blocks: Blocks, neighbourhoods: Neighbourhoods, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's point of the census schema and household, in the order of the blocks."""
    households = _draw_households(blocks.size, neighbourhoods, rng)
    household, place = expand(households.size)
    member = model().catalogue.members[households.entry[household], place].astype(np.int64)

    count = len(households.size)
    identity = pick(model().identities, households.group, rng.random(count))[household]
    parted = np.flatnonzero(rng.random(len(member)) >= identities().kept[identity, member])
    turn = rng.integers(TURNS, size=count)[household[parted]] + place[parted]
    identity[parted] = identities().parts[identity[parted], turn % TURNS]

    chance = np.where(member % AGES < ADULT, _CHILD_FROM_ELSEWHERE, _ADULT_FROM_ELSEWHERE)
    movers = np.flatnonzero((rng.random(len(member)) < chance) & (place > 0))
    tract = blocks.tract[households.block[household[movers]]]
    identity[movers] = _trade(identity[movers], tract, member[movers], rng)
    return member * len(GROUP_OF) + identity, household


def _draw_households(
    sizes: np.ndarray, neighbourhoods: Neighbourhoods, rng: np.random.Generator
) -> Households:
    """Draw households until each block is full, and cut its last one to fit."""
    mix, age_shift, setting = neighbourhoods
    groups = cumulative(mix * model().households[setting])
    # The entries for group quarters are not in order of age, so no shift applies to them.
    shift, spread = age_shift * (setting == 0), np.where(setting == 0, AGE_BY_HOUSEHOLD, 1)
    room, rounds = sizes.copy(), []
    while room.any():
        block, place = expand(np.where(setting == 0, (room + 1) // 2, room))
        group = pick(groups, block, rng.random(len(block)))
        seniority = ndtr(shift[block] + spread[block] * rng.normal(size=len(block)))
        entry = pick(model().entries, setting[block] * len(GROUPS) + group, seniority)
        size = model().catalogue.size[entry]
        before = np.cumsum(size) - size
        size = np.clip(room[block] - before + before[np.arange(len(block)) - place], 0, size)
        rounds.append(np.stack([block, group, entry, size])[:, size > 0])
        room -= np.bincount(block, size, len(room)).astype(np.int64)
    drawn = np.concatenate(rounds, axis=1)
    return Households(*drawn[:, np.argsort(drawn[0], kind="stable")])


def _trade(
    identity: np.ndarray, tract: np.ndarray, member: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Shuffle identities within tract, sex and generation. That mixes households, as marriage,
    adoption and shared flats do, and leaves each tract's mix as it was.
    """
    sex, age = np.divmod(member, AGES)
    pool = (tract * 2 + sex) * AGES + age // ADULT
    traded = np.empty_like(identity)
    traded[np.argsort(pool, kind="stable")] = identity[np.argsort(pool + rng.random(len(pool)) / 2)]
    return traded
