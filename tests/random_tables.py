"""Random small schemas and tables, and slow, plain answers to check the attack against."""

from dataclasses import replace
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from censuslab import (
    MISSING,
    Attribute,
    Cell,
    Exact,
    Geography,
    Grouping,
    InputError,
    Level,
    Population,
    Schema,
    Table,
    TableSet,
    crosstab,
)
from censuslab.solver import check_solver

LEVELS = (Level("region", 1), Level("district", 2), Level("block", 3))
BLOCKS = ("Aa1", "Aa2", "Aa3", "Ab1", "Ab2", "Ba1", "Ba2")


def require(solver):
    """Skip the test if the solver is not installed."""
    try:
        check_solver("highs" if solver == "auto" else solver)
    except InputError:
        pytest.skip(f"{solver} is not installed")


def random_schema(rng, clustered):
    """Three attributes, each with two groupings that need not nest. "none", "some" or "all" of them
    are `clustered`."""
    attributes = []
    for position, name in enumerate("xyz"):
        size = int(rng.integers(2, 6))
        roles = ("ordered",) if position == 0 else ()
        if clustered == "all" or (clustered == "some" and position == 2):
            roles += ("clustered",)
        groupings = tuple(
            Grouping(label, ("a", "b"), tuple(rng.permutation(np.arange(size) % 2).tolist()))
            for label in ("binned", "other")
        )
        attributes.append(Attribute(name, tuple(map(str, range(size))), roles, groupings))
    return Schema("random", tuple(attributes), LEVELS)


def random_table(rng, schema, name, level):
    if rng.random() < 0.25:
        leaves = []
        for number in range(3):
            attribute = schema.attributes[rng.integers(3)]
            weights = rng.integers(4, size=attribute.size)
            weights[rng.integers(attribute.size)] += 1
            leaves.append(Cell(f"{name}_{number}", "", ((attribute.name, (*weights.tolist(),)),)))
        total = Cell(f"{name}_all", parts=tuple(leaf.name for leaf in leaves))
        return Table(name, level, (total, *leaves))
    first, *others = rng.permutation(schema.names).tolist()
    by = [n + str(rng.choice(["", ":binned", ":other"])) for n in others[: rng.integers(3)]]
    universe = {f"{first}:other": ["a"]} if rng.random() < 0.4 else None
    return crosstab(schema, name, by, level, universe)


def random_case(seed, persons=40):
    """A population, and two to six tables on one to three levels."""
    rng = np.random.default_rng(seed)
    schema = random_schema(rng, ("none", "some", "all")[seed % 3])
    levels = rng.choice([level.name for level in LEVELS], rng.integers(2, 7), p=[0.2, 0.25, 0.55])
    tables = [random_table(rng, schema, f"T{i}", str(level)) for i, level in enumerate(levels)]
    block = np.sort(rng.choice(len(BLOCKS), persons, p=rng.dirichlet(np.ones(len(BLOCKS)))))
    point = rng.choice(schema.size, persons, p=rng.dirichlet(np.full(schema.size, 0.5)))
    return Population(schema, Geography.of(BLOCKS), block, point), TableSet(schema, tuple(tables))


def withhold(release, seed, share=0.3):
    """The release without a random share of its numbers, leaves and subtotals alike."""
    rng = np.random.default_rng(seed)
    counts = {
        level: np.where(rng.random(table.shape) < share, MISSING, table).astype(np.int32)
        for level, table in release.counts.items()
    }
    return replace(release, counts=counts)


def cell_weights(layout):
    """Points by cells, worked out one at a time from the cells' definitions."""
    schema, cells = layout.schema, {cell.name: cell for cell in layout.cells}

    def weight(cell, codes):
        if cell.parts:
            return sum(weight(cells[part], codes) for part in cell.parts)
        return np.prod([w[codes[schema.names.index(name)]] for name, w in cell.factors], dtype=int)

    domain = product(*map(range, schema.shape))
    return np.array([[weight(cell, codes) for cell in layout.cells] for codes in domain])


def errors(records, release):
    """For each level, areas by cells: how far the records are from each published number."""
    found = {}
    for level, layout in release.tables.layouts.items():
        ids, width = release.areas(level).ids.tolist(), release.schema.level(level).width
        weights, published = cell_weights(layout), release.counts[level]
        counts = np.zeros(published.shape, int)
        for block, point in zip(
            records.geography.blocks[records.block], records.point, strict=True
        ):
            counts[ids.index(block[:width])] += weights[point]
        found[level] = np.where(published == MISSING, 0, np.abs(counts - published))
    return found


def reproduces(records, release):
    return not any(error.any() for error in errors(records, release).values())


def leaf_costs(release, level):
    """What a unit of error costs in each cell: one over its scale, and nothing for a subtotal."""

    def cost(law):
        return 1e6 if law == Exact() else 1 / (getattr(law, "scale", None) or law.sigma)

    layout = release.tables.layouts[level]
    return np.array([cost(release.noise[table]) for table in layout.table_of]) * layout.is_leaf


def misfit(records, release):
    levels = errors(records, release).items()
    return sum((error @ leaf_costs(release, level)).sum() for level, error in levels)


def least_misfit(release, most):
    """The best misfit of one coarsest area, over all lists of at most `most` persons."""
    columns, numbers, costs = [], [], []
    for level, layout in release.tables.layouts.items():
        areas = release.areas(level)
        columns.append(
            np.kron(np.eye(len(areas.ids), dtype=int)[areas.of_block], cell_weights(layout))
        )
        numbers.append(release.counts[level].ravel())
        costs.append(np.tile(leaf_costs(release, level), len(areas.ids)))
    persons = np.hstack(columns)
    persons = np.vstack([persons, np.zeros_like(persons[0])])  # the last one is nobody
    lists = np.array(list(combinations_with_replacement(range(len(persons)), most)))
    counts = sum(persons[column] for column in lists.T)
    return (np.abs(counts - np.concatenate(numbers)) @ np.concatenate(costs)).min()
