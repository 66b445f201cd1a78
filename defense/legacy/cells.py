"""Changing a release's counts in place, in pieces that stay in the processor's cache."""

from collections.abc import Iterator

import numpy as np

from censuslab import InputError

_BATCH = 1 << 19


def row_batches(counts: np.ndarray) -> Iterator[slice]:
    rows = max(1, _BATCH // counts.shape[1])
    return (slice(start, start + rows) for start in range(0, len(counts), rows))


def check_headroom(counts: np.ndarray, change: int) -> None:
    limit = np.iinfo(np.int32).max - change
    if counts.max(initial=0) > limit:
        raise InputError(f"a count is beyond the limit of {limit:,}")
