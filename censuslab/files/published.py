"""Census tables from elsewhere, as plain wide files: any cells of any tables, for any areas.

The numbers are taken as exact. A table is used at the finest level for which it has any, and
whatever no file gives is missing. Everything that is left out is reported.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from censuslab.census.schema import CENSUS
from censuslab.errors import ContradictionError, InputError
from censuslab.files.census_names import (
    AREA_COLUMNS,
    cell_name,
    compact,
    identify_product,
    row_areas,
)
from censuslab.files.counts import read_counts
from censuslab.files.manifest import PRODUCTS
from censuslab.files.sheet import NoHeaderError, Sheet, read_sheet
from censuslab.files.values import check_once
from censuslab.geography import Geography
from censuslab.noise import Exact
from censuslab.release import MISSING, Release
from censuslab.schema import Level
from censuslab.tables import Layout, TableSet

_CELLS = "census cells such as P012003 or P0120003"


@dataclass(frozen=True, eq=False)
class Reading:
    """A release, the columns that it does not use, and in words the rows and files left out."""

    release: Release
    unused_columns: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def notes(self) -> list[str]:
        """What to tell the user, a line each. Empty if everything was used."""
        columns = [f"Columns not used: {compact(self.unused_columns)}"]
        return (columns if self.unused_columns else []) + [f"Not used: {x}" for x in self.left_out]


@dataclass(frozen=True, eq=False)
class _Piece:
    """The rows of one file that are at one level. `columns` maps cells to the file's names."""

    source: str
    level: Level
    ids: np.ndarray
    columns: dict[str, str]
    counts: np.ndarray

    def published(self) -> list[str]:
        given = (self.counts != MISSING).any(axis=0)
        return [cell for cell, any_given in zip(self.columns, given, strict=True) if any_given]


def read_published(paths: Sequence[Path], product: str | None = None) -> Reading:
    left_out: list[str] = []
    sheets = list(_sheets(paths, left_out))
    catalogue = PRODUCTS[identify_product(sheets, product)]()
    table_of = {cell.name: table for table in catalogue for cell in table.cells}
    pieces = [piece for sheet in sheets for piece in _pieces(sheet, set(table_of), left_out)]

    level_of: dict[str, str] = {}
    for piece in sorted(pieces, key=lambda piece: piece.level.width):
        for table in map(table_of.__getitem__, piece.published()):
            # Extracts fill a tract table's columns in block rows too, but not with its counts.
            if piece.level.width <= CENSUS.level(table.level).width:
                level_of[table.name] = piece.level.name
    if not level_of:
        raise InputError(
            f"found no count of a known table in {', '.join(map(str, paths))}; "
            f"the tables are {', '.join(catalogue.names)}, in columns of {_CELLS}"
        )
    tables = TableSet(
        CENSUS, tuple(replace(t, level=level_of[t.name]) for t in catalogue if t.name in level_of)
    )

    finest = next(iter(tables.layouts))
    blocks = np.unique(np.concatenate([p.ids for p in pieces if p.level.name == finest]))
    geography = Geography(blocks, np.ones(len(blocks), bool))
    counts, used = {}, set()
    for level in CENSUS.levels:
        here = [piece for piece in pieces if piece.level == level]
        layout = tables.layouts.get(level.name, Layout(CENSUS, ()))
        if layout.tables:
            counts[level.name] = _merge(here, layout, geography.areas(level).ids, left_out)
        used |= {p.columns[cell] for p in here for cell in layout.names if cell in p.columns}
        for piece in here:
            names = dict.fromkeys(table_of[cell].name for cell in piece.published())
            if others := [name for name in names if level_of.get(name) != level.name]:
                left_out.append(f"{', '.join(others)} in the {level.name} rows of {piece.source}")

    known = [*used, *AREA_COLUMNS, "FILEID"]
    unused = dict.fromkeys(name for sheet in sheets for name in sheet.others(known))
    release = Release(tables, geography, counts, dict.fromkeys(tables.names, Exact()))
    return Reading(release, tuple(unused), tuple(left_out))


def _sheets(paths: Sequence[Path], left_out: list[str]) -> Iterator[Sheet]:
    """The files that were named, and those files of the named folders that hold census cells."""
    for path in paths:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if file != path and file.name.startswith((".", "~$")):
                continue
            if file != path and file.suffix.lower() not in (".csv", ".tsv"):
                left_out.append(f"{file}, which is not a CSV file")
                continue
            try:
                yield read_sheet(file, lambda name: cell_name(name) is not None, _CELLS)
            except NoHeaderError:
                if file == path:
                    raise
                left_out.append(f"{file}, which has no {_CELLS}")


def _pieces(sheet: Sheet, cells: set[str], left_out: list[str]) -> Iterator[_Piece]:
    columns: dict[str, str] = {}
    for name in sheet.names:
        if (cell := cell_name(name)) in columns:
            raise InputError(f"{sheet.source} has the cell {cell} in two columns")
        if cell in cells:
            columns[cell] = name
    if not columns:
        return
    ids = row_areas(sheet)
    widths = np.strings.str_len(ids)
    if other := int((widths == 0).sum()):
        left_out.append(f"{other:,} rows of {sheet.source} that are for other kinds of area")
    for level in CENSUS.levels:
        rows = np.flatnonzero(widths == level.width)
        if rows.size:
            part = sheet if rows.size == len(sheet) else sheet.take(rows)
            areas = ids[rows].astype(f"U{level.width}")
            check_once(part, level, *np.unique(areas, return_inverse=True))
            counts = read_counts(part, list(columns.values()), [False] * len(columns))
            yield _Piece(sheet.source, level, areas, columns, counts)


def _merge(
    pieces: list[_Piece], layout: Layout, areas: np.ndarray, left_out: list[str]
) -> np.ndarray:
    """One level's counts, from files that must agree wherever they overlap."""
    counts = np.full((len(areas), len(layout.cells)), MISSING, np.int32)
    column_of = {name: column for column, name in enumerate(layout.names)}
    for piece in pieces:
        inside = np.isin(piece.ids, areas)
        if outside := piece.ids[~inside].tolist():
            left_out.append(
                f"{len(outside):,} {piece.level.name} rows of {piece.source}, such as "
                f"{outside[0]}, that the finer tables do not reach"
            )
        cells = [cell for cell in piece.columns if cell in column_of]
        rows = np.searchsorted(areas, piece.ids[inside])
        place = np.ix_(rows, [column_of[cell] for cell in cells])
        old = counts[place]
        new = piece.counts[inside].compress(np.isin(list(piece.columns), cells), axis=1)
        clash = (old != new) & (old != MISSING) & (new != MISSING)
        if clash.any():
            row, column = np.unravel_index(np.argmax(clash), clash.shape)
            raise _disagreement(pieces, areas[rows[row]], cells[column])
        counts[place] = np.maximum(old, new)
    return counts


def _disagreement(pieces: list[_Piece], area: str, cell: str) -> ContradictionError:
    claims = [
        f"{count} in {piece.source}"
        for piece in pieces
        if cell in piece.columns
        for count in piece.counts[piece.ids == area, list(piece.columns).index(cell)]
        if count != MISSING
    ]
    return ContradictionError(
        f"the files disagree on {cell} of {pieces[0].level.name} {area}: {', '.join(claims)}"
    )
