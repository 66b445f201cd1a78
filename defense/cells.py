"""Changing a release's counts a few megabytes at a time."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from censuslab import DiscreteGaussian, DiscreteLaplace, InputError, Release
from defense.samplers import discrete_gaussian, discrete_laplace

_BATCH = 1 << 19


def row_batches(counts: np.ndarray) -> Iterator[slice]:
    rows = max(1, _BATCH // counts.shape[1])
    return (slice(start, start + rows) for start in range(0, len(counts), rows))


def check_headroom(counts: np.ndarray, change: int) -> None:
    limit = np.iinfo(np.int32).max - change
    if counts.max(initial=0) > limit:
        raise InputError(f"a count is beyond the limit of {limit:,}")


def noisy_leaves(
    exact: Release,
    laws: Mapping[str, DiscreteLaplace | DiscreteGaussian],
    clip: bool,
    rng: np.random.Generator | None,
) -> dict[str, np.ndarray]:
    """Each level's leaves plus independent noise, drawn from the law of each leaf's table."""
    leaves = {level: exact.leaves(level) for level in exact.tables.layouts}
    # A count saturates rather than wraps; the lowest int32 stands for a missing cell.
    highest = np.iinfo(np.int32).max
    for level, layout in exact.tables.layouts.items():
        start = 0
        for law, run in groupby(laws[table] for table in layout.table_of[layout.is_leaf]):
            counts = leaves[level][:, start : (start := start + len(list(run)))]
            for rows in row_batches(counts):
                batch = counts[rows]
                noise = (
                    discrete_laplace(law.scale, batch.shape, rng)
                    if isinstance(law, DiscreteLaplace)
                    else discrete_gaussian(law.sigma, batch.shape, rng)
                )
                batch[:] = (batch + noise).clip(0 if clip else -highest, highest)
    return leaves
