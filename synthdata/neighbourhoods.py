"""The character of each block: its mix of groups, its age structure, and any group quarters.

A group's log share in a block is the sum of a slope on urbanity and on the block's size, a normal
effect of the tract and a normal effect of the block. The shares are then raked, so that the region
as a whole has the wanted mix however few its tracts are.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from synthdata.blocks import Blocks
from synthdata.calibration import QUARTERS, model
from synthdata.identities import GROUPS
from synthdata.options import Preset
from synthdata.sampling import stratified

# The slope on urbanity, and the standard deviations of the tract's and of the block's effect.
_PATTERNS = {
    "white": (0.0, 1.35, 0.75),
    "black": (0.35, 2.1, 0.9),
    "aian": (-0.2, 1.6, 0.7),
    "asian": (0.8, 1.3, 0.6),
    "nhpi": (0.6, 1.2, 0.7),
    "other": (0.6, 0.6, 0.4),
    "two_or_more": (0.25, 0.8, 0.3),
    "hispanic": (0.45, 1.75, 0.7),
    "hispanic_two_or_more": (0.4, 1.2, 0.3),
}
# Mixed families share the tract effect of the group that most of their parents come from.
_FOLLOWS = {"two_or_more": "white", "hispanic_two_or_more": "hispanic"}
_SIZE_SLOPE = 0.2
_RAKING_ROUNDS = 60
_MOST_QUARTERS = 0.15

# The parts of the standard normal score behind a householder's age that neighbours share.
_AGE_BY_TRACT, _AGE_BY_BLOCK = 0.25, 0.25
AGE_BY_HOUSEHOLD = (1 - _AGE_BY_TRACT**2 - _AGE_BY_BLOCK**2) ** 0.5
# Older households are smaller, so older blocks draw more of them. This shift makes up for it.
_AGE_SHIFT = -0.025


class Neighbourhoods(NamedTuple):
    """For each block: its persons' shares by group, its shift in age, and its setting."""

    mix: np.ndarray
    age_shift: np.ndarray
    setting: np.ndarray


def draw_neighbourhoods(blocks: Blocks, preset: Preset, rng: np.random.Generator) -> Neighbourhoods:
    tract = blocks.tract - blocks.tract[0]
    age_shift = _AGE_BY_TRACT * _tract_effects(tract, 1, rng)[:, 0]
    age_shift += _AGE_BY_BLOCK * rng.normal(size=len(tract))
    age_shift += _AGE_SHIFT - np.average(age_shift, weights=blocks.size)
    mix, setting = _mix(blocks, tract, preset, rng), _settings(blocks.size, rng)
    # Group quarters draw their residents from the whole region.
    mix[setting > 0] = np.average(mix, axis=0, weights=blocks.size)
    return Neighbourhoods(mix, age_shift, setting)


def _tract_effects(tract: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Blocks by `count` independent effects of their tracts, each a stratified normal sample."""
    effects = [rng.permutation(ndtri(stratified(tract[-1] + 1, rng))) for _ in range(count)]
    return np.stack(effects, axis=1)[tract]


def _mix(blocks: Blocks, tract: np.ndarray, preset: Preset, rng: np.random.Generator) -> np.ndarray:
    slope, by_tract, by_block = np.array([_PATTERNS[group] for group in GROUPS]).T
    effects = _tract_effects(tract, len(GROUPS), rng)
    for group, leader in _FOLLOWS.items():
        effects[:, GROUPS.index(group)] = effects[:, GROUPS.index(leader)]
    minority = np.array(GROUPS) != "white"
    logs = (
        np.outer(blocks.urbanity, slope)
        + np.outer(np.log(blocks.size), _SIZE_SLOPE * minority)
        + effects * by_tract
        + rng.normal(size=effects.shape) * by_block
    )
    mix = np.exp(preset.segregation * logs)

    wanted = model().group_shares * np.where(minority, preset.diversity, 1)
    factors = wanted.copy()
    for _ in range(_RAKING_ROUNDS):
        factors = wanted / ((blocks.size / (mix @ factors)) @ mix)
        factors /= factors.sum()
    return mix * factors / (mix @ factors)[:, None]


def _settings(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each kind of group quarters its share of the persons, in blocks of fitting sizes."""
    setting = np.zeros(len(sizes), np.int64)
    for code, (quarters, share) in enumerate(
        zip(QUARTERS.values(), model().quarters_shares, strict=True), start=1
    ):
        smallest, largest = quarters.block_sizes
        fitting = np.flatnonzero((sizes >= smallest) & (sizes <= largest) & (setting == 0))
        if fitting.size:
            chance = min(_MOST_QUARTERS, share * sizes.sum() / sizes[fitting].sum())
            # Systematic sampling keeps the number of such blocks close to its mean.
            steps = np.floor(rng.random() + chance * np.arange(len(fitting) + 1))
            setting[rng.permutation(fitting)[np.diff(steps) > 0]] = code
    return setting
