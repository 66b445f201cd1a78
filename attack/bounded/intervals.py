"""The interval in which each published or withheld cell's true count must lie."""

import numpy as np

from censuslab import MISSING, CellKeyNoise, Exact, NoiseLaw, Release, Rounded, Suppressed
from censuslab.solver import UNBOUNDED

IntervalLaw = Rounded | CellKeyNoise | Suppressed


def intervals(release: Release, level: str) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest true counts, as areas by cells. Noise that can reach any number
    leaves 0 to UNBOUNDED."""
    layout, counts = release.tables.layouts[level], release.counts[level].astype(np.int64)
    low, high = np.zeros_like(counts), np.full_like(counts, UNBOUNDED)
    for table in layout.tables:
        columns = layout.table_of == table.name
        low[:, columns], high[:, columns] = table_intervals(
            release.noise[table.name], counts[:, columns]
        )
    return low, high


def table_intervals(law: NoiseLaw, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    published = numbers != MISSING
    low, high = np.zeros_like(numbers), np.full_like(numbers, UNBOUNDED)
    if isinstance(law, Suppressed):
        low[:], high[:] = law.least, _limit(law.most)
        low[:, 0] = max(law.least, law.total_least)
        high[:, 0] = min(_limit(law.most), _limit(law.total_most))
    shown = numbers[published]
    if isinstance(law, Exact | Suppressed):
        hidden = law.hidden if isinstance(law, Suppressed) else 0
        low[published], high[published] = shown, np.where(shown == 0, hidden, shown)
    elif isinstance(law, Rounded):
        low[published], high[published] = shown - (law.base - 1), shown + (law.base - 1)
    elif isinstance(law, CellKeyNoise):
        possible = likelihoods(law, shown) > 0
        low[published] = shown - law.largest + possible.argmax(axis=1)
        high[published] = shown + law.largest - possible[:, ::-1].argmax(axis=1)
    return np.maximum(low, 0), high


def likelihoods(law: CellKeyNoise, numbers: np.ndarray) -> np.ndarray:
    """For each number, its probability under the true counts from D below it to D above it."""
    chances, offsets = np.array(law.chances), np.arange(-law.largest, law.largest + 1)
    # Numbers past the table's last row, and its reach, are all alike.
    distinct = np.arange(-law.largest - 1, len(chances) + law.largest + 1)
    counts = distinct[:, None] + offsets
    table = chances[np.clip(counts, 0, len(chances) - 1), law.largest - offsets] * (counts >= 0)
    return table[np.clip(numbers, distinct[0], distinct[-1]) - distinct[0]]


def _limit(most: int | None) -> int:
    return UNBOUNDED if most is None else most
