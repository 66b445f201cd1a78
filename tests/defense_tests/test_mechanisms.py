import math
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
from toy import ALL_TABLES, TOY, random_population

from censuslab import (
    DiscreteLaplace,
    Geography,
    Guarantee,
    InputError,
    Mechanism,
    Population,
    Release,
    TableSet,
    crosstab,
    load_tables,
    tabulate,
)
from defense import DEFENSES, Gaussian, Laplace, NoDefense, cells, discrete_laplace, publish

PRIVATE = [Laplace, Gaussian]
PEOPLE = random_population(0)
NOBODY = np.array([], dtype=int)


def from_source(source):
    return replace(PEOPLE, geography=replace(PEOPLE.geography, source=source))


def same(first, second):
    return all(np.array_equal(first.counts[k], second.counts[k]) for k in first.counts)


def own_defense(population, tables, rng):
    assert isinstance(rng, np.random.Generator)
    exact = tabulate(population, tables)
    leaves = {level: exact.leaves(level) for level in tables.layouts}
    noisy = {level: x + discrete_laplace(8, x.shape, rng) for level, x in leaves.items()}
    return Release.from_leaves(
        tables, population.geography, noisy, DiscreteLaplace(8), Mechanism("own"), Guarantee(1)
    )


@pytest.mark.parametrize("defense", [Laplace(0.5), Gaussian(2)])
def test_every_leaf_of_every_area_gets_the_stated_noise(defense, monkeypatch):
    monkeypatch.setattr(cells, "_BATCH", 1000)
    blocks = [f"{chr(0x100 + i // 2)}{i % 2:02}" for i in range(4000)]
    geography = Geography.of(blocks, housing=[i % 2 == 0 for i in range(4000)])
    population = Population(TOY, geography, np.zeros(500, int), np.arange(500) % TOY.size)
    release, exact = publish(population, ALL_TABLES, defense, 1), tabulate(population, ALL_TABLES)
    law = release.noise["T1"]
    spread = law.scale * math.sqrt(2) if defense.name == "laplace" else law.sigma
    for level, layout in ALL_TABLES.layouts.items():
        noise = release.leaves(level) - exact.leaves(level)
        assert noise.any(axis=1).all()
        assert noise.std(axis=0) == pytest.approx(spread, rel=0.1)
        assert noise.std() == pytest.approx(spread, rel=0.02)
        assert abs(noise.mean()) < 0.03 * spread
        assert np.array_equal(release.counts[level], release.leaves(level) @ layout.sums.T)


def test_the_privacy_loss_between_the_worst_neighbours_is_epsilon():
    tables = TableSet(TOY, (crosstab(TOY, "T", []),))
    geography = Geography.of(f"{chr(0x100 + i // 100)}{i % 100:02}" for i in range(200_000))
    # Each pair of blocks is one trial: its person lives in the first block, or in the second.
    chances = []
    for home in (0, 1):
        blocks = np.arange(home, len(geography), 2)
        population = Population(TOY, geography, blocks, np.zeros_like(blocks))
        pairs = publish(population, tables, Laplace(1.5), home).counts["street"].reshape(-1, 2)
        chances.append(np.mean((pairs[:, 0] >= 1) & (pairs[:, 1] <= 0)))
    assert math.log(chances[0] / chances[1]) == pytest.approx(1.5, abs=0.04)


def test_each_way_to_state_a_budget_gives_the_same_calibration():
    tables = load_tables("sf1-block")
    expected = {"epsilon": 2, "scale": 21, "l1_sensitivity": 42}
    assert Laplace(2).calibrate(tables) == Laplace(scale=21).calibrate(tables) == expected
    sigma = math.sqrt(21)
    expected = {"epsilon": 10.034344, "rho": 1, "sigma": sigma, "l2_sensitivity": math.sqrt(42)}
    for defense in (Gaussian(10.034344), Gaussian(rho=1), Gaussian(sigma=sigma)):
        assert defense.calibrate(tables) == pytest.approx({**expected, "delta": 1e-10}, rel=1e-6)


def test_the_guarantee_states_the_budget_and_what_is_not_protected():
    public = ("the total number of persons in the region", "the block list, with its housing flags")
    assert Laplace(3)(PEOPLE, ALL_TABLES).guarantee == Guarantee(3, 0, None, "replace-one", public)
    guarantee = Gaussian(rho=1)(PEOPLE, ALL_TABLES).guarantee
    assert guarantee == Guarantee(pytest.approx(10.034344), 1e-10, 1, "replace-one", public)
    assert publish(PEOPLE, ALL_TABLES, Laplace(3)).guarantee.invariants == public


@pytest.mark.parametrize("defense", [Laplace(1), Gaussian(1), own_defense])
def test_a_block_list_from_the_records_is_refused_unless_declared_public(defense):
    with pytest.raises(InputError, match=r"--blocks FILE.*--blocks occupied"):
        publish(from_source("records"), ALL_TABLES, defense)
    release = publish(from_source("occupied"), ALL_TABLES, defense)
    assert "the set of inhabited blocks" in release.guarantee.invariants


def test_no_defense_is_exact_and_needs_no_block_list():
    release = publish(from_source("records"), ALL_TABLES, seed=1)
    assert same(release, tabulate(PEOPLE, ALL_TABLES))
    assert (release.exact, release.guarantee, release.mechanism) == (True, None, Mechanism())


@pytest.mark.parametrize("kind", PRIVATE)
def test_clipping_is_recorded_and_comes_before_the_subtotals(kind):
    plain, clipped = (publish(PEOPLE, ALL_TABLES, kind(1, clip=c), 5) for c in (False, True))
    assert (plain.mechanism.clipped, clipped.mechanism.clipped) == (False, True)
    assert plain.leaves("street").min() < 0
    assert np.array_equal(clipped.leaves("street"), plain.leaves("street").clip(0))
    assert np.array_equal(clipped.counts["street"][:, 0], clipped.counts["street"][:, 1:5].sum(1))


@pytest.mark.parametrize("defense", [Laplace(1), Gaussian(1), own_defense])
def test_a_seed_repeats_the_release_marks_it_and_stays_out_of_it(defense):
    first, again, other = (publish(PEOPLE, ALL_TABLES, defense, s) for s in (987654, 987654, 0))
    assert same(first, again) and not same(first, other)
    assert first.mechanism.simulation
    assert (first.mechanism, first.guarantee) == (other.mechanism, other.guarantee)


@pytest.mark.parametrize(
    "defense", [Laplace(1), Gaussian(1), own_defense, lambda *arguments: Laplace(1)(*arguments)]
)
def test_without_a_seed_all_noise_is_the_systems(defense, monkeypatch):
    assert not same(publish(PEOPLE, ALL_TABLES, defense), publish(PEOPLE, ALL_TABLES, defense))
    seeded = publish(PEOPLE, ALL_TABLES, defense, seed=3)
    monkeypatch.setattr(os, "urandom", np.random.default_rng(3).bytes)
    release = publish(PEOPLE, ALL_TABLES, defense)
    assert same(release, seeded) and not release.mechanism.simulation


@pytest.mark.parametrize("kind", PRIVATE)
def test_a_direct_call_is_a_simulation_only_with_a_generator(kind):
    assert not kind(1)(PEOPLE, ALL_TABLES).mechanism.simulation
    assert kind(1)(PEOPLE, ALL_TABLES, np.random.default_rng()).mechanism.simulation


@pytest.mark.parametrize("kind", PRIVATE)
@pytest.mark.parametrize("blocks", [[], ["A01"]])
def test_an_empty_population_is_noised_like_any_other(kind, blocks):
    release = publish(Population(TOY, Geography.of(blocks), NOBODY, NOBODY), ALL_TABLES, kind(1), 0)
    assert release.counts["street"].shape == (len(blocks), 13)
    assert release.counts["street"].any() == bool(blocks)


@pytest.mark.parametrize("kind", PRIVATE)
@pytest.mark.parametrize("epsilon", [0, -1, math.nan, math.inf, -math.inf, "1", True])
def test_a_bad_epsilon_is_refused_at_once(kind, epsilon):
    with pytest.raises(InputError, match=r"^epsilon .*must be"):
        kind(epsilon)


@pytest.mark.parametrize("kind", PRIVATE)
@pytest.mark.parametrize("epsilon", [1e-7, 1e-300, 5e-324])
def test_an_epsilon_that_needs_too_much_noise_is_refused(kind, epsilon):
    with pytest.raises(InputError, match=r"epsilon .* is too small.*1,000,000"):
        kind(epsilon)(PEOPLE, ALL_TABLES)


@pytest.mark.parametrize("kind", PRIVATE)
@pytest.mark.parametrize("epsilon", [np.int64(10**4), 1e30, 1.7e308])
def test_a_huge_epsilon_gives_the_true_counts(kind, epsilon):
    release = publish(PEOPLE, ALL_TABLES, kind(epsilon))
    assert same(release, tabulate(PEOPLE, ALL_TABLES))
    assert release.guarantee.epsilon == epsilon and not release.exact


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (Laplace, "exactly one of epsilon, scale; it was given none"),
        (lambda: Laplace(1, scale=2), "given epsilon and scale"),
        (lambda: Gaussian(rho=1, sigma=2), "given rho and sigma"),
        (lambda: Gaussian(rho=-1), "rho is -1"),
        (lambda: Gaussian(1, delta=0), "delta is 0"),
        (lambda: Gaussian(1, delta=1), "delta is 1"),
        (lambda: Laplace(scale=2e6), "at most 1,000,000"),
        (lambda: Gaussian(rho=1e-20).calibrate(ALL_TABLES), "rho 1e-20 is too small"),
        (lambda: Laplace(scale=1e-320).calibrate(ALL_TABLES), "no finite epsilon"),
        (lambda: Gaussian(sigma=1e-200).calibrate(ALL_TABLES), "no finite epsilon"),
        (lambda: publish(PEOPLE, ALL_TABLES, Laplace), "not a defense"),
        (lambda: publish(PEOPLE, ALL_TABLES, "laplace"), "not a defense"),
        (lambda: publish(PEOPLE, ALL_TABLES, lambda *_: None), "must return a Release"),
        (lambda: publish(PEOPLE, ALL_TABLES, Laplace(1), seed=-1), "the seed is -1"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_defenses_are_values_that_can_go_to_a_worker():
    for defense in (NoDefense(), Laplace(scale=2, clip=True), Gaussian(rho=1, delta=1e-6)):
        assert {pickle.loads(pickle.dumps(defense))} == {defense}
        assert DEFENSES[defense.name] is type(defense)
