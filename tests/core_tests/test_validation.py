import numpy as np
import pytest
from toy import STREET_TABLES, TOY, random_population

from censuslab import (
    Attribute,
    Cell,
    DiscreteGaussian,
    DiscreteLaplace,
    Exact,
    Geography,
    Grouping,
    InputError,
    Level,
    Mechanism,
    Population,
    Release,
    Schema,
    Table,
    TableSet,
    crosstab,
    load_tables,
    tabulate,
)

X = Attribute("x", ("a", "b"))
LEVELS = (Level("block", 1),)
STREET = Geography.of(["A01"])
T2 = STREET_TABLES.select(["T2"])


def table_of(*cells):
    return TableSet(TOY, (Table("T", "street", cells),))


def leaf(*factors):
    return table_of(Cell("c", factors=factors))


def person(block, point, geography=STREET):
    return Population(TOY, geography, np.array(block), np.array(point))


def release_of(leaves):
    return Release.from_leaves(T2, STREET, {"street": np.array(leaves)}, Exact(), Mechanism())


MISTAKES = [
    (lambda: Attribute("x", ()), "needs categories"),
    (lambda: Attribute("x", ("a", "a")), "each listed once"),
    (lambda: Attribute("x", ("a",), roles=("secret",)), "unknown role 'secret'"),
    (lambda: Attribute("x", ("a",), groupings=(Grouping("g", ("p", "q"), (0,)),)), "group empty"),
    (lambda: Attribute("x", ("a",), public_shares=(0,)), "positive public share"),
    (lambda: Schema("s", (X, X), LEVELS), "name of its own"),
    (lambda: Schema("s", (Attribute("block", ("a",)),), LEVELS), "rename that attribute"),
    (lambda: Schema("s", (X,), (Level("a", 2), Level("b", 2))), "growing widths"),
    (lambda: Schema("s", (X,), (Level("a", 1), Level("a", 2))), "each level needs a name"),
    (lambda: Schema("s", tuple(Attribute(str(i), ("a", "b")) for i in range(25)), LEVELS), "limit"),
    (lambda: Geography.of(["A01", "A01"]), "A01 is listed twice"),
    (lambda: Geography.of(["A01"], housing=[True, False]), "one housing flag"),
    (lambda: Geography.of(["A01", "A02"], housing=[True]), "one housing flag"),
    (lambda: Geography.of(["A01"], source="record"), "unknown source 'record'"),
    (lambda: crosstab(TOY, "T", ["height"]), "unknown attribute 'height'"),
    (lambda: crosstab(TOY, "T", ["rooms:coarse"]), "no grouping 'coarse'"),
    (lambda: crosstab(TOY, "T", [], universe={"tenure": ["guest"]}), "owner, renter"),
    (lambda: TableSet(TOY, (crosstab(TOY, "T", [], level="town"),)), "unknown level 'town'"),
    (lambda: TableSet(TOY, ()), "no table"),
    (lambda: TableSet(TOY, T2.tables * 2), "table T2 is given twice"),
    (lambda: table_of(Cell("c"), Cell("c")), "cell c is given twice"),
    (lambda: table_of(), "no leaf"),
    (lambda: table_of(Cell("c"), Cell("s", parts=("d",))), "plain sum of leaves"),
    (lambda: leaf(("tenure", (1, -1))), "non-negative integer weight"),
    (lambda: leaf(("tenure", (1, 0.5))), "non-negative integer weight"),
    (lambda: leaf(("tenure", (1,))), "non-negative integer weight"),
    (lambda: leaf(("tenure", (1, 2**16)), ("language", (1, 1, 2**16))), "weight beyond the limit"),
    (lambda: person([0, 0], [0]), "one block and one point"),
    (lambda: person([1], [0]), "block must be an integer from 0 to 0"),
    (lambda: person([0], [24]), "point must be an integer from 0 to 23"),
    (lambda: person([0], [0], Geography.of(["A01"], [False])), "A01.*no housing"),
    (lambda: tabulate(random_population(0), load_tables("P1")), "different schemas"),
    (lambda: tabulate(person([0, 0], [0, 0]), leaf(("tenure", (2**30, 0)))), "beyond the limit"),
    (lambda: release_of([[1, 2]]), "areas by 3 leaves"),
    (lambda: release_of([[1, 2, 3]] * 2), r"shape \(1, 4\)"),
    (lambda: release_of([[1, 2, 0.5]]), "whole numbers"),
    (lambda: release_of([[2**30] * 3]), "beyond the limit"),
    (lambda: Release(T2, STREET, {}, {}), "one noise law for each"),
    (lambda: DiscreteLaplace(0), "noise scale is 0"),
    (lambda: DiscreteGaussian(float("nan")), "noise scale is nan"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_a_mistake_is_refused_with_its_cause(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
