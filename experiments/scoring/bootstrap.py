"""Percentile intervals from drawing blocks with replacement.

Every rate is a ratio of sums over blocks, so a resample needs only each block's sums, and how often
the block is drawn.
"""

import numpy as np

RESAMPLES = 1000
# With fewer blocks under a rate, resamples repeat themselves and the interval is far too narrow.
FEWEST_BLOCKS = 5


def ratio_interval(
    parts: np.ndarray,
    wholes: np.ndarray,
    rng: np.random.Generator | int | None,
    against: list[int] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of sum(parts) / sum(wholes), for each column of these blocks by rates.

    With `against`, it is that of the difference from the rate of column `against[i]` on the same
    resample. A rate that rests on too few blocks has NaN.
    """
    blocks, rates = parts.shape
    bounds = np.full((2, rates), np.nan)
    enough = np.count_nonzero(wholes, axis=0) >= FEWEST_BLOCKS
    if enough.any():
        rng, sums = np.random.default_rng(rng), np.hstack([parts, wholes]).astype(float)
        draws = (rng.integers(blocks, size=blocks) for _ in range(RESAMPLES))
        totals = np.array([np.bincount(drawn, minlength=blocks) @ sums for drawn in draws])
        with np.errstate(invalid="ignore"):
            ratios = totals[:, :rates] / totals[:, rates:]
        if against is not None:
            ratios = ratios - ratios[:, against]
        bounds[:, enough] = np.nanquantile(ratios[:, enough], [0.025, 0.975], axis=0)
    return bounds[0], bounds[1]
