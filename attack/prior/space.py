"""The kinds of person that the noisy search moves between.

A *kind* is one bin of each attribute, where a bin holds categories that no cell tells apart. Its
clustered attributes make its *group* and the others its *profile*: kind = profile * groups + group.
A *band* is a coarse set of profiles, in which ordered attributes are cut into about eight ranges.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from attack.classes import Classes
from censuslab import Attribute, Schema

_BANDS = 8


class Axis(NamedTuple):
    """An attribute, the bin of each of its categories, and each bin's public share."""

    attribute: Attribute
    bin_of: np.ndarray
    shares: np.ndarray

    @property
    def quantiles(self) -> np.ndarray:
        """The share of persons below the middle of each bin."""
        return np.cumsum(self.shares) - self.shares / 2


@dataclass(frozen=True, eq=False)
class Space:
    """`bins` is kinds by axes, with the profile's axes first. `points` represents each kind, and
    `weights` is the informative cells of all levels, from fine to coarse, by kinds."""

    axes: tuple[Axis, ...]
    profile_axes: int
    bins: np.ndarray
    points: np.ndarray
    weights: sparse.csr_array

    @classmethod
    def of(cls, classes: Classes) -> "Space":
        schema = classes.schema
        attributes = sorted(schema.attributes, key=lambda a: "clustered" in a.roles)
        axes = tuple(_axis(classes, attribute) for attribute in attributes)
        bins = np.indices([len(axis.shares) for axis in axes]).reshape(len(axes), -1).T
        codes = {
            axis.attribute.name: np.unique(axis.bin_of, return_index=True)[1][column]
            for axis, column in zip(axes, bins.T, strict=True)
        }
        points = schema.points([codes[name] for name in schema.names])
        weights = sparse.vstack([cells.weights[:, points] for cells in classes.cells.values()])
        profile_axes = len(axes) - len(schema.with_role("clustered"))
        return cls(
            axes, profile_axes, np.ascontiguousarray(bins, np.int32), points, weights.tocsr()
        )

    def __len__(self) -> int:
        return len(self.points)

    @property
    def groups(self) -> int:
        return math.prod(len(axis.shares) for axis in self.axes[self.profile_axes :])

    @property
    def public_profiles(self) -> np.ndarray:
        shares = (axis.shares for axis in self.axes[: self.profile_axes])
        return reduce(np.kron, shares, np.ones(1))

    def kinds(self, schema: Schema, points: np.ndarray) -> np.ndarray:
        bins = [axis.bin_of[schema.codes(points, axis.attribute.name)] for axis in self.axes]
        return np.ravel_multi_index(bins, [len(axis.shares) for axis in self.axes])

    @cached_property
    def band_of_profile(self) -> np.ndarray:
        label = np.zeros(len(self) // self.groups, np.int64)
        for axis, column in zip(
            self.axes[: self.profile_axes], self.bins[:: self.groups].T, strict=False
        ):
            if axis.attribute.ordered:
                label = label * _BANDS + (axis.quantiles * _BANDS).astype(int)[column]
            else:
                label = label * len(axis.shares) + column
        return np.unique(label, return_inverse=True)[1]


def _axis(classes: Classes, attribute: Attribute) -> Axis:
    grid = classes.fine.class_of.reshape(classes.schema.shape)
    slices = np.moveaxis(grid, classes.schema.names.index(attribute.name), 0)
    seen: dict[bytes, int] = {}
    bin_of = np.array([seen.setdefault(piece.tobytes(), len(seen)) for piece in slices])
    if attribute.public_shares is None and "clustered" in attribute.roles:
        # Tables merge rare categories, so a bin of many is no likelier than a bin of one.
        shares: np.ndarray = np.ones(len(seen))
    else:
        shares = np.bincount(bin_of, attribute.public_shares)
    return Axis(attribute, bin_of, shares / shares.sum())
