"""A generated nation against the census of 2010."""

import numpy as np
import pandas as pd
import pytest

from censuslab import CENSUS, load_tables
from synthdata import generate
from synthdata.identities import identities

PERSONS = 2_000_000
NATION = 308_745_538
SIZE_EDGES = [1, 10, 50, 100, 250, 500, 1000, np.inf]
WHITE, BLACK, ASIAN, MIXED, HISPANIC = 0, 1, 3, 6, 7


@pytest.fixture(scope="module")
def population():
    return generate(PERSONS, 2010)


@pytest.fixture(scope="module")
def people(population):
    frame = pd.DataFrame({name: population.codes(name) for name in CENSUS.names})
    return frame.assign(
        group=np.where(frame.ethnicity, HISPANIC, np.minimum(frame.race, MIXED)),
        household=population.household,
        block=population.block,
        tract=population.geography.areas(CENSUS.level("tract")).of_block[population.block],
    )


def group_counts(people, level):
    return people.groupby([level, "group"]).size().unstack(fill_value=0)


def distance(first, second):
    """The total variation distance between two arrays of counts."""
    first, second = np.asarray(first), np.asarray(second)
    return np.abs(first / first.sum() - second / second.sum()).sum() / 2


def test_blocks_and_persons_by_block_size(population):
    sizes = population.block_sizes()
    blocks = np.histogram(sizes, SIZE_EDGES)[0] * NATION / PERSONS
    persons = np.histogram(sizes, SIZE_EDGES, weights=sizes)[0] * NATION / PERSONS / 1000
    assert blocks == pytest.approx([1823665, 2671753, 994513, 540455, 126344, 40492, 9805], 0.03)
    assert persons == pytest.approx([8070, 67598, 69073, 80021, 42911, 27029, 14043], 0.03)
    assert (sizes == 0).mean() == pytest.approx(0.44, abs=0.01)


def test_national_race_tables(population, reference_data):
    real = pd.read_csv(reference_data / "national_2010/race_totals.csv", index_col=0).us_total
    layout = load_tables("P8,P9,P10,P11").layouts["block"]
    counts = layout.weights @ np.bincount(population.point, minlength=CENSUS.size)
    expected = real[[f"{name[:4]}0{name[4:]}" for name in layout.names]].values * PERSONS / NATION
    # Members of a household vary together, hence several times the Poisson deviation.
    assert (np.abs(counts - expected) < 0.015 * expected + 7 * np.sqrt(expected) + 3).all()


def test_every_race_and_ethnicity_can_occur(people):
    # The rarest races had about 100 persons in the nation, so a sample misses a few of them.
    assert people.race.nunique() > 50
    persons, _, kept, _ = identities()
    assert (persons[:, None] * kept > 0).all(axis=1).sum() == 63 * 2


def test_national_pyramid_by_single_years(people, reference_data):
    real = pd.read_csv(reference_data / "national_2010/age_sex.csv").query("SEX > 0 and AGE <= 100")
    counts = people.groupby(["sex", people.age.clip(upper=100)]).size()
    assert distance(counts, real.CENSUS2010POP) < 0.008


@pytest.mark.parametrize(
    ("column", "group"),
    [("NHWA", 0), ("NHBA", 1), ("NHIA", 2), ("NHAA", 3), ("NHTOM", 6), ("H", 7)],
)
def test_pyramid_of_each_group(people, reference_data, column, group):
    real = pd.read_csv(reference_data / "national_2010/age_sex_race_hispanic.csv")
    real = real.query("MONTH == 4 and YEAR == 2010 and AGE < 999")
    bands = real.groupby(real.AGE // 5)[[f"{column}_MALE", f"{column}_FEMALE"]].sum()
    members = people[people.group == group]
    counts = members.groupby([members.age.clip(upper=85) // 5, "sex"]).size().unstack()
    assert distance(counts, bands) < 0.015 + 3 / np.sqrt(len(members))


def test_household_sizes_resemble_the_survey(people, reference_data):
    survey = pd.read_csv(reference_data / "national_2010/acs_2013_delaware_persons.csv")
    generated, real = (
        np.bincount(labels.value_counts().clip(upper=7))
        for labels in (people.household, survey.SERIALNO)
    )
    assert distance(generated, real) < 0.1


def test_households_are_plausible(people):
    households = people.groupby("household")
    size, head = households.age.transform("size"), households.age.transform("first")
    assert head.min() >= 18
    assert 2.35 < households.size().mean() < 2.65
    assert 0.27 < (households.age.min() < 18).mean() < 0.36
    gap = (head - people.age)[people.age < 18]
    assert 26 < gap.median() < 33
    assert (gap >= 15).mean() > 0.99
    assert 0.03 < (gap > 45).mean() < 0.15

    pairs = people[size == 2]
    age, sex = (pairs[name].to_numpy().reshape(-1, 2) for name in ("age", "sex"))
    couples = (np.ptp(age, axis=1) <= 10) & (sex.sum(axis=1) == 1)
    assert 0.55 < couples.mean() < 0.85
    assert 1 < (age * (1 - 2 * sex))[couples].sum(axis=1).mean() < 3


def test_mixed_race_children_live_in_mixed_households(people):
    adults = people[people.age >= 18].groupby("household").race
    mixed = (adults.nunique() > 1)[adults.size() > 1]
    children = people[(people.age < 18) & people.household.isin(mixed.index)]
    with_mixed_adults = mixed[children.household].to_numpy()
    assert with_mixed_adults[children.race >= MIXED].mean() > 0.5
    assert with_mixed_adults[children.race < MIXED].mean() < 0.12


def test_group_quarters(people):
    blocks = people.groupby("block").agg(
        size=("age", "size"), age=("age", "median"), women=("sex", "mean"), youngest=("age", "min")
    )
    adults_only = blocks[(blocks["size"] >= 50) & (blocks.youngest >= 18)]
    for kind in ("age < 22", "women < 0.15", "age > 75"):
        assert 0.003 < adults_only.query(kind)["size"].sum() / PERSONS < 0.012


def test_groups_cluster_by_household_block_and_tract(people):
    modal = [
        group_counts(people, level).max(axis=1).sum() / PERSONS
        for level in ("tract", "block", "household")
    ]
    assert 0.68 < modal[0] < modal[1] - 0.02 < modal[2] - 0.15
    # The study's guess of each block's most common group was right for 76.6% of its links.
    assert modal[1] == pytest.approx(0.766, abs=0.03)
    tracts = group_counts(people, "tract")
    for group in (BLACK, ASIAN, HISPANIC):
        assert 0.5 < distance(tracts[group], tracts[WHITE]) < 0.7


def test_small_blocks_are_less_diverse(people):
    blocks = group_counts(people, "block")
    size, modal = blocks.sum(axis=1), blocks.max(axis=1)
    assert (modal == size)[size < 10].mean() > 0.7
    assert modal[size >= 250].sum() / size[size >= 250].sum() < 0.75


def test_tracts_differ_in_age_and_in_block_size(people):
    tracts = people.groupby("tract")
    young, old = tracts.age.median().quantile([0.05, 0.95])
    assert 24 < young < 31 < 44 < old < 53
    block_size = tracts.size() / tracts.block.nunique()
    assert block_size.quantile(0.9) > 5 * block_size.quantile(0.1)
    minority = (people.group != WHITE).groupby(people.tract).mean()
    assert block_size.corr(minority, method="spearman") > 0.2
