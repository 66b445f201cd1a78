"""The difference d = release - reference, by table, level and block size.

A withheld number is read as 0, so its whole count is an error. Leaving it out would reward a
defense for withholding what it cannot publish well. A number that the reference withholds has
nothing to be compared with, and is left out.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from experiments.scoring.areas import SIZE_CLASSES, size_class
from experiments.usefulness.shared import Counts, SharedTable

ALL, POPULATED = "all", "populated"
COLUMNS = {
    "table": "The table, as the compared release names it; `all` pools them.",
    "cells": "`leaves`, `subtotals`, or `population`: an area's total.",
    "level": "The areas.",
    "summed": "Whether the numbers are sums of those that the release gives for smaller areas.",
    "block_size": "At the finest level, the reference's population; also `all` and `populated`.",
    "numbers": "How many numbers are compared: cells times areas.",
    "withheld": "Those that the release withholds, or that are sums with a withheld term.",
    "mae": "Mean absolute error. A withheld number is read as 0.",
    "rmse": "Root mean square error, likewise.",
    "bias": "Mean of release less reference, likewise.",
    "published_mae": "Mean absolute error without the withheld numbers.",
    "mean_count": "The reference's mean absolute count: the `mae` of withholding everything.",
}
_KEYS = list(COLUMNS)[:5]
_SUMS = ["numbers", "withheld", "absolute", "square", "signed", "published", "reference"]


def errors(tables: Sequence[SharedTable], population: SharedTable | None) -> pd.DataFrame:
    """The rows of `COLUMNS`, with the pooled ones first."""
    rows = [
        row
        for shared in tables
        for cells, chosen in (("leaves", shared.is_leaf), ("subtotals", ~shared.is_leaf))
        if chosen.any()
        for row in _rows(shared, cells, chosen, population)
    ]
    own = pd.DataFrame(rows, columns=_KEYS + _SUMS)
    pooled = own.assign(table=ALL).groupby(_KEYS, sort=False, as_index=False).sum()
    parts = [pooled.sort_values(["cells", "summed"], kind="stable"), own]
    if population is not None:
        totals = _rows(population, "population", np.ones(1, bool), population)
        parts.insert(1, pd.DataFrame(totals, columns=_KEYS + _SUMS).assign(table=ALL))
    sums = pd.concat(parts, ignore_index=True)
    sums = sums[sums["numbers"] > 0].astype({"numbers": int, "withheld": int})
    numbers = sums["numbers"]
    return sums.assign(
        mae=sums["absolute"] / numbers,
        rmse=np.sqrt(sums["square"] / numbers),
        bias=sums["signed"] / numbers,
        published_mae=sums["published"] / (numbers - sums["withheld"]),
        mean_count=sums["reference"] / numbers,
    )[list(COLUMNS)].reset_index(drop=True)


def _rows(
    shared: SharedTable, cells: str, chosen: np.ndarray, population: SharedTable | None
) -> Iterator[list[Any]]:
    for reference, release in shared.by_level():
        level, sums = reference.level, _by_area(reference, release, chosen)
        sizes = {ALL: sums.sum(axis=0)}
        if population is not None and level == population.reference.level:
            size = _size_classes(reference.ids, population.reference)
            sizes[POPULATED] = sums[size > 0].sum(axis=0)
            sizes |= {name: sums[size == i].sum(axis=0) for i, name in enumerate(SIZE_CLASSES)}
        for name, total in sizes.items():
            summed = level.name != shared.table.level
            yield [shared.table.name, cells, level.name, summed, name, *total.tolist()]


def _by_area(reference: Counts, release: Counts, chosen: np.ndarray) -> np.ndarray:
    """Areas by `_SUMS`."""
    known = ~reference.withheld.compress(chosen, axis=1)
    withheld = release.withheld.compress(chosen, axis=1) & known
    truth = reference.values.compress(chosen, axis=1) * known
    difference = np.subtract(release.values.compress(chosen, axis=1) * known, truth, dtype=float)
    absolute = np.abs(difference)
    terms = (known, withheld, absolute, absolute**2, difference, absolute * ~withheld, abs(truth))
    return np.stack([term.sum(axis=1) for term in terms], axis=1)


def _size_classes(ids: np.ndarray, population: Counts) -> np.ndarray:
    """Each area's class, or -1 where the reference does not give its population."""
    row = np.minimum(np.searchsorted(population.ids, ids), len(population.ids) - 1)
    known = (population.ids[row] == ids) & ~population.withheld[row, 0]
    return np.where(known, size_class(population.values[row, 0].clip(min=0)), -1)
