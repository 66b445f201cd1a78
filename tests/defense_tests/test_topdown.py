import json
import pickle
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from toy import ALL_TABLES, TOY, random_population

from censuslab import (
    CENSUS,
    Attribute,
    Geography,
    InputError,
    Level,
    Population,
    Schema,
    load_tables,
    read_release,
    tabulate,
    write_release,
)
from defense import discrete_gaussian, publish, rho_to_epsilon
from defense.topdown import TopDown, family, measurement
from defense.topdown.budget import make_plan
from synthdata import generate

PL94 = load_tables("pl94")
# The toy attributes on the census's levels. It has only children at every level.
STATES = replace(TOY, levels=tuple(Level(lv.name, i + 1) for i, lv in enumerate(CENSUS.levels)))
BLOCKS = ("11111", "11112", "11121", "11211", "11212", "12111", "21111", "21112", "31111")
CUSTOM = {
    "levels": {"region": 1, "state": 1, "tract": 2, "block": 3},
    "queries": [{"total": {"tract": 1}}, {"tenure * rooms:binned": 1, "detailed": 2}],
}


def rng(seed=0):
    return np.random.default_rng(seed)


def records(people):
    return Counter(zip(people.block.tolist(), people.point.tolist(), strict=True))


def states(seed, persons=200, blocks=BLOCKS):
    return random_population(seed, persons, blocks, STATES)


@pytest.fixture(scope="module")
def town():
    return generate(3000, 1, tracts=2)


@pytest.fixture
def measured(monkeypatch):
    """Every measurement that is made."""
    calls = []

    def spy(*arguments):
        calls.append((*arguments[:4], measurement.measure(*arguments)))
        return calls[-1][-1]

    monkeypatch.setattr(family, "measure", spy)
    return calls


def test_the_release_is_a_tabulation_of_the_protected_records(town):
    defense, tables = TopDown(preset="das2020"), load_tables("sf1")
    protected = defense.protect(town, rng())
    release = defense(town, tables, rng())
    assert len(protected) == len(town) and protected.household is None
    assert records(protected) != records(town)
    for level, counts in tabulate(protected, tables).counts.items():
        assert np.array_equal(release.counts[level], counts)
    assert release.consistent and not release.exact
    assert not town.geography.housing.all()
    assert not release.counts["block"][~town.geography.housing].any()
    assert release.guarantee.rho == 7.5184
    assert release.guarantee.epsilon == rho_to_epsilon(7.5184)
    assert release.mechanism.parameters["variance"] == pytest.approx(1 / 0.0011)


@pytest.mark.parametrize("rho", [1e-6, 0.01, 1, 100])
@pytest.mark.parametrize("split", [{}, CUSTOM])
def test_state_totals_are_invariant_and_no_others(rho, split):
    people = states(1)
    release = TopDown(rho=rho, **split).protect(people, rng())
    state = people.geography.areas(STATES.level("state")).of_block
    before, after = (np.bincount(state, each.block_sizes()) for each in (people, release))
    assert np.array_equal(before, after)
    assert any("each state" in words for words in release.guarantee.invariants)
    assert rho > 1 or not np.array_equal(people.block_sizes(), release.block_sizes())


def test_another_geography_keeps_only_the_regions_total():
    people = random_population(0, 300)
    release = TopDown(rho=0.01)(people, ALL_TABLES, rng())
    before, after = (r.counts["parish"][:, 0] for r in (tabulate(people, ALL_TABLES), release))
    assert before.sum() == after.sum() and before[0] != after[0]
    assert not any("each" in words for words in release.guarantee.invariants)


@pytest.mark.parametrize("split", [{}, CUSTOM])
@pytest.mark.parametrize("blocks", [BLOCKS, BLOCKS[:6], BLOCKS[:2], BLOCKS[:1]])
def test_every_block_is_measured_with_exactly_the_budget(measured, split, blocks):
    """Add up 1 / sigma^2 over the measurements that really counted each block's persons.

    Every class is so common that no fit is skipped for want of a choice.
    """
    point = np.tile(np.arange(TOY.size).repeat(30), len(blocks))
    block = np.arange(len(blocks)).repeat(30 * TOY.size)
    # Block i has 2^i more persons, so an area's size says which blocks it has.
    extra = np.arange(len(blocks)).repeat(2 ** np.arange(len(blocks)))
    people = Population(
        STATES, Geography.of(blocks), np.append(block, extra), np.append(point, 0 * extra)
    )
    TopDown(rho=50, **split).protect(people, rng())
    spent = [Fraction()] * len(blocks)
    for persons, noise, _, chosen, _ in measured:
        for size in np.bincount(persons.child)[chosen].tolist():
            for i in range(len(blocks)):
                if size % (30 * TOY.size) >> i & 1:
                    spent[i] += 1 / Fraction(noise.sigma) ** 2
    assert all(50 - 1e-12 < rho <= 50 for rho in spent)


def test_replacing_a_record_costs_at_most_rho_and_can_cost_all_of_it(monkeypatch, measured):
    """The Renyi divergence of the measurements, from the true answers of two neighbours."""
    monkeypatch.setattr(measurement.Source, "draw", lambda self, sigma, n: np.zeros(n, int))
    blocks = [f"{parish}0{street}" for parish in "AB" for street in "12"]
    block, point = np.array(list(product(range(4), range(TOY.size))) * 2).T

    def answers(new_block, new_point):
        measured.clear()
        moved = np.append(new_block, block[1:]), np.append(new_point, point[1:])
        TopDown(rho=3).protect(Population(TOY, Geography.of(blocks), *moved), rng())
        return np.concatenate([call[-1].ravel() / call[1].sigma for call in measured])

    base = answers(0, 0)
    losses = [np.sum((answers(b, p) - base) ** 2) / 2 for b, p in product((0, 1, 3), (0, 7, 23))]
    assert max(losses) == pytest.approx(3) and min(losses) == 0


def test_a_level_named_region_is_not_paid_twice():
    schema = replace(TOY, levels=(Level("region", 1), Level("street", 3)))
    plan = make_plan(schema, 3, None, None)
    assert plan.levels == ("whole_region", "region", "street")
    assert sum(map(plan.rho, plan.levels)) == 3


def test_a_very_uneven_split_is_still_fitted():
    people = states(3)
    queries = {"total": 1e30, "tenure": 1e30, "language": 1e30, "detailed": 1}
    protected = TopDown(rho=1e30, queries=queries).protect(people, rng())
    assert np.array_equal(protected.block_sizes(), people.block_sizes())


def test_noise_has_the_stated_law_and_is_never_used_twice(town, measured):
    defense = TopDown(preset="das2020")
    defense.protect(town, rng())
    scaled = []
    for persons, noise, cells, chosen, answers in measured:
        true = np.zeros((noise.cell_of.max() + 1, len(chosen)))
        np.add.at(true, (noise.cell_of[persons.class_], persons.child), 1)
        scaled.append(((answers - true[cells][:, chosen]) / noise.sigma).ravel())
    assert np.concatenate(scaled).std() == pytest.approx(1, abs=0.02)
    assert abs(np.concatenate(scaled).mean()) < 0.02
    starts = [tuple(draws[:20]) for draws in scaled if len(draws) >= 20]
    assert len(set(starts)) == len(starts) > 20


def test_the_preset_has_productions_noise():
    """Variances that the Bureau's configuration gives for the redistricting file."""
    plan = make_plan(CENSUS, 7.5184, None, None)
    variance = {
        (number, level, query.name): 1 / float(rho)
        for number, shares in enumerate(plan.passes)
        for (level, query), rho in shares.items()
    }
    assert variance[1, "tract", "ethnicity * race"] == pytest.approx(4.953, rel=1e-3)
    assert variance[1, "block_group", "ethnicity * race"] == pytest.approx(4.960, rel=1e-3)
    detailed = variance[1, "block", "age:voting * ethnicity * race"]
    assert 1 / detailed == pytest.approx(1 / 10.09 + 1 / 560.8, rel=1e-3)
    assert [plan.resolution(i).size for i in range(4)] == [1, 252, 9576, CENSUS.size]
    assert float(sum(plan.passes[0].values()) + sum(plan.passes[1].values())) == pytest.approx(
        2.5562
    )


def test_later_passes_are_held_to_earlier_ones():
    """The first pass is nearly exact and the second nearly blind."""
    people = states(2)
    protected = TopDown(rho=1e5, queries=[{"language": 1e9}, {"detailed": 1}]).protect(
        people, rng()
    )
    before, after = (
        Counter(zip(each.block, each.codes("language"), strict=True))
        for each in (people, protected)
    )
    assert before == after and records(people) != records(protected)


def test_error_falls_to_zero_as_rho_grows(town):
    wrong = [
        (records(town) - records(TopDown(rho=rho).protect(town, rng()))).total()
        for rho in (0.1, 10, 1000, 1e6)
    ]
    assert wrong == sorted(set(wrong), reverse=True) and wrong[-1] == 0


@pytest.mark.parametrize("seed", range(15))
def test_any_schema_geography_and_order_of_records(seed):
    random = rng(seed)
    roles = [(), ("ordered",), ("clustered",), ("ordered", "clustered")]
    attributes = tuple(
        Attribute(f"a{i}", tuple("wxyz"[: random.integers(1, 5)]), roles[random.integers(4)])
        for i in range(random.integers(1, 4))
    )
    width = int(random.integers(1, 4))
    schema = Schema("any", attributes, tuple(Level(f"l{i}", i + 1) for i in range(width)))
    ids = {"".join(random.choice(list("abc"), width)) for _ in range(8)}
    geography = Geography.of(sorted(ids), [True, *(random.random(len(ids) - 1) < 0.7)])
    persons = [0, 1, 60][seed % 3]
    block = random.choice(np.flatnonzero(geography.housing), persons)
    people = Population(schema, geography, block, random.integers(schema.size, size=persons))
    assert len(TopDown(0.05).protect(people, random)) == persons
    assert records(TopDown(rho=1e300).protect(people, random)) == records(people)


def test_ties_favour_no_block():
    schema = Schema("one", (Attribute("a", ("x",)),), (Level("block", 1),))
    people = Population(schema, Geography.of("ab"), np.array([0, 1] * 20), np.zeros(40, int))
    firsts = [TopDown(rho=1).protect(people, rng(seed)).block_sizes()[0] for seed in range(300)]
    assert np.mean(firsts) == pytest.approx(20, abs=0.15)


def test_seeds_and_workers(town):
    defense = TopDown(4)
    one, two = (replace(defense, jobs=jobs).protect(town, rng(5)) for jobs in (1, 2))
    assert records(one) == records(two) != records(defense.protect(town, rng(6)))
    assert one.mechanism.simulation and one.mechanism == two.mechanism


def test_without_a_seed_all_noise_is_the_systems(monkeypatch):
    sources = []

    def spy(sigma, size, source):
        sources.append(source)
        return discrete_gaussian(sigma, size, source)

    monkeypatch.setattr(measurement, "discrete_gaussian", spy)
    assert not publish(random_population(0), ALL_TABLES, TopDown(1)).mechanism.simulation
    assert set(sources) == {None}


def test_the_variance_is_the_discrete_gaussians():
    defense = TopDown(rho=12, queries={"detailed": 1}, levels={"region": 1, "street": 1})
    variance = defense.calibrate(ALL_TABLES)["variance"]
    assert variance == pytest.approx(discrete_gaussian(6**-0.5, 400_000, rng()).var(), rel=0.02)
    assert variance < 0.6 / 6


def test_the_top_levels_keep_their_shares_unless_named():
    usual = TopDown(rho=1).calibrate(PL94)
    own = TopDown(rho=1, levels={"tract": 1, "block": 2}).calibrate(PL94)
    assert own["rho_state"] == usual["rho_state"] and "rho_county" not in own
    assert own["rho_block"] == pytest.approx(2 / 3 * (1 - own["rho_state"] - own["rho_region"]))


def test_a_split_is_plain_data_and_is_published(tmp_path):
    split = {"levels": {"region": 1, "street": 3}, "queries": [{"language": 1}, {"detailed": 2}]}
    defense = TopDown(2, **json.loads(json.dumps(split)))
    assert pickle.loads(pickle.dumps(defense)) in {defense}
    numbers = defense.calibrate(ALL_TABLES)
    assert numbers["rho_street"] == pytest.approx(0.75 * numbers["rho"])
    assert rho_to_epsilon(numbers["rho"]) <= 2 == numbers["epsilon"]
    release = defense(random_population(0), ALL_TABLES, rng())
    write_release(release, tmp_path / "release")
    again = read_release(tmp_path / "release")
    assert (again.noise, again.guarantee) == (release.noise, release.guarantee)
    assert {name: json.loads(again.mechanism.parameters[name]) for name in split} == split


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": None}, "exactly one of"),
        ({"preset": "das2020"}, "exactly one of"),
        ({"rho": None, "preset": "das2010"}, "unknown preset"),
        ({"rho": None, "preset": "das2020", "levels": {"block": 1}}, "its own split"),
        ({"rho": -1}, "above 0"),
        ({"rho": 1e-12}, "too small"),
        ({"delta": 1}, "below 1"),
        ({"jobs": 0}, "at least 1"),
        ({"levels": [1, 2]}, "table of names"),
        ({"levels": {"block": "1"}}, "must be a number"),
        ({"levels": {"city": 1}}, "unknown level 'city'"),
        ({"levels": {"tract": 1}}, "nothing to 'block'"),
        ({"queries": {"detailed": {"block": 1}}}, "nothing to 'region'"),
        ({"queries": []}, "table of names"),
        ({"queries": {"height": 1}}, "unknown attribute"),
        ({"queries": {"age * age:p12": 1}}, "twice"),
        ({"queries": {"sex": 1}}, "needs the query 'detailed'"),
        ({"queries": [{"sex": 1, "race": 1}, {"detailed": 1}]}, "at least as fine"),
        ({"queries": [{"total": {"tract": 1}}, {"detailed": 1}]}, "at the level 'county'"),
        ({"queries": {"detailed": {"block": 1}}, "levels": {"tract": 1}}, "no query"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        TopDown(**{"rho": 1} | options).calibrate(PL94)


def test_what_would_mislead_is_refused(monkeypatch):
    people = random_population(0)
    with pytest.raises(InputError, match="not protected"):
        TopDown(1).release(people, ALL_TABLES)
    with pytest.raises(InputError, match="public list of blocks"):
        TopDown(1).protect(replace(people, geography=replace(people.geography, source="records")))
    with pytest.raises(InputError, match="census's levels"):
        TopDown(preset="das2020").protect(people)
    monkeypatch.setattr(family, "MAX_UNKNOWNS", 3)
    with pytest.raises(InputError, match="limit"):
        TopDown(1).protect(people, rng())
