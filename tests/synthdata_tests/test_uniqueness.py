"""The block tables of a generated population give away about as much as 2010's did."""

import numpy as np

from censuslab import CENSUS, Resolution, load_tables
from synthdata import generate


def settled_by_bounds(weights, cells):
    """Whether bound propagation leaves weights @ x = cells just one solution."""
    rows, columns, values = weights.row, weights.col, weights.data
    low, high = np.zeros(weights.shape[1], int), np.full(weights.shape[1], cells.max())
    while True:
        width = (high - low).sum()
        np.minimum.at(high, columns, low[columns] + (cells - weights @ low)[rows] // values)
        np.maximum.at(low, columns, high[columns] - (weights @ high - cells)[rows] // values)
        if (high - low).sum() == width:
            return width == 0


def test_unique_solutions_grow_rare_with_block_size():
    weights = load_tables("sf1-block").layouts["block"].leaf_weights
    classes = Resolution.from_weights(CENSUS, weights)
    weights = weights[:, classes.first_points].tocsc()
    population = generate(100_000, 0)
    sizes = population.block_sizes()
    sizes = sizes[sizes > 0]
    unique = []
    for persons in np.split(classes.class_of[population.point], np.cumsum(sizes)[:-1]):
        cells = weights[:, persons].sum(axis=1)
        possible = np.flatnonzero((cells == 0) @ weights == 0)
        unique.append(settled_by_bounds(weights[:, possible].tocoo(), cells))

    size_class = np.digitize(sizes, [10, 50, 100, 250])
    shares = np.bincount(size_class, unique) / np.bincount(size_class)
    # The study's shares drew on the tract tables too, which settle a few more blocks.
    shortfall = np.array([0.995, 0.785, 0.326, 0.126, 0.023]) - shares
    assert (shortfall > -0.03).all()
    assert (shortfall < 0.13).all()
    assert (np.diff(shares) < 0).all()
    assert 0.57 < np.mean(unique) < 0.694
