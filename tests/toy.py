"""A small schema that is not the census's, and random populations on any schema."""

import numpy as np

from censuslab import Attribute, Geography, Grouping, Level, Population, Schema, TableSet, crosstab

TOY = Schema(
    "island",
    (
        Attribute("tenure", ("owner", "renter"), roles=("known",)),
        Attribute(
            "rooms",
            ("1", "2", "3", "4"),
            roles=("ordered", "known"),
            groupings=(Grouping("binned", ("small", "large"), (0, 0, 1, 1)),),
        ),
        Attribute("language", ("north", "south", "east"), roles=("clustered", "sensitive")),
    ),
    (Level("parish", 1), Level("street", 3)),
)

STREET_TABLES = TableSet(
    TOY,
    (
        crosstab(TOY, "T1", ["tenure", "rooms:binned"]),
        crosstab(TOY, "T2", ["language"]),
        crosstab(TOY, "T3", ["language"], universe={"tenure": ["owner"]}),
    ),
)
ALL_TABLES = TableSet(
    TOY, (*STREET_TABLES, crosstab(TOY, "T4", ["rooms", "language"], level="parish"))
)


def random_population(seed, persons=20, blocks=("A01", "A02", "A03", "B01", "B02"), schema=TOY):
    rng = np.random.default_rng(seed)
    block = np.sort(rng.integers(len(blocks), size=persons))
    return Population(schema, Geography.of(blocks), block, rng.integers(schema.size, size=persons))
