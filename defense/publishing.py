"""Running a defense, ours or the user's, with the right source of randomness."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from censuslab import Defense, InputError, Population, Release, TableSet
from defense.mechanisms import Gaussian, Laplace, NoDefense, invariants

DEFENSES: dict[str, type[NoDefense | Laplace | Gaussian]] = {
    "none": NoDefense,
    "laplace": Laplace,
    "gaussian": Gaussian,
}


def publish(
    population: Population,
    tables: TableSet,
    defense: Defense = NoDefense(),  # noqa: B008 (it is frozen)
    seed: int | None = None,
) -> Release:
    """The release that `defense` makes of the population's tables.

    With a `seed` the noise can be repeated, and so taken off: the release is marked as a simulation.
    """
    if seed is not None and (not isinstance(seed, Integral) or seed < 0):
        raise InputError(f"the seed is {seed!r}; it must be a whole number, 0 or more")
    if isinstance(defense, type) or not callable(defense):
        raise InputError(
            f"{defense!r} is not a defense; give one such as Laplace(epsilon=4), or a function "
            "of (population, tables, rng)"
        )
    rng = None if seed is None else np.random.default_rng(seed)
    if isinstance(defense, NoDefense | Laplace | Gaussian) and type(defense) in DEFENSES.values():
        return defense(population, tables, rng)
    release = defense(population, tables, rng or np.random.default_rng())
    if not isinstance(release, Release):
        raise InputError(f"a defense must return a Release, not {type(release).__name__}")
    if release.guarantee is not None:
        public = dict.fromkeys((*release.guarantee.invariants, *invariants(release.geography)))
        release = replace(release, guarantee=replace(release.guarantee, invariants=tuple(public)))
    if seed is not None:
        release = replace(release, mechanism=replace(release.mechanism, simulation=True))
    return release
