"""An area's population, and its groups, as a reader of the tables would add them up.

Groups are sets of values of the attributes that are `clustered` by area. They come from one table
that counts everybody once: on the census that is Hispanic origin by race.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from censuslab import Schema
from experiments.evidence.words import name_codes
from experiments.usefulness.shared import Counts, SharedTable


class Groups(NamedTuple):
    """The `labels` of the groups, and their counts, which are taken from `table`."""

    labels: tuple[str, ...]
    table: SharedTable


def population(tables: Sequence[SharedTable]) -> SharedTable | None:
    """The total population of the smallest areas: the most direct cell or, lacking any, a sum."""
    found = []
    for shared in tables:
        size, weights = shared.layout.schema.size, shared.layout.weights[shared.columns]
        everybody = (np.diff(weights.indptr) == size) & (weights.sum(axis=1) == size)
        terms = np.diff(shared.layout.sums.indptr)[shared.columns]
        ways = [(terms[i], np.arange(len(terms)) == i) for i in np.flatnonzero(everybody)]
        if not ways and _counts_everybody_once(shared):
            ways = [(shared.is_leaf.sum(), shared.is_leaf)]
        found += [((-shared.release.level.width, n), shared, cells) for n, cells in ways]
    if not found:
        return None
    _, shared, cells = min(found, key=lambda way: way[0])
    return _added(shared, cells[:, None])


def groups(tables: Sequence[SharedTable]) -> Groups | None:
    """The groups of the finest table that splits the most clustered attributes, in fewest cells."""
    found = []
    for shared in filter(_counts_everybody_once, tables):
        schema, leaves = shared.layout.schema, np.flatnonzero(shared.is_leaf)
        reach = _clustered_values(schema, shared.layout.weights[shared.columns[leaves]])
        kinds, first, kind_of = np.unique(reach, axis=0, return_index=True, return_inverse=True)
        if len(kinds) < 2 or (kinds.sum(axis=0) != 1).any():
            continue
        order = np.argsort(first)
        members = np.zeros((len(shared.columns), len(kinds)), bool)
        members[leaves] = kind_of.reshape(-1, 1) == order
        grid = kinds.argmax(axis=0).reshape([a.size for a in schema.with_role("clustered")])
        split = sum(bool(np.diff(grid, axis=axis).any()) for axis in range(grid.ndim))
        rank = (-shared.release.level.width, -split, len(leaves))
        found.append((rank, shared, members, kinds[order]))
    if not found:
        return None
    _, shared, members, kinds = min(found, key=lambda way: way[0])
    labels = tuple(_label(shared.layout.schema, kind) for kind in kinds)
    return Groups(labels, _added(shared, members))


def _counts_everybody_once(shared: SharedTable) -> bool:
    return bool((shared.layout.weights[shared.columns[shared.is_leaf]].sum(axis=0) == 1).all())


def _clustered_values(schema: Schema, weights: sparse.csr_array) -> np.ndarray:
    """Cells by combinations of the clustered attributes: whether the cell counts any such."""
    value, size = np.zeros(weights.nnz, np.int64), 1
    for attribute in schema.with_role("clustered"):
        value = value * attribute.size + schema.codes(weights.indices, attribute.name)
        size *= attribute.size
    reach = np.zeros((weights.shape[0], size), bool)
    reach[np.repeat(np.arange(len(reach)), np.diff(weights.indptr)), value] = True
    return reach


def _label(schema: Schema, kind: np.ndarray) -> str:
    attributes = schema.with_role("clustered")
    codes = np.nonzero(kind.reshape([attribute.size for attribute in attributes]))
    names = (name_codes(a, np.unique(own)) for a, own in zip(attributes, codes, strict=True))
    return ", ".join(name for name in names if name != "any") or "a mixed group"


def _added(shared: SharedTable, members: np.ndarray) -> SharedTable:
    """The table whose cell j is the sum of the cells that `members[:, j]` marks."""
    weights = sparse.csr_array(members.astype(np.int64))

    def add(counts: Counts) -> Counts:
        values, withheld = counts.values @ weights, counts.withheld @ weights > 0
        return counts._replace(values=values, withheld=withheld)

    columns = shared.columns[members.argmax(axis=0)]
    return replace(
        shared, columns=columns, reference=add(shared.reference), release=add(shared.release)
    )
