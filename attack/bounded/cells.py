"""Recover withheld cells, and narrow rounded ones."""

import numpy as np

from attack.bounded.proofs import IntervalModel
from attack.shards import at_base_level, base_level
from censuslab import InputError, Release, Resolution
from censuslab.solver import UNBOUNDED


def cell_bounds(release: Release) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest count that each cell of the finest tables can have, by
    propagation.

    Both are areas by cells, like the release's counts. A cell is recovered where they are equal.
    The highest is infinite where nothing limits it.
    """
    if not len(release.geography):
        raise InputError("the release has no area")
    release = at_base_level(release)
    leaves = release.tables.layouts[base_level(release)].leaf_weights
    model = IntervalModel.of(release, Resolution.from_weights(release.schema, leaves))
    proofs = model.prove(release, np.random.default_rng(0))
    if proofs.impossible.any():
        area = release.geography.blocks[proofs.impossible.argmax()]
        raise InputError(f"no population has the numbers of {base_level(release)} {area}")
    return proofs.low, np.where(proofs.high < UNBOUNDED, proofs.high, np.inf)
