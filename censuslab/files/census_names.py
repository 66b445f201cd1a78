"""How published census tables name their cells, their product and their areas."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from censuslab.census.schema import CENSUS
from censuslab.errors import InputError
from censuslab.files.manifest import PRODUCTS
from censuslab.files.sheet import Sheet
from censuslab.files.values import identifier, padded
from censuslab.schema import Level

_CELL = re.compile(r"([A-Z]{1,3}[0-9]{3}[A-Z]?)([0-9]{3,4})")
_GEOID = ("GEOID", "GEOID10", "GEOID20", "GEO_ID")
_PARTS = (("STATE", 2), ("COUNTY", 3), ("TRACT", 6), ("BLKGRP", 1), ("BLOCK", 4))
AREA_COLUMNS = (*_GEOID, *(name for name, _ in _PARTS), "SUMLEV", "GEOCOMP")

_FILE_IDS = {"SF1ST": "sf1", "SF1US": "sf1", "UR1ST": "sf1", "UR1US": "sf1", "PLST": "pl94"}
# The lines of P1 to P5 that both products have. Only the first, P001001, means the same in both.
_SHARED_LINES = {"P001": 1, "P002": 6, "P003": 8, "P004": 3, "P005": 10}
# The summary levels whose rows are whole areas. Others are parts, such as a tract within a place.
_SUMMARY_LEVELS = {
    "040": "state",
    "050": "county",
    "140": "tract",
    "150": "block_group",
    "100": "block",
    "101": "block",
    "750": "block",
}


def cell_name(column: str) -> str | None:
    """The API's name of a cell: P012003 for P0120003. None if the column is no census cell."""
    match = _CELL.fullmatch(column.upper())
    return f"{match[1]}{int(match[2]):03}" if match else None


def compact(columns: Iterable[str]) -> str:
    """The names in a line, with each table's run of cells as a range."""
    runs = [list(run) for _, run in groupby(columns, lambda c: (cell_name(c) or f"{c}___")[:-3])]
    return ", ".join(f"{r[0]} to {r[-1]}" if len(r) > 2 else ", ".join(r) for r in runs)


def identify_product(sheets: Sequence[Sheet], product: str | None) -> str:
    """Whether the tables are from Summary File 1 or the redistricting files, by their evidence."""
    if product is not None and product not in PRODUCTS:
        raise InputError(f"unknown product '{product}'; choose from {', '.join(PRODUCTS)}")
    witness = {product: "the product that was given"} if product else {}
    doubtful = []
    for sheet in sheets:
        cells = set(filter(None, map(cell_name, sheet.names)))
        evidence = _evidence(sheet, cells, product)
        witness = evidence | witness
        shared = {cell for cell in cells if cell[:-3] in _SHARED_LINES} - {"P001001"}
        if shared and not evidence and not product:
            doubtful.append((sheet, shared))
    if len(witness) > 1:
        raise InputError(
            f"{witness['sf1']} points to Summary File 1, but {witness['pl94']} to the "
            "redistricting files, whose P1 to P5 are other tables; give the tables of one product"
        )
    for sheet, shared in doubtful:
        # Beside files of Summary File 1, whole tables of it belong to it. Its P5 has 17 lines.
        whole = all(
            cell[:-3] != "P005" and f"{cell[:-3]}{line:03}" in shared
            for cell in shared
            for line in range(1, _SHARED_LINES[cell[:-3]] + 1)
        )
        if not ("pl94" in witness or ("sf1" in witness and whole)):
            raise InputError(
                f"{sheet.source}: {compact(sorted(shared))} may be from Summary File 1 or from "
                "the redistricting files, where they count other things; give the product "
                "(sf1 or pl94), or add a column FILEID that holds SF1ST or PLST"
            )
    return next(iter(witness), "sf1")


def _evidence(sheet: Sheet, cells: set[str], product: str | None) -> dict[str, str]:
    """The products that a file points to, each with what points to it."""
    evidence = {}
    for cell in sorted(cells, reverse=True):
        table, line = cell[:-3], int(cell[-3:])
        if table.startswith("P") and line > _SHARED_LINES.get(table, 0):
            redistricting = table in ("P001", "P002", "P003", "P004")
            evidence["pl94" if redistricting else "sf1"] = f"{cell} in {sheet.source}"
    for file_id in filter(None, sheet.distinct("FILEID")[0] if "FILEID" in sheet else ()):
        if file_id.upper() in _FILE_IDS:
            evidence[_FILE_IDS[file_id.upper()]] = f"the FILEID of {sheet.source}"
        elif product is None:
            raise InputError(
                f"{sheet.source} has the FILEID {file_id}, which is neither the 2010 Summary "
                "File 1 nor a redistricting file; if its tables are the same, give the product"
            )
    return evidence


def row_areas(sheet: Sheet) -> np.ndarray:
    """Each row's GEOID, whose length gives its level. Empty for a row of no level of ours."""
    columns = [name for name in _GEOID if name in sheet]
    ids = _whole_ids(sheet, columns[0]) if columns else _joined_ids(sheet)
    if "SUMLEV" in sheet:
        widths = sheet.parse("SUMLEV", _summary_width, int)
        lengths = np.strings.str_len(ids)
        if (lengths < widths).any():
            row = int(np.argmax(lengths < widths))
            raise sheet.error(row, "SUMLEV", "the row's identifier is too short for this level")
        for width in np.unique(widths):
            ids[widths == width] = ids[widths == width].astype(f"U{width}") if width else ""
    if "GEOCOMP" in sheet:
        # A component is a part of an area, such as its urban part.
        ids[sheet.parse("GEOCOMP", lambda text: bool(identifier(text).strip("0")), bool)] = ""
    return ids


def _summary_width(text: str) -> int:
    if not text:
        raise ValueError("is not a summary level")
    name = _SUMMARY_LEVELS.get(identifier(text).zfill(3))
    return CENSUS.level(name).width if name else 0


def _whole_ids(sheet: Sheet, column: str) -> np.ndarray:
    def restore(text: str) -> str:
        text = identifier(text)
        fits = [level for level in CENSUS.levels if level.width - len(text) in (0, 1)]
        if "SUMLEV" in sheet and not fits:
            return ""
        return padded(text, fits[0] if fits and text.isdecimal() else CENSUS.levels[-1], CENSUS)

    ids = sheet.parse(column, restore, str).astype("U15")
    # Eleven digits are a tract, or a block group that lost its zero. The other rows tell which.
    lengths = np.strings.str_len(ids)
    eleven = np.flatnonzero(lengths == 11)
    groups = np.strings.add("0", ids[eleven])
    lost = np.isin(groups.astype("U11"), ids[lengths >= 11].astype("U11"))
    if "SUMLEV" in sheet:
        lost = sheet.parse("SUMLEV", _summary_width, int)[eleven] == 12
    ids[eleven[lost]] = groups[lost]
    return ids


def _joined_ids(sheet: Sheet) -> np.ndarray:
    if "STATE" not in sheet:
        raise InputError(
            f"{sheet.source} needs a column GEOID, or the columns STATE, COUNTY, TRACT and BLOCK"
        )
    parts = {name: _part(sheet, Level(name, width)) for name, width in _PARTS}
    # A block's first digit is its block group.
    last = np.where(parts["BLOCK"] == "", parts["BLKGRP"], parts["BLOCK"])
    ids = np.zeros(len(sheet), "U15")
    absent = np.zeros(len(sheet), bool)
    above = ""
    for name, part in (*list(parts.items())[:3], ("BLOCK", last)):
        if (gap := absent & (part != "")).any():
            sheet.require([above])
            raise sheet.error(int(np.argmax(gap)), above, f"it is empty, but {name} is given")
        ids, absent, above = np.strings.add(ids, part), part == "", name
    return ids.astype("U15")


def _part(sheet: Sheet, part: Level) -> np.ndarray:
    def restore(text: str) -> str:
        if part.name == "TRACT" and re.fullmatch(r"[0-9]{1,4}\.[0-9]{2}", text):
            raise ValueError("is a tract's name; give its code of six digits")
        text = identifier(text)
        # Rows for larger areas may hold a zero here. Only block groups have that code.
        filler = not text.strip("0") and part.name != "BLKGRP" and "SUMLEV" not in sheet
        if filler or text.upper() in ("", "NA"):
            return ""
        if not (text.isascii() and text.isdecimal()) or len(text) > part.width:
            raise ValueError(f"is not a code of up to {part.width} digits")
        return text.zfill(part.width)

    if part.name not in sheet:
        return np.zeros(len(sheet), "U1")
    return sheet.parse(part.name, restore, str)
