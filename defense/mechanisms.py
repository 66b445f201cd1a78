"""Defenses that add independent integer noise to every leaf of every area, and no defense at all.

Zeros, empty blocks and blocks without housing are noised like the rest, so the shape of a release
depends on the block list alone. Subtotals and clipping are post-processing, and cost no privacy.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from censuslab import (
    DiscreteGaussian,
    DiscreteLaplace,
    Geography,
    Guarantee,
    InputError,
    Mechanism,
    Population,
    Release,
    TableSet,
    tabulate,
)
from censuslab.noise import MAX_SCALE
from defense import accounting
from defense.randomness import is_seeded
from defense.samplers import discrete_gaussian, discrete_laplace

# Leaves that are noised at once, so that the noise never takes more than a few megabytes.
_BATCH = 1 << 19

# Neighbours have equally many records, so the guarantee promises nothing about that number.
_TOTAL = "the total number of persons in the region"


@dataclass(frozen=True)
class NoDefense:
    """The exact tables."""

    name: ClassVar[str] = "none"

    def __call__(
        self, population: Population, tables: TableSet, rng: np.random.Generator | None = None
    ) -> Release:
        return tabulate(population, tables)


@dataclass(frozen=True)
class Laplace:
    """Discrete Laplace noise, for pure epsilon-DP. Give `epsilon` or the noise's `scale`.

    `clip` raises negative leaves to zero. Called without `rng`, it takes its noise from the
    operating system's cryptographic source; with one, the release is marked as a simulation.
    """

    name: ClassVar[str] = "laplace"

    epsilon: float | None = None
    _: KW_ONLY
    scale: float | None = None
    clip: bool = False

    def __post_init__(self) -> None:
        _check_budget(self.name, epsilon=self.epsilon, scale=self.scale)

    def calibrate(self, tables: TableSet) -> dict[str, float]:
        """The `epsilon`, `scale` and `l1_sensitivity` that a release of these tables would have."""
        l1 = accounting.sensitivity(tables).l1
        if self.scale is None:
            epsilon = accounting.positive("epsilon", self.epsilon)
            scale = accounting.laplace_scale(epsilon, l1)
            _check_noise(f"epsilon {epsilon:g}", scale)
        else:
            scale = float(self.scale)
            epsilon = accounting.laplace_epsilon(scale, l1)
            _check_loss(f"scale {scale:g}", epsilon)
        return {"epsilon": epsilon, "scale": scale, "l1_sensitivity": l1}

    def __call__(
        self, population: Population, tables: TableSet, rng: np.random.Generator | None = None
    ) -> Release:
        public = (_TOTAL, *public_geography(population.geography))
        parameters = self.calibrate(tables)
        law = DiscreteLaplace(parameters["scale"])
        draw = partial(discrete_laplace, law.scale, rng=rng)
        return Release.from_leaves(
            tables,
            population.geography,
            _noisy_leaves(population, tables, draw, self.clip),
            law,
            Mechanism(self.name, parameters, self.clip, simulation=is_seeded(rng)),
            Guarantee(parameters["epsilon"], invariants=public),
        )


@dataclass(frozen=True)
class Gaussian:
    """Discrete Gaussian noise, for rho-zCDP and so (epsilon, delta)-DP.

    Give `epsilon`, `rho` or the noise's `sigma`. `clip` and `rng` are as for `Laplace`.
    """

    name: ClassVar[str] = "gaussian"

    epsilon: float | None = None
    _: KW_ONLY
    rho: float | None = None
    sigma: float | None = None
    delta: float = accounting.DEFAULT_DELTA
    clip: bool = False

    def __post_init__(self) -> None:
        _check_budget(self.name, epsilon=self.epsilon, rho=self.rho, sigma=self.sigma)
        accounting.probability("delta", self.delta)

    def calibrate(self, tables: TableSet) -> dict[str, float]:
        """The `epsilon`, `delta`, `rho`, `sigma` and `l2_sensitivity` for these tables."""
        l2_squared = accounting.sensitivity(tables).l2_squared
        if self.sigma is not None:
            given, rho = f"sigma {self.sigma:g}", accounting.gaussian_rho(self.sigma, l2_squared)
            _check_loss(given, rho)
        elif self.rho is not None:
            given, rho = f"rho {self.rho:g}", float(self.rho)
        else:
            budget = accounting.positive("epsilon", self.epsilon)
            given, rho = f"epsilon {budget:g}", accounting.epsilon_to_rho(budget, self.delta)
        sigma = float(self.sigma or accounting.gaussian_sigma(rho, l2_squared))
        epsilon = float(self.epsilon or accounting.rho_to_epsilon(rho, self.delta))
        _check_noise(given, sigma)
        _check_loss(given, epsilon)
        return {
            "epsilon": epsilon,
            "delta": float(self.delta),
            "rho": rho,
            "sigma": sigma,
            "l2_sensitivity": math.sqrt(l2_squared),
        }

    def __call__(
        self, population: Population, tables: TableSet, rng: np.random.Generator | None = None
    ) -> Release:
        public = (_TOTAL, *public_geography(population.geography))
        parameters = self.calibrate(tables)
        law = DiscreteGaussian(parameters["sigma"])
        draw = partial(discrete_gaussian, law.sigma, rng=rng)
        return Release.from_leaves(
            tables,
            population.geography,
            _noisy_leaves(population, tables, draw, self.clip),
            law,
            Mechanism(self.name, parameters, self.clip, simulation=is_seeded(rng)),
            Guarantee(
                parameters["epsilon"], parameters["delta"], parameters["rho"], invariants=public
            ),
        )


def public_geography(geography: Geography) -> tuple[str, ...]:
    """What the rows of a private release give away. Refuses a geography that is confidential."""
    if geography.source == "records":
        raise InputError(
            "a private release needs a public list of blocks, or its rows would show which blocks "
            "are inhabited: give the block list with --blocks FILE, or declare the inhabited "
            "blocks public with --blocks occupied"
        )
    always = ("the block list, with its housing flags",)
    return (*always, "the set of inhabited blocks") if geography.source == "occupied" else always


def _noisy_leaves(
    population: Population,
    tables: TableSet,
    draw: Callable[[tuple[int, ...]], np.ndarray],
    clip: bool,
) -> dict[str, np.ndarray]:
    exact = tabulate(population, tables)
    leaves = {level: exact.leaves(level) for level in tables.layouts}
    # A count saturates rather than wraps; the lowest int32 stands for a missing cell.
    highest = np.iinfo(np.int32).max
    for counts in leaves.values():
        rows = max(1, _BATCH // counts.shape[1])
        for start in range(0, len(counts), rows):
            batch = counts[start : start + rows]
            batch[:] = (batch + draw(batch.shape)).clip(0 if clip else -highest, highest)
    return leaves


def _check_budget(defense: str, **options: float | None) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    if len(given) != 1:
        raise InputError(
            f"the {defense} defense needs exactly one of {', '.join(options)}; "
            f"it was given {' and '.join(given) or 'none'}"
        )
    [(name, value)] = given.items()
    if accounting.positive(name, value) > MAX_SCALE and name in ("scale", "sigma"):
        raise InputError(f"{name} is {value}; it must be at most {MAX_SCALE:,.0f}")


def _check_noise(given: str, scale: float) -> None:
    if scale > MAX_SCALE:
        raise InputError(
            f"{given} is too small for these tables: it needs noise of scale {scale:,.7g}, "
            f"and the limit is {MAX_SCALE:,.0f}"
        )


def _check_loss(given: str, loss: float) -> None:
    if loss == math.inf:
        raise InputError(f"{given} gives no finite epsilon; for exact tables use no defense")
