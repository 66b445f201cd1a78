"""How the 2020 census split its budget, in terms of a schema's roles and groupings.

The figures are from the Census Bureau's production code. It ran twice, for the redistricting file
and then for the demographic file, and each run fitted in two passes. Its queries on group quarters
and on relationship count here as what is left of them without those attributes.
"""

import math
from collections.abc import Iterator

from censuslab import CENSUS, Attribute, Schema
from defense.topdown.queries import Query

FIRST_RHO, SECOND_RHO = 2.5562, 4.9622

# Every row is for the nation, state, county, tract, block group and block.
_FIRST_LEVELS = (104, 1440, 447, 687, 1256, 165)
_SMALL = (26, 6, 10, 5, 3, 5)
# A query's letters stand for the attributes: see `_dimensions`.
_FIRST_QUERIES = (
    ("", (0, 3773, 3126, 1567, 1705, 5)),
    ("R", (52, 6, 10, 8, 3, 9)),
    *((letters, _SMALL) for letters in ("E", "V", "VE", "", "")),
    ("ER", (130, 12, 28, 1933, 1055, 21)),
    ("VR", (130, 12, 28, 20, 9, 21)),
    ("VER", (442, 34, 101, 67, 24, 71)),
    ("VER", (3213, 230, 754, 482, 1288, 3945)),
)
# In units of 0.0001 rho. The tract has the sum of production's three levels below the county.
_SHARE = (73, 999, 310, 478 + 478 + 868, 430, 11)
_SECOND_QUERIES = (
    *((letters, _SHARE) for letters in ("T", "ST", "SB", "SE", "S", "SBER", "SBER", "SAER")),
    ("D", (292, 3996, 1240, 4 * (478 + 478 + 868), 430, 11)),
    ("", (73, 999, 1240, 478 + 478 + 4 * 868, 430, 11)),
)
_BLOCK_GROUP, _BLOCK = 4, 5


def level_names(schema: Schema) -> tuple[str, ...]:
    """The schema's levels below the whole region, which is production's nation."""
    names, root = [level.name for level in schema.levels], "region"
    while root in names:
        root = f"whole_{root}"
    return (root, *names)


def has_census_levels(schema: Schema) -> bool:
    return level_names(schema) == level_names(CENSUS)


def production_split(schema: Schema) -> list[dict[tuple[str, Query], float]]:
    """For each pass, a weight for each level and query.

    With the census's levels the weights are production's rho. Other levels get equal parts, each
    split over the queries like a block group's, and the last like a block's.
    """
    names = level_names(schema)
    census = has_census_levels(schema)
    columns = range(len(names)) if census else [_BLOCK_GROUP] * (len(names) - 1) + [_BLOCK]
    dimensions = _dimensions(schema)
    passes: list[dict[tuple[str, Query], float]] = [{}, {}, {}, {}]
    for level, column in zip(names, columns, strict=True):
        measurements = list(_measurements(column))
        scale = 1 if census else sum(rho for _, _, rho in measurements)
        for number, letters, rho in measurements:
            query = Query.of(schema, (name for letter in letters for name in dimensions[letter]))
            passes[number][level, query] = passes[number].get((level, query), 0) + rho / scale
    return passes


def _measurements(column: int) -> Iterator[tuple[int, str, float]]:
    """The pass, query and rho of each measurement at one of production's levels."""
    level_rho = FIRST_RHO * _FIRST_LEVELS[column] / sum(_FIRST_LEVELS)
    whole = sum(shares[column] for _, shares in _FIRST_QUERIES)
    for letters, shares in _FIRST_QUERIES:
        # Totals are fitted first, except in blocks, where they are hardly measured.
        number = 0 if not letters and column != _BLOCK else 1
        yield number, letters, level_rho * shares[column] / whole
    for letters, shares in _SECOND_QUERIES:
        yield 3 if "A" in letters else 2, letters, shares[column] / 10_000


def _dimensions(schema: Schema) -> dict[str, list[str]]:
    """The dimensions that play each part in production's queries. A part may have none.

    R (race) is the clustered attribute with the most categories, and E (ethnicity) the other
    clustered ones. The remaining ordered attributes are A (age) in full, B in their bins, and V, T
    and D in about 2, 3 and 10 groups. S (sex) is all the rest.
    """
    clustered = sorted(schema.with_role("clustered"), key=lambda attribute: -attribute.size)
    others = [attribute for attribute in schema.attributes if attribute not in clustered]
    ordered = [attribute for attribute in others if attribute.ordered]
    return {
        "R": [attribute.name for attribute in clustered[:1]],
        "E": [attribute.name for attribute in clustered[1:]],
        "S": [attribute.name for attribute in others if not attribute.ordered],
        "A": [attribute.name for attribute in ordered],
        "B": [_binned(attribute) for attribute in ordered],
    } | {
        letter: [name for attribute in ordered for name in _nearest(schema, attribute, groups)]
        for letter, groups in (("V", 2), ("T", 3), ("D", 10))
    }


def _binned(attribute: Attribute) -> str:
    binned = any(grouping.name == "binned" for grouping in attribute.groupings)
    return f"{attribute.name}:binned" if binned else attribute.name


def _nearest(schema: Schema, attribute: Attribute, groups: int) -> list[str]:
    """The way to group the attribute's bins whose size is nearest, in ratio, to `groups`."""
    bins = Query.of(schema, [_binned(attribute)])
    choices = [[_binned(attribute)], *([f"{attribute.name}:{g.name}"] for g in attribute.groupings)]
    return min(
        (choice for choice in (*choices, []) if bins.refines(Query.of(schema, choice))),
        key=lambda choice: abs(math.log(Query.of(schema, choice).size / groups)),
    )
