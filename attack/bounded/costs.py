"""The likelihood of a bounded number, in the form that the sampler takes.

Outside its interval a count pays a steep cost for each unit, which stands for an impossible one and
still lets a chain pass through. Inside, a parabola is fitted to the negative log-likelihood.
"""

from typing import NamedTuple

import numpy as np

from attack.bounded.intervals import IntervalLaw, likelihoods
from censuslab import CellKeyNoise, Rounded

WALL = 3.0
# Cells of the same persons share their key, so they say less than independent cells would.
_KEY_REDUNDANCY = 0.6


class Parabolas(NamedTuple):
    """The cost `curvature * (count - centre) ** 2` of each number, and the noise's variance."""

    centre: np.ndarray
    curvature: np.ndarray
    variance: float


def parabolas(law: IntervalLaw, numbers: np.ndarray, low: np.ndarray) -> Parabolas:
    """`low` is the lower end of each number's interval."""
    if isinstance(law, Rounded) and law.base > 1:
        distinct, which = np.array([0, law.base]), (numbers > 0).astype(int)
        offsets: np.ndarray = np.unique(np.linspace(1 - law.base, law.base - 1, 41).round())
        chances = (1 - np.abs(offsets) / law.base) * (distinct[:, None] + offsets >= 0)
        weight, variance = 1.0, (law.base**2 - 1) / 6
    elif isinstance(law, CellKeyNoise):
        distinct = np.arange(len(law.chances) + law.largest + 1)
        which, offsets = np.clip(numbers, 0, distinct[-1]), np.arange(-law.largest, law.largest + 1)
        chances = likelihoods(law, distinct)
        weight, variance = _KEY_REDUNDANCY, float(np.dot(law.chances[-1], offsets**2))
    else:
        return Parabolas(low.astype(float), np.zeros(low.shape), 1.0)
    shift, curvature = np.array([_fit(offsets, row) for row in chances]).T
    return Parabolas(numbers + shift[which], weight * curvature[which], max(variance, 0.1))


def _fit(offsets: np.ndarray, chances: np.ndarray) -> tuple[float, float]:
    """The parabola's centre, in sixteenths so that sums with it are exact, and its curvature."""
    offsets, chances = offsets[chances > 0], chances[chances > 0]
    if len(offsets) < 2:
        return 0.0, 0.0
    costs, middle = -np.log(chances), np.average(offsets, weights=chances)
    terms = np.polyfit(offsets - middle, costs, min(len(offsets) - 1, 2), w=chances)
    # A slope needs some curvature to hang on.
    curvature = max(
        terms[0] if len(terms) == 3 else 0, abs(terms[-2]) / (8 * np.ptp(offsets)), 1e-9
    )
    return round(16 * (middle - terms[-2] / (2 * curvature))) / 16, curvature
