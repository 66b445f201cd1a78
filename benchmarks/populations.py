"""Populations that the attack was not tuned on, beside the generator's default."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from attack import reconstruct
from censuslab import CENSUS, Geography, Population, Records, read_release
from synthdata import generate

Persons = TypeVar("Persons", bound=Records)


def with_ages(people: Persons, ages: np.ndarray) -> Persons:
    codes = [ages if name == "age" else people.codes(name) for name in CENSUS.names]
    return replace(people, point=CENSUS.points(codes))


def retirement_town(persons: int, seed: int) -> Population:
    ages = np.random.default_rng(seed).normal(73, 8, persons)
    return with_ages(generate(persons, seed), np.clip(ages, 50, 104).astype(int))


def dormitories(persons: int, seed: int) -> Population:
    """Halls of about 200 students, of mixed race and ethnicity."""
    people = generate(persons, seed, block_size=200, segregation=0.2)
    return with_ages(people, 18 + np.random.default_rng(seed).poisson(1.7, persons))


def large_blocks(persons: int, seed: int) -> Population:
    """Blocks of 1,000 to 2,000 persons."""
    people = generate(persons, seed, preset="urban")
    block = np.arange(persons) * max(persons // 1500, 1) // persons
    ids = [f"990010001001{number:03}" for number in range(block.max() + 1)]
    return Population(CENSUS, Geography.of(ids), block, people.point)


def guernsey_tract(_: int, seed: int) -> Population | None:
    """One tract of Guernsey County, Ohio, reconstructed from its published 2010 tables."""
    folder = os.environ.get("CENSUSLAB_REFERENCE_DATA")
    if not folder:
        return None
    records = reconstruct(read_release(Path(folder) / "guernsey_sf1_2010"), 0, method="ilp")
    tracts = records.geography.areas(CENSUS.level("tract"))
    chosen = tracts.of_block[records.block] == seed % len(tracts.ids)
    occupied, block = np.unique(records.block[chosen], return_inverse=True)
    geography = Geography.of(records.geography.blocks[occupied])
    return Population(CENSUS, geography, block, records.point[chosen])


POPULATIONS = {
    "default": generate,
    "blocks of 1,000+": large_blocks,
    "retirement town": retirement_town,
    "dormitories": dormitories,
    "Guernsey": guernsey_tract,
}
