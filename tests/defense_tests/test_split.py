from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from toy import ALL_TABLES, TOY, random_population

from censuslab import (
    Cell,
    Geography,
    InputError,
    Population,
    Table,
    TableSet,
    crosstab,
    load_tables,
    tabulate,
)
from defense import Gaussian, Laplace, publish, sensitivity

TABLES = TableSet(
    TOY,
    (
        *ALL_TABLES,
        crosstab(TOY, "RENTERS", ["rooms"], universe={"tenure": ["renter"]}),
        Table("ROOMS", "street", (Cell("sum", factors=(("rooms", (1, 2, 3, 4)),)),)),
    ),
)


def worst_loss(tables, cost, neighbours):
    """The largest sum of `cost(table, change)` over the leaves, among all neighbours, exactly."""
    geography = Geography.of(["A01", "A02", "B01"])

    def leaves(block, point):
        release = tabulate(Population(TOY, geography, np.array([block]), np.array([point])), tables)
        return np.concatenate([release.leaves(level).ravel() for level in tables.layouts])

    names = np.concatenate(
        [
            np.tile(layout.table_of[layout.is_leaf], len(geography.areas(TOY.level(level)).ids))
            for level, layout in tables.layouts.items()
        ]
    )
    persons = [leaves(block, point) for block in range(3) for point in range(TOY.size)]
    changes = (
        persons if neighbours == "add-or-remove" else [a - b for a, b in product(persons, persons)]
    )
    distinct = {tuple(zip(names[c != 0], np.abs(c[c != 0]).tolist(), strict=True)) for c in changes}
    return max(sum(cost(*term) for term in terms) for terms in distinct)


@pytest.mark.parametrize("neighbours", ["replace-one", "add-or-remove"])
@pytest.mark.parametrize("seed", range(4))
def test_the_worst_neighbour_loses_the_whole_budget_and_no_more(neighbours, seed):
    rng = np.random.default_rng(seed)
    split = {name: rng.uniform(0.1, 9) for name in TABLES.names[seed:]} if seed else None
    people = random_population(0)

    laplace = Laplace(0.7, split=split, neighbours=neighbours)(people, TABLES)
    loss = worst_loss(TABLES, lambda t, k: k / Fraction(laplace.noise[t].scale), neighbours)
    assert 0.7 - 1e-12 < loss <= laplace.guarantee.epsilon == 0.7

    gaussian = Gaussian(rho=0.3, split=split, neighbours=neighbours)(people, TABLES)
    loss = worst_loss(
        TABLES, lambda t, k: (k / Fraction(gaussian.noise[t].sigma)) ** 2 / 2, neighbours
    )
    assert 0.3 - 1e-12 < loss <= gaussian.guarantee.rho == 0.3
    assert laplace.guarantee.neighbours == gaussian.guarantee.neighbours == neighbours


def test_a_table_spends_in_proportion_to_its_share():
    tables = load_tables("P1,P6,P12")
    laws = Laplace(5, split={"p12": 3}).laws(tables)
    spent = [sensitivity(tables.select([name])).l1 / laws[name].scale for name in tables.names]
    assert spent == pytest.approx([1, 1, 3])


def test_tables_of_different_persons_each_get_the_whole_budget():
    laws = Laplace(1, split={}).laws(TABLES.select(["T3", "RENTERS"]))
    assert [law.scale for law in laws.values()] == pytest.approx([2, 2])


@pytest.mark.parametrize("mechanism", [Laplace, Gaussian])
def test_each_table_gets_the_noise_that_its_law_states(mechanism):
    people = random_population(0, blocks=[f"{chr(0x100 + i)}01" for i in range(3000)])
    release = publish(people, TABLES, mechanism(1, split={"T2": 9, "T4": 0.3}), seed=1)
    exact = tabulate(people, TABLES)
    for level, layout in TABLES.layouts.items():
        for name in set(layout.table_of):
            noise = (release.counts[level] - exact.counts[level])[
                :, (layout.table_of == name) & layout.is_leaf
            ]
            law = release.noise[name]
            spread = law.sigma if mechanism is Gaussian else 0.5**0.5 / np.sinh(0.5 / law.scale)
            assert noise.std() == pytest.approx(spread, rel=0.08)


def test_add_or_remove_protects_the_total_and_still_needs_a_block_list():
    people, defense = random_population(0), Laplace(1, neighbours="add-or-remove")
    assert not any(
        "total" in text for text in publish(people, TABLES, defense).guarantee.invariants
    )
    private = replace(people, geography=replace(people.geography, source="records"))
    with pytest.raises(InputError, match="public list of blocks"):
        defense(private, TABLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 1, "split": {"T9": 1}}, "unknown table 'T9'"),
        ({"epsilon": 1, "split": {"T1": 0}}, "share of T1"),
        ({"epsilon": 1, "split": {"T1": 1, "t1": 2}}, "twice"),
        ({"epsilon": 1, "split": {"T1": 1e-6}}, "with this split"),
        ({"epsilon": 1, "split": "T1"}, "must give tables their shares"),
        ({"scale": 1, "split": {"T1": 2}}, "give epsilon"),
        ({"epsilon": 1, "neighbours": "bounded"}, "add-or-remove"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Laplace(**options).laws(TABLES)
