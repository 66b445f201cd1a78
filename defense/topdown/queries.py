"""Marginal queries: partitions of the domain, so that a person is in exactly one cell of each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from censuslab import InputError, Schema


@dataclass(frozen=True)
class Query:
    """`groups[a][i]` is the group of category i of attribute a. A cell is one group of each.

    Groups are numbered in order of appearance, so queries with the same cells are equal.
    """

    groups: tuple[tuple[int, ...], ...]
    name: str = field(compare=False)

    @classmethod
    def of(cls, schema: Schema, dimensions: Iterable[str]) -> "Query":
        """The cross of these dimensions, each "attribute" or "attribute:grouping"."""
        dimensions = list(dimensions)
        groups: dict[str, tuple[int, ...]] = {}
        for dimension in dimensions:
            name, _, grouping = (part.strip() for part in dimension.partition(":"))
            attribute = schema.attribute(name)
            if name in groups:
                raise InputError(f"a query names '{name}' twice")
            numbers: dict[int, int] = {}
            codes = attribute.grouping(grouping).codes if grouping else range(attribute.size)
            groups[name] = tuple(numbers.setdefault(code, len(numbers)) for code in codes)
        every = tuple(groups.get(a.name, (0,) * a.size) for a in schema.attributes)
        return cls(every, " * ".join(dimensions) or "total")

    @classmethod
    def parse(cls, schema: Schema, text: str) -> "Query":
        """The query "total", "detailed" (all attributes), or dimensions joined by "*"."""
        dimensions = [part.strip() for part in text.split("*")]
        special = {} if text in schema.names else {"total": (), "detailed": schema.names}
        return cls.of(schema, special.get(text.strip(), dimensions))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(max(groups) + 1 for groups in self.groups)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def refines(self, other: "Query") -> bool:
        """Whether each cell of this query lies within one cell of the other."""
        return all(
            len(set(zip(mine, theirs, strict=True))) == max(mine) + 1
            for mine, theirs in zip(self.groups, other.groups, strict=True)
        )

    def determines(self, weights: sparse.csr_array) -> bool:
        """Whether each row of `weights` is the same at all points of each cell."""
        _, first, cell = np.unique(self.cells(), return_index=True, return_inverse=True)
        return not (weights[:, first[cell]] != weights).nnz

    def cells(self, finer: "Query | None" = None) -> np.ndarray:
        """The cell that holds each cell of a `finer` query, or else each point of the domain."""
        cells = np.zeros(1, np.int32)
        for i, size in enumerate(self.shape):
            groups = np.array(self.groups[i], np.int32)
            if finer is not None:
                groups = groups[np.unique(finer.groups[i], return_index=True)[1]]
            cells = np.add.outer(cells * size, groups).ravel()
        return cells
