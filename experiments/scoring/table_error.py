"""What a defense costs: the mean absolute difference between published and true counts."""

import numpy as np

from censuslab import MISSING, InputError, Release


def table_errors(release: Release, exact: Release) -> dict[str, float | None]:
    """The error of a leaf cell, and of the finest areas' total population.

    Both are means over every published number, those of empty blocks included. The total is the
    first cell that counts everybody once; without one, its error is None.
    """
    if release.tables != exact.tables or not np.array_equal(
        release.geography.blocks, exact.geography.blocks
    ):
        raise InputError("a defense must publish the tables and the blocks that it is given")
    layouts = exact.tables.layouts
    cells = [_absolute(release.leaves(level), exact.leaves(level)) for level in layouts]
    level, layout = next(iter(layouts.items()))
    size = exact.schema.size
    everybody = (np.diff(layout.weights.indptr) == size) & (layout.weights.sum(axis=1) == size)
    total = np.flatnonzero(everybody)[:1]
    totals = [_absolute(release.counts[level][:, total], exact.counts[level][:, total])]
    return {"cell_error": _mean(cells), "total_error": _mean(totals)}


def _absolute(published: np.ndarray, true: np.ndarray) -> tuple[int, int]:
    """The sum of the published numbers' absolute errors, and how many they are."""
    given = published != MISSING
    return int(np.abs(published - true).sum(where=given, dtype=np.int64)), int(given.sum())


def _mean(parts: list[tuple[int, int]]) -> float | None:
    count = sum(count for _, count in parts)
    return sum(error for error, _ in parts) / count if count else None
