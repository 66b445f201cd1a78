"""Check records against every published cell, by way of neither the model nor a solver."""

from dataclasses import dataclass

import numpy as np

from attack.compiled import Sparse, kernel
from attack.shards import units
from censuslab import MISSING, Release, TableSet


@dataclass(frozen=True, eq=False)
class Verifier:
    """`weights[level]` lists the cells that count each point."""

    weights: dict[str, Sparse]

    @classmethod
    def of(cls, tables: TableSet) -> "Verifier":
        layouts = tables.layouts.items()
        return cls({level: Sparse.of(layout.weights.tocsc()) for level, layout in layouts})

    def wrong_units(self, shard: Release, block: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Which units have a cell that these records, sorted by block, do not reproduce."""
        unit = units(shard)
        wrong = np.zeros(len(unit.ids), bool)
        for level, weights in self.weights.items():
            starts = shard.areas(level).starts
            counts = np.ascontiguousarray(shard.counts[level])
            differs = _differs(weights, np.searchsorted(block, starts), point, counts)
            wrong[unit.of_block[starts[:-1][differs]]] = True
        return wrong


@kernel
def _differs(
    weights: Sparse, starts: np.ndarray, point: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """For each area, whether its records' tabulation differs from a published count."""
    differs = np.zeros(len(counts), np.bool_)
    totals = np.zeros(counts.shape[1], np.int64)
    for area in range(len(counts)):
        for record in range(starts[area], starts[area + 1]):
            for entry in range(weights.starts[point[record]], weights.starts[point[record] + 1]):
                totals[weights.index[entry]] += weights.weight[entry]
        wrong = False
        for cell in range(len(totals)):
            wrong |= (totals[cell] != counts[area, cell]) & (counts[area, cell] != MISSING)
            totals[cell] = 0
        differs[area] = wrong
    return differs
