"""Exact, vectorised samplers of the discrete Laplace and the discrete Gaussian.

Let E be exponential with mean 1, and q = exp(-1 / scale). A discrete Laplace variable has
P(|K| >= m) = 2 q^m / (1 + q) for m >= 1, so it is a fair sign on

    |K| = floor(scale (E + ln(2 / (1 + q)))).

The discrete Gaussian is the rejection sampler of Canonne, Kamath and Steinke (2020), with sigma as
the proposal's scale: keep a discrete Laplace K if a new E exceeds (|K| / sigma - 1)^2 / 2. More
than half are kept at any sigma.

Sixteen random bits and a table look-up decide nearly every floor and comparison.
`defense.exponential` decides the rest, so no tail is cut off and no probability is rounded.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial

import numpy as np

from censuslab import DiscreteGaussian, DiscreteLaplace
from defense.exponential import all_bounds, bounds, settle
from defense.randomness import random_words

# Draws that are made at once, so that temporary arrays stay in the processor's cache.
_BATCH = 1 << 16
_UNDECIDED = np.iinfo(np.int32).min


def discrete_laplace(
    scale: float, size: int | tuple[int, ...], rng: np.random.Generator | None = None
) -> np.ndarray:
    """Integers k (int64) with probability proportional to exp(-|k| / scale).

    Without `rng` every bit comes from the operating system's cryptographic source.
    """
    law = DiscreteLaplace(float(scale))
    return _fill(size, partial(_laplace_batch, law.scale, rng))


def discrete_gaussian(
    sigma: float, size: int | tuple[int, ...], rng: np.random.Generator | None = None
) -> np.ndarray:
    """Integers k (int64) with probability proportional to exp(-k^2 / 2 sigma^2).

    Without `rng` every bit comes from the operating system's cryptographic source.
    """
    law = DiscreteGaussian(float(sigma))
    return _fill(size, partial(_gaussian_batch, law.sigma, rng))


def _fill(size: int | tuple[int, ...], batch: Callable[[int], np.ndarray]) -> np.ndarray:
    """An array of draws. `batch(n)` gives at most n of them."""
    draws = np.empty(size, np.int64)
    empty = draws.reshape(-1)
    while empty.size:
        new = batch(min(empty.size, _BATCH))
        empty[: len(new)] = new
        empty = empty[len(new) :]
    return draws


def _laplace_batch(scale: float, rng: np.random.Generator | None, count: int) -> np.ndarray:
    # A word is a sign bit followed by the first 15 bits of E's prefix.
    words = random_words(count, "<u2", rng)
    draws = _laplace_table(scale).take(words).astype(np.int64)
    undecided = np.flatnonzero(draws == _UNDECIDED)
    if undecided.size:
        words = words[undecided].astype(np.int64)
        prefixes = (words & 0x7FFF) << 32 | random_words(len(words), "<u4", rng)
        magnitudes = _magnitudes(scale, *bounds(prefixes, 47))
        for i in np.flatnonzero(magnitudes == _UNDECIDED):
            magnitudes[i] = settle(partial(_magnitude, scale), int(prefixes[i]), 47, rng)
        draws[undecided] = magnitudes * (1 - 2 * (words >> 15))
    return draws


@lru_cache(maxsize=16)
def _laplace_table(scale: float) -> np.ndarray:
    """The draw that each 16-bit word decides, or _UNDECIDED."""
    magnitudes = _magnitudes(scale, *all_bounds(15))
    negatives = np.where(magnitudes == _UNDECIDED, _UNDECIDED, -magnitudes)
    return np.concatenate([magnitudes, negatives]).astype(np.int32)


def _magnitudes(scale: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """|K| where it is the same for every E from `low` to `high`, and _UNDECIDED elsewhere."""
    shift = -math.log1p(math.expm1(-1 / scale) / 2)
    least, most = np.floor(scale * (low + shift)), np.floor(scale * (high + shift))
    return np.where(least == most, least, _UNDECIDED).astype(np.int64)


def _magnitude(scale: float, exponential: Decimal) -> int:
    q = (-1 / Decimal(scale)).exp()
    return math.floor(Decimal(scale) * (exponential + (2 / (1 + q)).ln()))


def _gaussian_batch(sigma: float, rng: np.random.Generator | None, count: int) -> np.ndarray:
    proposals = _laplace_batch(sigma, rng, count)
    hurdles = np.square(np.abs(proposals) / sigma - 1) / 2
    prefixes = random_words(count, "<u2", rng).astype(np.intp)
    low, high = all_bounds(16)
    kept = low.take(prefixes) > hurdles
    for i in np.flatnonzero(kept != (high.take(prefixes) >= hurdles)):
        kept[i] = settle(partial(_is_kept, sigma, int(proposals[i])), int(prefixes[i]), 16, rng)
    return proposals.compress(kept)


def _is_kept(sigma: float, proposal: int, exponential: Decimal) -> bool:
    return exponential > (abs(proposal) / Decimal(sigma) - 1) ** 2 / 2
