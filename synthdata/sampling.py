"""Array tools for drawing many things at once."""

import numpy as np


def stratified(count: int, rng: np.random.Generator) -> np.ndarray:
    """One uniform draw from each of `count` equal parts of (0, 1), in ascending order."""
    return (np.arange(count) + rng.uniform(1e-6, 1 - 1e-6, count)) / count


def cumulative(weights: np.ndarray) -> np.ndarray:
    """The table that `pick` draws from: row i holds i plus the running shares of `weights[i]`."""
    running = np.cumsum(weights, axis=1)
    return running / running[:, -1:] + np.arange(len(weights))[:, None]


def pick(table: np.ndarray, rows: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """The column at each quantile of each row's distribution."""
    # The margin keeps a sum from rounding into a neighbouring row.
    keys = rows + np.clip(quantiles, 1e-9, 1 - 1e-9)
    return np.searchsorted(table.ravel(), keys) - rows * table.shape[1]


def expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end: each item's run, and its place in the run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
