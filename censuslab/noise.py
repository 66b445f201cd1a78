"""What a published number says about the true count."""

import math
from dataclasses import dataclass

from censuslab.errors import InputError

# Keeps noisy subtotals far inside the 32 bits that a release gives to a count.
MAX_SCALE = 1e6


@dataclass(frozen=True)
class Exact:
    """The number is the true count."""


@dataclass(frozen=True)
class DiscreteLaplace:
    """The true count plus an integer k, with probability proportional to exp(-|k| / scale)."""

    scale: float

    def __post_init__(self) -> None:
        _check_scale(self.scale)


@dataclass(frozen=True)
class DiscreteGaussian:
    """The true count plus an integer k, with probability proportional to exp(-k^2 / 2 sigma^2)."""

    sigma: float

    def __post_init__(self) -> None:
        _check_scale(self.sigma)


@dataclass(frozen=True)
class Perturbed:
    """The number was changed in a way that the release does not state."""


NoiseLaw = Exact | DiscreteLaplace | DiscreteGaussian | Perturbed


def _check_scale(scale: float) -> None:
    if math.isnan(scale) or not 0 < scale <= MAX_SCALE:
        raise InputError(f"the noise scale is {scale:g}; it must be above 0 and at most 1,000,000")
