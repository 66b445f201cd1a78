"""Wide tables of counts: one row for each area, one column for each cell."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from censuslab.files.arrays import from_codes, from_numbers, to_numbers
from censuslab.files.sheet import Sheet
from censuslab.files.values import is_absent, whole_number
from censuslab.release import MISSING, Release

_SENTINEL = re.compile(r"-9{3,}|-([1-8])\1{5,}|9{9,}")

# Rows and columns trade places a tile at a time, which stays in the processor's cache.
_TILE_ROWS, _TILE_COLUMNS = 2048, 32


def read_counts(sheet: Sheet, names: Sequence[str], noisy: Sequence[bool]) -> np.ndarray:
    """These columns as an int32 array of rows by names. Only a noisy count may be negative."""
    counts = np.empty((len(sheet), len(names)), np.int32)
    strip = np.empty((_TILE_COLUMNS, len(sheet)), np.int32)
    for start in range(0, len(names), _TILE_COLUMNS):
        columns = range(start, min(start + _TILE_COLUMNS, len(names)))
        for row, column in enumerate(columns):
            strip[row] = _column(sheet, names[column], noisy[column])
        counts[:, start : columns.stop] = strip[: len(columns)].T
    return counts


def counts_table(release: Release, level: str) -> pa.Table:
    """GEOID and the level's cells, null where a cell is withheld."""
    ids, counts = release.areas(level).ids, release.counts[level]
    by_cell = np.empty(counts.shape[::-1], np.int32)
    for start in range(0, len(ids), _TILE_ROWS):
        by_cell[:, start : start + _TILE_ROWS] = counts[start : start + _TILE_ROWS].T
    return pa.Table.from_arrays(
        [
            from_codes(ids.tolist(), np.arange(len(ids))),
            *(from_numbers(cell, cell != MISSING) for cell in by_cell),
        ],
        ["GEOID", *release.tables.layouts[level].names],
    )


def _column(sheet: Sheet, name: str, noisy: bool) -> np.ndarray:
    def count(text: str) -> int:
        if is_absent(text):
            return MISSING
        number = whole_number(text, sheet.separator)
        # Noise can come to -999, but not to -666666666.
        if _SENTINEL.fullmatch(str(number)) and not (noisy and abs(number) < 10**8):
            return MISSING
        if not noisy and number < 0:
            raise ValueError(
                "is negative, which no exact count is; leave a withheld cell empty, "
                "and keep noisy tables in their release folder"
            )
        if abs(number) >= -MISSING:
            raise ValueError(f"is beyond the limit of {-MISSING - 1:,}")
        return number

    column = sheet.column(name)
    if column.type == pa.int32():
        plain = to_numbers(column, np.int32)
        if (-(10**8) if noisy else 0) <= plain.min(initial=0) and plain.max(initial=0) < 10**8:
            return to_numbers(column, np.int32, MISSING) if column.null_count else plain
    return sheet.parse(name, count, np.int32)
