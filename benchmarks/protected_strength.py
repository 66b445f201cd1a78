"""Both methods against the defenses that agencies use, on all 34 tables."""

import numpy as np
from report import percent, table

from attack import reconstruct, warm_up
from censuslab import CENSUS, Population, Reconstruction, Resolution, load_tables
from censuslab.parallel import run_tasks
from defense import CellKey, Round, Suppress, Swap, TopDown, publish
from experiments import score
from experiments.scoring.baseline import best_guess
from synthdata import generate

PERSONS, SEED = 30_000, 2024
DEFENSES = {
    "Swap 5%": Swap(0.05),
    "Swap 10%, targeted": Swap(0.1, targeted=True),
    "Swap 50%": Swap(0.5),
    "TopDown, `das2020`": TopDown(preset="das2020"),
    **{f"TopDown, epsilon {epsilon:,}": TopDown(epsilon) for epsilon in (1, 10, 100, 10_000)},
    "Suppress under 3": Suppress(3),
    "Suppress, complementary": Suppress(3, complementary=True),
    "Suppress, 1980": Suppress(rules="1980"),
    "Round to 5": Round(5),
    "Cell key (2, 1)": CellKey(2, 1),
}


def own_guess(literal: Reconstruction) -> Reconstruction:
    """The best guess from the release's own block totals and regional distribution."""
    classes = Resolution.from_weights(CENSUS, load_tables("sf1").layouts["block"].leaf_weights)
    totals = np.bincount(classes.class_of[literal.point])
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    sizes, shares = literal.block_sizes(), totals[order] / totals.sum()
    guesses = {size: best_guess(size, shares) for size in set(sizes[sizes > 0].tolist())}
    items = [np.repeat(order[: len(guesses[size])], guesses[size]) for size in sizes[sizes > 0]]
    block = np.repeat(np.arange(len(sizes)), sizes)
    return Reconstruction(
        CENSUS, literal.geography, block, classes.first_points[np.concatenate(items)]
    )


def row(name: str) -> list[str]:
    people: Population = generate(PERSONS, SEED)
    release = publish(people, load_tables("sf1"), DEFENSES[name], SEED)
    literal = reconstruct(release, 1, method="ilp")
    ilp, bayes = (score(r, people, release) for r in (literal, reconstruct(release, 1)))
    guess = score(own_guess(literal), people) if release.consistent else None
    return [
        name,
        percent(guess["binned"].match_rate) if guess else "",
        *(percent(scores["binned"].match_rate) for scores in (ilp, bayes)),
        percent(bayes.proofs.certain_share),
        str(ilp.proofs.false_certain + bayes.proofs.false_certain),
        f"{bayes.calibration.error:.3f}",
    ]


def main() -> None:
    warm_up()
    header = [
        "Defense",
        "Own guess",
        "`ilp`",
        "`bayes`",
        "Certain, %",
        "False",
        "Calibration error",
    ]
    table(f"Percent matched, {PERSONS:,} persons", header, run_tasks(row, DEFENSES, None))


if __name__ == "__main__":
    main()
