"""What an agency publishes: the numbers, what they mean, and the privacy that they promise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from censuslab.errors import InputError
from censuslab.geography import Areas, Geography
from censuslab.noise import Exact, NoiseLaw, Retabulated
from censuslab.population import Population, Records
from censuslab.schema import Schema
from censuslab.tables import Layout, TableSet

MISSING = np.iinfo(np.int32).min
"""Stands in a release's counts for a cell that is not published."""

# Areas that are tabulated at once, so that temporary arrays stay in the processor's cache.
_BATCH = 512


@dataclass(frozen=True)
class Mechanism:
    """The public description of a defense. It never holds a seed.

    `clipped` says that negative leaves were raised to zero. `simulation` says that the noise came
    from a seeded generator, so that whoever knows the seed can take it off again.
    """

    name: str = "none"
    parameters: Mapping[str, float | int | str | bool] = field(default_factory=dict)
    clipped: bool = False
    simulation: bool = False


@dataclass(frozen=True)
class Guarantee:
    """(epsilon, delta)-differential privacy, and rho-zCDP where `rho` is given.

    `invariants` lists in words what is published without protection.
    """

    epsilon: float
    delta: float = 0.0
    rho: float | None = None
    neighbours: str = "replace-one"
    invariants: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Release:
    """Published tables.

    `counts[level]` is an int32 array with a row for each of `areas(level)` and a column for each
    cell of `tables.layouts[level]`. `noise[table]` says what that table's numbers mean.
    """

    tables: TableSet
    geography: Geography
    counts: Mapping[str, np.ndarray]
    noise: Mapping[str, NoiseLaw]
    mechanism: Mechanism = field(default_factory=Mechanism)
    guarantee: Guarantee | None = None

    def __post_init__(self) -> None:
        if set(self.noise) != set(self.tables.names):
            raise InputError("a release needs one noise law for each of its tables")
        for level, layout in self.tables.layouts.items():
            shape = (len(self.areas(level).ids), len(layout.cells))
            counts = self.counts.get(level)
            if counts is None or counts.shape != shape or counts.dtype != np.int32:
                raise InputError(f"the {level} counts must be an int32 array of shape {shape}")

    @classmethod
    def from_leaves(
        cls,
        tables: TableSet,
        geography: Geography,
        leaves: Mapping[str, np.ndarray],
        noise: NoiseLaw | Mapping[str, NoiseLaw],
        mechanism: Mechanism,
        guarantee: Guarantee | None = None,
    ) -> "Release":
        """The release with these leaves (areas by leaves, for each level), and their subtotals.

        A subtotal is missing where one of its leaves is.
        """
        counts = {
            level: _with_subtotals(layout, np.asarray(leaves[level]))
            for level, layout in tables.layouts.items()
        }
        laws = noise if isinstance(noise, Mapping) else dict.fromkeys(tables.names, noise)
        return cls(tables, geography, counts, laws, mechanism, guarantee)

    @property
    def schema(self) -> Schema:
        return self.tables.schema

    @property
    def exact(self) -> bool:
        return all(isinstance(law, Exact) for law in self.noise.values())

    @property
    def consistent(self) -> bool:
        """Whether the tables are an exact tabulation of some records, true or protected."""
        return all(isinstance(law, Exact | Retabulated) for law in self.noise.values())

    def areas(self, level: str) -> Areas:
        return self.geography.areas(self.schema.level(level))

    def leaves(self, level: str) -> np.ndarray:
        """A copy of the level's counts without the subtotals."""
        return self.counts[level].compress(self.tables.layouts[level].is_leaf, axis=1)

    def select(self, names: list[str] | tuple[str, ...]) -> "Release":
        """The same release with only these tables. The guarantee of the whole still holds."""
        tables = self.tables.select(names)
        counts = {}
        for level, layout in tables.layouts.items():
            column_of = {name: i for i, name in enumerate(self.tables.layouts[level].names)}
            counts[level] = self.counts[level].take([column_of[n] for n in layout.names], axis=1)
        noise = {name: self.noise[name] for name in tables.names}
        return Release(tables, self.geography, counts, noise, self.mechanism, self.guarantee)


Defense = Callable[[Population, TableSet, np.random.Generator], Release]


def tabulate(records: Records, tables: TableSet) -> Release:
    """The exact tables of a population, or of a reconstruction."""
    if records.schema != tables.schema:
        raise InputError("the records and the tables have different schemas")
    counts = {}
    for level, layout in tables.layouts.items():
        areas = records.geography.areas(records.schema.level(level))
        persons = sparse.csr_array(
            (np.ones(len(records), np.int64), (areas.of_block[records.block], records.point)),
            shape=(len(areas.ids), records.schema.size),
        )
        by_point = layout.weights.T.tocsr().astype(np.int64)
        counts[level] = np.empty((len(areas.ids), len(layout.cells)), np.int32)
        for start in range(0, len(areas.ids), _BATCH):
            rows = slice(start, start + _BATCH)
            counts[level][rows] = _in_range((persons[rows] @ by_point).toarray())
    return Release(tables, records.geography, counts, dict.fromkeys(tables.names, Exact()))


def _with_subtotals(layout: Layout, leaves: np.ndarray) -> np.ndarray:
    if leaves.ndim != 2 or leaves.shape[1] != layout.sums.shape[1]:
        raise InputError(f"leaves must be an array of areas by {layout.sums.shape[1]} leaves")
    counts = np.empty((len(leaves), len(layout.cells)), np.int32)
    for start in range(0, len(leaves), _BATCH):
        batch = leaves[start : start + _BATCH]
        if batch.dtype.kind == "f" and (batch != np.rint(batch)).any():
            raise InputError("published counts must be whole numbers; round them first")
        missing = batch == MISSING
        sums = _in_range(_in_range(np.where(missing, 0, batch)).astype(np.int64) @ layout.sums.T)
        if missing.any():
            sums[missing @ layout.sums.T > 0] = MISSING
        counts[start : start + _BATCH] = sums
    return counts


def _in_range(counts: np.ndarray) -> np.ndarray:
    if counts.size and not MISSING < counts.min() <= counts.max() < -MISSING:
        raise InputError(f"a count is beyond the limit of {-MISSING - 1:,}")
    return counts
