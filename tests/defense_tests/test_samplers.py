import math
import os
from decimal import Context, Decimal, localcontext

import numpy as np
import pytest
from scipy import special

from censuslab import InputError
from defense import discrete_gaussian, discrete_laplace, exponential, samplers

SAMPLERS = [discrete_laplace, discrete_gaussian]
# The system's source cannot be seeded, so a right sampler fails once in a billion tests.
LEVEL = 1e-9


def p_value(draws, sampler, scale):
    """Chi-square against the law's definition, in up to 60 bins of about equal mass."""
    reach = math.ceil((16 if sampler is discrete_laplace else 6) * scale) + 3
    k = np.arange(reach + 1)
    mass = np.exp(-k / scale if sampler is discrete_laplace else -(k**2) / (2 * scale**2))
    mass /= 2 * mass.sum() - mass[0]
    tail = np.cumsum(mass[:0:-1])[::-1]  # tail[m - 1] = P(K >= m)
    shares = [*np.linspace(0.5, 0.02, 27), 1e-2, 1e-3, 1e-4]
    cuts = np.unique(np.searchsorted(-tail, np.negative(shares))) + 1
    cuts = cuts[tail[cuts - 1] * len(draws) > 20]
    above = np.concatenate([[1], 1 - tail[cuts[::-1] - 1], tail[cuts - 1], [0]])
    expected = -np.diff(above) * len(draws)
    bins = np.searchsorted(np.concatenate([1 - cuts[::-1], cuts]), draws, side="right")
    observed = np.bincount(bins, minlength=len(expected))
    return special.chdtrc(len(expected) - 1, ((observed - expected) ** 2 / expected).sum())


class Scripted:
    """Answers each request for random words with the next of these numbers."""

    def __init__(self, *words):
        self.words = list(words)

    def bytes(self, length):
        return self.words.pop(0).to_bytes(length, "little")


@pytest.mark.parametrize("seeded", [True, False])
@pytest.mark.parametrize("scale", [0.3, 1, 2.1, 21, 3000])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_fit_passes_at_the_true_scale_and_fails_30_percent_off(sampler, scale, seeded):
    rng = np.random.default_rng(1) if seeded else None
    assert p_value(sampler(scale, 1_000_000, rng), sampler, scale) > LEVEL
    for factor in (0.7, 1.3):
        assert p_value(sampler(scale * factor, 50_000, rng), sampler, scale) < LEVEL


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_largest_scale_fits_down_to_the_last_digit(sampler):
    draws = sampler(1e6, 500_000, np.random.default_rng(2))
    assert p_value(draws, sampler, 1e6) > LEVEL
    residues = np.bincount(draws % 256) - len(draws) / 256
    assert special.chdtrc(255, (residues**2).sum() * 256 / len(draws)) > LEVEL


@pytest.mark.parametrize("scale", [0.01, 1e-150, 5e-324])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_tiny_scale_gives_zeros(sampler, scale):
    assert not sampler(scale, 200_000, np.random.default_rng(3)).any()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_decimal_path_alone_has_the_right_law(sampler, monkeypatch):
    def no_bounds(prefixes, bits):
        return np.full(len(prefixes), -1.0), np.full(len(prefixes), np.inf)

    monkeypatch.setattr(samplers, "bounds", no_bounds)
    monkeypatch.setattr(samplers, "all_bounds", lambda bits: no_bounds(range(2**bits), bits))
    monkeypatch.setattr(samplers, "_laplace_table", samplers._laplace_table.__wrapped__)
    draws = sampler(1.5, 2500, np.random.default_rng(4))
    assert p_value(draws, sampler, 1.5) > 1e-3
    assert p_value(draws, sampler, 1.5 * 1.3) < LEVEL


@pytest.mark.parametrize(
    ("scale", "magnitude"),
    [(0.01, 1), (0.01, 9), (0.42, 1), (1, 3), (1, 800), (21, 150), (1e6, 1), (1e6, 50_000_001)],
)
def test_each_threshold_is_exact_even_where_floats_underflow(scale, magnitude):
    """Uniform numbers just below and above P(|K| >= m) give m and m - 1."""
    bits = 47 + 64 * 24
    with localcontext(Context(prec=600)):
        q = (-1 / Decimal(scale)).exp()
        threshold = int(2 * q**magnitude / (1 + q) * 2**bits)
    for offset, expected in ((-(2**70), magnitude), (2**70, magnitude - 1)):
        uniform = threshold + offset
        later = [uniform >> shift & (2**64 - 1) for shift in range(bits - 111, -1, -64)]
        for sign in (0, 1):
            first, second = uniform >> (bits - 15), uniform >> (bits - 47) & (2**32 - 1)
            source = Scripted(sign << 15 | first, second, *later)
            assert discrete_laplace(scale, 1, source)[0] == (-expected if sign else expected)


def test_a_gaussian_draw_can_lie_beyond_the_reach_of_floats():
    # U = 2^-79 proposes 55, which is kept with probability exp(-1458), about 2^-2103.
    source = Scripted(0, 0, 2**32, 0, *[0] * 40, 2**63)
    assert discrete_gaussian(1, 1, source)[0] == 55


@pytest.mark.parametrize("bits", [15, 16, 47])
def test_floating_point_bounds_enclose_the_true_interval(bits):
    prefixes = (2 ** np.random.default_rng(5).uniform(0, bits, 300)).astype(np.int64)
    prefixes = np.concatenate([prefixes, 2**bits - prefixes])
    with localcontext(Context(prec=50)):
        for prefix, low, high in zip(
            prefixes.tolist(), *exponential.bounds(prefixes, bits), strict=True
        ):
            assert Decimal(low) < -(Decimal(prefix + 1) / 2**bits).ln()
            assert Decimal(high) > -(Decimal(prefix) / 2**bits).ln()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_unseeded_draws_are_a_function_of_the_systems_bytes(sampler, monkeypatch):
    source, used = np.random.default_rng(6), []
    monkeypatch.setattr(os, "urandom", lambda size: used.append(size) or source.bytes(size))
    draws = sampler(50, (300, 400))
    assert np.array_equal(draws, sampler(50, (300, 400), np.random.default_rng(6)))
    assert sum(used) >= 2 * draws.size


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_neighbouring_draws_are_uncorrelated(sampler):
    draws = sampler(5, 400_000, np.random.default_rng(7))
    for lag in (1, 2, samplers._BATCH):
        assert abs(np.corrcoef(draws[:-lag], draws[lag:])[0, 1]) < 0.01


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_shapes_and_bad_scales(sampler):
    assert sampler(1, (0, 3)).shape == (0, 3)
    assert sampler(1, 1).shape == (1,)
    for scale in (0, -1, math.nan, math.inf, 1e6 + 1):
        with pytest.raises(InputError, match="noise scale"):
            sampler(scale, 1)
