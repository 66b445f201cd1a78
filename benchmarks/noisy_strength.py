"""`bayes` against the noisy baseline, across noise laws and kinds of population."""

from itertools import product

import baselines
import numpy as np
from populations import POPULATIONS
from report import percent, table

from attack import reconstruct, warm_up
from censuslab import load_tables
from censuslab.parallel import run_tasks
from defense import Gaussian, Laplace, publish
from experiments import score
from synthdata import generate

PERSONS, SEEDS = 4000, (11, 12, 13)
NOISES = {f"Laplace {scale:g}": Laplace(scale=scale) for scale in (50, 20, 5, 2, 1, 0.5, 0.2, 0.1)}
NOISES |= {f"Gaussian {sigma:g}": Gaussian(sigma=sigma) for sigma in (50, 5, 1, 0.3)}


def trial(task: tuple[str, str, int]) -> np.ndarray:
    """Match rates of the guess, the noisy baseline, bayes and bayes with tract tables; bayes's gain
    on exact age from those; and its calibration error and Brier gain without them."""
    name, noise, seed = task
    people = POPULATIONS[name](PERSONS, seed)
    if people is None:
        return np.full(7, np.nan)
    everything = publish(people, load_tables("sf1"), NOISES[noise], seed)
    release = everything.select(load_tables("sf1-block").names)
    attempts = baselines.noisy(release), reconstruct(release, seed), reconstruct(everything, seed)
    plain, bayes, tracts = (score(records, people, release) for records in attempts)
    fit = bayes.calibration
    return np.array(
        [
            bayes["binned"].baseline,
            *(scores["binned"].match_rate for scores in (plain, bayes, tracts)),
            tracts["exact"].match_rate - bayes["exact"].match_rate,
            fit.error,
            1 - fit.brier / fit.constant_brier if fit.constant_brier else np.nan,
        ]
    )


def lead_over_the_guess(region: tuple[int, int | None]) -> list[str]:
    """The guess knows the region's true distribution, which says more the smaller the region is."""
    persons, tracts = region
    rates = []
    for seed in SEEDS:
        people = generate(persons, seed, tracts=tracts)
        release = publish(people, load_tables("sf1-block"), NOISES["Laplace 5"], seed)
        matches = score(reconstruct(release, seed), people, release)["binned"]
        rates.append([matches.baseline, matches.match_rate])
    return [f"{persons:,}", *map(percent, np.mean(rates, axis=0))]


def by_region() -> None:
    rows = run_tasks(lead_over_the_guess, [(PERSONS, None), (6000, 2), (20_000, None)], None)
    table("Laplace 5, by size of region", ["Persons", "Guess", "`bayes`"], rows)


def main() -> None:
    warm_up()
    by_region()
    results = np.array(list(run_tasks(trial, product(POPULATIONS, NOISES, SEEDS), None)))
    means = results.reshape(len(POPULATIONS), len(NOISES), len(SEEDS), -1).mean(axis=2)
    header = [
        "Noise",
        "Guess",
        "Noisy baseline",
        "`bayes`",
        "With tract tables",
        "Their gain on exact age",
        "Calibration error",
        "Brier gain, %",
    ]
    rows = (
        [noise, *map(percent, row[:5]), f"{row[5]:.3f}", percent(row[6])]
        for noise, row in zip(NOISES, means[0], strict=True)
    )
    table("Default population, percent matched", header, rows)
    header = [
        "Population",
        "Least lead over the noisy baseline",
        "Least gain from tract tables",
        "Largest calibration error",
        "Least Brier gain, %",
    ]
    names = list(NOISES)

    def worst(values: np.ndarray, shown: str, sign: int = 1) -> str:
        place = np.argmin(sign * values)
        return f"{values[place]:{shown}} ({names[place]})"

    rows = (
        [
            name,
            worst(100 * (by_noise[:, 2] - by_noise[:, 1]), "+.1f"),
            worst(100 * (by_noise[:, 3] - by_noise[:, 2]), "+.1f"),
            worst(by_noise[:, 5], ".3f", -1),
            worst(100 * by_noise[:, 6], ".0f"),
        ]
        for name, by_noise in zip(POPULATIONS, means, strict=True)
        if not np.isnan(by_noise[:, 0]).any()
    )
    table("The worst noise for each population", header, rows)


if __name__ == "__main__":
    main()
