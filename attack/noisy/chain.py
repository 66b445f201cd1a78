"""The state of a Markov chain over the persons of a shard's blocks."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from attack.arrays import ranks_within
from attack.classes import Classes
from attack.compiled import random_stream
from attack.noisy.evidence import Evidence
from attack.noisy.moves import Kinds
from attack.noisy.stays import RARE, Stays
from attack.noisy.visit import Fit, Persons, Plan, visit_blocks
from attack.prior.space import Space
from attack.prior.urns import Prior, within_bands
from censuslab import Release


def pack_kinds(space: Space, classes: Classes) -> Kinds:
    weights, band = space.weights.tocsc(), space.band_of_profile
    sizes = np.array([len(axis.shares) for axis in space.axes])
    profile, group = np.divmod(np.arange(len(space)), space.groups)
    return Kinds(
        weights.indptr.astype(np.uint32),
        weights.indices.astype(np.uint32),
        weights.data.astype(np.float32),
        space.bins,
        len(space) // np.cumprod(sizes),
        sizes,
        np.array([axis.attribute.ordered for axis in space.axes]),
        space.profile_axes,
        group.astype(np.int32),
        profile.astype(np.int32),
        (group * (band.max() + 1) + band[profile]).astype(np.uint32),
        classes.counted[space.points],
    )


def excesses(
    space: Space, shard: Release, evidence: dict[str, Evidence], block: np.ndarray, kind: np.ndarray
) -> list[np.ndarray]:
    """For each level, areas by cells: how far these persons' counts exceed the numbers."""
    result, first = [], 0
    for level, cells in evidence.items():
        areas, width = cells.numbers.shape
        persons = sparse.csr_array(
            (np.ones(len(kind), np.float32), (shard.areas(level).of_block[block], kind)),
            (areas, len(space)),
        )
        result.append((persons @ space.weights[first : first + width].T).toarray() - cells.numbers)
        first += width
    return result


@dataclass(eq=False)
class Chain:
    """The persons are `(block, kind)`, sorted by block."""

    space: Space
    kinds: Kinds
    fit: Fit
    block: np.ndarray
    kind: np.ndarray
    stream: np.ndarray

    @classmethod
    def start(
        cls,
        space: Space,
        kinds: Kinds,
        shard: Release,
        evidence: dict[str, Evidence],
        block: np.ndarray,
        kind: np.ndarray,
        rng: np.random.Generator,
    ) -> "Chain":
        def flat(arrays: list[np.ndarray]) -> np.ndarray:
            return np.concatenate([array.ravel() for array in arrays], dtype=np.float32)

        levels = evidence.values()
        widths = np.array([cells.numbers.shape[1] for cells in levels])
        offsets = np.cumsum([0, *(cells.numbers.size for cells in levels)])[:-1]
        areas = np.column_stack([shard.areas(level).of_block for level in evidence])
        bounded = None if any(cells.bounded for cells in levels) else 0
        fit = Fit(
            flat(excesses(space, shard, evidence, block, kind)),
            flat([cells.linear for cells in levels]),
            flat([cells.quadratic for cells in levels]),
            flat([cells.below[:bounded] for cells in levels]),
            flat([cells.above[:bounded] for cells in levels]),
            offsets + areas * widths,
            widths,
        )
        return cls(space, kinds, fit, block, kind, random_stream(rng))

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.block, minlength=len(self.fit.first))

    def advance(self, prior: Prior, plan: Plan, class_of: np.ndarray | None = None) -> Stays:
        """Run one round. With `class_of`, the class of each kind, report the records' stays."""
        sizes = self.sizes
        room = 2 * sizes + plan.lengths * (1 + plan.redraws)
        starts = np.append(0, np.cumsum(room))
        persons = Persons(np.zeros(starts[-1], np.int64), starts, sizes)
        persons.kinds[starts[self.block] + ranks_within(sizes)] = self.kind
        most = 0 if class_of is None else int(starts[-1] / RARE)
        stays = Stays(
            np.zeros(0, np.int32) if class_of is None else class_of,
            np.empty((most, 3), np.int32),
            np.empty(most, np.float32),
            np.zeros(1, np.int64),
        )
        within_band = within_bands(prior, self.space)
        visit_blocks(self.kinds, self.fit, persons, prior, within_band, plan, stays, self.stream)
        self.block = np.repeat(np.arange(len(sizes)), sizes)
        self.kind = persons.kinds[starts[self.block] + ranks_within(sizes)]
        filled = slice(stays.count[0])
        return stays._replace(rows=stays.rows[filled].copy(), share=stays.share[filled].copy())
