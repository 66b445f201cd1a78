"""The processor time that each defense adds to the tabulation of all 34 tables, and the shares of
blocks that lose tables under the 1980 rules.

Run with `python benchmarks/defenses.py`. The randomness is the operating system's.
"""

import time

from report import percent, table

from censuslab import MISSING, Defense, Population, TableSet, load_tables
from defense import CellKey, Gaussian, Laplace, NoDefense, Round, Suppress, Swap, publish
from synthdata import generate

PERSONS = (100_000, 1_000_000)
DEFENSES: dict[str, Defense] = {
    "laplace": Laplace(4),
    "laplace, split": Laplace(4, split={"P12": 3}),
    "gaussian": Gaussian(4),
    "gaussian, split": Gaussian(4, split={"P12": 3}),
    "swap 5%": Swap(),
    "swap 100%": Swap(1),
    "swap, bureau50": Swap(preset="bureau50"),
    "swap, ballesteros": Swap(preset="ballesteros"),
    "suppress": Suppress(),
    "suppress, complementary": Suppress(complementary=True),
    "suppress, 1980": Suppress(rules="1980"),
    "round": Round(),
    "cellkey": CellKey(),
}
# Percent of populated blocks in the 2010 census (Abowd et al., arXiv 2312.11283).
LOST_IN_2010 = {"P12": 38.7, "P10": 83.8, "P11": 87.7}


def seconds(people: Population, tables: TableSet, defense: Defense) -> float:
    start = time.process_time()
    publish(people, tables, defense)
    return time.process_time() - start


def main() -> None:
    tables = load_tables("sf1")
    regions = [generate(persons, rng=1) for persons in PERSONS]
    plain = [min(seconds(people, tables, NoDefense()) for _ in range(2)) for people in regions]
    table(
        "Seconds added to the exact tabulation",
        ["Defense", *(f"{persons:,} persons" for persons in PERSONS)],
        (
            [
                name,
                *(f"{seconds(p, tables, d) - s:.2f}" for p, s in zip(regions, plain, strict=True)),
            ]
            for name, d in DEFENSES.items()
        ),
    )
    people = regions[-1]
    release = publish(people, tables.select(LOST_IN_2010), Suppress(rules="1980"))
    populated = people.block_sizes() > 0
    table(
        "Percent of populated blocks that lose a table under the 1980 rules",
        ["Table", "Generated", "2010 census"],
        (
            [
                name,
                percent((release.select([name]).counts["block"][populated, 0] == MISSING).mean()),
                real,
            ]
            for name, real in LOST_IN_2010.items()
        ),
    )


if __name__ == "__main__":
    main()
