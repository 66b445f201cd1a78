"""Tabulation, resolution and releases against brute force, on a schema that is not the census's."""

import math
import pickle
from itertools import combinations

import numpy as np
import pytest
from toy import ALL_TABLES, STREET_TABLES, TOY, random_population

from censuslab import (
    MISSING,
    Cell,
    Geography,
    Mechanism,
    Perturbed,
    Release,
    Resolution,
    Table,
    TableSet,
    tabulate,
)

WEIGHTED = Table(
    "W",
    "parish",
    (
        Cell("W1", parts=("W2", "W3")),
        Cell("W2", factors=(("rooms", (1, 2, 3, 4)), ("tenure", (0, 5)))),
        Cell("W3", factors=(("rooms", (1, 2, 3, 4)), ("rooms", (0, 2, 2, 0)))),
    ),
)
TABLES = TableSet(TOY, (*ALL_TABLES, WEIGHTED))
CELLS = {cell.name: cell for table in TABLES for cell in table.cells}
CODES = [dict(zip(TOY.names, codes, strict=True)) for codes in np.ndindex(TOY.shape)]


def weight(cell, point):
    if cell.parts:
        return sum(weight(CELLS[part], point) for part in cell.parts)
    return math.prod(weights[CODES[point][name]] for name, weights in cell.factors)


@pytest.mark.parametrize("persons", [0, 1, 7, 60])
@pytest.mark.parametrize("seed", range(3))
def test_tabulate_equals_counting_person_by_person(seed, persons, monkeypatch):
    monkeypatch.setattr("censuslab.release._BATCH", 2)
    population = random_population(seed, persons)
    release = tabulate(population, TABLES)
    homes = population.geography.blocks[population.block]
    people = list(zip(homes, population.point, strict=True))
    assert release.areas("parish").ids.tolist() == ["A", "B"]
    for level, layout in TABLES.layouts.items():
        expected = [
            [sum(weight(c, p) for home, p in people if home.startswith(area)) for c in layout.cells]
            for area in release.areas(level).ids
        ]
        assert release.counts[level].tolist() == expected


def test_crosstabs_count_whom_their_labels_name():
    layout = STREET_TABLES.layouts["street"]
    for cell, row in zip(layout.cells, layout.weights.toarray(), strict=True):
        wanted = set(cell.label.split(", ")) - {"total"}
        wanted |= {"owner"} if cell.name.startswith("T3") else set()
        for point, codes in enumerate(CODES):
            person = {TOY.attribute(name).categories[code] for name, code in codes.items()}
            person.add("small" if codes["rooms"] < 2 else "large")
            assert row[point] == (wanted <= person), cell.name


@pytest.mark.parametrize(
    "names", [c for size in (1, 2, 3) for c in combinations(STREET_TABLES.names, size)]
)
def test_resolution_equals_comparing_points_cell_by_cell(names):
    layout = STREET_TABLES.select(names).layouts["street"]
    resolution = Resolution.from_weights(TOY, layout.leaf_weights)
    columns = [tuple(weight(cell, point) for cell in layout.cells) for point in range(TOY.size)]
    classes = list(dict.fromkeys(columns))
    assert resolution.class_of.tolist() == [classes.index(column) for column in columns]
    assert resolution.first_points.tolist() == [columns.index(column) for column in classes]
    for name in TOY.names:
        members = [
            [CODES[p][name] for p in range(TOY.size) if columns[p] == column] for column in classes
        ]
        lowest, highest = resolution.code_range(name)
        assert (lowest.tolist(), highest.tolist()) == ([*map(min, members)], [*map(max, members)])
        unseen = all(
            columns[p] == columns[CODES.index({**CODES[p], name: 0})] for p in range(TOY.size)
        )
        assert (name in resolution.unseen) == unseen


def test_points_and_codes_are_inverse():
    points = np.arange(TOY.size)
    codes = [TOY.codes(points, name) for name in TOY.names]
    assert np.transpose(codes).tolist() == [list(point.values()) for point in CODES]
    assert np.array_equal(TOY.points(codes), points)


def test_subtotals_follow_their_leaves_and_are_missing_with_them():
    leaves = {"street": np.array([[1, -2, 3, 4, 5, MISSING, 7]])}
    tables = STREET_TABLES.select(["T1", "T2"])
    release = Release.from_leaves(tables, Geography.of(["A01"]), leaves, Perturbed(), Mechanism())
    assert release.counts["street"].tolist() == [[6, 1, -2, 3, 4, MISSING, 5, MISSING, 7]]
    assert np.array_equal(release.leaves("street"), leaves["street"]) and not release.exact


def test_selecting_from_a_release_equals_tabulating_the_selection():
    population, names = random_population(0), ["T3", "w", "T1"]
    selected = pickle.loads(pickle.dumps(tabulate(population, TABLES).select(names)))
    direct = tabulate(population, TABLES.select(names))
    assert selected.tables == direct.tables and selected.noise == direct.noise
    for level in ("street", "parish"):
        assert np.array_equal(selected.counts[level], direct.counts[level])


def test_a_geography_sorts_groups_and_finds_its_blocks():
    geography = Geography.of(["B01", "A02", "A01"], housing=[False, True, True])
    assert geography.housing.tolist() == [True, True, False]
    areas = geography.areas(TOY.level("parish"))
    assert [part.tolist() for part in areas] == [["A", "B"], [0, 0, 1], [0, 2, 3]]
    wanted = np.array(["B01", "A00", "A02", "A021", "C01"])
    assert geography.locate(wanted).tolist() == [2, -1, 1, -1, -1]
    assert Geography.of([]).locate(wanted).tolist() == [-1] * 5
