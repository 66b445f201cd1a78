"""What a reader can see to be wrong without the truth: negative, withheld and clashing numbers.

An identity says that a cell is the sum of some others, and is checked in each area where all of
them are published. Identities follow from the cells' weights. For each cell they are its own
leaves; the fewest cells of each other table that count the same persons; and the same from all
other tables of its level together, as when a table is repeated for each race.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from censuslab import MISSING, Level, Release, Resolution, TableSet
from experiments.usefulness.shared import Counts, given_cells

FLAWS = {
    "negative": "negative numbers",
    "withheld": "withheld numbers",
    "subtotals": "subtotals that differ from their parts",
    "tables": "sums that differ between tables",
    "levels": "sums that differ between levels",
}
# Identities that are checked at once, times areas.
_BATCH = 1 << 21


@dataclass(frozen=True)
class Tally:
    """A flaw was `found` in this many of the numbers or the identities that were `checked`."""

    found: int
    checked: int

    @property
    def share(self) -> float | None:
        return self.found / self.checked if self.checked else None


def flaws(release: Release) -> dict[str, Tally]:
    """A tally for each of `FLAWS`, over the whole release."""
    tallies = {name: np.zeros(2, np.int64) for name in FLAWS}
    for level, counts in release.counts.items():
        given = given_cells(release, level)
        missing = np.count_nonzero(counts == MISSING)
        absent = len(counts) * np.count_nonzero(~given)
        tallies["negative"] += (np.count_nonzero(counts < 0) - missing, counts.size - missing)
        tallies["withheld"] += (missing - absent, counts.size - absent)
    for (kind, areas), identities in _identities(release.tables).items():
        tallies[kind] += _check(release, areas, identities)
    return {name: Tally(*tally.tolist()) for name, tally in tallies.items()}


def _check(release: Release, level: Level, identities: sparse.csr_array) -> tuple[int, int]:
    used, parts, start = np.unique(identities.indices), [], 0
    for name, layout in release.tables.layouts.items():
        columns = used[(used >= start) & (used < start + len(layout.cells))] - start
        start += len(layout.cells)
        if len(columns):
            parts.append(Counts.of(release, name, columns).at(level))
    identities, broken, checked = identities[:, used], 0, 0
    step = max(1, _BATCH // identities.shape[0])
    for first in range(0, len(parts[0].ids), step):
        rows = slice(first, first + step)
        wrong = identities @ np.hstack([part.values[rows] for part in parts]).T != 0
        withheld = np.hstack([part.withheld[rows] for part in parts]).T
        if withheld.any():
            wrong = wrong[abs(identities) @ withheld == 0]
        broken, checked = broken + int(np.count_nonzero(wrong)), checked + wrong.size
    return broken, checked


@lru_cache(maxsize=4)
def _identities(tables: TableSet) -> dict[tuple[str, Level], sparse.csr_array]:
    """By kind and level, rows that are 0 on true tables. Columns are the cells of every level."""
    layouts = tables.layouts.values()
    cells = [(table, cell) for layout in layouts for table in layout.tables for cell in table.cells]
    column = {cell.name: i for i, (_, cell) in enumerate(cells)}
    found: dict[tuple[str, Level], dict[frozenset[int], list[int]]] = defaultdict(dict)

    def add(kind: str, members: list[int]) -> None:
        levels = {tables.schema.level(cells[i][0].level) for i in (members[0], members[-1])}
        coarsest = min(levels, key=lambda level: level.width)
        found[kind if len(levels) == 1 else "levels", coarsest][frozenset(members)] = members

    for i, (_, cell) in enumerate(cells):
        if cell.parts:
            add("subtotals", [i, *(column[part] for part in cell.parts)])
    weights = sparse.vstack([layout.weights for layout in layouts], format="csr")
    weights = weights[:, Resolution.from_weights(tables.schema, weights).first_points]
    sets = _as_sets(weights)
    for i, inside in _contained(weights):
        table, by_table = cells[i][0], defaultdict(list)
        others = [j for j in inside if cells[j][0] is not table]
        for j in others:
            by_table[cells[j][0].name].append(j)
        beside = [j for j in others if cells[j][0].level == table.level]
        for candidates in (*by_table.values(), beside):
            if cover := _cover(sets[i], candidates, sets):
                add("tables", [i, *cover])
    return {key: _matrix(list(rows.values()), len(cells)) for key, rows in found.items()}


def _as_sets(weights: sparse.csr_array) -> list[int]:
    """Each cell's classes, as the bits of an integer."""
    sets = []
    for classes in np.split(weights.indices, weights.indptr[1:-1]):
        bits = np.zeros(weights.shape[1], bool)
        bits[classes] = True
        sets.append(int.from_bytes(np.packbits(bits).tobytes()))
    return sets


def _contained(weights: sparse.csr_array) -> Iterator[tuple[int, list[int]]]:
    """Each cell that counts persons once, with such cells that lie within it, largest first."""
    size = np.diff(weights.indptr)
    plain = weights.sum(axis=1) == size
    overlap = (weights @ weights.T).tocsr()
    overlap.sort_indices()
    for i in np.flatnonzero(plain).tolist():
        row = slice(overlap.indptr[i], overlap.indptr[i + 1])
        near = overlap.indices[row]
        inside = near[(overlap.data[row] == size[near]) & plain[near]]
        yield i, inside[np.argsort(-size[inside], kind="stable")].tolist()


def _cover(whole: int, candidates: Iterable[int], sets: list[int]) -> list[int]:
    """Disjoint candidates that make up the whole, taken greedily, or none."""
    chosen = []
    for j in candidates:
        if sets[j] & whole == sets[j]:
            chosen.append(j)
            if not (whole := whole ^ sets[j]):
                return chosen
    return []


def _matrix(identities: list[list[int]], cells: int) -> sparse.csr_array:
    """A row for each identity: its first cell less the others."""
    starts = np.cumsum([0, *map(len, identities)])
    signs = np.full(starts[-1], -1, np.int64)
    signs[starts[:-1]] = 1
    return sparse.csr_array((signs, np.concatenate(identities), starts), (len(identities), cells))
