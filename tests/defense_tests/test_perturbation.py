import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import entr
from toy import ALL_TABLES, random_population

from censuslab import InputError, load_tables, tabulate
from defense import DEFENSES, CellKey, Round, publish
from synthdata import generate


@pytest.fixture(scope="module")
def streets():
    blocks = [f"{chr(0x100 + i // 2)}0{i % 2}" for i in range(20_000)]
    return random_population(0, persons=100_000, blocks=blocks)


@pytest.mark.parametrize("base", [1, 3, 5])
def test_rounding_goes_to_a_neighbouring_multiple_without_bias(streets, base):
    true = tabulate(streets, ALL_TABLES).counts["street"]
    published = publish(streets, ALL_TABLES, Round(base), seed=1).counts["street"]
    assert (published % base == 0).all() and (abs(published - true) < base).all()
    for count in range(8):
        values, rest = published[true == count], count % base
        assert abs(values.mean() - count) <= 4 * (rest * (base - rest) / len(values)) ** 0.5
    # T1 and T2 have the same total, and round it independently.
    errors = (published - true)[:, [0, 5]].T
    assert abs(np.cov(errors)[0, 1]) < 0.15


@pytest.mark.parametrize("largest", [1, 2, 3, 5, 10, 50])
@pytest.mark.parametrize("fraction", [0.001, 0.02, 0.3, 0.5, 0.9, 0.99999, 1])
def test_a_perturbation_table_has_its_moments_and_no_negative_count(largest, fraction):
    chances = np.array(CellKey(largest, largest * fraction).law.chances)
    changes = np.arange(-largest, largest + 1)
    assert chances[0, largest] == 1
    assert chances @ changes == pytest.approx(0, abs=1e-8)
    assert chances[1:] @ changes**2 == pytest.approx(largest * fraction)
    assert not chances[np.arange(len(chances))[:, None] + changes < 0].any()


@pytest.mark.parametrize(("largest", "variance", "count"), [(2, 1, 1), (2, 1, 2), (5, 3, 2)])
def test_a_general_optimiser_finds_the_same_greatest_entropy(largest, variance, count):
    changes = np.arange(-count, largest + 1)
    best = minimize(
        lambda p: -entr(p).sum(),
        np.full(len(changes), 1 / len(changes)),
        bounds=[(1e-9, 1)] * len(changes),
        constraints={
            "type": "eq",
            "fun": lambda p: [p.sum() - 1, p @ changes, p @ changes**2 - variance],
        },
        tol=1e-12,
    )
    row = CellKey(largest, variance).law.chances[count]
    assert row[largest - count :] == pytest.approx(best.x, abs=1e-4)


def test_keyed_changes_follow_the_stated_law(streets):
    # The leaves of one table hold different persons, so their changes are independent.
    tables = ALL_TABLES.select(["T1"])
    true = tabulate(streets, tables).leaves("street")
    release = publish(streets, tables, CellKey(), seed=1)
    change = release.leaves("street") - true
    for count, chances in enumerate(np.array(release.noise["T1"].chances)):
        seen = np.bincount(change[np.minimum(true, 2) == count] + 2, minlength=5)
        assert (abs(seen - seen.sum() * chances) <= 4 * np.sqrt(seen.sum() * chances)).all()


def test_equal_sets_of_persons_get_equal_noise_across_tables_and_levels():
    people = random_population(3, persons=40, blocks=("A01", "A02", "A03", "B01", "C01", "D01"))
    release, published, levels = publish(people, ALL_TABLES, CellKey(5, 3)), {}, {}
    for level, layout in ALL_TABLES.layouts.items():
        area = release.areas(level).of_block[people.block]
        counted = layout.weights.toarray()[:, people.point] > 0
        for (row, cell), number in np.ndenumerate(release.counts[level]):
            persons = tuple(np.flatnonzero(counted[cell] & (area == row)))
            assert published.setdefault(persons, number) == number
            levels.setdefault(persons, set()).add(level)
    assert published[()] == 0
    assert any(number != len(persons) for persons, number in published.items())
    assert sum(len(each) == 2 for each in levels.values()) > 3


def test_a_tally_shares_the_noise_of_its_persons():
    people, tables = generate(3000, rng=1), load_tables("P1,P6")
    true = tabulate(people, tables).counts["block"]
    change = publish(people, tables, CellKey(), seed=1).counts["block"] - true
    large = true[:, 0] >= 2
    assert (true[large, 0] != true[large, 1]).any()
    assert np.array_equal(change[large, 0], change[large, 1])


@pytest.mark.parametrize("name", ["round", "cellkey", "swap"])
def test_only_a_seed_repeats_a_release_and_it_marks_a_simulation(name):
    people = random_population(0, persons=1000, blocks=[f"A{i:02}" for i in range(30)])
    people = replace(people, household=np.arange(1000))
    defense = pickle.loads(pickle.dumps(DEFENSES[name]()))
    seeded = [defense(people, ALL_TABLES, np.random.default_rng(1)) for _ in range(2)]
    real = [defense(people, ALL_TABLES), publish(people, ALL_TABLES, defense)]
    for (first, second), simulation in ((seeded, True), (real, False)):
        assert np.array_equal(first.counts["street"], second.counts["street"]) == simulation
        assert first.mechanism.simulation == second.mechanism.simulation == simulation
        assert first.guarantee is None


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("round", {"base": 0}, "whole number"),
        ("round", {"base": 2.5}, "whole number"),
        ("cellkey", {"largest": 2, "variance": 3}, "impossible"),
        ("cellkey", {"variance": 0}, "above 0"),
        ("cellkey", {"largest": 0}, "whole number"),
        ("suppress", {"rules": "1990"}, "unknown rules"),
        ("suppress", {"rules": "1980", "threshold": 5}, "own thresholds"),
        ("suppress", {"complementary": "no"}, "true or false"),
        ("swap", {"rate": 5}, "share from 0 to 1"),
        ("swap", {"preset": "2010"}, "unknown preset"),
        ("swap", {"within": {"tract": 0}}, "above 0"),
        ("swap", {"same": "age:voting", "resize": 0.5}, "different sizes"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        DEFENSES[name](**options)
