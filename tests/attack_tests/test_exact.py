import re
from dataclasses import replace

import numpy as np
import pytest
from random_tables import cell_weights, random_case, reproduces, require, withhold
from scipy.optimize import LinearConstraint, milp
from toy import ALL_TABLES, STREET_TABLES, TOY, random_population

from attack import METHODS, reconstruct
from censuslab import (
    CENSUS,
    MISSING,
    ContradictionError,
    Geography,
    InputError,
    Population,
    Status,
    TableSet,
    crosstab,
    load_tables,
    tabulate,
)
from experiments import score
from synthdata import generate

SEEDS = {"auto": range(45), "highs": range(45, 57), "cbc": range(57, 63)}


def same_tables(records, release):
    again = tabulate(records, release.tables).counts
    return all(np.array_equal(again[level], counts) for level, counts in release.counts.items())


def solvable(release):
    """By the plainest program: a variable for each block and point, an equation for each number."""
    columns = [
        np.kron(np.eye(len(a.ids))[a.of_block], cell_weights(layout))
        for level, layout in release.tables.layouts.items()
        for a in [release.areas(level)]
    ]
    numbers = np.concatenate([release.counts[level].ravel() for level in release.tables.layouts])
    matrix, numbers = np.hstack(columns).T[numbers != MISSING], numbers[numbers != MISSING]
    equations = LinearConstraint(matrix, numbers, numbers)
    return milp(np.zeros(matrix.shape[1]), constraints=equations, integrality=1).success


def changed(release, level, row, column, by):
    counts = release.counts[level].copy()
    counts[row, column] += by
    return replace(release, counts={**release.counts, level: counts})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("solver", SEEDS)
@pytest.mark.parametrize("withheld", [0, 0.3])
def test_records_reproduce_every_published_cell_of_random_tables(method, solver, withheld):
    require(solver)
    for seed in SEEDS[solver]:
        release = withhold(tabulate(*random_case(seed)), seed, withheld)
        records = reconstruct(release, seed, method=method, solver=solver)
        assert reproduces(records, release), seed
        assert records.status.max() <= (Status.OPTIMAL if method == "ilp" else Status.FEASIBLE)


@pytest.mark.parametrize("method", METHODS)
def test_subtotals_stand_in_for_withheld_leaves(method):
    people = random_population(1)
    release = tabulate(people, STREET_TABLES)
    counts = np.where(release.tables.layouts["street"].is_leaf, MISSING, release.counts["street"])
    release = replace(release, counts={"street": counts})
    records = reconstruct(release, 1, method=method)
    assert reproduces(records, release)
    assert np.array_equal(records.block_sizes(), people.block_sizes())


@pytest.mark.parametrize("method", METHODS)
def test_persons_whom_no_table_counts_are_left_out(method):
    people = random_population(2)
    records = reconstruct(tabulate(people, STREET_TABLES.select(["T3"])), 1, method=method)
    assert len(records) == (people.codes("tenure") == 0).sum() < len(people)
    assert records.unseen == ("rooms",)


@pytest.mark.parametrize("method", METHODS)
def test_a_full_cross_tabulation_gives_back_the_persons(method):
    people = random_population(3, 200)
    release = tabulate(people, TableSet(TOY, (crosstab(TOY, "T", TOY.names),)))
    assert score(reconstruct(release, 1, method=method), people)["exact"].match_rate == 1


def test_a_changed_number_is_refused_just_when_no_population_fits():
    refused = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        release = withhold(tabulate(*random_case(seed, 12)), seed)
        level = str(rng.choice(list(release.counts)))
        row, column = rng.choice(np.argwhere(release.counts[level] != MISSING))
        release = changed(release, level, row, column, 1)
        try:
            assert reproduces(reconstruct(release, seed, method="ilp"), release), seed
        except ContradictionError as error:
            refused += 1
            area, named = re.match(r"in \w+ (\w+), (.*?):", str(error)).groups()
            wrong, tables = release.areas(level).ids[row], re.findall(r"T\d", named)
            assert wrong.startswith(area) or area.startswith(wrong), seed
            assert not solvable(release), seed
            assert not solvable(release.select(tables)), seed
            for table in tables if len(tables) > 1 else ():
                assert solvable(release.select([t for t in tables if t != table])), seed
    assert 10 < refused < 40


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("solver", SEEDS)
def test_a_contradiction_names_its_block_and_its_tables(method, solver):
    require(solver)
    release = tabulate(random_population(4), ALL_TABLES)
    names = release.tables.layouts["street"].names
    release = changed(release, "street", 3, [names.index("T2_001"), names.index("T2_002")], 1)
    with pytest.raises(ContradictionError, match="street B01, tables T1 and T2 contradict"):
        reconstruct(release, 1, method=method, solver=solver)


@pytest.fixture(scope="module")
def many_people():
    return generate(200_000, 1)


@pytest.mark.parametrize(("tables", "study"), [("sf1-block", 0.929), ("sf1", 0.952)])
def test_agreement_is_near_that_of_the_2010_study(many_people, tables, study):
    release = tabulate(many_people, load_tables(tables))
    records = reconstruct(release, 1, method="ilp")
    assert same_tables(records, release)
    assert score(records, many_people, release)["binned"].agreement == pytest.approx(
        study, abs=0.03
    )


@pytest.mark.parametrize("method", METHODS)
def test_two_workers_give_the_same_records_as_one(method):
    blocks = [f"{parish}{street:02}" for parish in map(chr, range(65, 125)) for street in range(90)]
    release, shards = tabulate(random_population(5, 15_000, blocks), ALL_TABLES), []
    one = reconstruct(release, 7, method=method, progress=lambda done, _: shards.append(done))
    two = reconstruct(release, 7, method=method, jobs=2)
    assert len(shards) > 2 and shards[-1] == len(blocks)
    assert np.array_equal(one.block, two.block) and np.array_equal(one.point, two.point)
    assert same_tables(two, release)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("blocks", [(), ("A01", "B01")])
def test_an_empty_population_gives_no_records(method, blocks):
    nobody = Population(TOY, Geography.of(blocks), np.zeros(0, int), np.zeros(0, int))
    assert len(reconstruct(tabulate(nobody, ALL_TABLES), 1, method=method)) == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_person_who_lives_alone_in_a_tract_is_recovered_exactly(method):
    person = generate(1, 6)
    records = reconstruct(tabulate(person, load_tables("sf1")), 1, method=method)
    assert score(records, person)["exact"].match_rate == 1


@pytest.mark.parametrize("method", METHODS)
def test_tract_tables_alone_give_the_records_of_tracts(method):
    release = tabulate(generate(3000, 2, tracts=3), load_tables("PCT12,PCT12A,PCT12H"))
    records = reconstruct(release, 1, method=method)
    assert len(records) == 3000 and same_tables(records, release)
    assert np.array_equal(records.geography.blocks, release.areas("tract").ids)


@pytest.mark.parametrize("method", METHODS)
def test_the_redistricting_tables_give_all_that_they_tell_apart(method):
    people = generate(3000, 3)
    release = tabulate(people, load_tables("pl94"))
    records = reconstruct(release, 1, method=method)
    assert records.unseen == ("sex",)
    assert score(records, people, release)["tables"].match_rate == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_block_of_ten_thousand_is_solved(method):
    point = generate(10_000, 4, preset="urban").point
    people = Population(CENSUS, Geography.of(["010010001001000"]), np.zeros_like(point), point)
    release = tabulate(people, load_tables("sf1"))
    assert same_tables(reconstruct(release, 1, method=method), release)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "guess"}, "unknown method 'guess'"),
        ({"solver": "abacus"}, "solver 'abacus' is not installed"),
        ({"time_limit": 0}, "time limit"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"jobs": 0}, "jobs"),
        ({"rng": -1}, "seed"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        reconstruct(tabulate(random_population(1), ALL_TABLES), **options)
