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

    def usable(piece: _Piece) -> list[str]:
        # Extracts fill a tract table's columns in block rows too, but not with its counts.
        names = {table_of[cell].name: table_of[cell].level for cell in piece.published()}
        return [name for name in names if piece.level.width <= CENSUS.level(names[name]).width]

    width = max((piece.level.width for piece in pieces if usable(piece)), default=0)
    if not width:
        raise InputError(
            f"found no count of a known table in {', '.join(map(str, paths))}; "
            f"the tables are {', '.join(catalogue.names)}, in columns of {_CELLS}"
        )
    blocks = np.unique(np.concatenate([p.ids for p in pieces if p.level.width == width]))
    geography = Geography(blocks, np.ones(len(blocks), bool))
    pieces = [_within(p, geography, left_out) if p.level.width < width else p for p in pieces]
    level_of = {
        name: piece.level.name
        for piece in sorted(pieces, key=lambda piece: piece.level.width)
        for name in usable(piece)
    }
    tables = TableSet(
        CENSUS, tuple(replace(t, level=level_of[t.name]) for t in catalogue if t.name in level_of)
    )

    counts, used = {}, set()
    for level in CENSUS.levels:
        here = [piece for piece in pieces if piece.level == level]
        layout = tables.layouts.get(level.name, Layout(CENSUS, ()))
        if layout.tables:
            counts[level.name] = _merge(here, layout, geography.areas(level).ids)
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
        left_out.append(f"rows of {sheet.source} that are for other kinds of area ({other:,})")
    for level in CENSUS.levels:
        rows = np.flatnonzero(widths == level.width)
        if rows.size:
            part = sheet if rows.size == len(sheet) else sheet.take(rows)
            areas = ids[rows].astype(f"U{level.width}")
            check_once(part, level, *np.unique(areas, return_inverse=True))
            counts = read_counts(part, list(columns.values()), [False] * len(columns))
            yield _Piece(sheet.source, level, areas, columns, counts)


def _within(piece: _Piece, geography: Geography, left_out: list[str]) -> _Piece:
    """The rows whose areas hold a block of the geography."""
    inside = np.isin(piece.ids, geography.areas(piece.level).ids)
    if outside := piece.ids[~inside].tolist():
        left_out.append(
            f"{piece.level.name} rows of {piece.source} that the finer tables do not reach "
            f"({len(outside):,}, such as {outside[0]})"
        )
    return replace(piece, ids=piece.ids[inside], counts=piece.counts[inside])


def _merge(pieces: list[_Piece], layout: Layout, areas: np.ndarray) -> np.ndarray:
    """One level's counts, from files that must agree wherever they overlap."""
    counts = np.full((len(areas), len(layout.cells)), MISSING, np.int32)
    column_of = {name: column for column, name in enumerate(layout.names)}
    for piece in pieces:
        cells = [cell for cell in piece.columns if cell in column_of]
        rows = np.searchsorted(areas, piece.ids)
        place = np.ix_(rows, np.array([column_of[cell] for cell in cells], int))
        old = counts[place]
        new = piece.counts.compress(np.isin(list(piece.columns), cells), axis=1)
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
