"""The census tables against the Bureau's own definitions and against published numbers."""

import csv
import re
from collections import defaultdict

import numpy as np
import pytest

from censuslab import CENSUS, load_tables
from censuslab.census.tables import summary_file_1

RACE_COLUMNS = {
    "white": "white",
    "black": "black",
    "aian": "aian",
    "asian": "asian",
    "nhpi": "nhopi",
    "other": "sor",
}
RACE_NAMES = {
    "White": "white",
    "Black or African American": "black",
    "American Indian and Alaska Native": "aian",
    "Asian": "asian",
    "Native Hawaiian and Other Pacific Islander": "nhpi",
    "Some Other Race": "other",
}


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def api_name(code):
    """P0010001 as P001001: the files give four digits to a cell of a table without a letter."""
    return re.sub(r"^(P|PCT)(\d{3})0(\d{3})$", r"\1\2\3", code)


def labels(name):
    """One attribute's category at each point of the domain."""
    return np.array(CENSUS.attribute(name).categories)[CENSUS.codes(np.arange(CENSUS.size), name)]


@pytest.fixture(scope="module")
def weights():
    """A function from an SF1 cell's name to its weight at each point."""
    layouts = summary_file_1().layouts.values()
    where = {name: (layout, i) for layout in layouts for i, name in enumerate(layout.names)}

    def of(name):
        layout, i = where[name]
        matrix, row = layout.weights, np.zeros(CENSUS.size, int)
        span = slice(*matrix.indptr[i : i + 2])
        row[matrix.indices[span]] = matrix.data[span]
        return row

    return of


@pytest.fixture(scope="module")
def descriptors(reference_data):
    """The printed title of each cell, by table."""
    titles = defaultdict(dict)
    for row in read_rows(reference_data / "dictionary/DATA_FIELD_DESCRIPTORS_classified.csv"):
        if row["FIELD CODE"]:
            titles[row["TABLE NUMBER"]][api_name(row["FIELD CODE"])] = row["FIELD NAME"].strip()
    return titles


def test_each_of_the_bureaus_cells_agrees_at_every_point(reference_data, weights):
    rows = read_rows(reference_data / "dictionary/sf1_vars_race_binaries.csv")
    race, age = labels("race"), labels("age").astype(int)
    flags = {column: np.char.find(race, name) >= 0 for name, column in RACE_COLUMNS.items()}
    flags["two"] = np.char.find(race, "+") >= 0
    flags["hispanic"] = labels("ethnicity") == "hispanic"
    male = labels("sex") == "male"
    # The file's last age, 110, means "and over".
    age = np.minimum(age, 110)
    table_of = {cell.name: table for table in load_tables("sf1") for cell in table.cells}
    for row in rows:
        counted = (int(row["start_age"]) <= age) & (age <= int(row["end_age"]))
        if row["sex"] != "missing":
            counted &= male if row["sex"] == "male" else ~male
        for column, flag in flags.items():
            if row[column] != "missing":
                # "Yes" is written Y in some rows, and as the column's own name in others.
                counted &= {"Y": flag, column: flag, "N": ~flag}[row[column]]
        name = api_name(row["cell_number"])
        assert np.array_equal(weights(name), counted), name
        assert (table_of[name].name, table_of[name].level) == (row["table_number"], row["level"])

    # The file holds all 4,069 leaves. It leaves out every subtotal but P14's two for the sexes.
    defined = {api_name(row["cell_number"]) for row in rows}
    leaves = {cell.name for table in load_tables("sf1") for cell in table.cells if not cell.parts}
    assert len(defined) == 4071
    assert defined == leaves | {"P014002", "P014023"}


def test_cells_are_numbered_as_printed_and_subtotals_are_the_headings(descriptors):
    for table in summary_file_1():
        titles = descriptors[table.name]
        assert [cell.name for cell in table.cells] == list(titles), table.name
        for cell in table.cells:
            assert bool(cell.parts) == titles[cell.name].endswith(":"), cell.name


def test_subtotals_count_whom_their_headings_name(descriptors, weights):
    races = np.char.count(labels("race"), "+") + 1
    hispanic, male = labels("ethnicity") == "hispanic", labels("sex") == "male"
    headings = {
        "male:": male,
        "female:": ~male,
        "hispanic or latino:": hispanic,
        "not hispanic or latino:": ~hispanic,
        "two or more races:": races > 1,
        "population of one race:": races == 1,
    }
    for size, word in enumerate(["two", "three", "four", "five", "six"], start=2):
        headings[f"population of {word} races:"] = races == size
    for table in summary_file_1():
        total = weights(table.cells[0].name)
        assert np.array_equal(total, sum(weights(c.name) for c in table.cells if not c.parts))
        for cell in (cell for cell in table.cells[1:] if cell.parts):
            title = descriptors[table.name][cell.name].lower()
            expected = total * headings[title]
            if table.name in ("P9", "P11") and "race" in title:
                expected *= ~hispanic
            assert np.array_equal(weights(cell.name), expected), cell.name


@pytest.mark.parametrize("table", ["P3", "P4", "P5"])
def test_p3_to_p5_count_whom_their_titles_name(descriptors, weights, table):
    race, hispanic = labels("race"), labels("ethnicity") == "hispanic"
    counted = {f"{title} alone": race == name for title, name in RACE_NAMES.items()}
    counted["Two or More Races"] = np.char.find(race, "+") >= 0
    counted["Total"] = np.ones(CENSUS.size, bool)
    counted |= {"Hispanic or Latino": hispanic, "Not Hispanic or Latino": ~hispanic}
    heading = counted["Total"]
    for name, title in descriptors[table].items():
        if title.endswith(":"):
            heading = counted[title[:-1]]
        assert np.array_equal(weights(name), heading & counted[title.rstrip(":")]), name


def test_the_63_race_codes(reference_data):
    rows = read_rows(reference_data / "dictionary/cenrace_codes.csv")
    race = CENSUS.attribute("race")
    major = race.grouping("major")
    assert len(rows) == race.size == 63
    for row in rows:
        code = int(row["code"]) - 1
        # In code 51 the file has a comma for a semicolon.
        names = [RACE_NAMES[t] for t in re.split("[;,] ", row["desc"].removesuffix(" alone"))]
        assert race.categories[code] == "+".join(names)
        assert major.labels[major.codes[code]].removesuffix("_or_more") == row["group"]


def read_columns(path):
    import pandas as pd

    frame = pd.read_csv(path).filter(regex=r"^P(CT)?\d")
    return {api_name(name): column.to_numpy() for name, column in frame.items()}


def assert_subtotals_add_up(tables, columns):
    assert set(columns) == {cell.name for table in tables for cell in table.cells}
    for table in tables:
        assert columns[table.cells[0].name].any(), table.name
        for cell in table.cells:
            if cell.parts:
                total = sum(columns[part] for part in cell.parts)
                assert np.array_equal(columns[cell.name], total), cell.name


def test_guernsey_countys_tables_add_up_as_ours_do(reference_data, weights):
    tables = load_tables("P1,P5,P8,P9,P12A,P12B,P12C,P12D,P12E,P12F,P12G")
    columns = {}
    for name in tables.names:
        columns |= read_columns(reference_data / f"guernsey_sf1_2010/guernsey_{name}.csv")
    assert columns["P001001"].sum() == 40_087
    assert_subtotals_add_up(tables, columns)

    # Cells of different tables that count the same persons must hold the same numbers.
    twins = defaultdict(list)
    for name in columns:
        twins[np.packbits(weights(name)).tobytes()].append(name)
    pairs = [(names[0], other) for names in twins.values() for other in names[1:]]
    assert ("P005003", "P009005") in pairs
    for first, second in pairs:
        assert np.array_equal(columns[first], columns[second]), (first, second)


def test_the_14_tracts_tables_add_up_as_ours_do(reference_data):
    folder = reference_data / "all_tables_14_tracts"
    columns = read_columns(folder / "block.csv") | read_columns(folder / "tract.csv")
    assert columns["P001001"].sum() == columns["PCT012001"].sum() == 32_300
    assert_subtotals_add_up(load_tables("sf1"), columns)


def test_rhode_islands_redistricting_tables_add_up_as_ours_do(reference_data):
    # Each segment has five identifying fields and then two tables, of 71 and 73 cells.
    segments = [
        np.loadtxt(
            reference_data / f"formats/pl_legacy/ri0000{segment}2018_2020Style.pl",
            dtype=int,
            delimiter="|",
            usecols=range(5, 5 + 71 + 73),
        )
        for segment in (1, 2)
    ]
    tables = load_tables("pl94")
    columns = dict(zip(tables.layouts["block"].names, np.hstack(segments).T, strict=True))
    assert_subtotals_add_up(tables, columns)
