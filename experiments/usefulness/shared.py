"""The numbers that two releases both speak of.

Two cells are the same if they have the same weights, whatever their names: the redistricting P1 is
Summary File 1's P8. A table that one release gives for smaller areas is added up to the other's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from censuslab import MISSING, Geography, InputError, Level, Release, Table
from censuslab.tables import Layout


class Counts(NamedTuple):
    """Some cells in the areas `ids`. A `withheld` number has the value 0.

    A sum is `withheld` if any of its terms is, and its value is the sum of the others.
    """

    level: Level
    ids: np.ndarray
    values: np.ndarray
    withheld: np.ndarray

    @classmethod
    def of(cls, release: Release, level: str, columns: np.ndarray) -> "Counts":
        values = release.counts[level].take(columns, axis=1)
        withheld = values == MISSING
        values[withheld] = 0
        return cls(release.schema.level(level), release.areas(level).ids, values, withheld)

    def at(self, level: Level) -> "Counts":
        """The sums over the areas of the same level or a coarser one."""
        if level == self.level:
            return self
        areas = Geography(self.ids, np.ones(len(self.ids), bool)).areas(level)
        members = sparse.csr_array(
            (np.ones(len(self.ids), np.int64), np.arange(len(self.ids)), areas.starts),
            shape=(len(areas.ids), len(self.ids)),
        )
        withheld = np.zeros((len(areas.ids), self.values.shape[1]), bool)
        if self.withheld.any():
            withheld = members @ self.withheld > 0
        return Counts(level, areas.ids, members @ self.values, withheld)

    def within(self, ids: np.ndarray) -> "Counts":
        if len(ids) == len(self.ids):
            return self
        rows = np.searchsorted(self.ids, ids)
        return Counts(self.level, ids, self.values[rows], self.withheld[rows])


@dataclass(frozen=True, eq=False)
class SharedTable:
    """The cells of one of the release's tables that the reference has too, in their common areas.

    `columns` are their places in `layout`. `areas_left_out` are in only one of the two.
    """

    table: Table
    layout: Layout
    columns: np.ndarray
    reference: Counts
    release: Counts
    areas_left_out: int

    @property
    def is_leaf(self) -> np.ndarray:
        return self.layout.is_leaf[self.columns]

    def by_level(self) -> Iterator[tuple[Counts, Counts]]:
        """The reference and the release at their own level, and then added up to each larger one.

        It ends with the first level that has a single area, since the others would repeat it.
        """
        reference, release = self.reference, self.release
        for level in reversed(self.layout.schema.levels):
            if level.width <= reference.level.width:
                reference, release = reference.at(level), release.at(level)
                yield reference, release
                if len(reference.ids) == 1:
                    return


def shared_tables(reference: Release, release: Release) -> list[SharedTable]:
    """Each of the release's tables that has a cell and an area in common with the reference."""
    if reference.schema != release.schema:
        raise InputError("the two releases have different schemas, so no cell means the same")
    offered = {level: _offered(reference, level) for level in reference.tables.layouts}
    found, any_cell = [], False
    for level, layout in release.tables.layouts.items():
        keys, given = _meanings(layout), given_cells(release, level)
        for table in layout.tables:
            own = np.flatnonzero((layout.table_of == table.name) & given).tolist()
            matches = {
                source: {
                    column: alike.get(layout.names[column], next(iter(alike.values())))
                    for column in own
                    if (alike := cells.get(keys[column]))
                }
                for source, cells in offered.items()
            }
            source = max(matches, key=lambda name: (len(matches[name]), name == level))
            if not matches[source]:
                continue
            any_cell = True
            columns, theirs = np.array(list(matches[source].items())).T
            pair = Counts.of(reference, source, theirs), Counts.of(release, level, columns)
            coarser = min((counts.level for counts in pair), key=lambda level: level.width)
            first, second = (counts.at(coarser) for counts in pair)
            same = np.array_equal(first.ids, second.ids)
            ids = first.ids if same else np.intersect1d(first.ids, second.ids)
            if len(ids):
                apart = len(first.ids) + len(second.ids) - 2 * len(ids)
                found.append(
                    SharedTable(
                        table, layout, columns, first.within(ids), second.within(ids), apart
                    )
                )
    if not any_cell:
        raise InputError(
            f"the two releases share no cell: one has {', '.join(reference.tables.names)}, "
            f"and the other {', '.join(release.tables.names)}"
        )
    if not found:
        firsts = [" ".join(r.geography.blocks[:1]) or "nothing" for r in (reference, release)]
        raise InputError(
            f"the two releases share no area: one starts at {firsts[0]}, the other at {firsts[1]}"
        )
    return found


def given_cells(release: Release, level: str) -> np.ndarray:
    """Whether each cell is part of the release. Plain files may just lack a column, but what a
    defense leaves out everywhere is withheld."""
    counts = release.counts[level]
    if release.mechanism.name != "none" or not len(counts):
        return np.ones(counts.shape[1], bool)
    return counts.max(axis=0) != MISSING


def _offered(reference: Release, level: str) -> dict[int, dict[str, int]]:
    """For each meaning, the reference's columns that have it, by name."""
    layout, cells = reference.tables.layouts[level], dict[int, dict[str, int]]()
    for column in np.flatnonzero(given_cells(reference, level)).tolist():
        cells.setdefault(_meanings(layout)[column], {})[layout.names[column]] = column
    return cells


@lru_cache(maxsize=8)
def _meanings(layout: Layout) -> list[int]:
    """A fixed random linear hash of each cell's weights, modulo 2**64."""
    keys = np.random.default_rng(0).integers(2**64, size=layout.schema.size, dtype=np.uint64)
    return (layout.weights.astype(np.uint64) @ keys).tolist()
