"""A region's shares of groups and of profiles, from its tables summed over all blocks.

Noise grows with the root of the number of blocks and the signal with their number, so the sums say
much where single blocks say nothing. The expected count of a kind is taken to be the product of a
rate for its group and one for its profile. The logarithms of those are the public shares plus
Gaussian effects, which are fitted to the sums by damped Gauss-Newton steps.
"""

from typing import NamedTuple

import numpy as np

from attack.noisy.evidence import Evidence
from attack.prior.space import Axis, Space

TYPICAL_BLOCK = 30.0
_ITERATIONS = 40


class Pooled(NamedTuple):
    groups: np.ndarray
    profiles: np.ndarray
    persons: float


class _Facet(NamedTuple):
    """Log rates are `offset + effects @ z`, with z standard normal."""

    offset: np.ndarray
    effects: np.ndarray


def fit_pooled(
    space: Space, evidence: dict[str, Evidence], housing: dict[str, np.ndarray]
) -> Pooled:
    """`housing[level]` marks the areas where anyone could live. The others only add noise."""
    sums, noise, coverage = (
        np.concatenate(column)
        for column in zip(
            *(_sums(evidence[level], housing[level]) for level in evidence), strict=True
        )
    )
    split = space.profile_axes
    profiles = _facet(space.axes[:split], space.bins[:: space.groups, :split], 0.5, 0.1)
    groups = _facet(space.axes[split:], space.bins[: space.groups, split:], 2.5, 1.0)
    blocks = max(next(iter(housing.values())).sum(), 1)
    # One more effect scales all rates at once.
    groups = _Facet(
        groups.offset + np.log(TYPICAL_BLOCK * blocks) - 3 * (space.groups > 1),
        np.column_stack([groups.effects, np.full(space.groups, 1.5)]),
    )
    entries = space.weights.tocoo()
    profile, group = np.divmod(entries.col, space.groups)
    weight, width = entries.data * coverage[entries.row], groups.effects.shape[1]

    def rates(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (
            np.exp(groups.offset + groups.effects @ z[:width]),
            np.exp(profiles.offset + profiles.effects @ z[width:]),
        )

    def means(z: np.ndarray) -> np.ndarray:
        by_group, by_profile = rates(z)
        return coverage * (space.weights @ np.outer(by_profile, by_group).ravel())

    # Counts vary about their means, and the product form is only roughly true.
    variance = noise + 1 + np.maximum(sums, 0) + (0.03 * sums) ** 2

    def loss(z: np.ndarray) -> float:
        return float(((sums - means(z)) ** 2 / variance).sum() + z @ z)

    z = np.zeros(width + profiles.effects.shape[1])
    for _ in range(_ITERATIONS):
        by_group, by_profile = rates(z)
        terms = weight * by_group[group] * by_profile[profile]
        jacobian = np.hstack(
            [
                _by_row(entries.row, label, terms, (len(sums), len(facet.offset))) @ facet.effects
                for label, facet in ((group, groups), (profile, profiles))
            ]
        )
        scaled = jacobian.T / variance
        hessian = scaled @ jacobian + np.eye(len(z))
        step = np.linalg.solve(hessian, scaled @ (sums - means(z)) - z)
        step /= max(1, np.abs(step).max() / 1.5)
        before = loss(z)
        while (after := loss(z + step)) > before and np.abs(step).max() > 1e-4:
            step /= 2
        z += step
        if before - after < 0.2 + 1e-3 * after:
            break
    by_group, by_profile = rates(z)
    persons = float(by_group.sum() * by_profile.sum())
    return Pooled(by_group / by_group.sum(), by_profile / by_profile.sum(), persons)


def _sums(evidence: Evidence, housing: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's sum, the variance of its noise, and the share of the areas that publish it."""
    areas = evidence.published[housing].sum(axis=0)
    sums = evidence.unbiased[housing].sum(axis=0, dtype=float)
    return sums, areas * evidence.variance, areas / max(housing.sum(), 1)


def _by_row(
    row: np.ndarray, label: np.ndarray, terms: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    return np.bincount(row * np.int64(shape[1]) + label, terms, shape[0] * shape[1]).reshape(shape)


def _facet(axes: tuple[Axis, ...], bins: np.ndarray, spread: float, joint_spread: float) -> _Facet:
    """Effects for each axis, smooth along an ordered one, and for each combination of bins."""
    offset = np.zeros(len(bins))
    # Too many combinations would make the steps slow, and each has too few persons to fit.
    effects = [np.eye(len(bins), len(bins) if len(bins) <= 500 else 0) * joint_spread]
    for axis, column in zip(axes, bins.T, strict=True):
        offset += np.log(axis.shares[column])
        if axis.attribute.ordered:
            for knots, size in ((3, 1.0), (8, 0.5), (24, 0.3)):
                distance = np.abs(axis.quantiles[column, None] * knots - np.arange(knots + 1))
                effects.append(np.maximum(1 - distance, 0) * size)
        else:
            effects.append(np.eye(len(axis.shares))[column] * spread)
    return _Facet(offset, np.hstack(effects))
