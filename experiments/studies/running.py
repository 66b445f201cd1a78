"""What every experiment does: get its persons, meet its mistakes early, and run its trials."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

import attack
from censuslab import CENSUS, InputError, Population, load_tables, read_population
from censuslab.parallel import Progress, Result, Task, run_tasks
from experiments.scoring.guarantees import shared_terms
from experiments.studies.results import COLUMNS
from experiments.studies.study import Design
from experiments.studies.trials import Trial, attack_of, describe_guarantee, stage_seed


def population_of(study: Design) -> Population:
    people, schema = study.population, load_tables(study.tables).schema
    if people.file is not None:
        population = read_population(people.file, schema, blocks=people.blocks)
    elif schema != CENSUS:
        raise InputError(
            f"{study.tables} has its own schema, and only census persons can be generated; "
            "name a person file under [population]"
        )
    else:
        from synthdata import generate

        rng = np.random.default_rng(stage_seed(study.seed, "population"))
        population = generate(rng=rng, **people.generator_options)
    if not len(population):
        raise InputError("the population is empty, so there is nobody to reconstruct")
    return population


def rehearse(study: Design, trials: Sequence[Trial]) -> None:
    """Meet the study's mistakes now, and not after most of its work."""
    for entry in study.attacks:
        attack_of(study, entry)
    first_trials: dict[str, Trial] = {}
    for trial in trials:
        trial.setting.defense()
        first_trials.setdefault(trial.setting.entry.label, trial)
    guarantees = [
        {"defense": label} | describe_guarantee(trial.release())
        for label, trial in first_trials.items()
    ]
    shared_terms(pd.DataFrame(guarantees, columns=list(COLUMNS)))


def run_trials(
    study: Design,
    work: Callable[[Task], Result],
    trials: Sequence[Task],
    workers: int,
    progress: Progress | None,
) -> list[Result]:
    """The outcome of `work` on each trial, in order."""
    report = progress or (lambda done, total: None)
    report(0, len(trials))
    if workers > 1 and any(entry.name.lower() in attack.METHODS for entry in study.attacks):
        attack.warm_up()
    outcomes = []
    for outcome in run_tasks(work, trials, workers):
        outcomes.append(outcome)
        report(len(outcomes), len(trials))
    return outcomes
