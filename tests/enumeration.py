"""Every population that fits a tiny release, by trying them all."""

from itertools import combinations_with_replacement, product

import numpy as np
from random_tables import LEVELS, cell_weights, random_table

from censuslab import (
    MISSING,
    Attribute,
    Geography,
    Grouping,
    Population,
    Schema,
    TableSet,
    crosstab,
    tabulate,
)

HALVES = (Grouping("binned", ("a", "b"), (0, 0, 1)), Grouping("other", ("a", "b"), (0, 1, 1)))
PAIR = (Grouping("binned", ("a", "b"), (0, 1)), Grouping("other", ("a", "b"), (1, 0)))
TINY = Schema(
    "tiny",
    (
        Attribute("x", ("0", "1", "2"), ("ordered",), HALVES),
        Attribute("y", ("0", "1"), (), PAIR),
        Attribute("z", ("0", "1", "2"), ("clustered",), HALVES),
    ),
    LEVELS,
)


def tiny_release(seed, tables=None):
    """Three blocks with their totals, and random further tables on up to three levels."""
    rng = np.random.default_rng(seed)
    if tables is None:
        levels = ["block"] * 3 + rng.choice(["block", "district", "region"], 2).tolist()
        tables = [random_table(rng, TINY, f"T{i}", level) for i, level in enumerate(levels)]
    block = np.repeat(np.arange(3), rng.permutation([4, 2, rng.integers(3)]))
    geography = Geography.of(["Aa1", "Aa2", "Ab1"])
    people = Population(TINY, geography, block, rng.integers(TINY.size, size=len(block)))
    return tabulate(people, TableSet(TINY, (crosstab(TINY, "N", []), *tables)))


def block_solutions(release, block):
    """Solutions by points: the counts that fit the block's own cells."""
    numbers = release.counts["block"][block]
    lists = combinations_with_replacement(range(TINY.size), numbers[0])
    counts = np.array(
        [np.bincount(np.array(persons, int), minlength=TINY.size) for persons in lists]
    )
    cells = counts @ cell_weights(release.tables.layouts["block"])
    return counts[((cells == numbers) | (numbers == MISSING)).all(axis=1)]


def all_solutions(release, most=300_000):
    """Solutions by blocks by points, for all levels; or None if there are too many to try."""
    own = [block_solutions(release, block) for block in range(3)]
    if np.prod([len(counts) for counts in own]) > most:
        return None
    choices = np.array(list(product(*(range(len(counts)) for counts in own))))
    solutions = np.stack([counts[choice] for counts, choice in zip(own, choices.T, strict=True)], 1)
    for level, layout in list(release.tables.layouts.items())[1:]:
        by_area = np.add.reduceat(solutions, release.areas(level).starts[:-1], axis=1)
        solutions = solutions[(by_area @ cell_weights(layout) == release.counts[level]).all((1, 2))]
    return solutions


def membership(release):
    """Points by classes: points are in one class if no published block cell tells them apart."""
    level, layout = next(iter(release.tables.layouts.items()))
    published = (release.counts[level] != MISSING).any(axis=0)
    labels = np.unique(cell_weights(layout)[:, published], axis=0, return_inverse=True)[1].ravel()
    return np.eye(labels.max() + 1, dtype=int)[labels]


def class_counts(records, classes, chosen=slice(None)):
    """Blocks by classes, for the chosen records."""
    counts = np.zeros((len(records.geography), classes.shape[1]), int)
    np.add.at(counts, records.block[chosen], classes[records.point[chosen]])
    return counts
