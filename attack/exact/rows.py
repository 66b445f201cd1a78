"""Rewrite exact cells as an equivalent, sparser set of equations.

Where one cell counts a subset of another's persons, their difference is a count too: all white
persons less the non-Hispanic ones, or everybody less the adults. Replacing the larger cell by the
difference keeps the solutions, shows more zeros, and leaves each class in only a few equations.
"""

import heapq
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from attack.classes import Cells


class Rows(NamedTuple):
    """Equations for one level. `recipe` is the release's cells by rows: counts times it are the
    rows' values, MISSING included. `weights` is rows by classes."""

    level: str
    recipe: sparse.csc_array
    weights: sparse.csc_array


def sparse_rows(level: str, cells: Cells, points: np.ndarray, width: int) -> Rows:
    """The equations on the classes that `points` represent, for counts of `width` columns."""
    weights = cells.weights[:, points].tocsr()
    weighted = (weights > 1).sum(axis=1) > 0
    supports = {
        row: set(weights.indices[weights.indptr[row] : weights.indptr[row + 1]].tolist())
        for row in np.flatnonzero(cells.complete & ~weighted).tolist()
    }
    recipes = [Counter({row: 1}) for row in range(weights.shape[0])]
    by_class = weights.tocsc()
    waiting = sorted((len(support), row) for row, support in supports.items())
    while waiting:
        size, row = heapq.heappop(waiting)
        part = supports[row]
        if not size or size != len(part):
            continue
        member = min(part)
        for other in by_class.indices[by_class.indptr[member] : by_class.indptr[member + 1]]:
            if other != row and other in supports and part <= supports[other]:
                supports[other] -= part
                recipes[other].subtract(recipes[row])
                heapq.heappush(waiting, (len(supports[other]), other))
    shape = (len(recipes), len(recipes))
    terms = [(row, *term) for row, recipe in enumerate(recipes) for term in recipe.items()]
    rows, sources, signs = np.array(terms, np.int64).reshape(-1, 3).T
    differences = sparse.csr_array((signs, (rows, sources)), shape) @ weights
    differences.eliminate_zeros()
    # A row that vanished was redundant. The final check of every cell covers it.
    kept = np.diff(differences.indptr) > 0
    recipe = sparse.csc_array((signs, (cells.columns[sources], rows)), (width, len(recipes)))
    return Rows(level, recipe[:, kept], differences[kept].tocsc())
