"""What the attack matches and proves on exact tables, beside the baselines."""

from collections.abc import Iterator
from dataclasses import replace

import baselines
import numpy as np
from populations import with_ages
from report import percent, table

from attack import reconstruct, variability
from censuslab import CENSUS, Population, Reconstruction, load_tables, tabulate
from experiments import score
from synthdata import generate

SEED = 2024
SIZE_CLASSES = (10, 50, 100, 250, 500, 1000)


def shuffled_ages(records: Reconstruction) -> Reconstruction:
    """Ages permuted among the records that no SF1 table tells apart, so the tables still hold."""
    age, race = (CENSUS.attribute(name) for name in ("age", "race"))
    keys = [
        records.geography.areas(CENSUS.level("tract")).of_block[records.block],
        records.codes("sex"),
        records.codes("ethnicity"),
        np.array(age.grouping("binned").codes)[records.codes("age")],
        np.array(race.grouping("major").codes)[records.codes("race")],
    ]
    ages, lots = records.codes("age"), np.random.default_rng(SEED).random(len(records))
    ages[np.lexsort(keys)] = ages[np.lexsort([lots, *keys])]
    return replace(with_ages(records, ages), confidence=None, certain=None, block_unique=None)


def match_rows(people: Population) -> Iterator[list[str]]:
    for tables, baseline in (("sf1-block", baselines.plain), ("sf1", baselines.tract)):
        release = tabulate(people, load_tables(tables))
        attempts = {
            f"{baseline.__name__} baseline": baseline(release),
            "`ilp`": reconstruct(release, 1, method="ilp", jobs=None),
            "`bayes`": reconstruct(release, 1, jobs=None),
        }
        if tables == "sf1":
            attempts["`bayes`, with random ages that fit"] = shuffled_ages(attempts["`bayes`"])
        for name, records in attempts.items():
            scores = score(records, people, release)
            fit = scores.calibration
            yield [
                f"`{tables}`",
                name,
                *(percent(scores[resolution].match_rate) for resolution in ("binned", "exact")),
                f"{fit.error:.3f}" if fit else "",
                percent(1 - fit.brier / fit.constant_brier) if fit else "",
            ]


def proof_rows(people: Population) -> Iterator[list[str]]:
    sizes = people.block_sizes()
    size_class = np.digitize(sizes[sizes > 0], SIZE_CLASSES)
    for tables in ("sf1-block", "sf1"):
        release = tabulate(people, load_tables(tables))
        records = reconstruct(release, 1, jobs=None)
        unique = (np.bincount(records.block, records.block_unique, len(sizes)) > 0)[sizes > 0]
        yield [
            f"`{tables}`",
            percent(records.certain.mean()),
            str(score(records, people, release).proofs.false_certain),
            percent(unique.mean()),
            *map(percent, np.bincount(size_class, unique) / np.bincount(size_class)),
        ]


def main() -> None:
    header = ["Tables", "Attack", "Binned", "Exact age", "Calibration error", "Brier gain, %"]
    table("Percent matched, 200,000 persons", header, match_rows(generate(200_000, SEED)))
    sizes = ["1-9", "10-49", "50-99", "100-249", "250-499", "500-999", "1,000+"]
    header = ["Tables", "Certain, %", "False", "Unique blocks, %", *sizes]
    table("Proofs, a million persons", header, proof_rows(generate(1_000_000, SEED)))
    people = generate(100_000, SEED)
    release = tabulate(people, load_tables("sf1"))
    found = variability(release, reconstruct(release, 1, method="ilp"), time_limit=10, jobs=None)
    mean = np.nansum(found.share * people.block_sizes()) / len(people)
    late = (found.status > 0).sum()
    print(f"\nVariability, 100,000 persons: {percent(mean)}%, and {late} blocks timed out")


if __name__ == "__main__":
    main()
