import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp
from toy import ALL_TABLES, TOY, random_population

from censuslab import (
    MISSING,
    Cell,
    Exact,
    InputError,
    Table,
    TableSet,
    crosstab,
    load_tables,
    tabulate,
)
from censuslab.noise import Suppressed
from defense import Suppress
from synthdata import generate

LEAVES = crosstab(TOY, "N", ["tenure", "language"]).cells[1:]


def nested(*subtotals):
    sums = [Cell(f"S{i}", parts=tuple(LEAVES[j].name for j in s)) for i, s in enumerate(subtotals)]
    return TableSet(TOY, (Table("N", "street", (*sums, *LEAVES)),))


TREE = nested(range(6), range(3), range(3, 6), [3, 4], [5])
RULES = [
    Suppress(),
    Suppress(2, True),
    Suppress(3, True),
    Suppress(10, True),
    Suppress(rules="1980"),
]


@pytest.fixture(scope="module")
def people():
    return generate(20_000, rng=1)


def assert_laws_are_true(population, tables, defense):
    release, exact = defense(population, tables), tabulate(population, tables)
    for level, layout in tables.layouts.items():
        for table in layout.tables:
            published, true = (
                r.counts[level][:, layout.table_of == table.name] for r in (release, exact)
            )
            law = release.noise[table.name]
            withheld = published == MISSING
            if law == Exact():
                assert np.array_equal(published, true)
                continue
            assert (withheld | (published == true) | (published == 0) & (true <= law.hidden)).all()
            for values, least, most in (
                (true[withheld], law.least, law.most),
                (true[withheld[:, 0], 0], law.total_least, law.total_most),
            ):
                assert (values >= least).all() and (most is None or (values <= most).all())


@pytest.mark.parametrize("defense", RULES)
def test_every_stated_bound_is_true(people, defense):
    assert_laws_are_true(people, load_tables("sf1"), defense)
    blocks = [f"{chr(0x100 + i // 3)}0{i % 3}" for i in range(600)]
    leaf_first = TableSet(TOY, (Table("N", "street", TREE.tables[0].cells[::-1]),))
    for persons in (0, 600, 3000, 20_000):
        for tables in (ALL_TABLES, TREE, leaf_first, nested([0, 1], [2, 3, 4])):
            assert_laws_are_true(random_population(persons, persons, blocks), tables, defense)


def test_the_threshold_withholds_exactly_the_small_cells(people):
    tables = load_tables("P1,P12")
    true, release = tabulate(people, tables).counts["block"], Suppress(4)(people, tables)
    assert np.array_equal(release.counts["block"] == MISSING, np.isin(true, [1, 2, 3]))
    assert release.noise["P12"] == Suppressed(1, 3, 1, 3)
    assert release.guarantee is None and Suppress(1)(people, tables).exact


def cells_given_away(population, defense):
    """How many withheld cells an integer program pins down, knowing that none of them is zero."""
    sums, found = TREE.layouts["street"].sums.toarray(), 0
    for row in np.unique(defense(population, TREE).counts["street"], axis=0):
        withheld = row == MISSING
        known = LinearConstraint(sums, np.where(withheld, 1, row), np.where(withheld, 999, row))
        for cell in sums[withheld]:
            least, most = (milp(s * cell, constraints=known).fun * s for s in (1, -1))
            found += most - least < 1
    return found


@pytest.mark.parametrize(("threshold", "persons"), [(2, 100), (3, 70), (3, 250)])
def test_complements_leave_no_cell_that_its_table_gives_away(threshold, persons):
    population = random_population(1, persons, [f"A{i:02}" for i in range(16)])
    assert cells_given_away(population, Suppress(threshold, complementary=True)) == 0
    assert cells_given_away(population, Suppress(threshold)) > 0
    primary, both = (
        Suppress(threshold, c)(population, TREE).counts["street"] for c in (False, True)
    )
    assert (both[primary == MISSING] == MISSING).all()
    untouched = (primary != MISSING).all(axis=1)
    assert np.array_equal(both[untouched], primary[untouched])


def test_overlapping_subtotals_are_refused():
    with pytest.raises(InputError, match="subtotals that nest"):
        Suppress(complementary=True)(random_population(0), nested([0, 1, 2], [0, 3]))


def test_the_1980_rules_follow_the_published_counts(people):
    def table(release, name):
        return release.select([name]).counts["block"]

    def few(counts):
        return ((counts >= 1) & (counts <= 14)).any(axis=1)

    tables = load_tables("P1,P3,P4,P8,P10,P11,P12,P12B")
    exact, release = tabulate(people, tables), Suppress(rules="1980")(people, tables)
    races, origins = few(table(exact, "P3")[:, 1:]), few(table(exact, "P4")[:, 1:])
    assert np.array_equal(table(release, "P1"), table(exact, "P1"))
    for name, also, hidden in (
        ("P8", False, 2),
        ("P10", races, 2),
        ("P11", races | origins, 2),
        ("P12", False, 0),
        ("P12B", False, 0),
    ):
        true = table(exact, name)
        lost = few(true[:, :1]) | also
        assert 0 < lost.sum() < len(lost)
        expected = np.where(lost[:, None], MISSING, true * (true > hidden))
        assert np.array_equal(table(release, name), expected)
    assert release.noise["P12"] == Suppressed(0, 14, 1, 14)
