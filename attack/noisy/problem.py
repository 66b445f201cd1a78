"""A shard of noisy tables, as both methods see it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attack.noisy.chain import Chain, excesses
from attack.noisy.evidence import Evidence
from attack.noisy.moves import Kinds
from attack.noisy.sizes import Sizes, estimate_sizes
from attack.prior.space import Space
from censuslab import Release

_SMALL_VARIANCE = 0.1


@dataclass(frozen=True, eq=False)
class Problem:
    """`class_of` is each kind's class at the tables' resolution."""

    space: Space
    kinds: Kinds
    class_of: np.ndarray
    shard: Release
    evidence: dict[str, Evidence]

    @property
    def housing(self) -> np.ndarray:
        return self.shard.geography.housing

    @cached_property
    def first_kinds(self) -> np.ndarray:
        """The first kind of each class, which stands for it where only block cells count."""
        return np.unique(self.class_of, return_index=True)[1]

    @cached_property
    def noise(self) -> float:
        """The variance of a typical block cell's noise."""
        variance = next(iter(self.evidence.values())).variance
        return float(np.median(variance)) if len(variance) else 1.0

    @cached_property
    def bounded(self) -> bool:
        return any(cells.bounded for cells in self.evidence.values())

    @property
    def small_noise(self) -> bool:
        """Whether the block tables leave most of their cells as they were."""
        return self.noise < _SMALL_VARIANCE and not self.bounded

    @property
    def swap_share(self) -> float:
        """The share of moves that should be swaps, which are the only way on under small noise."""
        return 0.05 + 0.45 / (1 + self.noise)

    @cached_property
    def sizes(self) -> Sizes:
        cells = next(iter(self.evidence.values()))
        return estimate_sizes(self.space.weights[: len(cells.scale)], cells)

    def chain(self, block: np.ndarray, kind: np.ndarray, rng: np.random.Generator) -> Chain:
        return Chain.start(self.space, self.kinds, self.shard, self.evidence, block, kind, rng)

    def errors(self, block: np.ndarray, kind: np.ndarray) -> dict[str, np.ndarray]:
        """For each level, areas by cells: how far these persons are from what the numbers allow."""
        levels = excesses(self.space, self.shard, self.evidence, block, kind)
        return {
            level: np.maximum(excess - cells.above, -cells.below - excess).clip(0) * cells.published
            for (level, cells), excess in zip(self.evidence.items(), levels, strict=True)
        }
