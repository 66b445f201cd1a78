"""TopDown's speed, alone and beside InfTDA, and its results beside the Census Bureau's.

Run with `python benchmarks/topdown.py`. InfTDA needs pandas 2, so it runs in an environment of its
own: `pip install inf-tda "pandas<3"` there, and name its interpreter in INFTDA_PYTHON.
"""

import json
import math
import os
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from report import percent, table

from attack import reconstruct
from censuslab import (
    CENSUS,
    Attribute,
    Geography,
    Level,
    Population,
    Schema,
    load_tables,
    read_release,
)
from defense.topdown import TopDown
from defense.topdown.mechanism import PRESETS
from defense.topdown.production import FIRST_RHO, production_split
from defense.topdown.queries import Query
from experiments import score
from synthdata import generate

DAS2020 = TopDown(preset="das2020")
SEEDS = (1, 2, 3, 4, 5)

# Binned agreement after the 2020 system, from Abowd et al. (arXiv 2312.11283).
BUREAU_AGREEMENT = {
    "all": 36.6,
    "1-9": 8.0,
    "10-49": 18.2,
    "50-99": 27.3,
    "100-249": 38.5,
    "250-499": 52.6,
    "500-999": 63.7,
    "1000+": 76.0,
}

# The first is InfTDA's work: one query at each level, and an even split.
OUR_SPLITS = {
    "one query a level": TopDown(
        rho=FIRST_RHO,
        queries={"detailed": 1},
        levels={"region": 1 / 2, "state": 1 / 2, "tract": 1, "block_group": 1, "block": 1},
    ),
    "production's queries": TopDown(rho=FIRST_RHO),
}
# InfTDA takes every cell of the histogram, and goes down its index one level at a time.
PEER_ORDERS = {
    "areas, then class": ["tract", "block_group", "block", "class"],
    "areas, then each attribute": ["tract", "block_group", "block", "race", "ethnicity", "adult"],
    "class, then areas": ["class", "tract", "block_group", "block"],
}
PEER_SCRIPT = """
import json, sys, time
import numpy as np, pandas as pd
from InfTDA import inf_tda
cells, order = np.load(sys.argv[1]), sys.argv[3:]
index = pd.MultiIndex.from_arrays([cells[name] for name in order])
true = pd.Series(cells["count"].astype(np.int32), index).sort_index()
start = time.process_time()
protected = inf_tda(true, (float(sys.argv[2]), 1e-10), 1)
seconds = time.process_time() - start
true, protected = (counts.groupby(level=order.index("block")).sum() for counts in (true, protected))
print(json.dumps([seconds, float(true.sub(protected, fill_value=0).abs()[true > 0].mean())]))
"""


def total_error(true: Population, protected: Population, level: str) -> float:
    """The mean absolute error of the totals of a level's populated areas."""
    area = true.geography.areas(true.schema.level(level)).of_block
    before, after = (np.bincount(area, people.block_sizes()) for people in (true, protected))
    return float(np.abs(after - before)[before > 0].mean())


def five_point_test(true: Population, protected: Population, level: str) -> float:
    """How often, in areas of 500 or more, the largest group's share is within 5 points.

    The groups are Hispanic persons, and the others by seven races.
    """
    areas = true.geography.areas(CENSUS.level(level))
    major = np.array(CENSUS.attribute("race").grouping("major").codes)
    before, after = np.zeros((2, len(areas.ids), 8))
    for counts, people in ((before, true), (after, protected)):
        group = np.where(people.codes("ethnicity") == 1, 7, major[people.codes("race")])
        np.add.at(counts, (areas.of_block[people.block], group), 1)
    tested = np.flatnonzero(before.sum(axis=1) >= 500)
    largest = before[tested].argmax(axis=1)
    shares = [counts[tested, largest] / counts[tested].sum(axis=1) for counts in (before, after)]
    return float(np.mean(np.abs(shares[0] - shares[1]) <= 0.05))


def beside_the_bureau(persons: int = 200_000) -> None:
    tables, agreements, errors = load_tables("sf1"), [], []
    for seed in SEEDS:
        people = generate(persons, seed)
        protected = DAS2020.protect(people, np.random.default_rng(seed))
        records = reconstruct(DAS2020.release(protected, tables), seed, method="ilp")
        matches = score(records, people)["binned"]
        by_size = {"all": matches, **matches.by_size}
        agreements.append([by_size[size].agreement for size in BUREAU_AGREEMENT])
        errors.append(
            [total_error(people, protected, level.name) for level in CENSUS.levels[1:]]
            + [100 * five_point_test(people, protected, level.name) for level in CENSUS.levels[2:]]
        )
    rates = np.array(agreements, float).T
    table(
        f"Binned agreement of ilp under das2020, {persons:,} persons, {len(SEEDS)} seeds",
        ["Block size", "Mean", "Least", "Most", "Bureau"],
        (
            [size, *(percent(f(row)) for f in (np.nanmean, np.nanmin, np.nanmax)), theirs]
            for (size, theirs), row in zip(BUREAU_AGREEMENT.items(), rates, strict=True)
        ),
    )
    names = [f"Error of the total, {level.name}" for level in CENSUS.levels[1:]]
    names += [f"Five-point test, {level.name}" for level in CENSUS.levels[2:]]
    table(
        "Accuracy in the same runs",
        ["Measure", "Mean", "Least", "Most"],
        (
            [name, *(f"{f(row):.2f}" for f in (np.mean, np.min, np.max))]
            for name, row in zip(names, np.transpose(errors), strict=True)
        ),
    )


def smaller_block_groups(people: Population) -> Population:
    """The same persons, with each block group's housing dealt into two."""
    geography = people.geography
    half = np.cumsum(geography.housing) % 2
    ids = [f"{block[:12]}{h}{block[12:]}" for block, h in zip(geography.blocks, half, strict=True)]
    halved = Geography.of(ids, geography.housing)
    levels = (*CENSUS.levels[:3], Level("block_group", 13), Level("block", 16))
    block = halved.locate(np.array(ids))[people.block]
    return Population(replace(people.schema, levels=levels), halved, block, people.point)


def with_relationship(people: Population) -> tuple[Population, TopDown]:
    """A random attribute of four values that only the finest queries see, like relationship."""
    schema = replace(people.schema, attributes=(*CENSUS.attributes, Attribute("x", tuple("abcd"))))
    passes: list[dict[str, dict[str, float]]] = []
    for weights in production_split(CENSUS):
        passes.append({})
        for (level, query), rho in weights.items():
            name = query.name + (" * x" if query.size > 1000 else "")
            passes[-1].setdefault(name, {})[level] = rho
    point = 4 * people.point + np.random.default_rng(0).integers(4, size=len(people))
    defense = TopDown(rho=PRESETS["das2020"], queries=passes)
    return Population(schema, people.geography, people.block, point), defense


def shared_records(true: Population, defense: TopDown) -> str:
    """The binned agreement of the protected records themselves."""
    protected = defense.protect(true, np.random.default_rng(1))
    cell = Query.parse(true.schema, "sex * age:binned * race * ethnicity").cells()
    before, after = (Counter(zip(p.block, cell[p.point], strict=True)) for p in (true, protected))
    return percent((before & after).total() / len(true))


def what_moves_the_agreement(persons: int = 200_000) -> None:
    people = generate(persons, 1)
    halved = smaller_block_groups(people)
    table(
        "Binned agreement of the protected records with the true ones",
        ["Variant", "Agreement"],
        [
            ["das2020", shared_records(people, DAS2020)],
            ["a further attribute", shared_records(*with_relationship(people))],
            ["block groups of half the size", shared_records(halved, DAS2020)],
            ["both", shared_records(*with_relationship(halved))],
        ],
    )


def guernsey() -> None:
    """Real blocks: a county's persons, reconstructed from its published 2010 tables."""
    if folder := os.environ.get("CENSUSLAB_REFERENCE_DATA"):
        records = reconstruct(read_release(Path(folder) / "guernsey_sf1_2010"), 0, method="ilp")
        people = Population(
            CENSUS, Geography.of(records.geography.blocks), records.block, records.point
        )
        runs = (DAS2020.protect(people, np.random.default_rng(seed)) for seed in SEEDS)
        errors = [total_error(people, protected, "block") for protected in runs]
        table(
            "Error of a populated block's total in Guernsey County, Ohio",
            ["Mean", "Least", "Most", "Bureau"],
            [[*(f"{f(errors):.2f}" for f in (np.mean, min, max)), 3.19]],
        )


def timed(persons: int, jobs: int) -> list[str]:
    """One unseeded release. It runs in a new process, whose peak memory is then its own."""
    tables, defense = load_tables("sf1"), replace(DAS2020, jobs=jobs)
    defense(generate(500, 0), tables)
    people = generate(persons, 1)
    wall, processor = time.perf_counter(), time.process_time()
    defense(people, tables)
    seconds = (time.perf_counter() - wall, time.process_time() - processor)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [f"{persons:,}", str(jobs), *(f"{s:.1f}" for s in seconds), f"{peak:,.0f}"]


def speed() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        table(
            "TopDown under das2020, with all 34 tables",
            ["Persons", "Jobs", "Seconds", "Processor seconds", "Peak MB"],
            pool.map(timed, (100_000, 1_000_000, 1_000_000), (1, 1, 2)),
        )


def redistricting(people: Population) -> Population:
    """The persons by voting age, race and ethnicity: 252 classes."""
    adult = Attribute("adult", ("no", "yes"), roles=("ordered",))
    schema = Schema("redistricting", (adult, *CENSUS.with_role("clustered")), CENSUS.levels)
    codes = [people.codes("age") >= 18, people.codes("race"), people.codes("ethnicity")]
    return Population(schema, people.geography, people.block, schema.points(codes))


def peer_rows(people: Population, python: str) -> Iterator[list[str]]:
    schema, ours = people.schema, []
    for name, defense in OUR_SPLITS.items():
        defense.protect(people)
        start = time.process_time()
        protected = defense.protect(people)
        ours.append(time.process_time() - start)
        error = total_error(people, protected, "block")
        yield [f"censuslab: {name}", f"{ours[-1]:.2f}", "", f"{error:.2f}"]

    counts = np.zeros((len(people.geography), schema.size), int)
    np.add.at(counts, (people.block, people.point), 1)
    block, point = np.nonzero(np.broadcast_to(people.geography.housing[:, None], counts.shape))
    cells = {"count": counts[block, point], "class": point}
    cells |= {name: schema.codes(point, name) for name in schema.names}
    cells |= {level.name: people.geography.areas(level).of_block[block] for level in schema.levels}
    # InfTDA turns epsilon into rho by the simple bound, so this gives it the same rho.
    epsilon = FIRST_RHO + 2 * math.sqrt(FIRST_RHO * math.log(1e10))
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "cells.npz", **cells)
        for name, order in PEER_ORDERS.items():
            command = [python, "-c", PEER_SCRIPT, str(path), str(epsilon), *order]
            run = subprocess.run(command, check=True, stdout=subprocess.PIPE)
            seconds, error = json.loads(run.stdout)
            ratios = " and ".join(f"{seconds / own:.1f}" for own in ours)
            yield [f"InfTDA: {name}", f"{seconds:.2f}", ratios, f"{error:.2f}"]


def beside_the_peer(persons: int = 200_000) -> None:
    python = os.environ.get("INFTDA_PYTHON")
    if not python:
        print("\nTo compare with InfTDA, set INFTDA_PYTHON to an interpreter that has it.")
        return
    table(
        f"{persons:,} persons by block, voting age, race and ethnicity, at rho {FIRST_RHO}",
        ["Program", "Processor seconds", "Times ours", "Error of a block's total"],
        peer_rows(redistricting(generate(persons, 1)), python),
    )


def main() -> None:
    speed()
    beside_the_peer()
    beside_the_bureau()
    guernsey()
    what_moves_the_agreement()


if __name__ == "__main__":
    main()
