"""Small array idioms for ragged data."""

import numpy as np


def starts_of(labels: np.ndarray, size: int) -> np.ndarray:
    """Where each label's run would start in the sorted labels, and the total at the end."""
    return np.append(0, np.cumsum(np.bincount(labels, minlength=size)))


def ranks_within(counts: np.ndarray) -> np.ndarray:
    """0 to `counts[0] - 1`, then 0 to `counts[1] - 1`, and so on."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def occurrences(ordered: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """How often each key is among the `ordered` values."""
    return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)


def tail_sums(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each value plus the later ones of its run, for consecutive runs of `counts` values."""
    remaining = np.append(np.cumsum(values[::-1])[::-1], 0)
    return remaining[:-1] - np.repeat(remaining[np.cumsum(counts)], counts)
