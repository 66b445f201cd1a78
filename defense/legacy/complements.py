"""Complementary suppression in a table whose subtotals nest, and so form a tree.

Zeros are published, so a reader knows that a withheld cell is at least 1. Such a cell is protected
if one unit can be added along a path of withheld cells from a leaf to the root, or moved between
two such paths that meet in a published subtotal. The move needs *slack*: a leaf above 1 to take
from. So under each published subtotal, either no child is withheld, or at least two are and one of
them leads to slack. Where that fails we withhold the smallest published child above zero, which
always leads to slack, or if there is none the subtotal itself.
"""

import numpy as np

from censuslab import InputError, Table


def outline(table: Table) -> dict[int, np.ndarray]:
    """The position of each subtotal with those of its children, the lowest subtotals first."""
    position = {cell.name: i for i, cell in enumerate(table.cells)}
    top = np.arange(len(table.cells))
    leaves_under = np.ones(len(table.cells), int)
    subtotals = {}
    # Of two subtotals with the same leaves, the earlier is the parent.
    for cell in sorted((c for c in reversed(table.cells) if c.parts), key=lambda c: len(c.parts)):
        leaves = [position[part] for part in cell.parts]
        children = np.unique(top[leaves])
        if not leaves_under[children].sum() == len(leaves) == len(set(leaves)):
            raise InputError(
                f"complementary suppression needs subtotals that nest, but {cell.name} of table "
                f"{table.name} overlaps another; split the table"
            )
        node = position[cell.name]
        subtotals[node], top[leaves], leaves_under[node] = children, node, len(leaves)
    return subtotals


def add_complements(
    subtotals: dict[int, np.ndarray], counts: np.ndarray, withheld: np.ndarray
) -> None:
    """Extend `withheld` (areas by cells, the primary cells at first) until all are protected."""

    def withhold_smallest(areas: np.ndarray, children: np.ndarray) -> np.ndarray:
        """Withhold a published child above zero in each area, and return the areas with none."""
        cells = np.ix_(areas, children)
        sizes = np.where((counts[cells] > 0) & ~withheld[cells], counts[cells], np.inf)
        found = np.isfinite(sizes.min(axis=1))
        withheld[areas[found], children[sizes.argmin(axis=1)[found]]] = True
        return areas[~found]

    slack = counts > 1
    for node, children in subtotals.items():
        hidden = withheld[:, children]
        slack[:, node] = (hidden & slack[:, children]).any(axis=1)
        number = hidden.sum(axis=1)
        exposed = ~withheld[:, node] & (number > 0) & ((number == 1) | ~slack[:, node])
        withheld[withhold_smallest(np.flatnonzero(exposed), children), node] = True
    # A complement that is itself a subtotal would still follow from its children.
    for node, children in reversed(subtotals.items()):
        exposed = withheld[:, node] & ~withheld[:, children].any(axis=1)
        withhold_smallest(np.flatnonzero(exposed), children)
