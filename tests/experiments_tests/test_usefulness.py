import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy import ALL_TABLES, STREET_TABLES, TOY, random_population

from censuslab import (
    MISSING,
    Geography,
    InputError,
    Mechanism,
    Perturbed,
    Records,
    Release,
    TableSet,
    crosstab,
    load_tables,
    read_release,
    tabulate,
)
from experiments import compare, figures
from experiments.usefulness.consistency import Tally, flaws
from synthdata import generate

LANGUAGE = TableSet(TOY, (crosstab(TOY, "L", ["language"]),))
X = MISSING


def release(rows, tables=LANGUAGE, blocks=("A01", "A02", "B01")):
    """Each row is a street's total and its speakers of north, south and east."""
    counts = {"street": np.array(rows, np.int32)}
    noise = dict.fromkeys(tables.names, Perturbed())
    return Release(tables, Geography.of(blocks), counts, noise, Mechanism("mine"))


TRUE = release([[5, 4, 1, 0], [0, 0, 0, 0], [20, 8, 10, 2]])


def row(found, table="all", cells="leaves", level="street", size="all"):
    rows = found.errors.set_index(["table", "cells", "level", "block_size"]).sort_index()
    return rows.loc[table, cells, level, size]


def test_errors_by_level_and_size():
    found = compare(TRUE, release([[7, 7, 0, 0], [-1, 0, 0, -2], [20, 8, 10, 2]]))
    measures = ["numbers", "mae", "rmse", "bias"]
    assert row(found)[measures].tolist() == pytest.approx([9, 6 / 9, (14 / 9) ** 0.5, 0])
    assert row(found, "L", size="1-9")[measures].tolist() == pytest.approx(
        [3, 4 / 3, (10 / 3) ** 0.5, 2 / 3]
    )
    assert row(found, size="0")["bias"] == pytest.approx(-2 / 3)
    assert row(found, cells="population", size="populated")["mae"] == 1
    assert row(found, cells="population", level="parish")[["summed", "mae"]].tolist() == [True, 0.5]
    assert found.flaws["negative"] == Tally(2, 12)
    assert found.flaws["subtotals"] == Tally(1, 3)
    assert found.reference_flaws["subtotals"] == Tally(0, 3)


def test_withholding_is_not_accuracy():
    partly = release([[5, 4, X, 0], [0, 0, 0, 0], [20, 8, 10, X]])
    found = compare(TRUE, partly)
    assert row(found)[["withheld", "mae", "published_mae"]].tolist() == [2, 3 / 9, 0]
    assert (found.flaws["withheld"], found.flaws["negative"]) == (Tally(2, 12), Tally(0, 10))
    assert found.flaws["subtotals"] == Tally(0, 1)
    nothing = compare(TRUE, release([[X] * 4] * 3))
    assert row(nothing)["mae"] == row(nothing)["mean_count"] == 25 / 9
    assert nothing.segregation[0].error == -nothing.segregation[0].reference
    json.dumps(nothing.to_dict(), allow_nan=False)
    figures.save(figures.comparison(nothing, "$a", "b$"), "nothing.png")
    backwards = compare(partly, TRUE)
    assert row(backwards)[["numbers", "mae"]].tolist() == [7, 0]
    assert "the reference lacks them: 2 numbers" in " ".join(backwards.notes)


def test_the_five_point_test():
    blocks = ("A01", "A02", "A03", "A04", "A05", "A06")
    true = release([[1000, 100, 600, 300]] * 5 + [[499, 499, 0, 0]], blocks=blocks)
    rows = [
        [1000, 50, 650, 300],  # five points exactly
        [1000, 151, 549, 300],
        [2000, 700, 1200, 100],  # the share is right
        [1000, 100, X, 300],
        [0, 0, 0, 0],
        [499, 0, 0, 499],  # too small to be tested
    ]
    street, parish = compare(true, release(rows, blocks=blocks)).largest_group
    assert (street.areas, street.passed, parish.areas, parish.passed) == (5, 2, 1, 0)


def test_the_index_of_dissimilarity():
    street, parish = compare(
        TRUE, release([[5, 5, 0, 0], [3, -2, 0, 0], [20, 0, 20, 0]])
    ).segregation
    assert (street.group, street.release) == ("north", 1)
    assert street.reference == parish.reference == pytest.approx(4 / 12 - 1 / 13)
    assert parish.release == pytest.approx(1 - 5 / 25)


def test_clashes_between_tables_and_between_levels():
    exact = tabulate(random_population(1, 200), ALL_TABLES)
    assert [tally.found for tally in flaws(exact).values()] == [0] * 5
    counts = {level: values.copy() for level, values in exact.counts.items()}
    names = ALL_TABLES.layouts["street"].names
    counts["street"][0, [names.index("T2_001"), names.index("T2_002")]] += 1
    found = flaws(replace(exact, counts=counts))
    # Five streets check T1 = T2, and T3 = T1's owners. Two parishes check T4 against T1's total,
    # T2's total and T2's three languages.
    assert (found["subtotals"], found["tables"]) == (Tally(0, 17), Tally(1, 10))
    assert found["levels"] == Tally(2, 10)


def test_a_table_is_checked_against_its_repetitions():
    exact = tabulate(generate(100, rng=1), load_tables("P12,P12A,P12B,P12C,P12D,P12E,P12F,P12G"))
    blocks = len(exact.geography)
    assert flaws(exact)["tables"] == Tally(0, 49 * blocks)
    exact.counts["block"][0, -1] += 1
    assert flaws(exact)["tables"].found == 1


def test_cells_are_shared_by_meaning_and_not_by_name():
    people = generate(600, rng=1)
    sf1, pl94 = (tabulate(people, load_tables(name)) for name in ("P1,P8,P9,P12", "pl94"))
    for found in (compare(sf1, pl94), compare(pl94, sf1)):
        assert found.errors["mae"].max() == 0
        assert found.segregation[0].group.count(", ") <= 1
    assert {"P1", "P2"} == set(compare(sf1, pl94).errors["table"]) - {"all"}


def test_other_levels_and_other_areas():
    people = random_population(2, 100)
    parishes = TableSet(TOY, (crosstab(TOY, "P", ["language"], level="parish"),))
    found = compare(tabulate(people, STREET_TABLES), tabulate(people, parishes))
    assert row(found, "P", level="parish")[["numbers", "mae"]].tolist() == [6, 0]
    found = compare(TRUE, release([[9, 9, 0, 0], [21, 9, 10, 2]], blocks=("A09", "B01")))
    assert row(found)[["numbers", "mae"]].tolist() == [3, 1 / 3]
    assert "lists them: 3 streets" in " ".join(found.notes)


def test_releases_with_nothing_in_common():
    owners = TableSet(TOY, (crosstab(TOY, "L", ["language"], universe={"tenure": ["owner"]}),))
    partial = release(TRUE.counts["street"], owners)
    with pytest.raises(InputError, match="share no cell"):
        compare(TRUE, partial)
    with pytest.raises(InputError, match="share no area"):
        compare(TRUE, release([[1, 1, 0, 0]], blocks=("C01",)))
    with pytest.raises(InputError, match="different schemas"):
        compare(TRUE, tabulate(generate(10, rng=1), load_tables("P1")))
    found = compare(partial, partial)
    assert "No shared table counts everybody" in " ".join(found.notes)
    assert len(figures.comparison(found).axes) == 6


def test_the_command_takes_plain_tables_and_releases(censuslab):
    Path("people.csv").write_text(
        "block,sex,age,race,ethnicity\n" + "390599771001000,male,7,white,hispanic\n" * 2
    )
    Path("plain").mkdir()
    Path("plain/a.csv").write_text("GEOID,P012001,P012004,P014001\n390599771001000,5,2,2\n")
    censuslab("publish people.csv --tables P12 -o exact")
    facts = json.loads(censuslab("compare exact plain --json").out)
    totals = [e for e in facts["errors"] if e["cells"] == "population"]
    assert {e["bias"] for e in totals} == {3}
    assert facts["flaws"]["withheld"]["found"] == 0
    assert len(pd.read_csv("comparison/comparison.csv")) == len(facts["errors"])
    assert Path("comparison/comparison.png").exists()
    assert "is an input" in censuslab("compare exact plain -o plain", status=2).err


def test_the_2020_systems_known_error_in_guernsey_county(reference_data):
    published = read_release(reference_data / "guernsey_sf1_2010")
    (path,) = (reference_data / "guernsey_ppmf_2010").glob("*.csv")
    block = published.geography.locate(pd.read_csv(path, dtype=str)["GEOID10"].to_numpy(str))
    persons = Records(published.schema, published.geography, block, np.zeros_like(block))
    found = compare(published, tabulate(persons, load_tables("P1")))
    assert found.pooled("population", "populated")["mae"].item() == pytest.approx(3.19, abs=0.005)
    assert [tally.found for tally in found.reference_flaws.values()] == [0] * 5
    assert found.reference_flaws["tables"].checked > 100_000
