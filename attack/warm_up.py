"""Compile the kernels once, before several processes would each do so."""

from dataclasses import replace

import numpy as np

from attack.reconstruction import reconstruct
from censuslab import (
    Attribute,
    DiscreteLaplace,
    Geography,
    Level,
    Population,
    Retabulated,
    Schema,
    TableSet,
    crosstab,
    tabulate,
)


def warm_up() -> None:
    """Attack a tiny release, consistent and noisy, which leaves every kernel in Numba's disk
    cache."""
    attributes = (Attribute("a", ("0", "1")), Attribute("b", ("0", "1"), ("clustered",)))
    schema = Schema("tiny", attributes, (Level("block", 1),))
    population = Population(schema, Geography.of("A"), np.zeros(2, int), np.array([0, 3]))
    tables = TableSet(schema, tuple(crosstab(schema, name, [name]) for name in schema.names))
    release = tabulate(population, tables)
    for law in (Retabulated(0.5), DiscreteLaplace(1)):
        reconstruct(replace(release, noise=dict.fromkeys(tables.names, law)), 0)
