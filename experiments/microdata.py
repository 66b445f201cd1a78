"""A release together with the protected persons that it counts, from one run of the defense.

A second run would draw other noise, and spend the budget twice.
"""

from typing import Any

import numpy as np

from censuslab import InputError, Population, Release, TableSet
from defense import publish


def has_microdata(defense: object) -> bool:
    return all(callable(getattr(defense, step, None)) for step in ("protect", "release"))


def publish_with_microdata(
    population: Population, tables: TableSet, defense: Any, seed: int | None = None
) -> tuple[Release, Population]:
    """As `defense.publish`, for a defense with `protect(population, rng)` and
    `release(protected, tables)`."""
    if not has_microdata(defense):
        raise InputError("only a defense with `protect` and `release` makes protected persons")
    protected = []

    def run(population: Population, tables: TableSet, rng: np.random.Generator) -> Release:
        protected.append(defense.protect(population, rng))
        return defense.release(protected[0], tables)

    return publish(population, tables, run, seed), protected[0]
